"""`rollback`, `tag` and `unregister`, on tables that PyIceberg writes and reads."""

import gzip
import json
import shlex
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pyarrow
import pytest
from pyiceberg.types import StringType

from support import fingerprint
from support.catalogs import ROW, Lake, configure

ORDERS = "lake:sales.orders"
HOUR_MS = 3_600_000


@pytest.fixture
def other(lakehand):
    return Lake(lakehand.folder, "other")


@pytest.fixture
def lake(lakehand, other):
    lake = Lake(lakehand.folder, "lake")
    configure(lakehand, lake, other)
    return lake


def snapshot_ids(lake, name="sales.orders"):
    return [snapshot.snapshot_id for snapshot in lake.load(name).snapshots()]


def current(lake, name="sales.orders"):
    return lake.load(name).current_snapshot().snapshot_id


def tags(lake, name="sales.orders"):
    return {name: ref.snapshot_id for name, ref in lake.load(name).refs().items() if name != "main"}


def listed(snapshots):
    return [int(snapshot["snapshot_id"]) for snapshot in snapshots]


def paste(lakehand, text, **options):
    """Runs the last command that `text` suggests."""
    return lakehand.json(*shlex.split(text.rpartition("lakehand ")[2]), **options)


def date_back(lake, *hours):
    """Makes the snapshots that many hours old."""

    def change(metadata):
        for snapshot, entry, age in zip(metadata["snapshots"], metadata["snapshot-log"], hours, strict=True):
            snapshot["timestamp-ms"] = entry["timestamp-ms"] = entry["timestamp-ms"] - age * HOUR_MS

    lake.edit("sales.orders", change)


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_bad_overwrite_is_shown_undone_and_brought_back(lakehand, lake, version):
    table = lake.create("sales.orders", appends=3, **{"format-version": version})
    table.overwrite(pyarrow.table({"id": [9], "note": ["bad"]}), snapshot_properties={"engine-name": "nightly"})
    *_, good, deleted, appended = snapshot_ids(lake)
    before = fingerprint(lake.folder)

    text = lakehand("rollback", ORDERS, "--to", good, "--dry-run").stdout.splitlines()
    assert [line.split()[::2] for line in text[1:3]] == [
        [str(appended), "append", "nightly"],
        [str(deleted), "delete", "nightly"],
    ]
    assert [line.split()[3] for line in text[1:3]] == ["1", "3"]
    assert fingerprint(lake.folder) == before

    result = paste(lakehand, text[3])
    assert (result["from"], result["to"], result["files_checked"]) == (str(appended), str(good), 3)
    assert [(item["writer"]["engine"], item["deleted_records"]) for item in result["undone"]] == [
        ("nightly", None),
        ("nightly", 3),
    ]
    assert (lake.rows("sales.orders"), len(snapshot_ids(lake))) == (ROW.to_pylist() * 3, 5)
    pointer = lake.pointer("sales.orders")
    assert (paste(lakehand, text[3])["action"], lake.pointer("sales.orders")) == ("none", pointer)

    undone = paste(lakehand, result["undo_command"])
    assert (listed(undone["restored"]), undone["undone"]) == ([appended, deleted], [])
    assert lake.rows("sales.orders") == [{"id": 9, "note": "bad"}]
    lakehand("rollback", ORDERS, "--to", good)
    lake.load("sales.orders").append(ROW)
    assert lake.rows("sales.orders") == ROW.to_pylist() * 4


def test_a_time_and_a_duration_can_be_run_again(lakehand, lake):
    lake.create("sales.orders", appends=2)
    date_back(lake, 5, 3)
    good, bad = snapshot_ids(lake)
    at = datetime.fromtimestamp(lake.load("sales.orders").snapshots()[0].timestamp_ms / 1000 + 60, UTC).isoformat()
    assert [lakehand.json("rollback", ORDERS, "--to", ref)["action"] for ref in ("4h", at)] == ["rollback", "none"]
    again = lakehand.json("rollback", ORDERS, "--to", "2h")
    assert (again["action"], current(lake)) == ("none", good)
    paste(lakehand, again["warnings"][0])
    assert current(lake) == bad


def test_a_duration_leads_back_past_a_replacement_of_the_table(lakehand, lake):
    lake.create("sales.orders", appends=2)
    date_back(lake, 5, 3)
    lake.edit("sales.orders", lambda metadata: metadata["snapshots"][1].pop("parent-snapshot-id"))
    good, replacement = snapshot_ids(lake)
    result = lakehand.json("rollback", ORDERS, "--to", "4h")
    assert (listed(result["undone"]), result["warnings"], current(lake)) == ([replacement], [], good)
    assert (lakehand.json("rollback", ORDERS, "--to", "2h")["action"], current(lake)) == ("none", good)


