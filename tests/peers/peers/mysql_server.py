"""A real MySQL, as a source of changes."""

import getpass
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from .process import HOST, free_ports, installed, knock, log_file, scratch, server

FIRST_STATEMENTS = """\
create user test identified by 'dummy-password';
grant all on *.* to test;
create database shop;
"""


@contextmanager
def mysql() -> Iterator[str]:
    """MySQL in UTC, with a binary log of rows and the empty database `shop`. Yields a mysql:// URI."""
    [port] = free_ports(1)
    with scratch() as home:
        (home / "first.sql").write_text(FIRST_STATEMENTS)
        mysqld = [str(installed("mysql/bin/mysqld")), "--no-defaults", f"--user={getpass.getuser()}"]
        mysqld += [f"--datadir={home}/data", "--skip-name-resolve"]
        mysqld += ["--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--innodb-redo-log-capacity=8M"]
        with log_file("mysql-initialize", home) as log:
            initialize = [*mysqld, "--initialize-insecure", f"--init-file={home}/first.sql"]
            subprocess.run(initialize, cwd=home, stdout=log, stderr=log, check=True)
        command = [*mysqld, f"--bind-address={HOST}", f"--port={port}", f"--socket={home}/socket", "--mysqlx=OFF"]
        command += ["--default-time-zone=+00:00", "--sync-binlog=0"]
        with server("mysql", command, home, lambda: knock(port)):
            yield f"mysql://test:dummy-password@{HOST}:{port}/shop"
