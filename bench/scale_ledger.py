"""What an ingest of one file costs beside 100,000 applied ones, and beside 100."""

import json
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import median
from typing import Any

import lake
import timing
from measures import FORMATS, Measure, Setup
from timing import Lap

FEW, MANY, KEYS = 100, 100_000, 100
BRONZE: dict[str, dict[str, Any]] = {
    "hudi": {"location": "./bronze"},
    "iceberg": {"table": "lake:bronze.orders"},
}


class Table:
    """The same few rows, however many files they came in. Hidden files are only listed."""

    def __init__(self, setup: Setup, table_format: str, name: str, applied: int, hidden: int = 0) -> None:
        self.binary, self.format, self.home, self.files = setup.binary, table_format, setup.work / name, 0
        (self.home / "raw").mkdir(parents=True)
        lake.in_pyiceberg(self.home).create_namespace("bronze")
        for number in range(hidden):
            (self.home / f"raw/.20250101-{number:09d}.csv").touch()
        self.ingest(applied)

    def run(self, step: str) -> tuple[dict[str, Any], Lap]:
        pipeline = {"source": {"location": "./raw", "format": "dms"}, "key": ["id"], "event-time": "ts"}
        settings = pipeline | {"table-format": self.format, "bronze": BRONZE[self.format]}
        lap = lake.run_lakehand(self.binary, self.home, "cdc", step, "orders", "--json", pipelines={"orders": settings})
        return json.loads((self.home / timing.STDOUT).read_text())["pipelines"][0][step], lap

    def ingest(self, files: int) -> Lap:
        for number in range(self.files, self.files + files):
            moment = datetime(2025, 2, 12) + timedelta(milliseconds=100 * number)
            name = f"{moment:%Y%m%d-%H%M%S%f}"[:-3]
            (self.home / f"raw/{name}.csv").write_text(f"Op,id,ts\nU,{number % KEYS},{moment:%Y-%m-%d %H:%M:%S.%f}\n")
        self.files += files
        result, lap = self.run("ingest")
        if result["files_applied"] != files:
            raise RuntimeError(f"{self.format}: {result['files_applied']} files were applied, not {files}")
        return lap


def measure_format(setup: Setup, table_format: str) -> Iterator[Measure]:
    many = max(setup.size(MANY), FEW)
    tables = [
        Table(setup, table_format, "few", FEW),
        Table(setup, table_format, "listed", FEW, hidden=many - FEW),
        Table(setup, table_format, "many", many),
    ]
    # The tables take turns, so that a slow moment of the machine meets them all.
    laps = list(zip(*([table.ingest(1) for table in tables] for _ in range(max(setup.laps, 9))), strict=True))
    few, listed, large = (median(lap.seconds for lap in each) for each in laps)
    name = f"one file beside {many:,} applied ones, {table_format}"
    yield Measure(f"{name}: the ingest", large, "s")
    yield Measure(f"{name}: the source's listing", listed - few, "s")
    yield Measure(f"{name}: the rest, beside an ingest with {FEW}", (large - (listed - few)) / few, "times", 1.5)
    yield Measure(f"{name}: peak memory", max(lap.peak_mb for lap in laps[2]), "MB")
    yield Measure(f"{name}: peak memory if they are only listed", max(lap.peak_mb for lap in laps[1]), "MB")
    for table in tables:
        if (rows := table.run("verify")[0]["rows"]) != KEYS:
            raise RuntimeError(f"{table_format}: {table.home.name} has {rows} rows, not {KEYS}")
        shutil.rmtree(table.home)


def measure(setup: Setup) -> Iterator[Measure]:
    for table_format in FORMATS:
        yield from measure_format(setup, table_format)
