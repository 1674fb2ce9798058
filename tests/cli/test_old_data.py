"""What earlier releases stored is read whole and carried on from. What a later one stored is refused by name.
tests/fixtures/old_data/write.py tells what the archives hold."""

import fcntl
import json
import os
import tarfile
from pathlib import Path

import pytest

import peers
from support import CHECKOUT, fingerprint, glue_state
from support.catalogs import ROW, Lake
from support.cdc import Feed, at, up
from support.folders import edit_json
from support.iceberg_files import audit

ARCHIVES = sorted((CHECKOUT / "tests/fixtures/old_data").glob("*.tar.gz"))
assert ARCHIVES, "without an archive every test here would be skipped"
BRONZE = {1: "updated", 3: "loaded", 4: "tie 31", 5: "recent"}
COPY = ("copy", "lake:sales.orders", "other:backup.orders")
SYNC = ("sync", "lake:sales.orders", "other:mirrors.orders")
INVENTORY = ("inventory", "lake:sales.*", "--into", "other:ops")
UNDO = ("migrate", "--undo", "receipt.json")
ROWS, STATE = "ops.iceberg_snapshot_inventory", "ops.iceberg_inventory_state"


def archive_name(path):
    return path.name.removesuffix(".tar.gz")


@pytest.fixture(autouse=True, params=ARCHIVES, ids=archive_name)
def unpacked(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


class TestPipeline:
    @pytest.fixture
    def feed(self, lakehand, unpacked):
        settings = Path("lakehand.yaml").read_text()
        feed = Feed(lakehand)
        lakehand.configure(settings)
        return feed

    def test_both_tables_and_the_ledger_are_whole(self, lakehand, feed):
        assert list(feed.bronze.glob(".hoodie/.lakehand/state/*-ledger.parquet"))
        status = feed.run("status")
        assert sorted(file["path"] for file in status["files"]) == sorted(os.listdir(feed.raw))
        assert (status["files_applied"], status["files_waiting"], status["days"]) == (35, 0, ["2025-02-05"])
        assert feed.run("verify")["verify"]["findings"] == []
        for table, values in (("./bronze", BRONZE), ("./silver", {1: "updated", 3: "loaded"})):
            assert {row["id"]: row["v"] for row in lakehand.json("cat", table)["rows"]} == values

    def test_no_file_is_applied_twice(self, feed):
        for path in feed.raw.iterdir():
            path.touch()
        assert feed.ingest()["files_applied"] == 0
        assert feed.ingest(up(4, at(8), "new"), name="new.parquet")["files_applied"] == 1
        assert feed.values() == BRONZE | {4: "new"}

    def test_a_remembered_delete_still_wins_and_a_loaded_row_still_loses(self, feed):
        late = (up(2, at(2), "before its delete"), up(6, at(8), "before its delete"), up(1, at(1), "older"))
        earlier_than_the_load = up(3, at(1).replace(month=1), "changed")
        assert feed.ingest(*late, earlier_than_the_load, name="late.parquet")["late"] == 3
        assert feed.values() == BRONZE | {3: "changed"}
        feed.ingest(up(2, at(4), "after its delete"), name="later.parquet")
        assert feed.values()[2] == "after its delete"

    def test_the_rebuilt_day_stands_in_for_files_that_are_gone(self, feed):
        for name in ("LOAD00000001.parquet", "early.parquet"):
            (feed.raw / name).unlink()
        feed.ingest(up(2, at(2), "before its delete"), name="late.parquet")
        feed.run("snapshot", "--date", "2025-02-09")
        assert {key: row["v"] for key, row in feed.day(9).items()} == {1: "updated", 3: "loaded", 4: "tie 31"}

    @pytest.mark.parametrize("table", ["bronze", "silver"])
    @pytest.mark.parametrize("files", ["lease.json", "state/*.json"])
    def test_a_later_lease_or_state_is_refused(self, lakehand, feed, tmp_path, table, files):
        for path in Path(table, ".hoodie/.lakehand").glob(files):
            edit_json(path, lambda content: content.update(version=2 if files == "lease.json" else 3))
        before = fingerprint(tmp_path)
        run = lakehand("cdc", "ingest" if table == "bronze" else "retain", "orders", code=1)
        assert ".json was written by a later release" in run.stderr
        assert fingerprint(tmp_path) == before

    @pytest.mark.parametrize("version", [1, 2])
    def test_a_pin_holds_the_cleaner_and_a_later_one_stops_it(self, lakehand, feed, version):
        """A pin lasts only as long as its snapshot, so no archive has one. Its holder here is this test."""
        private, files = feed.bronze / ".hoodie/.lakehand", set(feed.bronze.glob("year=*/*/*/*.parquet"))
        instant = feed.run("status")["last_commit"]
        pin = {"version": version, "owner": "test", "instant": instant, "expires_at_ms": 10**14}
        (private / "test.pin").write_text(json.dumps(pin))
        feed.write([up(4, at(8), "new")], "new.parquet")
        with (private / "test.alive").open("w") as alive:
            fcntl.flock(alive, fcntl.LOCK_EX)
            run = lakehand("cdc", "ingest", "orders", code=0 if version == 1 else 1)
        assert ("test.pin was written by a later release" in run.stderr) == (version == 2)
        assert all(path.exists() for path in files)
        (private / "test.pin").unlink()
        assert feed.ingest()["files_cleaned"] == 1


class TestIceberg:
    @pytest.fixture
    def lake(self, unpacked):
        return Lake("/proc/self/cwd", "lake")

    @pytest.fixture
    def other(self, lakehand, unpacked):
        lakehand.configure(Path("catalogs.yaml").read_text())
        return Lake("/proc/self/cwd", "other")

    def test_the_inventory_knows_what_it_has_seen(self, lakehand, lake, other):
        before = other.pointer(ROWS), other.pointer(STATE)
        assert lakehand.json(*INVENTORY)["tables"][0]["change"] == "unchanged"
        assert (other.pointer(ROWS), other.pointer(STATE)) == before
        orders = lake.load("sales.orders")
        orders.append(ROW)
        assert lakehand.json(*INVENTORY)["tables"][0]["change"] == "changed"
        ids = [str(snapshot.snapshot_id) for snapshot in orders.snapshots()]
        flags = sorted((row["snapshot_id"], row["is_latest_snapshot"]) for row in other.rows(ROWS))
        assert flags == sorted(zip(ids, ("No", "No", "Yes"), strict=True))
        assert [row["snapshot_id"] for row in other.rows(STATE)] == ids[-1:]

    def test_the_copy_is_brought_up_to_date_and_pruned(self, lakehand, lake, other):
        assert lakehand.json(*COPY)["action"] == "unchanged"
        lake.load("sales.orders").append(ROW)
        result = lakehand.json(*COPY, "--prune")
        assert (result["action"], result["files_copied"], result["files_pruned"]) == ("updated", 1, 2)
        assert len(audit(result["metadata_location"])) == len(other.rows("backup.orders")) == 3

    def test_the_mirror_is_known_for_ours(self, lakehand, lake, other):
        assert lakehand.json(*SYNC)["tables"][0]["action"] == "none"
        lake.load("sales.orders").append(ROW)
        assert lakehand.json(*SYNC)["tables"][0]["action"] == "update"
        assert len(other.rows("mirrors.orders")) == 3

    def test_the_receipt_undoes_its_migration(self, lakehand, lake, other):
        assert lakehand.json(*UNDO)["tables"][0]["result"] == "undone"
        assert (lake.rows("archive.moved"), other.pointer("archive.moved")) == (ROW.to_pylist(), None)

    @pytest.mark.parametrize("stored", ["inventory", "state", "copy", "mirror", "receipt"])
    def test_a_later_version_is_refused(self, lakehand, lake, other, tmp_path, stored):
        lake.load("sales.orders").append(ROW)
        if stored in ("inventory", "state"):
            later = {"lakehand.inventory.version": "2"}
            other.edit(
                ROWS if stored == "inventory" else STATE, lambda table: table["snapshots"][-1]["summary"].update(later)
            )
        elif stored == "copy":
            later = {"lakehand.copy.version": "2"}
            edit_json(other.metadata_file("backup.orders"), lambda table: table["properties"].update(later))
        elif stored == "mirror":
            change = "UPDATE iceberg_namespace_properties SET property_value = replace(property_value, ?, ?)"
            other.sql(change, '"version":1', '"version":2')
        else:
            edit_json(Path("receipt.json"), lambda receipt: receipt.update(version=2))
        before = fingerprint(tmp_path)
        words = {"copy": COPY, "mirror": SYNC, "receipt": UNDO}.get(stored, INVENTORY)
        assert "a newer lakehand" in lakehand(*words, code=1).stderr
        assert fingerprint(tmp_path) == before


@pytest.mark.parametrize(
    "unpacked", [path for path in ARCHIVES if path.name != "v1.tar.gz"], ids=archive_name, indirect=True
)
class TestHiveTables:
    """The first archive has no migration of a Hive table."""

    KEPT = ("migrate", "old:sales.kept", "--into", "new", "--include", "hive", "--receipt", "kept.json")

    @pytest.fixture
    def old(self, unpacked):
        with peers.glue() as glue:
            glue_state.load(glue, Path("old_glue.json"))
            yield glue

    @pytest.fixture
    def new(self, lakehand, old):
        with peers.glue() as glue:
            glue_state.load(glue, Path("new_glue.json"))
            lakehand.configure(json.dumps({"catalog": {"old": old.properties, "new": glue.properties}}))
            yield glue

    def test_the_receipt_restores_the_table_with_its_partitions(self, lakehand, old, new):
        assert lakehand.json("migrate", "--undo", "moved.json")["tables"][0]["result"] == "undone"
        assert ("sales", "moved") not in new.catalog.tables
        entry = old.entry("sales.moved")
        assert (entry["TableType"], entry["Parameters"]) == ("MANAGED_TABLE", {"pii": "true"})
        files = {day: one["StorageDescriptor"] for (day,), one in old.partitions("sales.moved").items()}
        assert {day: (one["Location"], one["SerdeInfo"]["SerializationLibrary"]) for day, one in files.items()} == {
            day: (f"file:/proc/self/cwd/files/moved/day={day}", serde)
            for day, serde in (("1", "ParquetSerDe"), ("2", "ParquetSerDe"), ("3", "OrcSerde"))
        }

    def test_the_mark_tells_which_side_has_changed(self, lakehand, old, new):
        assert lakehand.json(*self.KEPT, "--keep-source")["tables"][0]["result"] == "already_done"
        del old.catalog.tables["sales", "kept"].partitions["1",]
        [table] = lakehand.json(*self.KEPT, "--drop-source")["tables"]
        assert (table["result"], table["target_action"]) == ("moved", "update")
        assert sorted(new.partitions("sales.kept")) == [("2",), ("3",)]

    def test_the_saved_plan_still_holds(self, lakehand, new):
        new.catalog.delete_database({"Name": "sales"})  # The plan was saved before the database was made.
        assert lakehand.json("migrate", "--plan", "plan.json")["tables"][0]["result"] == "moved"
        assert len(new.partitions("sales.planned")) == 3

    @pytest.mark.parametrize("stored", ["plan", "mark"])
    def test_a_later_version_is_refused(self, lakehand, old, new, stored):
        edit_json(Path("plan.json"), lambda plan: plan.update(version=2))
        parameters = new.catalog.tables["sales", "kept"].entry["Parameters"]
        parameters["lakehand.migration"] = json.dumps(json.loads(parameters["lakehand.migration"]) | {"version": 2})
        words = ("migrate", "--plan", "plan.json") if stored == "plan" else (*self.KEPT, "--drop-source")
        assert "a newer lakehand" in lakehand(*words, code=1).stderr
        assert (old.writes, new.writes) == (0, 0)
