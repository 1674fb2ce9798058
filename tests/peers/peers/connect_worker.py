"""Debezium in a standalone worker of Kafka Connect."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .catalogs import JAVA
from .debezium_engine import TOPIC_PREFIX, Debezium, connector_for, write_properties
from .process import HOST, free_ports, installed, log_file, scratch

JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"
WORKER = {
    "key.converter": JSON_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "offset.storage.file.filename": "offsets.dat",
    "plugin.discovery": "service_load",
}
CONNECTOR = {
    "name": "shop",
    "topic.prefix": TOPIC_PREFIX,
    "poll.interval.ms": "100",
    "topic.creation.default.partitions": "2",
    "topic.creation.default.replication.factor": "1",
}
# Only the sink of files uses these, and the worker would try to load their plug-ins.
UNUSED_JARS = ("apicurio-", "hadoop-", "parquet-")


class Connect(Debezium):
    """A worker with one connector. It writes no files, so `keys` and `withhold_offsets` are of no use."""

    def __init__(self, home: Path, bootstrap: str, log: BinaryIO) -> None:
        jars = [str(jar) for jar in installed("jars/debezium").glob("*.jar") if not jar.name.startswith(UNUSED_JARS)]
        worker = ["org.apache.kafka.connect.cli.ConnectStandalone", "worker.properties", "connector.properties"]
        super().__init__(home, [*JAVA, "-cp", ":".join(sorted(jars)), *worker], log)
        self._bootstrap = bootstrap

    def start(self, stores_offsets: bool = True) -> None:
        """Without `stores_offsets`, the next start sends every message of this one again."""
        [port] = free_ports(1)
        settings = {
            "bootstrap.servers": self._bootstrap,
            "listeners": f"http://{HOST}:{port}",
            "offset.flush.interval.ms": "200" if stores_offsets else "86400000",
        }
        write_properties(self._home / "worker.properties", WORKER | settings)
        super().start()


@contextmanager
def kafka_connect(bootstrap: str, database: str, settings: Mapping[str, str]) -> Iterator[Connect]:
    """A connector with `settings` for the database at a URI, not yet started. Its topics have two partitions."""
    with scratch() as home, log_file("connect", home) as log:
        write_properties(home / "connector.properties", {**CONNECTOR, **connector_for(database), **settings})
        worker = Connect(home, bootstrap, log)
        try:
            yield worker
        finally:
            worker.kill()
