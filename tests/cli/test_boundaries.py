"""Nothing in a table leads a write or a delete out of it. Beside it lies a canary folder, which must not change."""

import io
import json
import shutil

import fastavro
import pyarrow as pa
import pytest

from support import fingerprint
from support.catalogs import ROW, Lake, configure
from support.cdc import Feed, at, up
from support.folders import edit_json
from support.iceberg_files import local, pyiceberg_rows, read_avro

COPY = ("copy", "lake:sales.orders", "./copy")
INVENTORY = ("inventory", "lake:sales.*", "--into", "lake:ops")
ROWS = "ops.iceberg_snapshot_inventory"
STATE = "ops.iceberg_inventory_state"
INGEST = ("cdc", "ingest", "orders")
LATER = "29990101000000000"


class Canary:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "precious").write_text("not the table's")
        self.before = fingerprint(folder)

    def take(self, folder):
        """Moves a folder of a table here, or makes it here, and leaves a link in its place."""
        folder.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(shutil.move(folder, self.folder / "taken"))
        self.before = fingerprint(self.folder)


@pytest.fixture(autouse=True)
def canary(tmp_path):
    canary = Canary(tmp_path / "canary")
    yield canary
    assert fingerprint(canary.folder) == canary.before


@pytest.fixture
def lake(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    lake.create("sales.orders")
    configure(lakehand, lake)
    return lake


def avro(schema, record):
    output = io.BytesIO()
    fastavro.writer(output, schema, [record])
    return output.getvalue()


def statistics(metadata, path):
    entry = {"snapshot-id": metadata["current-snapshot-id"], "statistics-path": path, "blob-metadata": []}
    metadata["statistics"] = [entry | {"file-size-in-bytes": 15, "file-footer-size-in-bytes": 0}]


def expire_history(lake):
    table = lake.load("sales.orders")
    table.overwrite(ROW)
    table.maintenance.expire_snapshots().by_ids([each.snapshot_id for each in table.snapshots()[:-1]]).commit()


class TestCopy:
    @pytest.mark.parametrize("kind", ["data", "statistics"])
    def test_a_recorded_path_that_climbs_out(self, lakehand, lake, tmp_path, kind):
        table = lake.load("sales.orders")
        path = f"{table.location()}/../canary/precious"
        local(path).parent.mkdir()
        if kind == "data":
            shutil.copy(local(next(iter(table.scan().plan_files())).file.file_path), local(path))
            table.add_files([path])
        else:
            local(path).write_text("fifteen letters")
            lake.edit("sales.orders", lambda metadata: statistics(metadata, path))
        assert "outside the table's location" in lakehand(*COPY, code=1).stderr
        assert not (tmp_path / "copy").exists()

    @pytest.mark.parametrize("key", ["write.data.path", "write.metadata.path", "write.object-storage.path"])
    def test_a_property_that_climbs_out(self, lakehand, lake, tmp_path, key):
        lake.edit("sales.orders", lambda table: table["properties"].update({key: f"{table['location']}/../canary"}))
        copied = json.loads(local(lakehand.json(*COPY)["metadata_location"]).read_text())
        assert copied["properties"].get(key) in (None, f"{tmp_path}/copy/data")

    def test_a_partition_value_that_climbs_out(self, lakehand, lake):
        table = lake.create("sales.parts", appends=0)
        table.update_spec().add_identity("note").commit()
        rows = pa.table({"id": [1, 2], "note": ["../../../canary", "/../../../canary/precious"]})
        table.append(rows)
        assert (
            pyiceberg_rows(lakehand.json("copy", "lake:sales.parts", "./copy")["metadata_location"]) == rows.to_pylist()
        )

    @pytest.mark.parametrize("folder", ["data", "metadata"])
    def test_a_linked_folder_is_refused_before_the_first_write(self, lakehand, lake, canary, tmp_path, folder):
        canary.take(tmp_path / "copy" / folder)
        for more in ([], ["--dry-run"]):
            assert f"copy/{folder} is a symbolic link" in lakehand(*COPY, *more, code=1).stderr
        assert [path.name for path in (tmp_path / "copy").iterdir()] == [folder]

    def test_a_link_to_the_sources_files_does_not_pass_for_a_copy(self, lakehand, lake, tmp_path):
        (tmp_path / "copy").mkdir()
        (tmp_path / "copy/data").symlink_to(local(lake.load("sales.orders").location()) / "data")
        assert "symbolic link" in lakehand(*COPY, code=1).stderr

    def test_a_linked_file_is_replaced_and_not_written_through(self, lakehand, lake, canary, tmp_path):
        lakehand(*COPY)
        [file] = (tmp_path / "copy/data").iterdir()
        file.unlink()
        file.symlink_to(canary.folder / "precious")
        assert (lakehand.json(*COPY)["files_copied"], file.is_symlink()) == (1, False)

    def test_the_location_and_a_mapped_folder_may_be_links(self, lakehand, lake, tmp_path):
        for name in ("copy", "mapped"):
            (tmp_path / f"real-{name}").mkdir()
            (tmp_path / name).symlink_to(f"real-{name}")
        copied = lakehand.json(*COPY, "--map", f"{lake.load('sales.orders').location()}/data=./mapped")
        assert pyiceberg_rows(copied["metadata_location"]) == ROW.to_pylist()
        assert len(list((tmp_path / "real-mapped").iterdir())) == 1

    @pytest.mark.parametrize("space", ["..", "a/../.."])
    def test_a_namespace_does_not_climb_out_of_the_warehouse(self, lakehand, lake, tmp_path, space):
        other = Lake(tmp_path, "other")
        configure(lakehand, lake, other)
        lake.point(f"{space}.planted", lake.pointer("sales.orders"))
        run = lakehand("copy", "lake:*.*.*.*" + ".*" * (space.count(".") - 2), "--into", "other", code=2)
        assert "cannot be that of a folder" in run.stderr
        assert [path.name for path in other.folder.iterdir()] == ["catalog.db"]

    @pytest.mark.parametrize("name", ['a.".."', 'a."../../../canary"', '"/".a'])
    def test_nor_does_a_typed_name(self, lakehand, lake, name):
        assert "cannot be that of a folder" in lakehand(*COPY[:2], f"lake:{name}", code=2).stderr


class TestPrune:
    def test_garbage_behind_a_link_stays(self, lakehand, lake, canary, tmp_path):
        table = lake.load("sales.orders")
        (local(table.location()) / "old").mkdir()
        old = shutil.copy(local(next(iter(table.scan().plan_files())).file.file_path), local(table.location()) / "old")
        table.add_files([f"file://{old}"])
        lakehand(*COPY)
        canary.take(tmp_path / "copy/old")
        expire_history(lake)
        run = lakehand(*COPY, "--prune", code=1)
        assert "up to date, but not pruned" in run.stderr
        assert "copy/old is a symbolic link" in run.stderr

    @pytest.mark.parametrize(
        "path", ["{copy}/../canary/precious", "{copy}/data/../../canary/precious", "{canary}/precious"]
    )
    def test_an_earlier_copy_that_names_a_file_outside(self, lakehand, lake, canary, tmp_path, path):
        earlier = local(lakehand.json(*COPY)["metadata_location"])
        edit_json(earlier, lambda table: statistics(table, path.format(copy=tmp_path / "copy", canary=canary.folder)))
        expire_history(lake)
        assert lakehand.json(*COPY, "--prune")["files_pruned"] > 0
        assert not earlier.exists()

    def test_a_mark_that_names_a_file_outside(self, lakehand, lake, canary):
        earlier = local(lakehand.json(*COPY)["metadata_location"])
        shutil.copy(earlier, canary.folder / "v0.metadata.json")
        edit_json(
            canary.folder / "v0.metadata.json",
            lambda table: table["properties"].update({"lakehand.copy.metadata-file": "v0.metadata.json"}),
        )
        canary.before = fingerprint(canary.folder)
        mark = {"lakehand.copy.previous-file": "../../canary/v0.metadata.json"}
        edit_json(earlier, lambda table: table["properties"].update(mark))
        expire_history(lake)
        assert lakehand.json(*COPY, "--prune")["files_pruned"] > 0


class TestInventory:
    @pytest.fixture
    def folder(self, lakehand, lake):
        """Of an inventory that the next run has to write to."""
        lakehand(*INVENTORY)
        lake.load("sales.orders").append(ROW)
        return local(lake.load(ROWS).location())

    @pytest.mark.parametrize("name", ["data", "metadata"])
    def test_a_linked_folder(self, lakehand, lake, folder, canary, name):
        canary.take(folder / name)
        before = lake.pointer(ROWS)
        assert f"{name} is a symbolic link" in lakehand(*INVENTORY, code=1).stderr
        assert lake.pointer(ROWS) == before

    def test_a_uuid_that_climbs_out(self, lakehand, lake, folder):
        """The names of new files begin with the table's UUID, if that is fit for a name."""
        edit_json(lake.metadata_file(ROWS), lambda table: table.update({"table-uuid": "/../../../xxx"}))
        root = folder.parents[3]
        before = set(root.rglob("*"))
        lakehand(*INVENTORY)
        written = set(root.rglob("*")) - before
        tables = (folder, local(lake.load(STATE).location()))
        assert {path.parent for path in written} == {table / name for table in tables for name in ("data", "metadata")}

    def test_properties_and_history_that_name_files_outside(self, lakehand, lake, folder, canary):
        def mislead(table):
            table["properties"] |= dict.fromkeys(("write.data.path", "write.metadata.path"), str(canary.folder))
            table["properties"]["write.metadata.delete-after-commit.enabled"] = "true"
            table["properties"]["write.metadata.previous-versions-max"] = "1"
            table["metadata-log"] = [{"timestamp-ms": 1, "metadata-file": f"{canary.folder}/precious"}]
            table["snapshots"][0]["summary"]["lakehand.attachment"] = "../../../../canary/precious"

        lake.edit(ROWS, mislead)
        for _ in range(12):  # until that snapshot has expired
            lakehand(*INVENTORY)
            lake.edit("sales.orders", lambda table: None)
        assert len(lake.rows(ROWS)) == 2
        assert "precious" not in json.dumps(json.loads(lake.metadata_file(ROWS).read_text())["snapshots"])


class TestPipeline:
    @pytest.fixture
    def feed(self, lakehand):
        """One change is applied, and one waits whose run would write in day=1 and clean it."""
        feed = Feed(lakehand, bronze={"keep-versions": 1})
        feed.ingest(up(1, at(1), "a"))
        feed.write([up(1, at(1, 5), "b")])
        return feed

    @pytest.mark.parametrize(
        "folder",
        [
            *("year=2025", "year=2025/month=2/day=1", "year=2025/month=2/day=2"),
            *(".hoodie", ".hoodie/.temp", ".hoodie/.heartbeat", ".hoodie/.lakehand", ".hoodie/.lakehand/state"),
        ],
    )
    def test_a_linked_folder_is_refused_before_the_first_write(self, lakehand, feed, canary, folder):
        canary.take(feed.bronze / folder)
        before = fingerprint(feed.bronze)
        assert f"bronze/{folder} is a symbolic link" in lakehand(*INGEST, code=1).stderr
        assert "is a symbolic link" in lakehand("cdc", "snapshot", "orders", code=1).stderr
        assert fingerprint(feed.bronze) == before

    @pytest.mark.parametrize("folder", ["year=2025", ".hoodie"])
    def test_a_link_where_a_new_table_would_write(self, lakehand, canary, folder):
        feed = Feed(lakehand)
        feed.write([up(1, at(1))])
        canary.take(feed.bronze / folder)
        assert "is a symbolic link" in lakehand(*INGEST, code=1).stderr

    def test_retention_does_not_follow_a_linked_day(self, lakehand, feed, canary):
        for day in ("2025-02-02", "2025-02-09"):
            feed.run("snapshot", "--date", day)
        canary.take(feed.silver / "year=2025/month=2/day=2")
        assert "day=2 is a symbolic link" in lakehand("cdc", "retain", "orders", code=1).stderr

    def test_a_linked_metadata_table_is_not_emptied(self, lakehand, feed, canary):
        (feed.bronze / ".hoodie/metadata").symlink_to(canary.folder)
        shutil.rmtree(feed.bronze / ".hoodie/.lakehand")
        run = lakehand("cdc", "adopt", "orders", "--applied-before", "none", "--drop-metadata-table", code=1)
        assert "metadata is a symbolic link" in run.stderr

    def test_the_cleaner_removes_a_linked_file_and_not_what_it_leads_to(self, feed, canary):
        [file] = feed.bronze.glob("year=*/*/*/*.parquet")
        file.symlink_to(shutil.move(file, canary.folder))
        canary.before = fingerprint(canary.folder)
        feed.ingest()
        assert (feed.values(), file.is_symlink()) == ({1: "b"}, False)

    def test_the_location_may_be_a_link(self, feed, tmp_path):
        feed.bronze.symlink_to(shutil.move(feed.bronze, tmp_path / "elsewhere"))
        assert (feed.ingest()["files_cleaned"], feed.values()) == (1, {1: "b"})

    def test_a_linked_folder_of_the_source_is_left_out_with_a_warning(self, lakehand, feed, canary):
        (feed.raw / "latest").symlink_to(canary.folder)
        assert "raw/latest is a symbolic link" in lakehand(*INGEST).stderr
        assert feed.values() == {1: "b"}

    def test_a_key_or_a_day_column_is_no_path(self, lakehand):
        feed = Feed(lakehand)
        feed.write([up("../../canary/precious", at(1), "a")], types={"id": pa.string()})
        feed.ingest()
        assert feed.values() == {"../../canary/precious": "a"}
        feed.write([up("k", "../../canary", "b")], types={"id": pa.string(), "ts": pa.string()})
        assert "'ts'" in lakehand(*INGEST, code=1).stderr

    def rollback_plan(self, feed, change):
        """Leaves a pending rollback, whose plan is one of ours after `change`, and gives its instant."""
        timeline = feed.bronze / ".hoodie"
        (timeline / f"{LATER}.commit.requested").touch()
        feed.run("ingest", "--roll-back", LATER)
        [requested] = timeline.glob("*.rollback.requested")
        header, [plan] = read_avro(requested)
        change(plan)
        pending = "29990202000000000"
        (timeline / f"{pending}.rollback.requested").write_bytes(avro(json.loads(header["avro.schema"]), plan))
        return pending

    def test_a_rollback_plan_whose_instant_climbs_out(self, lakehand, feed):
        pending = self.rollback_plan(feed, lambda plan: plan["instantToRollback"].update(commitTime="../../../canary"))
        (feed.bronze / ".hoodie/.temp").mkdir(exist_ok=True)
        before = fingerprint(feed.bronze)
        assert "which is not an instant" in lakehand(*INGEST, "--roll-back", pending, code=1).stderr
        assert fingerprint(feed.bronze) == before

    def test_a_rollback_plan_whose_files_lie_outside(self, feed, canary):
        def mislead(plan):
            plan["instantToRollback"]["commitTime"] = "29990102000000000"
            files = ["precious", "../canary/precious", f"{canary.folder}/precious"]
            request = {"partitionPath": "../canary", "filesToBeDeleted": files}
            plan["RollbackRequests"] = [
                request | dict.fromkeys(("fileId", "latestBaseInstant", "logBlocksToBeDeleted"))
            ]

        pending = self.rollback_plan(feed, mislead)
        feed.run("ingest", "--roll-back", pending)
        assert (feed.bronze / f".hoodie/{pending}.rollback").exists()

    def test_a_clean_plan_whose_files_lie_outside(self, feed, canary):
        files = {"type": "map", "values": {"type": "array", "items": "string"}}
        schema = {
            "type": "record",
            "name": "HoodieCleanerPlan",
            "fields": [{"name": "filesToBeDeletedPerPartition", "type": files}],
        }
        plan = feed.bronze / f".hoodie/{LATER}.clean.requested"
        plan.write_bytes(
            avro(schema, {"filesToBeDeletedPerPartition": {"../canary": ["precious", f"{canary.folder}/precious"]}})
        )
        feed.run("ingest", "--roll-back", LATER)
        assert (plan.exists(), feed.values()) == (False, {1: "b"})

    def test_a_commit_and_properties_that_name_places_outside(self, feed, canary):
        def mislead(commit):
            [[stat]] = commit["partitionToWriteStats"].values()
            outside = {"path": "../canary/precious", "partitionPath": "../canary", "fileId": "../../canary/precious"}
            commit["partitionToWriteStats"] = {"../canary": [stat | outside]}

        edit_json(next(feed.bronze.glob(".hoodie/*.commit")), mislead)
        with (feed.bronze / ".hoodie/hoodie.properties").open("a") as properties:
            for key in ("timeline.path", "archivelog.folder", "timeline.history.path"):
                properties.write(f"hoodie.{key}=../../canary\n")
        assert feed.ingest()["files_cleaned"] == 1

    def test_a_lease_whose_action_climbs_out(self, lakehand, feed):
        private = feed.bronze / ".hoodie/.lakehand"
        (feed.bronze / f".hoodie/{LATER}.commit.requested").touch()
        (private / f"commit_0-0-0_{LATER}.parquet").write_text("{}")
        decided = {"instant": LATER, "action": "x/../../../canary/planted", "decided": True}
        edit_json(private / "lease.json", lambda lease: lease.update(decided, next_state=lease["state"]))
        assert "leads outside the table" in lakehand(*INGEST, code=1).stderr

    def test_a_lease_and_a_state_whose_names_climb_out(self, feed):
        private, outside = feed.bronze / ".hoodie/.lakehand", "../../../canary"
        edit_json(
            private / "lease.json", lambda lease: lease.update(instant=outside, owner=outside, rolled_back=[outside])
        )
        for file in private.glob("state/*.json"):
            edit_json(
                file,
                lambda state: state.update(files=[f"../{outside}/precious"], superseded=[f"../{outside}/precious"]),
            )
        feed.ingest()
        feed.ingest(up(2, at(1), "c"))
        assert feed.values() == {1: "b", 2: "c"}
