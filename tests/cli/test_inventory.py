import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest
from pyiceberg.types import StringType

import peers
from support import fingerprint
from support.catalogs import ROW, configure

INVENTORY, STATE = "ops.iceberg_snapshot_inventory", "ops.iceberg_inventory_state"
RUN = ("inventory", "lake:sales.*", "--into", "lake:ops")


def changes(result):
    return {table["table"].rpartition(".")[2]: table["change"] for table in result["tables"]}


def rows_of(lake, table):
    return sorted((row for row in lake.rows(INVENTORY) if row["table_name"] == table), key=lambda r: r["committed_at"])


def flags(lake, table):
    return [row["is_latest_snapshot"] for row in rows_of(lake, table)]


def state(lake):
    return {row["table_name"]: row for row in lake.rows(STATE)}


def at(ms):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)


def test_pyiceberg_and_duckdb_read_both_tables_after_each_run(lakehand, lake):
    orders = lake.create("sales.orders", appends=2)
    lake.create("sales.customers")
    with peers.duckdb() as db:
        for expected in (3, 4):
            lakehand(*RUN)
            for name, count in ((INVENTORY, expected), (STATE, 2)):
                theirs = db.sql(f"SELECT * FROM iceberg_scan('{lake.metadata_file(name)}')").to_arrow_table()
                assert theirs.num_rows == count
                assert theirs.to_pylist() == lake.rows(name)
            orders.append(ROW)
    assert lake.load(INVENTORY).schema().column_names[:10] == [
        *("table_name", "snapshot_id", "committed_at", "operation", "manifest_list", "summary", "is_latest_snapshot"),
        *("catalog", "namespace", "table_uuid"),
    ]
    assert lake.load(STATE).schema().column_names[:2] == ["table_name", "snapshot_id"]


def test_a_row_says_what_the_snapshot_does(lakehand, lake):
    table = lake.create("sales.orders")
    table.append(ROW, snapshot_properties={"trino_user": "etl", "trino_query_id": "q1"})
    lakehand(*RUN)
    first, second = table.snapshots()
    row = rows_of(lake, "orders")[1]
    assert json.loads(row.pop("summary")) == second.summary.additional_properties
    assert row == {
        "table_name": "orders",
        "snapshot_id": str(second.snapshot_id),
        "committed_at": at(second.timestamp_ms),
        "operation": "append",
        "manifest_list": second.manifest_list,
        "is_latest_snapshot": "Yes",
        "catalog": "lake",
        "namespace": "sales",
        "table_uuid": str(table.metadata.table_uuid),
        "parent_id": str(first.snapshot_id),
        "expired_at": None,
        "engine": "trino",
        "committed_by": "etl",
        "query_id": "q1",
        "added_records": 1,
        "deleted_records": None,
        "total_records": 2,
    }


def test_the_flag_marks_the_current_snapshot_and_not_the_newest(lakehand, lake):
    table = lake.create("sales.orders")
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "audit").commit()
    table.append(ROW, branch="audit")
    lakehand(*RUN)
    assert flags(lake, "orders") == ["Yes", "No"]


def test_a_rollback_repeats_no_row_and_changes_no_commit_time(lakehand, lake):
    table = lake.create("sales.orders", appends=2)
    first = table.snapshots()[0]
    lakehand(*RUN)
    table.manage_snapshots().rollback_to_snapshot(first.snapshot_id).commit()
    lakehand(*RUN)
    assert flags(lake, "orders") == ["Yes", "No"]
    assert state(lake)["orders"]["last_commit_at"] == at(first.timestamp_ms)
    since = lakehand.json("show", "lake:sales.orders")["current_since"]
    assert datetime.fromisoformat(since) == at(table.metadata.snapshot_log[-1].timestamp_ms)


def test_a_change_without_a_new_snapshot_is_seen(lakehand, lake):
    table = lake.create("sales.orders")
    lakehand(*RUN)
    table.update_schema().add_column("more", StringType()).commit()
    assert changes(lakehand.json(*RUN)) == {"orders": "changed"}
    assert state(lake)["orders"]["metadata_location"] == table.metadata_location


