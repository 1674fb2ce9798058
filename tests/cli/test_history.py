"""`history`, on tables that PyIceberg writes and on samples from Trino, Spark and Flink."""

import gzip
import json
import re
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow
import pytest
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import StringType

import lakehand as api
from support import BINARY, fingerprint
from support.busy_lake import BusyLake
from support.catalogs import ROW, Lake, configure
from support.cdc import Feed, at, up

ORDERS = "lake:sales.orders"


@pytest.fixture
def lake(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    configure(lakehand, lake)
    return lake


def iso(ms):
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z").replace(".000Z", "Z")


def updated(table):
    return iso(table.metadata.last_updated_ms)


def head(table):
    return table.current_snapshot().snapshot_id


def earlier_files(table):
    return [Path(entry.metadata_file.removeprefix("file://")) for entry in table.metadata.metadata_log]


def brief(event):
    match event["event"]:
        case "commit":
            return f"{event['operation']} on {event['branch']}"
        case "ref":
            return f"{event['change']} {event['type']} {event['ref']}"
        case "schema":
            return ", ".join(f"{change['change']} {change['column']}" for change in event["schema_changes"])
        case other:
            return other


def events(lakehand, *words, of=ORDERS):
    return lakehand.json("history", of, *words)["events"]


def briefs(lakehand, *words, of=ORDERS):
    return [brief(event) for event in events(lakehand, *words, of=of)]


def eventful(lake):
    """Returns a table to which one thing of each kind has happened, and each event with its time."""
    table = lake.create("sales.orders", appends=0)
    happened = [("create", updated(table))]

    def note(what):
        happened.append((what, updated(table)))

    table.append(ROW)
    note("append on main")
    first = head(table)
    table.manage_snapshots().create_tag(first, "good").commit()
    note("created tag good")
    table.update_schema().add_column("more", StringType()).commit()
    note("added more")
    table.append(ROW)
    note("append on main")
    second = head(table)
    table.manage_snapshots().create_branch(second, "audit").commit()
    note("created branch audit")
    table.append(ROW, branch="audit")
    note("append on audit")
    table.manage_snapshots().set_current_snapshot(ref_name="audit").commit()
    note("moved branch main")
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    note("rolled_back branch main")
    table.manage_snapshots().create_tag(second, "good").commit()
    note("moved tag good")
    table.update_spec().add_field("id", BucketTransform(4)).commit()
    note("partitioning")
    table.update_schema().rename_column("id", "key").commit()
    note("renamed key")
    table.manage_snapshots().remove_tag("good").commit()
    note("removed tag good")
    return table, happened


def test_each_kind_of_change_has_its_own_time_and_nothing_is_written(lakehand, lake):
    table, happened = eventful(lake)
    before = fingerprint(lake.folder)
    result = lakehand.json("history", ORDERS)
    assert [(brief(event), event["time"]) for event in result["events"]] == happened
    assert (result["tables"][0]["gaps"], result["warnings"]) == ([], [])
    assert fingerprint(lake.folder) == before

    found = {brief(event): event for event in result["events"]}
    first, _, audited = (str(snapshot.snapshot_id) for snapshot in table.snapshots())
    assert (found["rolled_back branch main"]["from"], found["rolled_back branch main"]["to"]) == (audited, first)
    assert (found["partitioning"]["before"], found["partitioning"]["after"]) == ([], ["bucket[4](id)"])
    assert found["renamed key"]["schema_changes"] == [
        {"change": "renamed", "column": "key", "field_id": 1, "before": "id", "after": "key"}
    ]
    text = lakehand("history", ORDERS).stdout
    assert re.search(rf"Z +rollback +{audited} +{first} +rolled back main\n", text)
    for words in ("renamed id to key", "now by bucket[4](id); was unpartitioned", "on branch audit"):
        assert words in text
    assert text.endswith("lake:sales.orders: 3 commits and 10 other changes.\n")

    for start in range(0, len(happened), 3):
        since, until = happened[start][1], happened[min(start + 2, len(happened) - 1)][1]
        if "." not in until:  # A time without a fraction would name its whole second.
            until = until.replace("Z", ".0001Z")
        within = lakehand.json("history", ORDERS, "--since", since, "--until", until)
        assert [brief(event) for event in within["events"]] == [w for w, t in happened[start : start + 3]]
        assert within["tables"][0]["gaps"] == []


@pytest.mark.parametrize("gone", [slice(None), slice(2, 9), slice(None, None, 2)])
def test_without_earlier_files_a_time_is_right_or_is_given_as_bounds(lakehand, lake, gone):
    table, happened = eventful(lake)
    for file in earlier_files(table)[gone]:
        file.unlink()
    result = lakehand.json("history", ORDERS)
    assert {gap["reason"] for gap in result["tables"][0]["gaps"]} == {"metadata files are gone"}
    found = [brief(event) for event in result["events"]]
    for what in ("added more", "renamed key", "partitioning", "append on audit", "created branch audit"):
        assert found.count(what) == 1
    for event in result["events"]:
        times = [datetime.fromisoformat(t) for what, t in happened if what == brief(event)]
        if brief(event) == "created tag good":  # Its making and its move may show as one.
            times.append(datetime.fromisoformat(dict(happened)["moved tag good"]))
        if event["time"]:
            assert datetime.fromisoformat(event["time"]) in times
        else:
            earliest, latest = map(datetime.fromisoformat, (event["earliest"] or iso(0), event["latest"]))
            assert any(earliest < moment <= latest for moment in times), event
    exact = [(brief(event), event["time"]) for event in result["events"]]
    assert all(item in exact for item in happened if item[0].endswith("main"))
    text = lakehand("history", ORDERS).stdout
    assert re.search(r"^by \S+Z +schema .* added more \(string\); time unknown, after \S+Z$", text, re.MULTILINE)
    assert re.search(r"lake:sales.orders: incomplete .*Z: metadata files are gone\.", text)


def test_the_text_gives_the_ids_that_find_and_undo_a_bad_overwrite(lakehand, lake):
    table = lake.create("sales.orders", appends=0)
    table.append(pyarrow.table({"id": range(208), "note": ["a"] * 208}))
    lake.create("sales.customers")
    table.overwrite(ROW, snapshot_properties={"engine-name": "spark", "app-name": "nightly", "spark.app.id": "s7"})
    text = lakehand("history", "lake:sales.*", "--since", "1h").stdout
    [line] = [line for line in text.splitlines() if " -208 " in line]
    _, name, operation, _, files, previous, snapshot, writer = line.split(maxsplit=7)
    assert (name, operation, files, writer) == (ORDERS, "delete", "-1", "spark, app nightly, s7")
    assert [int(previous), int(snapshot)] == [snapshot.snapshot_id for snapshot in table.snapshots()[:2]]
    assert [line.split()[1] for line in text.splitlines()[1:7]] == [ORDERS] * 2 + ["lake:sales.customers"] * 2 + [
        ORDERS
    ] * 2
    assert "lakehand rollback TABLE --to PREVIOUS" in text
    assert lakehand.json("diff", name, "--from", previous, "--to", snapshot)["deleted"] == 208
    lakehand("rollback", name, "--to", previous)
    assert briefs(lakehand)[-1] == "rolled_back branch main"


def test_an_expired_commit_stays_while_a_metadata_file_tells_of_it(lakehand, lake):
    table = lake.create("sales.orders", appends=2)
    first, second = (str(snapshot.snapshot_id) for snapshot in table.snapshots())
    table.maintenance.expire_snapshots().by_id(int(first)).commit()
    _, older, newer, expiry = events(lakehand)
    assert (older["snapshot_id"], older["expired"]) == (first, True)
    assert (newer["snapshot_id"], newer["parent_id"], newer["expired"]) == (second, first, False)
    assert (expiry["event"], expiry["snapshots"], expiry["time"]) == ("expire", 1, updated(table))
    assert "previous expired" in lakehand("history", ORDERS).stdout


def test_a_staged_commit_is_on_no_branch(lakehand, lake):
    lake.create("sales.orders").append(ROW, branch=None)
    assert [(event["branch"], event["staged"]) for event in events(lakehand)[1:]] == [("main", False), (None, True)]


def test_only_the_files_that_the_period_needs_are_read(lakehand, lake):
    table = lake.create("sales.orders", appends=8)
    times = [iso(snapshot.timestamp_ms) for snapshot in table.snapshots()]
    files = earlier_files(table)  # files[n] holds n snapshots
    for file in files[:3] + files[7:]:
        file.write_text("damaged")
    result = lakehand.json("history", ORDERS, "--since", times[3], "--until", times[4])
    assert ([event["time"] for event in result["events"]], result["tables"][0]["gaps"]) == (times[3:5], [])
    whole = lakehand.json("history", ORDERS)
    assert [event["time"] for event in whole["events"]] == times
    assert [files[n].name in gap["reason"] for n, gap in zip((0, 7), whole["tables"][0]["gaps"], strict=True)] == [
        True,
        True,
    ]
    time.sleep(0.002)
    assert lakehand("history", ORDERS, "--since", "0s").stdout == f"{ORDERS}: 0 commits and 0 other changes.\n"


def test_since_follows_the_logs_of_earlier_files(lakehand, lake):
    table = lake.create("sales.orders", **{"write.metadata.previous-versions-max": "2"})
    table.update_schema().rename_column("note", "remark").commit()
    renamed_at = updated(table)
    for number in range(5):
        table.transaction().set_properties(run=str(number)).commit_transaction()
    result = lakehand.json("history", ORDERS)
    assert "--since" in result["tables"][0]["gaps"][0]["reason"]
    assert (brief(result["events"][-1]), result["events"][-1]["time"]) == ("renamed remark", None)
    result = lakehand.json("history", ORDERS, "--since", "1d")
    assert [brief(event) for event in result["events"]] == ["create", "append on main", "renamed remark"]
    assert (result["events"][-1]["time"], result["tables"][0]["gaps"]) == (renamed_at, [])


def test_a_folder_a_file_a_moved_table_and_a_renamed_one_have_the_same_history(lakehand, lake, tmp_path):
    table = lake.create("sales.orders", appends=2)
    expected = ["create", "append on main", "append on main"]
    folder = table.location().removeprefix("file://")
    assert briefs(lakehand, of=folder) == briefs(lakehand, of=table.metadata_location) == expected
    assert briefs(lakehand, of=earlier_files(table)[1]) == expected[:2]
    lake.catalog.rename_table("sales.orders", "sales.sold")
    assert briefs(lakehand, of="lake:sales.sold") == expected
    shutil.move(folder, tmp_path / "moved")
    assert briefs(lakehand, of="./moved") == expected


def test_a_copy_is_not_said_to_be_created_and_another_tables_file_is_not_compared(lakehand, lake):
    table, other = lake.create("sales.orders", appends=2), lake.create("sales.other")
    lakehand("copy", ORDERS, "lake:backup.orders")
    copied = lakehand.json("history", "lake:backup.orders")
    assert [brief(event) for event in copied["events"]] == ["append on main"] * 2
    assert copied["tables"][0]["gaps"][0]["reason"] == "the metadata log goes back no further"
    shutil.copy(other.metadata_location.removeprefix("file://"), earlier_files(table)[1])
    result = lakehand.json("history", ORDERS)
    assert [event["snapshot_id"] for event in result["events"][1:]] == [str(s.snapshot_id) for s in table.snapshots()]
    assert "belongs to another table" in result["tables"][0]["gaps"][0]["reason"]


def test_one_bad_table_stops_no_other(lakehand, lake):
    lake.create("sales.orders")
    lake.point("sales.broken", lake.folder / "gone.metadata.json")
    lake.point("sales.report", "file:///view.metadata.json", "VIEW")
    run = lakehand("--json", "history", "lake:sales.*", code=3)
    assert [(table["table"], table["status"]) for table in run.json["tables"]] == [
        ("lake:sales.broken", "failed"),
        (ORDERS, "ok"),
    ]
    assert [event["table"] for event in run.json["events"]] == [ORDERS] * 2
    assert "lake:sales.broken: " in run.stderr
    assert run.json["warnings"] == ["lake:sales.report is skipped: it is a view"]
    assert lakehand("history", "lake:sales.*", code=3).stdout.endswith("; 1 table could not be read.\n")
    lakehand("history", "lake:sales.*", "--exclude", "lake:*.broken")
    lakehand("history", "lake:sales.broken", code=1)
    assert "it is a view" in lakehand("history", "lake:sales.report", code=1).stderr
    assert "did you mean" in lakehand("history", "lake:sales.ordres", code=2).stderr
    assert lakehand.json("history", "lake:none.*", "--allow-empty")["events"] == []


def test_times_may_be_spelt_in_several_ways_and_wrong_ones_are_refused(lakehand, lake):
    lake.create("sales.orders", appends=0)
    for text in ("2025-02-12 08:30:00", " 2025-02-12t08:30z", "2025-02-12 08:30:00.000 UTC", "2025-02-12 09:30 +01:00"):
        assert lakehand.json("history", ORDERS, "--since", text)["since"] == "2025-02-12T08:30:00Z"
    assert briefs(lakehand, "--since", "2H ago") == ["create"]
    assert briefs(lakehand, "--until", "2h") == []
    assert "--since: '12/02/2025' is not a time" in lakehand("history", ORDERS, "--since", "12/02/2025", code=2).stderr
    assert "later than --until" in lakehand("history", ORDERS, "--since", "1d", "--until", "3d", code=2).stderr
    assert "is a location" in lakehand("history", "./orders", "--allow-empty", code=2).stderr


def test_text_from_metadata_stays_text(lakehand, lake):
    planted = "\x1b[2J\nplanted\u202e"
    table = lake.create("sales.orders", appends=0)
    table.append(ROW, snapshot_properties={"engine-name": planted, "trino_user": planted})
    table.manage_snapshots().create_branch(head(table), planted).commit()
    table.append(ROW, branch=planted)
    table.update_schema().rename_column("note", planted).commit()
    hostile = {"operation": planted, "deleted-records": str(2**63 - 1), "removed-position-deletes": str(-(2**63))}
    lake.edit("sales.orders", lambda metadata: metadata["snapshots"][0]["summary"].update(hostile))
    shown = [lakehand("history", ORDERS).stdout]
    for file in earlier_files(table):
        file.unlink()
    shown.append(lakehand("history", ORDERS).stdout)
    for text in shown:
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]|^planted", text, re.MULTILINE)
        assert text.count("planted") >= 5