def test_commits_since_a_rollback_or_a_dry_run_are_undone_only_when_named(lakehand, lake):
    lake.create("sales.orders", appends=2)
    good, bad = snapshot_ids(lake)
    lakehand("rollback", ORDERS, "--to", good)
    lake.load("sales.orders").append(ROW)
    new = current(lake)
    assert str(new) in lakehand("rollback", ORDERS, "--to", good, "--from", bad, code=1).stderr
    error = lakehand.json("rollback", ORDERS, "--to", good, code=1)["error"]
    assert (error["retryable"], current(lake)) == (False, new)
    assert listed(paste(lakehand, error["hint"])["undone"]) == [new]


def test_a_branch_is_neither_published_by_mistake_nor_touched_by_tag(lakehand, lake):
    table = lake.create("sales.orders")
    table.manage_snapshots().create_branch(current(lake), "audit").commit()
    table.append(ROW, branch="audit")
    pointer = lake.pointer("sales.orders")
    for words in (["audit"], ["audit", "--replace"], ["audit", "--delete"], ["main"], ["MAIN"], ["main", "--delete"]):
        assert "branch" in lakehand("tag", ORDERS, *words, code=2).stderr
    error = lakehand.json("rollback", ORDERS, "--to", "audit", code=1)["error"]
    assert lake.pointer("sales.orders") == pointer
    paste(lakehand, error["hint"])
    assert len(lake.rows("sales.orders")) == 2


def test_a_tag_leads_back_past_expired_snapshots(lakehand, lake):
    lake.create("sales.orders", appends=3)
    good, expired, last = snapshot_ids(lake)
    lakehand("tag", ORDERS, "good", "--at", good)
    lake.load("sales.orders").maintenance.expire_snapshots().by_id(expired).commit()
    result = lakehand.json("rollback", ORDERS, "--to", "good")
    assert (listed(result["undone"]), result["restored"], result["expired_in_between"]) == ([last], [], True)
    paste(lakehand, result["undo_command"])
    assert len(lake.rows("sales.orders")) == 3


def test_the_schema_stays_and_its_changes_are_named(lakehand, lake):
    table = lake.create("sales.orders")
    good = current(lake)
    table.update_schema().rename_column("note", "remark").add_column("more", StringType()).commit()
    table.delete("id = 1")
    assert "renamed note to remark" in lakehand("rollback", ORDERS, "--to", good, "--dry-run").stdout
    changes = lakehand.json("rollback", ORDERS, "--to", good)["schema_changes"]
    assert sorted(change["change"] for change in changes) == ["added", "renamed"]
    assert lake.rows("sales.orders") == [{"id": 1, "remark": "a", "more": None}]


@pytest.mark.parametrize("kind", ["data", "manifest", "list"])
def test_a_snapshot_that_has_lost_a_file_is_refused(lakehand, lake, kind):
    table = lake.create("sales.orders")
    good = table.current_snapshot()
    paths = {
        "data": next(iter(table.scan().plan_files())).file.file_path,
        "manifest": good.manifests(table.io)[0].manifest_path,
        "list": good.manifest_list,
    }
    table.delete("id = 1")
    Path(paths[kind].removeprefix("file://")).unlink()
    for words in (["--dry-run"], []):
        assert Path(paths[kind]).name in lakehand("rollback", ORDERS, "--to", good.snapshot_id, *words, code=1).stderr
    assert lake.pointer("sales.orders") == table.metadata_location


def test_a_tag_is_made_once_and_moved_only_on_request(lakehand, lake):
    def tag(*words, **options):
        return lakehand.json("tag", ORDERS, "v 1/ü", *words, **options)

    lake.create("sales.orders")
    first = current(lake)
    assert (tag("--dry-run")["action"], tags(lake)) == ("create", {})
    assert [tag(*words)["action"] for words in ([], [], ["--keep", "30d"], ["--keep", "30d"], [])] == [
        *("create", "none", "update", "none", "none")
    ]
    lake.load("sales.orders").append(ROW)
    assert "--replace" in tag(code=1)["error"]["hint"]
    assert (tag("--at", first)["action"], tags(lake)) == ("none", {"v 1/ü": first})
    assert (tag("--replace")["previous_snapshot_id"], tags(lake)) == (str(first), {"v 1/ü": current(lake)})
    assert lake.load("sales.orders").refs()["v 1/ü"].max_ref_age_ms == 720 * HOUR_MS
    assert [tag("--delete")["action"], tag("--delete")["action"], tags(lake)] == ["delete", "none", {}]
    assert len(snapshot_ids(lake)) == 2