def test_an_unchanged_table_keeps_its_rows_and_is_not_opened(lakehand, lake):
    orders = lake.create("sales.orders")
    lake.create("sales.customers")
    lakehand(*RUN)
    before = rows_of(lake, "customers")
    lake.metadata_file("sales.customers").unlink()
    orders.append(ROW)
    lines = [line.split()[:2] for line in lakehand(*RUN).stdout.splitlines()]
    assert lines[1:3] == [["lake:sales.customers", "unchanged"], ["lake:sales.orders", "changed"]]
    assert rows_of(lake, "customers") == before
    assert flags(lake, "orders") == ["No", "Yes"]


def test_it_leaves_itself_out_under_any_name_and_then_commits_nothing(lakehand, lake):
    lake.create("sales.orders")
    run = ("inventory", "lake:*.*", "--into", "lake:sales")
    lakehand(*run)
    lakehand("sync", "lake:sales.iceberg_snapshot_inventory", "lake:bi.inventory")
    lake.load("sales.orders").append(ROW)
    lakehand(*run)
    before = fingerprint(lake.folder)
    result = lakehand.json(*run)
    assert changes(result) == {"orders": "unchanged"}
    assert len(result["skipped"]) == 3
    assert fingerprint(lake.folder) == before


def test_an_expired_snapshot_keeps_its_row(lakehand, lake):
    table = lake.create("sales.orders", appends=2)
    lakehand(*RUN)
    table.maintenance.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()
    lakehand(*RUN)
    noticed = rows_of(lake, "orders")[0]["expired_at"]
    table.append(ROW)
    lakehand(*RUN)
    assert noticed is not None
    assert [row["expired_at"] for row in rows_of(lake, "orders")] == [noticed, None, None]


def test_dropped_recreated_and_renamed_tables_keep_their_history(lakehand, lake):
    for name in ("gone", "again", "old"):
        lake.create(f"sales.{name}")
    lakehand(*RUN)
    lake.catalog.drop_table("sales.gone")
    lake.catalog.drop_table("sales.again")
    lake.create("sales.again")
    lake.catalog.rename_table("sales.old", "sales.new")
    assert changes(lakehand.json(*RUN)) == {"again": "changed", "gone": "dropped", "new": "new", "old": "dropped"}
    assert [flags(lake, name) for name in ("gone", "again", "old", "new")] == [["No"], ["No", "Yes"], ["No"], ["Yes"]]
    assert len({row["table_uuid"] for row in rows_of(lake, "again")}) == 2
    assert state(lake)["gone"]["status"] == "dropped"
    assert not lakehand.json(*RUN)["inventory_written"]


def test_a_truncated_table_keeps_its_rows_and_stops_no_other(lakehand, lake):
    orders, customers = lake.create("sales.orders"), lake.create("sales.customers")
    lake.point("sales.report", "file:///view.metadata.json", "VIEW")
    lakehand(*RUN)
    orders.append(ROW)
    customers.append(ROW)
    file = lake.metadata_file("sales.orders")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])

    run = lakehand("--json", *RUN, code=3)
    assert f"lake:sales.orders: file://{file}: not valid JSON" in run.stderr
    assert run.json["skipped"] == [{"table": "lake:sales.report", "reason": "a view"}]
    assert (flags(lake, "orders"), flags(lake, "customers")) == (["Yes"], ["No", "Yes"])
    assert state(lake)["orders"]["status"] == "unreadable"

    file.write_bytes(whole)
    lakehand(*RUN)
    assert flags(lake, "orders") == ["No", "Yes"]
    assert (state(lake)["orders"]["status"], state(lake)["orders"]["error"]) == ("ok", None)


def test_a_later_format_version_is_recorded_as_unsupported(lakehand, lake):
    lake.create("sales.orders")
    lake.edit("sales.orders", lambda metadata: metadata.update({"format-version": 4}))
    assert "format version 4" in lakehand(*RUN, code=1).stderr
    assert state(lake)["orders"]["status"] == "unsupported"


def test_a_table_without_a_current_snapshot_has_a_state_row(lakehand, lake):
    lake.create("sales.empty", appends=0)
    lakehand(*RUN)
    assert lake.rows(INVENTORY) == []
    lake.create("sales.staged")
    lake.edit("sales.staged", lambda metadata: metadata.update({"current-snapshot-id": -1, "refs": {}}))
    lakehand(*RUN)
    assert flags(lake, "staged") == ["No"]
    assert {name: row["snapshot_id"] for name, row in state(lake).items()} == {"empty": None, "staged": None}


