"""A table's bytes after 2,000 small upserts, and the peak memory of ingests that write much."""

import json
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

import lake
import orders
from iceberg_pipeline import iceberg_rows
from measures import ALLOWANCE_MB, FORMATS, Measure, Setup
from pipeline import hudi_live_files, hudi_rows
from timing import Lap
from workload import Workload

ROWS, UPSERTS, CHANGES = 200_000, 2000, 100
LARGE_VALUES, VALUE_BYTES = 30, 10_000_000
LOADED_ROWS = 5_000_000


class Table:
    def __init__(self, setup: Setup, table_format: str, feed_format: str = "dms") -> None:
        self.binary, self.home, self.is_hudi = setup.binary, setup.work / "table", table_format == "hudi"
        shutil.rmtree(self.home, ignore_errors=True)
        (self.home / "raw").mkdir(parents=True)
        lake.in_pyiceberg(self.home).create_namespace("bronze")
        self.pipeline = {
            "source": {"location": "./raw", "format": feed_format},
            "key": ["id"],
            "event-time": "event_timestamp",
            "table-format": table_format,
            "bronze": {"location": "./bronze"} if self.is_hudi else {"table": "lake:bronze.orders"},
        }

    def ingest(self, file: Path, *options: object) -> Lap:
        (self.home / "raw" / file.name).hardlink_to(file)
        words = ["cdc", "ingest", "orders", *options]
        return lake.run_lakehand(self.binary, self.home, *words, pipelines={"orders": self.pipeline})

    def measure_peak(self, name: str, file: Path, memory_mb: int) -> Measure:
        lap = self.ingest(file, "--memory", f"{memory_mb}MB", "--spill-dir", self.home)
        return Measure(f"{name}, at {memory_mb} MB", lap.peak_mb, "MB", memory_mb + ALLOWANCE_MB)

    def check(self, right: str, columns: str) -> None:
        found = hudi_rows(self.home / "bronze") if self.is_hudi else iceberg_rows(self.home)
        digests = [duckdb.sql(f"SELECT count(*), sum(hash({columns})) FROM {x}").fetchall() for x in (found, right)]
        if digests[0] != digests[1]:
            raise RuntimeError(f"wrong rows: (count, hash) is {digests[0]}, not {digests[1]}")

    def sizes(self) -> tuple[int, int, int]:
        """Returns the bytes of the live data files, of the superseded ones, and of all other files."""
        if self.is_hudi:
            folder = self.home / "bronze"
            live, data = hudi_live_files(folder), folder.glob("year=*/*/*/*.parquet")
        else:
            table = lake.in_pyiceberg(self.home).load_table("bronze.orders")
            folder = Path(table.location().removeprefix("file://"))
            live = [Path(task.file.file_path.removeprefix("file://")) for task in table.scan().plan_files()]
            data = (folder / "data").rglob("*.parquet")
        live_bytes, data_bytes, all_bytes = (
            sum(file.stat().st_size for file in files if file.is_file()) for files in (live, data, folder.rglob("*"))
        )
        return live_bytes, data_bytes - live_bytes, all_bytes - data_bytes


def measure_age(setup: Setup, kind: str, spread: float) -> Iterator[Measure]:
    folder, upserts = setup.work / kind, setup.size(UPSERTS)
    load = orders.write_load(folder, ROWS)
    batches = [orders.write_changes(folder, ROWS, CHANGES, spread, batch) for batch in range(1, upserts + 1)]
    right, final = Workload.of_dms(load, folder / "2025*.parquet").changed_rows(), folder / "final" / load.name
    final.parent.mkdir()
    duckdb.sql(f"COPY (SELECT {orders.COLUMNS} FROM {right} ORDER BY id) TO '{final}'")
    for table_format in FORMATS:
        table = Table(setup, table_format)
        table.ingest(final)
        fresh_live, _, fresh_other = table.sizes()
        table = Table(setup, table_format)
        for file in [load, *batches]:
            table.ingest(file)
        table.check(f"'{final}'", "id, note, epoch_us(event_timestamp)")
        live, superseded, other = table.sizes()
        name = f"after {upserts:,} {kind} upserts ({table_format})"
        growth = (live + other) / (fresh_live + fresh_other)
        yield Measure(f"{name}: live files and bookkeeping, beside a fresh load's", growth, "times", 1.25)
        yield Measure(f"{name}: live files, beside a fresh load's", live / fresh_live, "times")
        yield Measure(f"{name}: live files", live / 1e6, "MB")
        yield Measure(f"{name}: bookkeeping", other / 1e6, "MB")
        yield Measure(f"{name}: superseded files", superseded / 1e6, "MB")


def measure_large_values(setup: Setup) -> Iterator[Measure]:
    count, moment = setup.size(LARGE_VALUES), "2025-02-12T00:00:00Z"
    bodies = [random.Random(n).randbytes(VALUE_BYTES // 2).hex() for n in range(count)]
    rows = [{"id": n, "event_timestamp": moment, "body": body} for n, body in enumerate(bodies)]
    csv, lines, parquet = (setup.work / f"large.{ending}" for ending in ("csv", "json", "parquet"))
    csv.write_text("id,event_timestamp,body\n" + "".join(f"{n},{moment},{body}\n" for n, body in enumerate(bodies)))
    lines.write_text("".join(json.dumps(row) + "\n" for row in rows))
    # A page is read whole, so each value gets its own.
    pq.write_table(pa.Table.from_pylist(rows), parquet, use_dictionary=False, write_batch_size=1)
    for file in (csv, lines, parquet):
        for table_format in FORMATS:
            table = Table(setup, table_format, "plain")
            peak = table.measure_peak(f"{count} values of 10 MB in {file.name} ({table_format})", file, 256)
            table.check(f"'{parquet}'", "id::BIGINT, body")
            yield peak


def measure_load(setup: Setup) -> Iterator[Measure]:
    rows = setup.size(LOADED_ROWS)
    load = orders.write_load(setup.work / "load", rows)
    for table_format in FORMATS:
        table = Table(setup, table_format)
        peak = table.measure_peak(f"a first load of {rows:,} rows ({table_format})", load, 128)
        table.check(f"'{load}'", "id, note")
        yield peak


def measure(setup: Setup) -> Iterator[Measure]:
    yield from measure_large_values(setup)
    yield from measure_load(setup)
    yield from measure_age(setup, "recent", 0.05)
    yield from measure_age(setup, "uniform", 1.0)
