"""The cat race."""

import os
from pathlib import Path

import orders
import peers
import timing
from timing import Lap, stopwatch
from workload import Workload

APPENDS = 5
DELETED = "quantity = 1 AND status = 'returned'"
UPDATED = "customer_id % 100 = 0"
OUTPUT = "rows.parquet"
THREADS = len(os.sched_getaffinity(0))


class Cat:
    """All rows of a Spark-written table into one Parquet file with Snappy. Each data file has position deletes."""

    names = ("duckdb", "lakehand")

    def __init__(self, shelf: Path, rows: int, lakehand: Path) -> None:
        self.binary, self.table = lakehand, shelf / "sales/orders"
        load, built = shelf / "input/LOAD00000001.parquet", shelf / "built"
        if not built.exists():
            timing.function(spark_build, shelf, str(orders.write_load(load.parent, rows)), rows)
            built.touch()
        self.digest = Workload.of_dms(load, load).digest
        note = f"CASE WHEN {UPDATED} THEN 'updated' ELSE note END AS note"
        self.expected = self.digest(f"(SELECT * REPLACE ({note}) FROM '{load}' WHERE NOT ({DELETED}))")

    def run(self, name: str, home: Path) -> Lap:
        if name == "lakehand":
            lap = timing.command([self.binary, "cat", self.table, "--format", "parquet", "--threads", THREADS], home)
            (home / timing.STDOUT).rename(home / OUTPUT)
        else:
            lap = timing.function(duckdb_copy, home, str(self.table))
        if (found := self.digest(f"'{home / OUTPUT}'")) != self.expected:
            raise RuntimeError(f"wrong rows: (count, hash) is {found}, not {self.expected}")
        return lap


def spark_build(file: str, rows: int) -> None:
    lake = {"type": "hadoop", "warehouse": str(Path.cwd())}
    with timing.spark(catalogs={"lake": lake}) as spark, stopwatch():
        load = spark.read.parquet(file)
        load.limit(0).createTempView("shape")
        spark.sql(
            "CREATE OR REPLACE TABLE lake.sales.orders USING iceberg PARTITIONED BY (days(event_timestamp))"
            " TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read',"
            " 'write.distribution-mode' = 'none', 'write.spark.fanout.enabled' = 'true') AS SELECT * FROM shape"
        )
        for n in range(APPENDS):
            part = f"id >= {n * rows // APPENDS} AND id < {(n + 1) * rows // APPENDS}"
            load.where(part).writeTo("lake.sales.orders").append()
        spark.sql(f"DELETE FROM lake.sales.orders WHERE {DELETED}")
        spark.sql(f"UPDATE lake.sales.orders SET note = 'updated' WHERE {UPDATED}")


def duckdb_copy(table: str) -> None:
    """DuckDB at its best: it need not keep the order of the rows."""
    with peers.duckdb() as db:
        db.execute(f"SET threads = {THREADS}; SET preserve_insertion_order = false; SET enable_progress_bar = false")
        with stopwatch():
            db.execute(f"COPY (FROM iceberg_scan('{table}')) TO '{OUTPUT}' (FORMAT parquet, COMPRESSION snappy)")