def test_ids_stay_exact_and_what_is_absent_is_null(lakehand, lake):
    big = 2**63 - 1
    snapshot = {"snapshot-id": big, "timestamp-ms": 1739349000123, "manifests": [], "summary": {"b": "1", "a": "2"}}
    lake.create("sales.orders", appends=0, **{"format-version": "1"})
    lake.edit("sales.orders", lambda metadata: metadata.update({"snapshots": [snapshot], "current-snapshot-id": big}))
    assert lakehand.json(*RUN)["tables"][0]["snapshot_id"] == str(big)
    [row] = lake.rows(INVENTORY)
    assert (row["snapshot_id"], row["committed_at"]) == (str(big), at(1739349000123))
    assert (row["operation"], row["manifest_list"], row["summary"]) == (None, None, '{"a":"2","b":"1"}')


def test_its_own_history_and_files_stop_growing(lakehand, lake):
    lake.create("sales.orders")
    counts = []
    for run in range(16):
        lake.edit("sales.orders", lambda metadata, run=run: metadata.update({"properties": {"run": str(run)}}))
        lakehand(*RUN)
        counts.append(len(fingerprint(lake.folder / "warehouse/ops")))
    table = lake.load(INVENTORY)
    assert counts[-1] == counts[-4]
    assert table.spec().is_unpartitioned()
    assert [table.scan(snapshot_id=s.snapshot_id).to_arrow().num_rows for s in table.snapshots()] == [1] * 10


def test_a_run_touches_only_the_tables_of_its_pattern(lakehand, lake):
    for name in ("sales.orders", "sales.tmp", "hr.people"):
        lake.create(name)
    lakehand("inventory", "lake:*.*", "--into", "lake:ops")
    before = state(lake)
    lake.catalog.drop_table("hr.people")
    lake.catalog.drop_table("sales.tmp")
    lake.load("sales.orders").append(ROW)
    assert changes(lakehand.json(*RUN, "--exclude", "lake:*.tmp")) == {"orders": "changed"}
    assert [state(lake)[name] for name in ("people", "tmp")] == [before["people"], before["tmp"]]
    assert flags(lake, "people") == flags(lake, "tmp") == ["Yes"]


def test_two_inventories_do_not_share_a_state_table(lakehand, lake):
    lake.create("sales.orders")
    lake.create("hr.people")
    second = ("inventory", "lake:hr.*", "--into", "lake:ops", "--inventory-table", "second")
    lakehand(*RUN)
    lake.load(STATE).overwrite(lake.load(STATE).scan().to_arrow())
    before = fingerprint(lake.folder)
    assert "--state-table" in lakehand(*second, code=2).stderr
    assert fingerprint(lake.folder) == before
    lakehand(*second, "--state-table", "second_state")
    assert [row["table_name"] for row in lake.rows("ops.second_state")] == ["people"]
    assert list(state(lake)) == ["orders"]


def test_a_dropped_or_renamed_inventory_keeps_its_state_table(lakehand, lake):
    orders = lake.create("sales.orders")
    lakehand(*RUN)
    lake.catalog.drop_table(INVENTORY)
    lakehand(*RUN)
    assert flags(lake, "orders") == ["Yes"]
    lake.catalog.rename_table(INVENTORY, "ops.renamed")
    orders.append(ROW)
    lakehand(*RUN, "--inventory-table", "renamed")
    assert state(lake)["orders"]["snapshot_id"] == str(orders.current_snapshot().snapshot_id)


def test_rows_that_another_engine_deleted_come_back(lakehand, lake):
    for name in ("orders", "customers", "gone"):
        lake.create(f"sales.{name}")
    lakehand(*RUN)
    lake.load(INVENTORY).delete("table_name = 'orders'")
    lake.catalog.drop_table("sales.gone")
    lake.catalog.drop_table(STATE)
    lakehand(*RUN)
    assert [flags(lake, name) for name in ("orders", "customers", "gone")] == [["Yes"], ["Yes"], ["No"]]


