"""Each job at the race's size and ten times that, on disk; and an ingest on S3, 20 ms away."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import duckdb

import orders
import peers
import timing
from measures import Measure, Setup
from pipeline import deliver, hudi_live_files
from tables import ROUND_TRIP_MS, Copy, Inventory
from timing import Lap
from workload import Feed, Workload

ROWS = 5_000_000
DIGEST = "SELECT count(*), sum(hash(id, epoch_us(event_timestamp))) FROM {}"


class Loaded:
    """The orders table, loaded once. Each lap works on links to its files."""

    def __init__(self, work: Path, rows: int, binary: Path) -> None:
        self.work, self.rows, self.binary = work, rows, binary
        self.load = orders.write_load(work / "input", rows)
        (first := work / "loaded").mkdir()
        deliver(Feed(self.load), first)
        self.loading = self.run("ingest", first)
        (first / "raw" / self.load.name).unlink()

    def run(self, step: str, home: Path, *options: str) -> Lap:
        os.sync()
        return timing.command([self.binary, "cdc", step, "orders", "--quiet", *options], home)

    @contextmanager
    def home(self) -> Iterator[Path]:
        yield shutil.copytree(self.work / "loaded", self.work / "lap", copy_function=os.link)
        shutil.rmtree(self.work / "lap")

    def check(self, table: Path, changes: Path | None) -> None:
        right = Workload.of_dms(self.load, changes).changed_rows() if changes else f"'{self.load}'"
        found = f"read_parquet({[str(file) for file in hudi_live_files(table)]})"
        if duckdb.sql(DIGEST.format(found)).fetchall() != duckdb.sql(DIGEST.format(right)).fetchall():
            raise RuntimeError(f"wrong rows in {table}")

    def changes(self, count: int, spread: float) -> Path:
        return orders.write_changes(self.work / "input", self.rows, count, spread)

    def upsert(self, count: int, spread: float, checked: bool) -> Lap:
        changes = self.changes(count, spread)
        with self.home() as home:
            shutil.copy(changes, home / "raw")
            lap = self.run("ingest", home)
            if checked:
                self.check(home / "bronze", changes)
        return lap

    def snapshot(self, checked: bool) -> Lap:
        with self.home() as home:
            lap = self.run("snapshot", home)
            if checked:
                self.check(home / "silver", None)
        return lap

    def upsert_on_s3(self, count: int, spread: float, name: str) -> Iterator[Measure]:
        with self.home() as home, peers.s3() as near, peers.delay(near, ROUND_TRIP_MS) as far:
            store = peers.client("s3", near)
            shutil.copy(self.changes(count, spread), home / "raw")
            for file in filter(Path.is_file, home.rglob("*")):
                store.upload_file(str(file), "lake", str(file.relative_to(home)))
            config = json.loads((home / "lakehand.yaml").read_text().replace("./", "s3://lake/"))
            config["storage"] = {"s3://lake/": {"endpoint": far.endpoint}}
            (home / "s3.yaml").write_text(json.dumps(config))
            lap = self.run("ingest", home, "--config", "s3.yaml")
        yield Measure(f"{name}: time", lap.seconds, "s")
        yield Measure(f"{name}: requests", far.requests, "requests")
        yield Measure(f"{name}: read", far.answered_bytes / 1e6, "MB")
        yield Measure(f"{name}: written", far.sent_bytes / 1e6, "MB")
        yield Measure(f"{name}: peak memory", lap.peak_mb, "MB")


def best(laps: int, lap: Callable[[bool], Lap]) -> Lap:
    return min((lap(turn == 0) for turn in range(laps)), key=lambda found: found.seconds)


def inventory(work: Path, rows: int, binary: Path, laps: int) -> Lap:
    with ExitStack() as servers:
        track = Inventory(work, rows, binary, servers)
        return best(laps, lambda _: track.run("lakehand", Path(tempfile.mkdtemp(dir=work))))


def copy(work: Path, rows: int, binary: Path, laps: int) -> Lap:
    track = Copy(work, rows, binary)

    def lap(_: bool) -> Lap:
        os.sync()
        with tempfile.TemporaryDirectory(dir=work) as home:
            return track.run("lakehand", Path(home))

    return best(laps, lap)


def run_jobs(table: Loaded, laps: int, newest: int) -> dict[str, Lap]:
    rows = table.rows
    return {
        "the first load": table.loading,
        "`upsert-recent`": best(laps, partial(table.upsert, rows // 50, 0.05)),
        "`upsert-uniform`": best(laps, partial(table.upsert, rows // 50, 1.0)),
        "`snapshot`": best(laps, table.snapshot),
        "`inventory`": inventory(table.work, rows, table.binary, laps),
        "`copy`": copy(table.work / "copy", rows, table.binary, laps),
        "100 changes among the newest 5% of keys": best(laps, partial(table.upsert, 100, 0.05)),
        f"100 changes among the newest {newest:,} keys": best(laps, partial(table.upsert, 100, newest / rows)),
    }


def measure(setup: Setup) -> Iterator[Measure]:
    rows = max(setup.size(ROWS), 5000)
    table = Loaded(setup.work / "small", rows, setup.binary)
    small = run_jobs(table, setup.laps, rows // 20)
    for kind, count, spread in [("recent", 100, 0.05), ("recent", rows // 50, 0.05), ("uniform", rows // 50, 1.0)]:
        yield from table.upsert_on_s3(count, spread, f"{count:,} {kind} changes on S3")
    large = run_jobs(Loaded(setup.work / "large", 10 * rows, setup.binary), setup.laps, rows // 20)
    for name, lap in large.items():
        yield Measure(f"{name}, at {rows:,} rows", small[name].seconds, "s")
        yield Measure(f"{name}, at ten times that", lap.seconds, "s")
        yield Measure(f"{name}, peak memory there", lap.peak_mb, "MB")
