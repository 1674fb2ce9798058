"""What it costs to find 100 random UUID keys among 50 million rows on S3."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, S3FileSystem

import lake
import peers
import timing
from measures import Measure, Setup
from peers.aws import ACCESS_KEY, REGION, SECRET_KEY

ROWS, ROWS_OF_A_DAY, UPDATES, INSERTS = 50_000_000, 250_000, 80, 20
BRONZE = "lake/bronze"
ICEBERG = {"table": "lake:bronze.orders", "location": f"s3://{BRONZE}"}
TABLES: dict[str, dict[str, Any]] = {
    "hudi": {"bronze": {"location": f"s3://{BRONZE}"}},
    "iceberg": {"table-format": "iceberg", "bronze": ICEBERG},
    "iceberg, merge-on-read": {
        "table-format": "iceberg",
        "bronze": ICEBERG | {"properties": {"write.merge.mode": "merge-on-read"}},
    },
}
COLUMNS = (
    "md5(n::VARCHAR)::UUID::VARCHAR AS id, (hash(n) % 100000)::BIGINT AS cents,"
    " TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_seconds(second) AS event_timestamp"
)


def second_of(row: str) -> str:
    return f"{row}::BIGINT * 86400 // {ROWS_OF_A_DAY} AS second"


def write_load(file: Path, rows: int) -> None:
    duckdb.sql(f"COPY (SELECT {COLUMNS} FROM (SELECT n, {second_of('n')} FROM range({rows}) t(n))) TO '{file}'")


def write_changes(file: Path, rows: int, batch: int) -> None:
    """Updates rows all over the table, and inserts some. Each change is later than every stored row."""
    updated = f"i * {rows // UPDATES} + (hash(i, {batch}) % {rows // UPDATES})::BIGINT"
    number = f"CASE WHEN i < {UPDATES} THEN {updated} ELSE {rows + batch * 1000} + i END"
    changes = f"SELECT {number} AS n, {second_of(str(rows + batch * 1000))} FROM range({UPDATES + INSERTS}) t(i)"
    duckdb.sql(f"COPY (SELECT 'U' AS Op, {COLUMNS} FROM ({changes})) TO '{file}'")


class Table:
    """A bronze table on an S3 server of its own. Its change files lie on a disk, so they add no bytes."""

    def __init__(self, setup: Setup, name: str, home: Path, servers: ExitStack) -> None:
        self.binary, self.name, self.home = setup.binary, name, home
        near = servers.enter_context(peers.s3())
        self.proxy = servers.enter_context(peers.delay(near, 0))
        self.store = S3FileSystem(endpoint_override=near, access_key=ACCESS_KEY, secret_key=SECRET_KEY, region=REGION)
        (home / "raw").mkdir(parents=True)
        lake.in_pyiceberg(home).create_namespace("bronze")

    def run(self, step: str, *options: str) -> tuple[dict[str, Any], int]:
        """Returns the step's result, and the bytes that it read."""
        pipeline = {"source": {"location": "./raw", "format": "dms"}, "key": ["id"], "event-time": "event_timestamp"}
        before = self.proxy.answered_bytes
        lake.run_lakehand(
            self.binary,
            self.home,
            *("cdc", step, "orders", "--json", *options),
            s3=self.proxy.endpoint,
            storage={"s3://lake/": {"endpoint": self.proxy.endpoint}},
            pipelines={"orders": pipeline | TABLES[self.name]},
        )
        result = json.loads((self.home / timing.STDOUT).read_text())["pipelines"][0][step]
        return result, self.proxy.answered_bytes - before

    def apply_changes(self, *options: str) -> int:
        result, read_bytes = self.run("ingest", *options)
        if (result["updated"], result["inserted"]) != (UPDATES, INSERTS):
            raise RuntimeError(f"{self.name}: {result['updated']} rows were updated, and {result['inserted']} inserted")
        return read_bytes

    def sizes(self) -> tuple[int, int]:
        """Returns the bytes of one key column in all data files, and those of the key ranges and indexes."""
        files = [file for file in self.store.get_file_info(FileSelector(BRONZE, recursive=True)) if file.is_file]
        key_bytes = 0
        for file in files:
            if file.path.endswith(".parquet") and "lakehand/" not in file.path:
                footer = pq.read_metadata(file.path, filesystem=self.store)
                column = footer.schema.names.index("id")
                groups = map(footer.row_group, range(footer.num_row_groups))
                key_bytes += sum(group.column(column).total_compressed_size for group in groups)
        return key_bytes, sum(file.size for file in files if "/keys/" in file.path)


def measure_table(table: Table, load: Path, rows: int) -> Iterator[Measure]:
    (table.home / "raw" / load.name).hardlink_to(load)
    table.run("ingest")
    key_bytes, index_bytes = table.sizes()
    name = f"100 random keys, {table.name}"
    yield Measure(f"{name}: the indexes' size, beside the key column's", index_bytes / key_bytes, "times")
    for batch, moment in enumerate(["the load", "one such ingest"], start=1):
        write_changes(table.home / f"raw/20250212-00000000{batch}.parquet", rows, batch)
        share = table.apply_changes("--dry-run") / key_bytes
        yield Measure(f"{name}: bytes to find them after {moment}, beside the key column's", share, "times", 0.1)
        read_mb = table.apply_changes() / 1e6
        yield Measure(f"{name}: read by the whole ingest after {moment}, new indexes included", read_mb, "MB")
    if (found := table.run("verify")[0]["rows"]) != rows + 2 * INSERTS:
        raise RuntimeError(f"{table.name} has {found} rows, not {rows + 2 * INSERTS}")


def measure(setup: Setup) -> Iterator[Measure]:
    rows, load = max(setup.size(ROWS), 1000), setup.work / "LOAD00000001.parquet"
    write_load(load, rows)
    for name in TABLES:
        home = setup.work / "table"
        with ExitStack() as servers:
            yield from measure_table(Table(setup, name, home, servers), load, rows)
        shutil.rmtree(home)