def test_an_output_table_whose_list_names_none_of_the_files_that_it_counts_is_refused(lakehand, lake):
    lake.create("sales.orders")
    lakehand(*RUN)
    lake.load(INVENTORY).delete()
    lake.edit(INVENTORY, lambda metadata: metadata["snapshots"][-1]["summary"].update({"total-data-files": "1"}))
    pointer = lake.pointer(INVENTORY)
    assert "cut short" in lakehand(*RUN, code=1).stderr
    assert lake.pointer(INVENTORY) == pointer


def test_stale_tables_give_exit_4_and_the_first_freshness_rule_wins(lakehand, lake):
    def age(metadata):
        metadata["snapshots"][0]["timestamp-ms"] -= 3 * 86_400_000

    for name in ("sales.orders", "sales.dim_shop"):
        lake.create(name)
        lake.edit(name, age)
    lake.create("sales.fresh")
    rules = [{"tables": "lake:sales.dim_*", "max-age": "7d"}, {"tables": "lake:*.dim_shop", "max-age": "1s"}]
    configure(lakehand, lake, freshness=rules)
    lakehand(*RUN)
    assert lakehand.json(*RUN, "--fail-if-stale", "24h", code=4)["status"] == "drift"
    statuses = {name: row["status"] for name, row in state(lake).items()}
    assert statuses == {"orders": "stale", "dim_shop": "ok", "fresh": "ok"}
    configure(lakehand, lake, freshness=[{"tables": "lake:*.*", "max_age": "1d"}])
    assert "did you mean 'max-age'" in lakehand(*RUN, code=2).stderr


def test_reports_dry_runs_and_refusals_write_nothing(lakehand, lake):
    lake.create("sales.orders")
    lake.create("ops.taken")
    before = fingerprint(lake.folder)
    assert lakehand.json("inventory", "lake:sales.*")["tables"][0]["snapshots"] == 1
    assert "Would write" in lakehand(*RUN, "--dry-run").stdout
    assert "other columns" in lakehand(*RUN, "--state-table", "taken", code=1).stderr
    assert "no table matches" in lakehand("inventory", "lake:nope.*", "--into", "lake:ops", code=2).stderr
    assert "needs a namespace" in lakehand("inventory", "lake:sales.*", "--into", "lake", code=2).stderr
    assert fingerprint(lake.folder) == before


@pytest.mark.parametrize("pattern", ["data/*.parquet", "metadata/*-list.avro", "metadata/*-m0.avro", "metadata/*.json"])
def test_a_truncated_file_of_the_inventory_is_named_and_nothing_changes(lakehand, lake, pattern):
    table = lake.create("sales.orders")
    lakehand(*RUN)
    table.append(ROW)
    [file] = (lake.folder / "warehouse/ops/iceberg_snapshot_inventory").glob(pattern)
    file.write_bytes(file.read_bytes()[:-20])
    before = fingerprint(lake.folder)
    assert file.name in lakehand(*RUN, code=1).stderr
    assert fingerprint(lake.folder) == before


def test_the_inventory_of_other_engines_tables_agrees_with_their_metadata(lakehand, lake, shared_data):
    expected = []
    folders = [shared_data / "iceberg" / name for name in ("duckdb-iceberg", "iceberg-cxx", "impala")]
    files = sorted(file for folder in folders for file in folder.rglob("*.metadata.json*"))
    for number, file in enumerate(files):
        lake.point(f"sales.t{number}", file)
        raw = file.read_bytes()
        metadata = json.loads(gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw)
        for snapshot in metadata.get("snapshots", []):
            summary = dict(snapshot.get("summary", {}))
            flag = "Yes" if snapshot["snapshot-id"] == metadata.get("current-snapshot-id") else "No"
            key = (f"t{number}", str(snapshot["snapshot-id"]), at(snapshot["timestamp-ms"]), flag)
            expected.append((*key, snapshot.get("manifest-list"), summary.pop("operation", None), summary))
    lakehand(*RUN)
    columns = ("table_name", "snapshot_id", "committed_at", "is_latest_snapshot", "manifest_list", "operation")
    found = [(*(row[name] for name in columns), json.loads(row["summary"] or "{}")) for row in lake.rows(INVENTORY)]
    assert len(expected) > 100
    assert sorted(found) == sorted(expected)
    assert len(lake.rows(STATE)) == len(files)
