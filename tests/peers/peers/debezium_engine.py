"""Debezium's embedded engine, with a sink that writes files as Kafka Connect's S3 sink does."""

import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from .catalogs import JAVA, LAUNCHERS
from .process import JVM_FLAGS, START_SECONDS, classpath, log_file, scratch

TOPIC_PREFIX = "shop"
CONNECTORS = {
    "postgresql": {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name": "pgoutput",
        "slot.name": "debezium",
    },
    "mysql": {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.server.id": "2",
        "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
        "schema.history.internal.file.filename": "history.dat",
    },
}
ENGINE = {
    "name": "shop",
    "topic.prefix": TOPIC_PREFIX,
    "offset.storage": "org.apache.kafka.connect.storage.FileOffsetBackingStore",
    "offset.storage.file.filename": "offsets.dat",
    "offset.flush.interval.ms": "0",
    "poll.interval.ms": "500",
}


class Debezium:
    """One connector, which can be killed and started again. The files that it has written stay."""

    def __init__(self, home: Path, command: Sequence[str], log: BinaryIO) -> None:
        self._home, self._command, self._log = home, command, log
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once any snapshot has been read and streaming has begun."""
        log = Path(self._log.name)
        seen = log.stat().st_size
        (self._home / "withhold").unlink(missing_ok=True)
        self._process = subprocess.Popen(
            self._command, cwd=self._home, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
        )
        self.wait_until(lambda: b"Starting streaming" in log.read_bytes()[seen:])

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def withhold_offsets(self) -> None:
        """Stores no offset until the next start, which therefore sends every message from now on again."""
        (self._home / "withhold").touch()

    def lose_offsets(self) -> None:
        """The next start takes a new initial snapshot."""
        for name in ("offsets.dat", "history.dat"):
            (self._home / name).unlink(missing_ok=True)

    def keys(self, table: str) -> list[str]:
        """The keys, as JSON, of the table's messages that are in files of every form."""
        lines = (line.partition(" ") for line in (self._home / "journal").read_text().splitlines())
        return [key for topic, _, key in lines if topic.endswith(f".{table}")]

    def wait_until(self, condition: Callable[[], object]) -> None:
        assert self._process
        deadline = time.monotonic() + START_SECONDS
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Debezium stopped or stalled (exit code {self._process.returncode})")
            time.sleep(0.1)


@contextmanager
def debezium(
    database: str,
    out: Path,
    settings: Mapping[str, str],
    forms: Mapping[str, Mapping[str, str]],
    java: Sequence[str] = JAVA,
) -> Iterator[Debezium]:
    """A connector with `settings` for the database at a URI, not yet started. It writes each form under `out`/FORM.

    A form is Kafka Connect's `value.converter` and `transforms` settings, and a `format`: json, avro or parquet.
    """
    with scratch() as home, log_file("debezium", home) as log:
        write_properties(home / "connector.properties", {**ENGINE, **connector_for(database), **settings})
        (home / "journal").touch()
        (home / "forms").mkdir()
        for name, form in forms.items():
            write_properties(home / "forms" / name, form)
        javac = ["javac", *(f"-J{flag}" for flag in JVM_FLAGS), "-proc:none", "-cp", classpath("debezium")]
        subprocess.run([*javac, "-d", home, LAUNCHERS / "Sink.java"], stdout=log, stderr=log, check=True)
        engine = Debezium(home, [*java, "-cp", f"{home}:{classpath('debezium')}", "Sink", str(out.absolute())], log)
        try:
            yield engine
        finally:
            engine.kill()


def connector_for(database: str) -> dict[str, object]:
    """The settings with which Debezium reads the database at a URI."""
    uri = urlsplit(database)
    connection = {
        "database.hostname": uri.hostname,
        "database.port": uri.port,
        "database.user": uri.username,
        "database.password": uri.password,
        "database.dbname" if uri.scheme == "postgresql" else "database.include.list": uri.path[1:],
    }
    return {**CONNECTORS[uri.scheme], **connection}


def write_properties(path: Path, properties: Mapping[str, object]) -> None:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
