"""The S3 requests of a one-row ingest into 3,000 day partitions, and of a watch's pass with nothing new."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

import lake
import peers
import timing
from measures import FORMATS, Measure, Setup

PARTITIONS = 3000
INGESTS = 36  # Hudi's first archival comes with the 31st commit, and the ledger's first file with the 33rd.
BRONZE = {"hudi": {}, "iceberg": {"table": "lake:bronze.orders"}}


class Table:
    """A bronze table with a row for each day, and its change files, on an S3 server of their own."""

    def __init__(self, setup: Setup, table_format: str, home: Path, servers: ExitStack) -> None:
        self.binary, self.format, self.home, self.files = setup.binary, table_format, home, 0
        near = servers.enter_context(peers.s3())
        self.proxy = servers.enter_context(peers.delay(near, 0))
        self.store = peers.client("s3", near)
        lake.in_pyiceberg(home).create_namespace("bronze")

    def run(self, step: str) -> dict[str, Any]:
        columns = [{"name": "id", "type": "long"}, {"name": "ts", "type": "timestamp"}]
        pipeline = {
            "source": {"location": "s3://lake/raw", "format": "dms", "columns": columns},
            "key": ["id"],
            "event-time": "ts",
            "table-format": self.format,
            "bronze": {"location": "s3://lake/bronze"} | BRONZE[self.format],
        }
        lake.run_lakehand(
            self.binary,
            self.home,
            *("cdc", step, "orders", "--json"),
            s3=self.proxy.endpoint,
            storage={"s3://lake/": {"endpoint": self.proxy.endpoint}},
            pipelines={"orders": pipeline},
        )
        result: dict[str, Any] = json.loads((self.home / timing.STDOUT).read_text())["pipelines"][0][step]
        return result

    def upsert(self, rows: range) -> int:
        """Returns the requests that it took."""
        self.files += 1
        lines = (f"U,{row},{date(2015, 1, 1) + timedelta(row)} 00:00:{self.files:02}\n" for row in rows)
        self.store.put_object(Bucket="lake", Key=f"raw/{self.files:04}.csv", Body="Op,id,ts\n" + "".join(lines))
        before = self.proxy.requests
        result = self.run("ingest")
        if result["inserted" if self.files == 1 else "updated"] != len(rows):
            raise RuntimeError(f"{self.format}: {len(rows)} changes gave {result}")
        return self.proxy.requests - before

    def idle_pass(self) -> int:
        """Returns the requests of a watch's second pass. It ends long before the third begins."""
        words = [str(self.binary), "cdc", "ingest", "orders", "--watch", "10s", "--json"]
        with subprocess.Popen(words, cwd=self.home, stdout=subprocess.PIPE) as watch:
            try:
                assert watch.stdout
                watch.stdout.readline()
                before = self.proxy.requests
                if (report := json.loads(watch.stdout.readline()))["status"] != "ok":
                    raise RuntimeError(f"{self.format}: an idle pass gave {report}")
                return self.proxy.requests - before
            finally:
                watch.terminate()


def measure_table(table: Table, partitions: int) -> Iterator[Measure]:
    table.upsert(range(partitions))
    rows = (turn * partitions // INGESTS for turn in range(INGESTS))
    counts = [table.upsert(range(row, row + 1)) for row in rows]
    name = f"one row into {partitions:,} partitions, {table.format}"
    yield Measure(f"{name}: the mean of {INGESTS} ingests", mean(counts), "requests", 60)
    # Every tenth commit to Iceberg is followed by the table's maintenance.
    goal = 60 if table.format == "hudi" else None
    yield Measure(f"{name}: the greatest, with archival or maintenance", max(counts), "requests", goal)
    yield Measure(f"an idle pass, {table.format}: beside the source's listing", table.idle_pass() - 1, "requests", 3)
    if (found := table.run("verify")["rows"]) != partitions:
        raise RuntimeError(f"{table.format} has {found} rows, not {partitions}")


def measure(setup: Setup) -> Iterator[Measure]:
    for table_format in FORMATS:
        (home := setup.work / table_format).mkdir()
        with ExitStack() as servers:
            yield from measure_table(Table(setup, table_format, home, servers), setup.size(PARTITIONS))
        shutil.rmtree(home)
