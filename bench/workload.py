"""What the pipeline's races need to know of a table and its changes. The key is `id`, the time `event_timestamp`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

duckdb.sql("SET enable_progress_bar = false; SET TimeZone = 'UTC'")


@dataclass
class Feed:
    """One file as lakehand gets it, and the pipeline's settings for it."""

    file: Path
    format: str = "dms"
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass
class Workload:
    load: Path  # the table's rows, in Parquet
    changes: Path  # `Op`, then the same columns, in Parquet. With `load`, it decides which rows are right
    batch: str  # SQL by which a peer reads those changes from the file that the race delivers
    load_feed: Feed
    change_feed: Feed

    @classmethod
    def of_dms(cls, load: Path, changes: Path) -> "Workload":
        return cls(load, changes, f"'{changes}'", Feed(load), Feed(changes))

    def types(self) -> dict[str, str]:
        return {name: kind for name, kind, *_ in duckdb.sql(f"DESCRIBE '{self.load}'").fetchall()}

    def digest(self, source: str) -> tuple[int, int]:
        """Row count and an order-free hash of every column."""
        columns = ", ".join(f"{name}::{kind}" for name, kind in self.types().items())
        return duckdb.sql(f"SELECT count(*), sum(hash({columns})) FROM {source}").fetchall()[0]

    def expected(self, with_changes: bool) -> tuple[int, int]:
        return self.digest(self.changed_rows() if with_changes else f"'{self.load}'")

    def changed_rows(self) -> str:
        """SQL for the table's rows after the changes."""
        untouched = f"FROM '{self.load}' ANTI JOIN '{self.changes}' USING (id)"
        changed = f"FROM ({latest(repr(str(self.changes)))}) WHERE Op <> 'D'"
        return f"({untouched} UNION ALL BY NAME {changed})"


def latest(source: str) -> str:
    """SQL for the last event of each key in `source`."""
    return f"SELECT * FROM {source} QUALIFY row_number() OVER (PARTITION BY id ORDER BY event_timestamp DESC) = 1"


def change_keys(rows: int, changes: int, spread: float, batch: int = 1) -> str:
    """SQL for change `n`'s `Op` and row number `id`: 70% updates and 10% deletes among the newest `spread` share of
    the rows, and 20% inserts."""
    return f"""(
        SELECT n, CASE WHEN n % 10 < 2 THEN 'I' WHEN n % 10 = 2 THEN 'D' ELSE 'U' END AS Op,
               CASE WHEN n % 10 < 2 THEN {rows + (batch - 1) * changes} + n
                    ELSE {rows - 1} - (hash(n, {batch}) % {int(rows * spread)})::BIGINT END AS id
        FROM range({changes}) t(n))"""
