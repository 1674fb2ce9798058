"""The races that capture PostgreSQL into Iceberg. The server shares the cores, and does not sync its files."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import duckdb
import psycopg2

import lake
import peers
import timing
from iceberg_pipeline import iceberg_rows
from timing import Lap, stopwatch

SERVER = {"shared_buffers": "1GB", "max_wal_size": "8GB", "autovacuum": "off", "full_page_writes": "off"}
ORDERS = """
    CREATE TABLE orders (
        id bigint PRIMARY KEY, customer_id bigint, status text, amount numeric(12, 2), quantity int, currency text,
        city text, email text, note text, created_at timestamptz, event_timestamp timestamptz)"""
NEW_ORDERS = """
    INSERT INTO orders
    SELECT id, id * 7919 % 500000, (ARRAY['new', 'paid', 'packed', 'shipped', 'returned'])[1 + id % 5],
        id * 104729 % 100000 / 100.0, 1 + id % 9, (ARRAY['USD', 'EUR', 'JPY'])[1 + id % 3], 'city-' || id * 31 % 1000,
        'user' || id * 7919 % 500000 || '@example.com', md5(id::text), at, at
    FROM generate_series(({first})::bigint, {last}) id,
        LATERAL (SELECT timestamptz '2025-01-13 00:00Z' + id * interval '0.5184 s') AS times(at)"""
# Each transaction has 70 updates, 10 deletes and 20 inserts. Only ids that end in 0 are deleted, and none is updated.
CHANGES = """
    DO $$ BEGIN FOR t IN 0 .. {rows} / 100 - 1 LOOP
        UPDATE orders SET status = 'shipped', amount = amount + 1, note = md5(note), event_timestamp = now()
        WHERE id = ANY (ARRAY(
            SELECT n * 7919 % ({rows} / 10) * 10 + 1 + n % 9 FROM generate_series(t * 70::bigint, t * 70 + 69) n));
        DELETE FROM orders WHERE id = ANY (ARRAY(SELECT generate_series(t * 100::bigint, t * 100 + 90, 10)));
        {inserts};
        COMMIT;
    END LOOP; END $$"""
# Both PostgreSQL and DuckDB run this.
DIGEST = "SELECT count(*), sum(id), sum(amount), sum(ascii(note) * (id % 7)), sum(length(email || status)) FROM {}"


def sql(uri: str, *statements: str) -> list[tuple[Any, ...]]:
    """Commits each statement by itself, and returns the last one's rows."""
    with closing(psycopg2.connect(uri)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []


def write_changes(uri: str, rows: int) -> None:
    inserts = NEW_ORDERS.format(first=f"{rows} + t * 20", last=f"{rows} + t * 20 + 19")
    sql(uri, CHANGES.format(rows=rows, inserts=inserts), "CHECKPOINT")


class CaptureLoad:
    """The first load of one table, from the making of the slot to the commit."""

    names: tuple[str, ...] = ("psql", "lakehand")

    def __init__(self, rows: int, lakehand: Path, servers: ExitStack) -> None:
        self.rows, self.binary = rows, lakehand
        self.server = servers.enter_context(peers.postgres_server(15, False, **SERVER))
        self.uri = self.create_database("filled")
        sql(self.uri, ORDERS, NEW_ORDERS.format(first=0, last=rows - 1), "VACUUM (FREEZE, ANALYZE)", "CHECKPOINT")

    def create_database(self, name: str, template: str = "template1") -> str:
        sql(self.server.uri, f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        return f"{self.server.uri.rpartition('/')[0]}/{name}"

    def run(self, name: str, home: Path) -> Lap:
        if name == "psql":
            psql = [self.server.programs / "psql", "-Xq", "-o", "/dev/null", "-c", "COPY orders TO STDOUT", self.uri]
            return timing.command(psql, home)
        lap = self.cdc("ingest", self.uri, home)
        self.check(self.uri, home)
        self.cdc("release", self.uri, home)
        return lap

    def cdc(self, step: str, uri: str, home: Path) -> Lap:
        pipeline = {
            "source": {"postgres": uri, "location": "./raw"},
            "table-format": "iceberg",
            "bronze": {"table": "lake:bronze.{table}"},
        }
        lake.in_pyiceberg(home).create_namespace_if_not_exists("bronze")
        return lake.run_lakehand(self.binary, home, "cdc", step, "shop", pipelines={"shop": pipeline})

    def check(self, uri: str, home: Path) -> None:
        wanted, found = sql(uri, DIGEST.format("orders")), duckdb.sql(DIGEST.format(iceberg_rows(home))).fetchall()
        if found != wanted:
            raise RuntimeError(f"the table has {found}, and the database {wanted}")


class CaptureChanges(CaptureLoad):
    """As many changes as the table has rows, which wait in a slot. Each lap has a copy of the database."""

    names = ("pg_recvlogical", "debezium", "lakehand")

    def __init__(self, rows: int, lakehand: Path, servers: ExitStack) -> None:
        super().__init__(max(1000, rows // 5000 * 1000), lakehand, servers)

    def run(self, name: str, home: Path) -> Lap:
        uri = self.create_database("lap", "filled")
        if name == "pg_recvlogical":
            lap = self.run_recvlogical(uri, home)
        elif name == "debezium":
            lap = timing.function(debezium_to_files, home, uri, self.rows)
            lap.seconds = lap.work_seconds + float((home / ".start-up").read_text())
        else:
            self.cdc("ingest", uri, home)
            write_changes(uri, self.rows)
            lap = self.cdc("ingest", uri, home)
            self.check(uri, home)
        sql(
            self.server.uri,
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = 'lap'",
            "DROP DATABASE lap",  # Its slots go with it.
        )
        return lap

    def run_recvlogical(self, uri: str, home: Path) -> Lap:
        slot = "SELECT pg_create_logical_replication_slot('saved', 'pgoutput')"
        sql(uri, "CREATE PUBLICATION saved FOR TABLE orders", slot)
        write_changes(uri, self.rows)
        [(end,)] = sql(uri, "SELECT pg_current_wal_flush_lsn()")
        words = [self.server.programs / "pg_recvlogical", "--start", "--no-loop", "--dbname", uri, "--slot", "saved"]
        words += ["--endpos", end, "--file", "changes", "-o", "proto_version=1", "-o", "publication_names=saved"]
        lap = timing.command(words, home)
        if (home / "changes").stat().st_size < 100 * self.rows:
            raise RuntimeError("pg_recvlogical has not saved every change")
        return lap


def debezium_to_files(uri: str, rows: int) -> None:
    """Its work counts from the start of streaming until the row that follows the changes is in a file."""
    settings = {"snapshot.mode": "no_data", "tombstones.on.delete": "false", "poll.interval.ms": "20"}
    settings |= {"max.batch.size": "8192", "max.queue.size": "32768"}
    form = {"format": "json", "value.converter": "org.apache.kafka.connect.json.JsonConverter"}
    form |= {"value.converter.schemas.enable": "false"}
    sql(uri, "CREATE TABLE before_changes (id int PRIMARY KEY)", "CREATE TABLE after_changes (id int PRIMARY KEY)")
    with peers.debezium(uri, Path("out"), settings, {"json": form}, ["java", *timing.JVM_FLAGS]) as engine:
        engine.start()
        sql(uri, "INSERT INTO before_changes VALUES (1)")
        engine.wait_until(lambda: engine.keys("before_changes"))
        engine.kill()
        write_changes(uri, rows)
        sql(uri, "INSERT INTO after_changes VALUES (1)")
        started = time.perf_counter()
        engine.start()
        Path(".start-up").write_text(str(time.perf_counter() - started))
        with stopwatch():
            while not Path("out/json/shop.public.after_changes").exists():
                if time.perf_counter() > started + 1800:
                    raise RuntimeError("Debezium has not ended in half an hour")
                time.sleep(0.05)
        engine.wait_until(lambda: engine.keys("after_changes"))
        if (count := len(engine.keys("orders"))) != rows:
            raise RuntimeError(f"Debezium has written {count} changes of {rows}")