def test_a_history_that_memory_cannot_hold_is_refused(lakehand, lake):
    busy = BusyLake(lake)
    for name in ("sales.a", "sales.b"):
        busy.add(name, range(100, 3100))
    busy.register()
    run = ("--json", "history", "lake:sales.*", "--memory", "64MB")
    assert "--since" in lakehand(*run, code=2).json["error"]["hint"]
    assert lakehand(*run, "--since", "10m").json["events"]


def test_a_hudi_table_is_referred_to_show(lakehand):
    Feed(lakehand).ingest(up(1, at(10)))
    assert f"lakehand show {lakehand.folder}/bronze" in lakehand("history", "./bronze", code=1).stderr


def test_the_python_function_takes_times_and_durations(lakehand, lake, monkeypatch):
    lake.create("sales.orders")
    monkeypatch.setenv("LAKEHAND_BINARY", str(BINARY))
    where = {"cwd": lakehand.folder, "env": lakehand.env}
    found = api.history("lake:sales.*", since=timedelta(hours=1), until=datetime.now(UTC), **where)
    assert [event["event"] for event in found["events"]] == ["create", "commit"]


def test_trino_spark_and_flink_are_named_with_what_they_did(lakehand, shared_data):
    cxx = shared_data / "iceberg/iceberg-cxx/tests"
    trino = events(lakehand, of=cxx / "tables/partition_evolution")
    assert [event["event"] for event in trino] == ["create", "commit", "commit", "partitioning", "commit"]
    assert (trino[3]["time"], trino[3]["before"], trino[3]["after"]) == (iso(1741686866270), ["c1", "c2"], ["c3"])
    assert trino[4]["writer"] == {
        "engine": "trino",
        "engine_version": "471",
        "user": "trino",
        "application": None,
        "query_id": "20250311_095902_00004_jx9gc",
    }
    # The last delete replaced a vector of 3 positions with two of 8.
    vectors = lakehand("history", cxx / "tables/deletion_vectors").stdout
    assert re.search(r" delete +-5 +\+2 -1 +7026943662205930455 +7777310120628922486 +trino 480, user trino,", vectors)

    spark = events(lakehand, of=cxx / "warehouse/gperov/test")
    assert [(brief(event), event["time"]) for event in spark if event["event"] == "ref"] == [
        ("created branch test-branch", iso(1713951998364)),
        ("created tag EOW-01", iso(1713951999129)),
    ]
    assert (spark[-1]["writer"]["engine"], spark[-1]["writer"]["query_id"]) == ("spark", "local-1713951981838")

    ice = shared_data / "iceberg/impala/testdata/data/iceberg_test/hadoop_catalog/ice"
    flink = lakehand("history", ice / "iceberg_v2_delete_both_eq_and_pos").stdout
    assert re.search(r"2 equality deletes; flink, [0-9a-f]{32}\n", flink)


def test_every_sample_has_each_of_its_snapshots_once(lakehand, lake, shared_data):
    folders = [shared_data / "iceberg" / name for name in ("duckdb-iceberg", "iceberg-cxx", "impala")]
    files = sorted(file for folder in folders for file in folder.rglob("*.metadata.json*"))
    expected = []
    for number, file in enumerate(files):
        lake.point(f"sales.t{number}", file)
        raw = file.read_bytes()
        metadata = json.loads(gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw)
        for snapshot in metadata.get("snapshots", []):
            expected.append((f"lake:sales.t{number}", str(snapshot["snapshot-id"]), iso(snapshot["timestamp-ms"])))
    commits = [event for event in events(lakehand, of="lake:sales.*") if event["event"] == "commit"]
    assert len(expected) > 100
    assert sorted((c["table"], c["snapshot_id"], c["time"]) for c in commits if not c["expired"]) == sorted(expected)
    assert {commit["branch"] for commit in commits} == {"main"}
