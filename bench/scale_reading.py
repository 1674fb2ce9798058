"""What very many change files cost in memory, and very wide ones in time."""

import json
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.parquet as pq

import lake
import timing
from measures import ALLOWANCE_MB, FORMATS, Measure, Setup
from timing import Lap

MEMORY_MB, WIDE_ROWS = 256, 5000
INGEST = ["cdc", "ingest", "orders", "--memory", f"{MEMORY_MB}MB"]


def _fresh_table(setup: Setup, raw: Path, table_format: str) -> Path:
    home = setup.work / "reading-table"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    lake.in_pyiceberg(home).create_namespace("bronze")
    bronze = {"location": "./bronze"} if table_format == "hudi" else {"table": "lake:bronze.orders"}
    pipeline = {"source": {"location": str(raw)}, "key": ["id"], "table-format": table_format, "bronze": bronze}
    catalog = {"type": "sql", "uri": f"sqlite:///{home}/catalog.db", "warehouse": f"file://{home}/warehouse"}
    (home / "lakehand.yaml").write_text(json.dumps({"catalog": {"lake": catalog}, "pipelines": {"orders": pipeline}}))
    return home


def _ingest(setup: Setup, home: Path, rows: int, last_column: str) -> Lap:
    """Every column of the source holds its row's number."""
    lap = timing.command([setup.binary, *INGEST, "--quiet", "--spill-dir", home], home)
    timing.command([setup.binary, "cat", "orders", "--columns", f"id,{last_column}"], home)
    if sorted((home / timing.STDOUT).read_text().split()[1:]) != sorted(f"{n},{n}" for n in range(rows)):
        raise RuntimeError(f"wrong rows in {home}")
    return lap


def _seconds_to_stop(setup: Setup, home: Path, after_seconds: float) -> float:
    with subprocess.Popen([setup.binary, *INGEST, "--quiet"], cwd=home, stderr=subprocess.DEVNULL) as process:
        time.sleep(after_seconds)
        start = time.perf_counter()
        process.terminate()
    if process.returncode not in (0, 128 + signal.SIGTERM, -signal.SIGTERM):
        raise RuntimeError(f"an ingest exited with {process.returncode} on SIGTERM")
    return time.perf_counter() - start


def _many_files(setup: Setup) -> Iterator[Measure]:
    files, raw = setup.size(50_000), setup.work / "reading-many"
    raw.mkdir()
    for n in range(files):
        (raw / f"{n:06d}.csv").write_text(f"id,name,price,n\n{n},name {n},{n}.25,{n}\n")
    for table_format in FORMATS:
        lap = _ingest(setup, _fresh_table(setup, raw, table_format), files, "n")
        name = f"{files:,} one-row files, at {MEMORY_MB} MB ({table_format})"
        yield Measure(name, lap.peak_mb, "MB", MEMORY_MB + ALLOWANCE_MB)
    shutil.rmtree(raw)


def _wide_files(setup: Setup) -> Iterator[Measure]:
    narrow = max(2, setup.size(1000))
    wide = 4 * narrow
    numbers = pa.array(range(WIDE_ROWS), pa.int64())
    raw = {columns: setup.work / f"reading-{columns}" for columns in (narrow, wide)}
    for columns, folder in raw.items():
        folder.mkdir()
        pq.write_table(pa.table({"id": numbers} | {f"c{i}": numbers for i in range(1, columns)}), folder / "1.parquet")
    for table_format in FORMATS:
        seconds: dict[int, float] = {}
        for columns, folder in raw.items():
            laps = [
                _ingest(setup, _fresh_table(setup, folder, table_format), WIDE_ROWS, f"c{columns - 1}")
                for _ in range(setup.laps)
            ]
            seconds[columns] = median(lap.seconds for lap in laps)
        name = f"{WIDE_ROWS:,} rows of {wide:,} columns ({table_format})"
        yield Measure(name, seconds[wide], "s")
        yield Measure(f"{name}, beside {narrow:,} columns", seconds[wide] / seconds[narrow], "times", 5)
        delays = [
            _seconds_to_stop(setup, _fresh_table(setup, raw[wide], table_format), share * seconds[wide])
            for share in (0.1, 0.3, 0.5, 0.7, 0.9)
        ]
        yield Measure(f"{name}: the longest wait after SIGTERM", max(delays), "s", 1)
    for folder in raw.values():
        shutil.rmtree(folder)


def measure(setup: Setup) -> Iterator[Measure]:
    yield from _many_files(setup)
    yield from _wide_files(setup)
    shutil.rmtree(setup.work / "reading-table")