def test_a_tag_that_is_too_old_at_once_says_so(lakehand, lake):
    lake.create("sales.orders")
    date_back(lake, 48)
    assert "next expiry" in lakehand.json("tag", ORDERS, "a", "--keep", "1d")["warnings"][0]
    assert lakehand.json("tag", ORDERS, "a", "--keep", "3d")["warnings"] == []


def test_wrong_arguments_name_their_cause(lakehand, lake):
    table = lake.create("sales.orders")
    lake.create("sales.empty", appends=0)
    for words, code, cause in [
        (("tag", ORDERS, "a "), 2, "name of a tag"),
        (("tag", ORDERS, "a\x1b[2J"), 2, "name of a tag"),
        (("tag", ORDERS, "caf\udce9"), 2, "UTF-8"),
        (("tag", ORDERS, current(lake)), 2, "--at"),
        (("tag", ORDERS, "a", "--keep", "0d"), 2, "--keep"),
        (("tag", ORDERS, "a", "--keep", "30"), 2, "duration"),
        (("tag", ORDERS, "a", "--delete", "--at", "main"), 2, "--delete"),
        (("tag", "lake:sales.empty", "a"), 1, "no current snapshot"),
        (("tag", "lake:sales.ordres", "a"), 1, "sales.orders"),
        (("rollback", ORDERS), 2, "--to"),
        (("rollback", ORDERS, "--to", "nothing"), 2, "nothing"),
        (("rollback", table.location(), "--to", "1h"), 2, "register"),
        (("unregister", "lake:sales.*"), 2, "*"),
    ]:
        assert cause in lakehand(*words, code=code).stderr, words
    assert lake.pointer("sales.orders") == table.metadata_location


def test_the_tables_metadata_properties_are_honoured(lakehand, lake):
    folder = lakehand.folder / "elsewhere"
    properties = {
        "write.metadata.path": f"file://{folder}/",
        "write.metadata.compression-codec": "GZIP",
        "write.metadata.previous-versions-max": "2",
    }
    lake.create("sales.orders", appends=12).transaction().set_properties(properties).commit_transaction()
    lakehand("tag", ORDERS, "a")
    lakehand("rollback", ORDERS, "--to", snapshot_ids(lake)[0])
    file = lake.metadata_file("sales.orders")
    assert (file.parent, file.name.partition(".")[2]) == (folder, "gz.metadata.json")
    assert len(json.loads(gzip.decompress(file.read_bytes()))["metadata-log"]) == 2
    assert (len(lake.rows("sales.orders")), len(snapshot_ids(lake))) == (1, 12)


def test_writers_that_race_all_get_their_tag_and_leave_no_other_file(lakehand, lake):
    lake.create("sales.orders")
    runs = [lakehand.start("tag", ORDERS, name) for name in "abcd"]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 4
    assert sorted(tags(lake)) == list("abcd")
    assert len(list(lake.metadata_file("sales.orders").parent.glob("*.json"))) == 6


def test_an_entry_that_a_migration_left_behind_is_refused(lakehand, lake, other):
    lake.create("sales.orders", appends=2)
    lakehand("migrate", ORDERS, "other:sales.orders", "--keep-source")
    lakehand("tag", "other:sales.orders", "moved")
    error = lakehand.json("rollback", ORDERS, "--to", snapshot_ids(lake)[0], code=1)["error"]
    assert other.pointer("sales.orders") in error["message"]
    assert len(lake.rows("sales.orders")) == 2
    lakehand("tag", ORDERS, "vouched", "--assume-owner")


def test_a_table_that_was_moved_writes_nothing_where_it_came_from(lakehand, lake):
    lake.create("sales.orders")
    shutil.copytree(lake.folder / "warehouse/sales/orders", lakehand.folder / "download")
    lakehand("register", "./download", "other:sales.orders")
    files = fingerprint(lake.folder)
    assert "copy --moved" in lakehand("tag", "other:sales.orders", "a", code=1).stderr
    assert fingerprint(lake.folder) == files


