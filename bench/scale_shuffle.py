"""The peak memory of an ingest whose changes all have one key."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

import timing
from measures import ALLOWANCE_MB, FORMATS, Measure, Setup

MEMORY_MB = 128
UNCHANGED = "__debezium_unavailable_value"


@dataclass(frozen=True)
class Case:
    """`select` makes the change numbered n, of 1 to `total`. The last change leaves the row (1, total, 'first')."""

    name: str
    format: str
    file: str
    select: str


def _dms(op: str) -> str:
    return f"{op} AS Op, 1 AS id, n, 'first' AS body, TIMESTAMPTZ '2025-02-12' + to_microseconds(n) AS ts"


CASES = [
    Case("upserts", "dms", "20250212-1.parquet", _dms("'U'")),
    Case("upserts and deletes in turn", "dms", "20250212-1.parquet", _dms("if((total - n) % 2 = 0, 'U', 'D')")),
    Case(
        "upserts with an unchanged value",
        "debezium",
        "changes.json",
        f"""if(n = 1, 'c', 'u') AS op, {{id: 1, n: n, body: if(n = 1, 'first', '{UNCHANGED}')}} AS after,
            {{connector: 'postgresql', ts_ms: 1739318400000, lsn: n + 1,
              sequence: format('["{{}}","{{}}"]', n, n + 1)}} AS source""",
    ),
]


def _peak_mb(setup: Setup, home: Path, case: Case, table_format: str, changes: int) -> float:
    home.mkdir()
    pipeline = {
        "source": {"location": str(home.parent / "raw"), "format": case.format},
        "key": ["id"],
        "event-time": "ts" if case.format == "dms" else "_source_time",
        "table-format": table_format,
        "bronze": {"location": "./bronze"} if table_format == "hudi" else {"table": "lake:bronze.orders"},
    }
    catalog = {"type": "sql", "uri": f"sqlite:///{home}/catalog.db", "warehouse": f"file://{home}/warehouse"}
    (home / "lakehand.yaml").write_text(json.dumps({"catalog": {"lake": catalog}, "pipelines": {"orders": pipeline}}))
    limits = ["--memory", f"{MEMORY_MB}MB", "--spill-dir", home]
    lap = timing.command([setup.binary, "cdc", "ingest", "orders", "--quiet", *limits], home)
    timing.command([setup.binary, "cat", "orders", "--columns", "id,n,body"], home)
    if (rows := (home / timing.STDOUT).read_text().split()) != ["id,n,body", f"1,{changes},first"]:
        raise RuntimeError(f"wrong rows after {case.name}: {rows[:5]}")
    return lap.peak_mb


def measure(setup: Setup) -> Iterator[Measure]:
    changes, folder = setup.size(12_000_000), setup.work / "hot-key"
    numbers = f"(SELECT range + 1 AS n, {changes} AS total FROM range({changes}))"
    for case in CASES:
        (folder / "raw").mkdir(parents=True)
        duckdb.sql(f"COPY (SELECT {case.select} FROM {numbers}) TO '{folder / 'raw' / case.file}'")
        for table_format in FORMATS:
            peak_mb = _peak_mb(setup, folder / table_format, case, table_format, changes)
            name = f"{changes:,} {case.name} of one key, at {MEMORY_MB} MB ({table_format})"
            yield Measure(name, peak_mb, "MB", MEMORY_MB + ALLOWANCE_MB)
        shutil.rmtree(folder)
