"""What every kind of catalog must do, seen through the command line.

To run it on a catalog, subclass `CatalogContract` and give it a fixture named `subject`:

    class TestHive(CatalogContract):
        @pytest.fixture
        def subject(self, metastore, tmp_path):
            return Subject({"type": "hive", "uri": metastore, "warehouse": tmp_path.as_uri()}, folds_case=True)

Each test works in a namespace of its own, so one server can serve them all.
"""

import json
import shlex
import uuid
from dataclasses import dataclass, field, replace

import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable
from pyiceberg.types import StringType

from support import fingerprint
from support.catalogs import ROW, Lake


@dataclass
class Subject:
    settings: dict  # for lakehand.yaml, and for PyIceberg
    witness: bool = True  # False where PyIceberg cannot talk to the server: then it reads only the tables' files
    witness_settings: dict = field(default_factory=dict)  # what PyIceberg needs to be told otherwise
    folds_case: bool = False
    keeps_mirror_marks: bool = True
    moves_pointers: bool = True  # False if an entry can be made and dropped, but not pointed elsewhere
    promises_files_stay: bool = True  # False if the service is free to delete a dropped table's files
    reaches_s3: bool = True  # False if the server takes no table on S3


class Scene:
    """The catalog under test, named `it`, beside a SQLite catalog, `lake`, in which PyIceberg makes the tables."""

    def __init__(self, lakehand, subject, folder):
        self.lakehand, self.subject = lakehand, subject
        self.space = f"c{uuid.uuid4().hex[:10]}"
        self.lake = Lake(folder, "lake")
        settings = subject.settings | subject.witness_settings
        self.witness = load_catalog("it", **settings) if subject.witness else None
        lakehand.configure(json.dumps({"catalog": {"it": subject.settings, "lake": self.lake.settings}}))

    def it(self, table):
        return f"it:{self.space}.{table}"

    def source(self, table):
        return f"lake:{self.space}.{table}"

    def create(self, table, **options):
        return self.lake.create(f"{self.space}.{table}", **options)

    def put(self, table, **options):
        """A table that only the catalog under test has. Returns its metadata location."""
        location = self.create(table, **options).metadata_location
        self.lake.catalog.drop_table(f"{self.space}.{table}")
        self.lakehand("register", location, self.it(table))
        return location

    def load(self, table):
        if self.witness:
            return self.witness.load_table((self.space, table))
        return StaticTable.from_metadata(self.lakehand.json("show", self.it(table))["metadata_location"])

    def rows(self, table):
        return self.load(table).scan().to_arrow().to_pylist()

    def names(self):
        if self.witness:
            if (self.space,) not in self.witness.list_namespaces():  # It may go with its last table.
                return []
            return sorted(name[-1] for name in self.witness.list_tables(self.space))
        listed = self.lakehand.json("ls", self.it("*"), "--allow-empty")["tables"]
        return [table["table"].rpartition(".")[2] for table in listed]

    def append(self, table):
        """Another engine's commit through the catalog under test."""
        if self.witness:
            return self.load(table).append(ROW)
        self.lake.point("scratch.table", self.load(table).metadata_location)
        scratch = self.lake.load("scratch.table")
        scratch.append(ROW)
        return self.lakehand("register", scratch.metadata_location, self.it(table))

    def files(self):
        return fingerprint(self.lake.folder / "warehouse")


def column(result, name):
    return [table[name] for table in result["tables"]]


