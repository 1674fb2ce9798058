"""An inventory of a million rows: the bytes that one changed table costs, and the memory that large tables take."""

import json
import random
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

import lake
from measures import ALLOWANCE_MB, Measure, Setup
from timing import Lap

ROWS = 1_000_000
SCHEMA = {"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "required": False, "type": "long"}]}
START_MS = 1_700_000_000_000


class Tables:
    """A catalog of tables that have only their metadata, which is all that an inventory reads."""

    def __init__(self, setup: Setup, home: Path, tables: int, snapshots: int) -> None:
        self.binary, self.home, self.snapshots = setup.binary, home, [0] * tables
        home.mkdir()
        lake.in_pyiceberg(home).create_namespace("sales")
        for table in range(tables):
            self.commit(table, snapshots)

    def commit(self, table: int, more: int) -> None:
        """Adds `more` snapshots. The table's number seeds its ids, so the earlier snapshots stay as they were."""
        self.snapshots[table] += more
        ids, location = random.Random(table), f"s3://lake/sales/t{table}"
        identity = uuid.UUID(int=ids.getrandbits(128))
        snapshots: list[dict[str, Any]] = []
        for number in range(1, self.snapshots[table] + 1):
            snapshot = ids.getrandbits(63)
            snapshots.append(
                {
                    "snapshot-id": snapshot,
                    "parent-snapshot-id": snapshots[-1]["snapshot-id"] if snapshots else None,
                    "sequence-number": number,
                    "timestamp-ms": START_MS + number * 60_000,
                    "manifest-list": f"{location}/metadata/snap-{snapshot}.avro",
                    "summary": {"operation": "append", "added-records": "100", "total-records": str(number * 100)},
                }
            )
        metadata: dict[str, Any] = {"format-version": 2, "table-uuid": str(identity), "location": location}
        metadata |= {"last-updated-ms": snapshots[-1]["timestamp-ms"], "schemas": [SCHEMA], "current-schema-id": 0}
        metadata |= {"snapshots": snapshots, "current-snapshot-id": snapshots[-1]["snapshot-id"]}
        file = self.home / f"{len(snapshots):05d}-{identity}.metadata.json"
        file.write_text(json.dumps(metadata))
        columns = "catalog_name, table_namespace, table_name, metadata_location"
        with closing(sqlite3.connect(self.home / "catalog.db")) as db, db:
            statement = f"INSERT OR REPLACE INTO iceberg_tables ({columns}) VALUES ('lake', 'sales', ?, ?)"
            db.execute(statement, (f"t{table}", f"file://{file}"))

    def take_inventory(self) -> tuple[Lap, int]:
        """Returns the lap, and the bytes of the files that it made."""
        outputs = self.home / "warehouse"
        before = set(outputs.rglob("*"))
        words = ["inventory", "lake:sales.*", "--into", "lake:ops", "--memory", "128MB"]
        lap = lake.run_lakehand(self.binary, self.home, *words)
        inventory = lake.in_pyiceberg(self.home).load_table("ops.iceberg_snapshot_inventory")
        flags = inventory.scan(selected_fields=("is_latest_snapshot",)).to_arrow()[0]
        found = len(flags), pc.sum(pc.equal(flags, "Yes")).as_py()
        if found != (sum(self.snapshots), len(self.snapshots)):
            raise RuntimeError(f"wrong rows in the inventory: (all, current) is {found}")
        return lap, sum(file.stat().st_size for file in set(outputs.rglob("*")) - before if file.is_file())


def measure(setup: Setup) -> Iterator[Measure]:
    rows, home = setup.size(ROWS), setup.work / "inventory"
    alone_mb = Tables(setup, home, 1, max(1, rows // 20)).take_inventory()[0].peak_mb
    shutil.rmtree(home)
    yield Measure("inventory at 128 MB: one large table", alone_mb, "MB")
    for count in (20, 1000):
        tables = Tables(setup, home, count, max(1, rows // count))
        first, everything = tables.take_inventory()
        tables.commit(count // 2, 1)
        second, written = tables.take_inventory()
        shutil.rmtree(home)
        name = f"inventory of {count:,} tables"
        most_mb = (alone_mb if count == 20 else 128) + ALLOWANCE_MB
        yield Measure(f"{name} at 128 MB: peak memory", max(first.peak_mb, second.peak_mb), "MB", most_mb)
        yield Measure(f"{name}, one changed: bytes written over the first run's", written / everything, "times", 0.1)
        yield Measure(f"{name}, one changed: time", second.seconds, "s")
