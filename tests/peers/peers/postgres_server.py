"""A real PostgreSQL, as a catalog's database or as a source of changes."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .process import HOST, ROOT, free_ports, log_file, scratch, server, write_certificate

USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root.
DEFAULTS = {"wal_level": "logical", "max_replication_slots": "20", "max_wal_senders": "20"}


class PostgresServer:
    """`uri` is a superuser's, `programs` is the folder of psql and the rest, and `ca_file` is set with TLS."""

    def __init__(self, programs: Path, home: Path, settings: Mapping[str, object], ca_file: Path | None) -> None:
        [self._port] = free_ports(1)
        self._home, self._settings, self._running = home, settings, ExitStack()
        self.programs, self.ca_file = programs, ca_file
        self.uri = f"postgresql://test:dummy-password@{HOST}:{self._port}/postgres"

    def start(self) -> None:
        command = [self.programs / "postgres", "-D", "data", "-h", HOST, "-p", self._port, "-k", "", "-F"]
        command += [f"--{name}={value}" for name, value in self._settings.items()]
        is_ready = [f"{self.programs}/pg_isready", "--quiet", "--dbname", self.uri]
        self._running.enter_context(
            server("postgres", command, self._home, lambda: subprocess.check_call(is_ready), signal.SIGQUIT, USER)
        )

    def close(self) -> None:
        """Stops the server as a crash would."""
        self._running.close()

    def restart(self, crash: bool = False) -> None:
        """Without `crash` the server shuts down in order, and so waits for the readers of its slots."""
        if not crash:
            stop = [f"{self.programs}/pg_ctl", "stop", "-D", "data", "--mode=fast", "--timeout=90", "--silent"]
            subprocess.run(stop, cwd=self._home, user=USER, check=True)
        self.close()
        self.start()

    @contextmanager
    def standby(self) -> Iterator["PostgresServer"]:
        """A hot standby that streams from this server, and gives it feedback."""
        with scratch() as home:
            if USER:
                shutil.chown(home, USER)
            copy = [f"{self.programs}/pg_basebackup", "-D", "data", "--write-recovery-conf", "--no-sync"]
            subprocess.run([*copy, "--checkpoint=fast", "--dbname", self.uri], cwd=home, user=USER, check=True)
            running = PostgresServer(self.programs, home, {**self._settings, "hot_standby_feedback": "on"}, None)
            with closing(running):
                running.start()
                yield running


@contextmanager
def postgres_server(version: int = 15, tls: bool = False, **settings: object) -> Iterator[PostgresServer]:
    """PostgreSQL 15 or 18, with a password to give, a log that slots can read, and any `settings` of the server."""
    programs = _programs(version)
    with scratch() as home:
        (home / "password").write_text("dummy-password")
        ca_file = write_certificate(home) if tls else None
        if tls:
            settings = {"ssl": "on", "ssl_cert_file": ca_file, "ssl_key_file": home / "server.key"} | settings
        if USER:
            for path in (home, *home.iterdir()):
                shutil.chown(path, USER)
        initdb = [f"{programs}/initdb", "-D", "data", "-U", "test", "--pwfile=password", "--auth=scram-sha-256"]
        initdb += ["--no-sync", "--encoding=UTF8", "--locale=C"]
        with log_file("initdb", home) as log:
            subprocess.run(initdb, cwd=home, user=USER, stdout=log, stderr=log, check=True)
        running = PostgresServer(programs, home, {**DEFAULTS, **settings}, ca_file)
        with log_file("postgres", home), closing(running):
            running.start()
            yield running


@contextmanager
def postgres(**settings: str) -> Iterator[str]:
    """Debian's PostgreSQL, with any `settings` of the server. Yields a postgresql:// URI."""
    with postgres_server(15, False, **settings) as running:
        yield running.uri


def _programs(version: int) -> Path:
    """For 15 this is Debian's build, which is a later version on a later Debian."""
    if version == 15:
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    else:
        found = list((Path("/opt/lakehand-peers") if USER else ROOT).glob(f"postgres{version}/bin/initdb"))
    if not found:
        raise FileNotFoundError(f"PostgreSQL {version} is missing: run tests/peers/install")
    return found[-1].parent