class CatalogContract:
    @pytest.fixture
    def scene(self, lakehand, subject, tmp_path):
        return Scene(lakehand, subject, tmp_path)

    def test_what_is_absent_is_empty_or_not_found(self, lakehand, scene):
        assert lakehand.json("ls", scene.it("*"), "--allow-empty")["tables"] == []
        assert lakehand.json("show", scene.it("nothing"), code=1)["error"]["kind"] == "not_found"
        scene.put("orders")
        assert lakehand.json("show", scene.it("nothing"), code=1)["error"]["kind"] == "not_found"

    def test_registered_tables_are_listed_loaded_and_written_by_others(self, lakehand, scene):
        location = scene.put("orders", appends=2)
        scene.put("customers")
        assert scene.names() == ["customers", "orders"]
        assert scene.load("orders").metadata_location == location
        assert lakehand.json("register", location, scene.it("orders"))["action"] == "none"
        assert column(lakehand.json("ls", f"it:{scene.space}*.o*"), "table") == [scene.it("orders")]
        scene.append("orders")
        shown = lakehand.json("show", scene.it("orders"))
        assert (shown["records"], shown["metadata_location"]) == (3, scene.load("orders").metadata_location)

    def test_letter_case_follows_the_catalogs_rule(self, lakehand, scene):
        scene.put("Orders")
        assert scene.names() == ["orders" if scene.subject.folds_case else "Orders"]
        assert lakehand.json("show", scene.it("Orders"))["records"] == 1

    def test_a_name_that_is_taken_stays_as_it_is(self, lakehand, scene):
        location = scene.put("orders")
        other = scene.create("orders")
        lakehand("register", other.metadata_location, scene.it("orders"), code=1)
        lakehand("sync", scene.source("orders"), scene.it("orders"), code=4)
        lakehand("migrate", scene.source("orders"), scene.it("orders"), "--drop-source", code=1)
        assert scene.load("orders").metadata_location == location
        assert scene.lake.pointer(f"{scene.space}.orders") == other.metadata_location

    def test_a_mirror_follows_its_source(self, lakehand, scene):
        sync = ("sync", scene.source("*"), "--into", "it")
        table = scene.create("orders")
        first = table.metadata_location
        assert column(lakehand.json(*sync), "action") == ["create"]
        assert column(lakehand.json(*sync), "action") == ["none"]
        table.append(ROW)
        table.update_schema().add_column("more", StringType()).commit()
        if not scene.subject.moves_pointers:
            assert lakehand.json(*sync, code=1)["error"]["kind"] == "unsupported"
            assert scene.load("orders").metadata_location == first
            return
        assert column(lakehand.json(*sync), "action") == ["update"]
        assert scene.rows("orders") == [{"id": 1, "note": "a", "more": None}] * 2
        lakehand(*sync, "--check")

    def test_a_mirror_that_someone_wrote_to_is_left_alone(self, lakehand, scene):
        sync = ("sync", scene.source("orders"), scene.it("orders"))
        table = scene.create("orders")
        lakehand(*sync)
        scene.append("orders")
        theirs = scene.load("orders").metadata_location
        table.append(ROW)
        assert column(lakehand.json(*sync, code=4), "state") == ["diverged"]
        assert scene.load("orders").metadata_location == theirs

    def test_a_dangling_mirror_is_dropped_without_its_files(self, lakehand, scene):
        sync = ("sync", scene.source("*"), "--into", "it", "--on-dropped", "drop")
        scene.create("orders")
        scene.create("gone")
        lakehand(*sync)
        scene.lake.catalog.drop_table(f"{scene.space}.gone")
        files = scene.files()
        lakehand(*sync)
        assert scene.names() == (["orders"] if scene.subject.keeps_mirror_marks else ["gone", "orders"])
        assert scene.files() == files

    def test_of_writers_that_race_for_a_name_one_wins(self, lakehand, scene):
        scene.put("first")
        locations = [scene.create(f"rival{number}", appends=0).metadata_location for number in range(4)]
        runs = [lakehand.start("register", location, scene.it("prize")) for location in locations]
        errors = [run.communicate()[1] for run in runs]
        winners = [location for location, run in zip(locations, runs, strict=True) if run.returncode == 0]
        assert winners == [scene.load("prize").metadata_location], errors

    def test_the_inventory_lives_in_it(self, lakehand, scene):
        run = ("inventory", scene.it("*"), "--into", f"it:{scene.space}")
        scene.put("orders", appends=2)
        scene.put("customers")
        assert column(lakehand.json(*run), "change") == ["new", "new"]
        assert not lakehand.json(*run)["inventory_written"]
        scene.append("orders")
        result = lakehand.json(*run)
        assert (column(result, "change"), result["warnings"]) == (["unchanged", "changed"], [])
        rows = scene.rows("iceberg_snapshot_inventory")
        current = {name: str(scene.load(name).current_snapshot().snapshot_id) for name in ("orders", "customers")}
        assert len(rows) == 4
        assert {row["table_name"]: row["snapshot_id"] for row in rows if row["is_latest_snapshot"] == "Yes"} == current
        assert {row["table_name"]: row["snapshot_id"] for row in scene.rows("iceberg_inventory_state")} == current

        assert lakehand.json(*run, "--fail-if-stale", "1ms", code=4)["inventory_written"]
        summary = scene.load("iceberg_snapshot_inventory").current_snapshot().summary
        assert (summary.operation.value, summary["total-records"], summary["manifests-created"]) == ("append", "4", "0")
        assert scene.rows("iceberg_snapshot_inventory") == rows

    def test_overlapping_inventories_lose_no_row(self, lakehand, scene):
        def inventory(name):
            return ("inventory", scene.source(name), "--into", f"it:{scene.space}")

        names = ["a", "b", "c", "d"]
        for name in ["first", *names]:
            scene.create(name)
        lakehand(*inventory("first"))
        runs = [lakehand.start(*inventory(name)) for name in names]
        errors = [run.communicate()[1] for run in runs]
        for name, run in zip(names, runs, strict=True):
            assert run.returncode in (0, 5), errors
            if run.returncode == 5:
                lakehand(*inventory(name))
        assert sorted(row["table_name"] for row in scene.rows("iceberg_snapshot_inventory")) == [*names, "first"]

    def test_a_rollback_and_a_tag_are_seen_and_written_on(self, lakehand, scene):
        orders = scene.it("orders")
        scene.put("orders")
        good = scene.load("orders").current_snapshot().snapshot_id
        assert lakehand.json("tag", orders, "good", "--keep", "30d")["action"] == "create"
        assert lakehand.json("tag", orders, "good", "--keep", "30d")["action"] == "none"
        scene.append("orders")
        bad = scene.load("orders").current_snapshot().snapshot_id

        result = lakehand.json("rollback", orders, "--to", "good")
        assert ([snapshot["snapshot_id"] for snapshot in result["undone"]], result["warnings"]) == ([str(bad)], [])
        table = scene.load("orders")
        assert (table.current_snapshot().snapshot_id, len(table.snapshots())) == (good, 2)
        assert [entry.snapshot_id for entry in table.history()] == [good, bad, good]
        assert table.refs()["good"].max_ref_age_ms == 30 * 86_400_000
        assert lakehand.json("rollback", orders, "--to", "good")["action"] == "none"

        lakehand(*shlex.split(result["undo_command"])[1:])
        lakehand("tag", orders, "good", "--delete")
        scene.append("orders")
        assert (len(scene.rows("orders")), list(scene.load("orders").refs())) == (3, ["main"])

    def test_a_mirror_follows_a_rollback_and_takes_none_itself(self, lakehand, scene):
        sync = ("sync", scene.source("orders"), scene.it("orders"))
        table = scene.create("orders", appends=2)
        good = table.snapshots()[0].snapshot_id
        lakehand(*sync)
        files = scene.files()
        for words in (("rollback", scene.it("orders"), f"--to={good}"), ("tag", scene.it("orders"), "good")):
            assert "lakehand sync {} {}".format(*sync[1:]) in lakehand.json(*words, code=1)["error"]["hint"]
        assert scene.files() == files
        if scene.subject.moves_pointers:
            lakehand("rollback", scene.source("orders"), f"--to={good}")
            lakehand("tag", scene.source("orders"), "good")
            lakehand(*sync)
            assert (len(scene.rows("orders")), scene.load("orders").refs()["good"].snapshot_id) == (1, good)

    def test_a_table_on_s3_is_maintained_and_written_on(self, lakehand, subject, tmp_path, bucket):
        subject = replace(subject, witness_settings=subject.witness_settings | bucket.properties)
        scene = Scene(lakehand, subject, tmp_path)
        if subject.reaches_s3:
            lakehand.env |= bucket.env
            settings = scene.lake.settings | bucket.properties | {"warehouse": bucket.uri()}
            scene.lake.catalog = load_catalog("lake", **settings)
        scene.put("orders", appends=5)
        table = scene.load("orders")
        stray = f"{table.location()}/data/stray.parquet"
        with table.io.new_output(stray).create() as file:
            file.write(b"stray")
        old = [stray, *(task.file.file_path for task in table.scan().plan_files())]

        ages = ("--expire-older-than", "0s", "--orphans-older-than", "0s", "--no-writers")
        [result] = lakehand.json("maintain", scene.it("orders"), *ages)["tables"]
        assert (result["compact"]["written_files"], result["orphans"]["deleted_files"]) == (1, 1)
        assert [path for path in old if table.io.new_input(path).exists()] == []
        assert (len(scene.load("orders").snapshots()), len(scene.rows("orders"))) == (1, 5)
        scene.append("orders")
        assert len(scene.rows("orders")) == 6

    def test_an_unregistered_table_keeps_its_files_and_comes_back(self, lakehand, scene):
        unregister = ["unregister", scene.it("orders")]
        location = scene.put("orders")
        scene.put("other")
        files = scene.files()
        if not scene.subject.promises_files_stay:
            assert "--assume-files-stay" in lakehand(*unregister, code=1).stderr
            unregister.append("--assume-files-stay")
        result = lakehand.json(*unregister)
        assert (result["metadata_location"], scene.names(), scene.files()) == (location, ["other"], files)
        assert lakehand.json(*unregister)["action"] == "none"
        lakehand(*shlex.split(result["undo_command"])[1:])
        assert len(scene.rows("orders")) == 1

    def test_tables_migrate_in_and_are_written_there(self, lakehand, scene):
        scene.create("orders")
        files = scene.files()
        lakehand("migrate", scene.source("*"), "--into", "it", "--drop-source")
        assert (scene.files(), scene.lake.catalog.list_tables(scene.space)) == (files, [])
        scene.append("orders")
        assert len(scene.rows("orders")) == 2

    def test_tables_migrate_out_and_undo_brings_back_the_untouched(self, lakehand, scene):
        migrate = ("migrate", scene.it("*"), "--into", "lake", "--drop-source", "--receipt", "receipt.json")
        locations = {name: scene.put(name) for name in ("orders", "touched")}
        files = scene.files()
        assert column(lakehand.json(*migrate), "result") == ["moved", "moved"]
        assert (scene.names(), scene.files()) == ([], files)
        assert {name: scene.lake.pointer(f"{scene.space}.{name}") for name in locations} == locations
        assert column(lakehand.json(*migrate), "result") == ["already_done", "already_done"]

        scene.lake.load(f"{scene.space}.touched").append(ROW)
        assert column(lakehand.json("migrate", "--undo", "receipt.json", code=4), "result") == ["undone", "touched"]
        assert scene.names() == ["orders"]
        assert scene.load("orders").metadata_location == locations["orders"]
        assert scene.lake.catalog.list_tables(scene.space) == [(scene.space, "touched")]
        scene.append("orders")
        assert len(scene.rows("orders")) == 2