def test_a_mirror_is_refused_whatever_the_flags_and_follows_its_source(lakehand, lake, other):
    lake.create("sales.orders", appends=2)
    good = snapshot_ids(lake)[0]
    lakehand("sync", ORDERS, "other:sales.orders")
    error = lakehand.json("rollback", "other:sales.orders", "--to", good, "--assume-owner", code=1)["error"]
    assert f"lakehand sync {ORDERS} other:sales.orders" in error["hint"]
    for words in (("tag", ORDERS, "bad"), ("rollback", ORDERS, "--to", good), ("tag", ORDERS, "bad", "--delete")):
        lakehand(*words)
        assert lakehand.json("sync", ORDERS, "other:sales.orders")["warnings"] == []
        assert (current(other), tags(other)) == (current(lake), tags(lake))
    paste(lakehand, error["hint"])
    lakehand("tag", "other:sales.orders", "own", "--assume-owner")


@pytest.mark.parametrize("options", [(), ("--snapshots", "current", "--prune")])
def test_a_copy_follows_a_rollback_and_a_tag(lakehand, lake, other, options):
    copy = ("copy", "lake:sales.*", "--into", "other", *options)
    lake.create("sales.orders").overwrite(pyarrow.table({"id": [9], "note": ["bad"]}))
    good, _, bad = snapshot_ids(lake)
    lakehand(*copy)
    for words in (("tag", "bad"), ("rollback", "--to", good), ("rollback", "--to", bad), ("tag", "bad", "--delete")):
        lakehand(words[0], ORDERS, *words[1:])
        assert lakehand.json(*copy)["warnings"] == []
        assert other.rows("sales.orders") == lake.rows("sales.orders")
        assert tags(other) == ({} if options else tags(lake))
    lakehand("verify", "other:sales.orders")


def test_a_copy_warns_of_its_next_update_and_the_way_back_works(lakehand, lake, other):
    copy = ("copy", ORDERS, "other:sales.orders")
    table = lake.create("sales.orders")
    lakehand(*copy)
    [warning] = lakehand.json("tag", "other:sales.orders", "a", "--dry-run")["warnings"]
    assert lakehand.json("tag", "other:sales.orders", "a")["warnings"] == [warning]
    assert "commits of its own" in lakehand(*copy, code=1).stderr
    paste(lakehand, warning)
    table.append(ROW)
    lakehand(*copy)
    assert len(other.rows("sales.orders")) == 2


def test_the_inventory_goes_on_after_a_rollback_of_either_of_its_tables(lakehand, lake):
    run = ("inventory", "lake:sales.*", "--into", "lake:ops")
    outputs = ("ops.iceberg_snapshot_inventory", "ops.iceberg_inventory_state")
    table = lake.create("sales.orders")
    lakehand(*run)
    table.append(ROW)
    lakehand(*run)
    right = [sorted(row["snapshot_id"] for row in lake.rows(name)) for name in outputs]
    for name in outputs:
        lakehand("rollback", f"lake:{name}", "--to", snapshot_ids(lake, name)[0])
        assert [sorted(row["snapshot_id"] for row in lake.rows(name)) for name in outputs] != right
        lakehand(*run)
        assert [sorted(row["snapshot_id"] for row in lake.rows(name)) for name in outputs] == right
    lakehand("verify", "lake:ops.*")


def test_unregister_drops_even_an_unreadable_entry_and_no_file(lakehand, lake):
    lake.create("sales.my orders")
    name, files = 'lake:sales."my orders"', fingerprint(lake.folder / "warehouse")
    assert lakehand.json("unregister", name, "--dry-run")["action"] == "drop"
    text = lakehand("unregister", name).stdout
    assert (lake.pointer("sales.my orders"), fingerprint(lake.folder / "warehouse")) == (None, files)
    assert lakehand.json("unregister", name)["action"] == "none"
    paste(lakehand, text.splitlines()[0])
    assert len(lake.rows("sales.my orders")) == 1

    lake.point("sales.broken", lakehand.folder / "gone.metadata.json")
    lake.point("sales.view", lakehand.folder / "view.metadata.json", kind="VIEW")
    lakehand("unregister", "lake:sales.broken")
    assert "a view" in lakehand("unregister", "lake:sales.view", code=1).stderr
    assert (lake.pointer("sales.broken"), bool(lake.pointer("sales.view"))) == (None, True)


def test_unregister_takes_a_mirrors_mark_along(lakehand, lake, other):
    lake.create("sales.orders")
    lakehand("sync", ORDERS, "other:sales.orders")
    text = lakehand("unregister", "other:sales.orders").stdout
    assert other.sql("SELECT property_key FROM iceberg_namespace_properties") == [("exists",)]
    paste(lakehand, text.splitlines()[1])
    assert lakehand.json("show", "other:sales.orders")["mirror_of"] == ORDERS
