"""How much of a job on Spark is serial, which is the time outside its Spark jobs, and who makes its requests to S3."""

import argparse
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import peers
from lakehand.spark import driver, run
from lakehand.spark.resources import MB, Resources
from support.many_files import write_table
from support.s3_front import front_of

ROWS_IN_FILE = 600


def first_load(home: Path, tasks: int) -> list[str]:
    """Half the tasks read a change file, and half write a base file. Each has one row, so its work is least."""
    (home / "raw").mkdir()
    for n in range(tasks // 2):
        (home / f"raw/{n:07}.csv").write_text(f"id,ts\n{n},{date(1800, 1, 1) + timedelta(days=n)}\n")
    pipeline = {"source": {"location": "./raw"}, "key": ["id"], "event-time": "ts", "bronze": {"location": "./bronze"}}
    (home / "lakehand.yaml").write_text(json.dumps({"pipelines": {"orders": pipeline}}))
    return ["cdc", "ingest", "orders"]


def copy(home: Path, tasks: int) -> list[str]:
    write_table(home / "lakehouse", tasks)
    (home / "lakehand.yaml").write_text("{}")
    return ["copy", "local:sales.orders", str(home / "copy")]


def measure(spark: Any, prepare: Callable[[Path, int], list[str]], tasks: int, folder: str) -> str:
    """A row of the report."""
    rounds: list[float] = []
    run_round = driver.run_round

    def timed_round(*arguments: Any) -> list[bytes]:
        start = time.perf_counter()
        answers = run_round(*arguments)
        rounds.append(time.perf_counter() - start)
        return answers

    with tempfile.TemporaryDirectory(dir=folder) as home, patch.object(driver, "run_round", timed_round):
        words = prepare(Path(home), tasks)
        start = time.perf_counter()
        run(spark, [*words, "--config", f"{home}/lakehand.yaml", "--quiet"])
        total = time.perf_counter() - start
    serial = total - sum(rounds)
    cells = [
        f"{tasks:,}",
        f"{total:.1f} s",
        f"{serial:.2f} s",
        f"{serial / total:.0%}",
        f"{serial / tasks * 1e6:.0f} µs",
    ]
    return f"| {prepare.__name__.replace('_', ' ')} | {' | '.join(cells)} |"


def count_requests(spark: Any, files: int) -> Iterator[str]:
    """Rows of the report. Long keys and tiny tasks give a small batch the many tasks of a large one."""
    run_round = driver.run_round
    by_workers: list[Any] = []

    def counted_round(*arguments: Any) -> list[bytes]:
        before = len(front.requests)
        answers = run_round(*arguments)
        # During a round, the driver only renews its lease and its heartbeat.
        renewal = re.compile(r"lease\.json|/\.heartbeat/")
        by_workers.extend(request for request in front.requests[before:] if not renewal.search(request.path))
        return answers

    with (
        tempfile.TemporaryDirectory() as home,
        peers.s3() as endpoint,
        front_of(endpoint) as front,
        patch.object(driver, "run_round", counted_round),
        patch.object(driver, "resources", lambda *_: Resources(slots=2, threads=1, memory_bytes=MB)),
    ):
        store, config = peers.client("s3", endpoint), Path(home, "lakehand.yaml")
        places = {"source": {"location": "s3://lake/raw"}, "bronze": {"location": "s3://lake/bronze"}}
        pipeline = places | {"key": ["id"], "event-time": "ts", "file-size": "1MB"}
        storage = {"s3://lake": {"endpoint": front.endpoint}}
        config.write_text(json.dumps({"storage": storage, "pipelines": {"orders": pipeline}}))
        for day, job, count in [(1, "first load", "inserted"), (2, "update of every row", "updated")]:
            for file in range(files):
                rows = "".join(f"{'k' * 190}{file:05}{row:05},2025-02-0{day}\n" for row in range(ROWS_IN_FILE))
                store.put_object(Bucket="lake", Key=f"raw/{day}-{file:05}.csv", Body=f"id,ts\n{rows}".encode())
            front.requests.clear()
            by_workers.clear()
            result = run(spark, ["cdc", "ingest", "orders", "--config", config, "--quiet"])
            if result["pipelines"][0]["ingest"][count] != files * ROWS_IN_FILE:
                raise RuntimeError(f"wrong counts after the {job}: {result}")
            yield f"| {job} | {files:,} | {len(front.requests) - len(by_workers):,} | {len(by_workers):,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lakehand", type=lambda path: Path(path).resolve(), required=True, help="the program")
    parser.add_argument("--tasks", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--files", type=int, nargs="+", default=[100, 400], help="for the counts of requests")
    parser.add_argument("--dir", default="/dev/shm", help="in memory by default, so that the disk does not decide")
    options = parser.parse_args()
    os.environ["LAKEHAND_BINARY"] = str(options.lakehand)
    with peers.spark(iceberg=False, conf={"spark.executor.memoryOverhead": "2g"}) as spark:
        measure(spark, first_load, 2, options.dir)  # starts Spark's Python workers
        print("| job | tasks | time | serial | share | serial for each task |\n|---|--:|--:|--:|--:|--:|")
        for prepare in (first_load, copy):
            for tasks in options.tasks:
                print(measure(spark, prepare, tasks, options.dir), flush=True)
        print("\n| job | change files | the driver's requests | the workers' |\n|---|--:|--:|--:|")
        for files in options.files:
            print("\n".join(count_requests(spark, files)), flush=True)


if __name__ == "__main__":
    main()
