"""`copy --check`, `--repair` and `--allow-rewind`, and the procedures of docs/recovery.md."""

import re
import shlex
import shutil

import pyarrow.parquet as pq
import pytest

from support import CHECKOUT, fingerprint
from support.catalogs import ROW, Lake, configure
from support.copies import SCHEMA, data_files, edit_metadata, expire_all_but_current, ids, refused, rows, zero
from support.iceberg_files import local, pyiceberg_rows

SOURCE = "local:sales.orders"
TARGETS = ["local:backup.orders", "./copy"]


def state(lakehand, target, *flags):
    """What --check finds. It must write nothing."""
    before = fingerprint(lakehand.folder)
    run = lakehand("copy", SOURCE, target, "--check", "--json", *flags, code=None)
    assert fingerprint(lakehand.folder) == before
    assert run.code == (0 if run.json["state"] == "in_sync" else 4)
    return run.json["state"]


@pytest.mark.parametrize("target", TARGETS)
def test_check_follows_a_copy_through_its_life(lakehand, catalog, orders, target):
    assert state(lakehand, target) == "missing"
    for change in (
        lambda: orders.append(rows(5)),
        lambda: orders.transaction().set_properties(owner="me").commit_transaction(),
        lambda: orders.manage_snapshots().create_tag(orders.snapshots()[0].snapshot_id, "first").commit(),
    ):
        lakehand("copy", SOURCE, target)
        assert state(lakehand, target) == "in_sync"
        change()
        assert state(lakehand, target) == "behind"
    folder = local(lakehand.json("copy", SOURCE, target, "--snapshots", "current")["location"])
    assert (state(lakehand, target, "--snapshots", "current"), state(lakehand, target)) == ("in_sync", "behind")
    next(folder.glob("data/*-deletes.parquet")).unlink()
    assert state(lakehand, target) == "damaged"
    catalog.drop_table("sales.orders")
    catalog.create_table("sales.orders", SCHEMA)
    assert state(lakehand, target) == "replaced"


def test_check_names_the_tables_that_differ(lakehand, catalog, orders):
    catalog.create_table("sales.calm", SCHEMA)
    words = ("copy", "local:sales.*", "--into", "local:backup")
    lakehand(*words)
    assert lakehand(*words, "--check").stdout.endswith("\n2 of 2 tables in sync.\n")
    catalog.load_table("backup.orders").append(rows(9))
    assert [table["state"] for table in lakehand.json(*words, "--check", code=4)["tables"]] == ["in_sync", "diverged"]
    errors = lakehand(*words, "--check", "--quiet", code=4).stderr
    assert "local:backup.orders has commits of its own" in errors and "calm" not in errors


def test_lag_is_the_age_of_the_first_commit_that_the_copy_lacks(lakehand, orders):
    day_ms = 86_400_000

    def set_back(metadata, days, snapshots):
        metadata["last-updated-ms"] -= days * day_ms
        for snapshot in metadata["snapshots"][snapshots]:
            snapshot["timestamp-ms"] -= days * day_ms

    edit_metadata(orders, lambda metadata: set_back(metadata, 10, slice(None)))
    lakehand("copy", SOURCE, "./copy")
    for row in (5, 6):
        orders.refresh().append(rows(row))
    edit_metadata(orders, lambda metadata: set_back(metadata, 3, slice(3, 4)))
    assert lakehand.json("copy", SOURCE, "./copy", "--check", code=4)["lag_seconds"] // 86_400 == 3


def test_lag_counts_a_commit_whose_snapshot_has_expired(lakehand, orders):
    def set_back(metadata, days):
        metadata["last-updated-ms"] -= days * 86_400_000
        for entry in (*metadata["snapshots"], *metadata["snapshot-log"], *metadata["metadata-log"]):
            entry["timestamp-ms"] -= days * 86_400_000

    edit_metadata(orders, lambda metadata: set_back(metadata, 10))
    lakehand("copy", SOURCE, "./copy")
    orders.refresh().append(rows(5))
    edit_metadata(orders, lambda metadata: set_back(metadata, 3))
    orders.refresh().append(rows(6))
    expire_all_but_current(orders)
    assert lakehand.json("copy", SOURCE, "./copy", "--check", code=4)["lag_seconds"] // 86_400 == 3


@pytest.mark.parametrize("target", TARGETS)
def test_a_source_that_was_set_back(lakehand, orders, target):
    good = orders.metadata_location
    lakehand("copy", SOURCE, target)
    orders.overwrite(rows(666))
    lakehand("copy", SOURCE, target, "--prune")
    lakehand("register", good, SOURCE, "--replace")

    assert "--allow-rewind" in refused(lakehand, SOURCE, target)
    assert lakehand.json("copy", SOURCE, target, code=1)["error"]["retryable"] is False
    assert state(lakehand, target) == state(lakehand, target, "--allow-rewind") == "ahead"
    result = lakehand.json("copy", SOURCE, target, "--allow-rewind", "--prune")
    assert (result["action"], result["rewound"]) == ("updated", True)
    assert ids(pyiceberg_rows(result["metadata_location"])) == [1, 3, 4]
    assert lakehand.json("verify", target)["metadata_location"] == result["metadata_location"]
    orders.refresh().append(rows(5))
    assert ids(pyiceberg_rows(lakehand.json("copy", SOURCE, target)["metadata_location"])) == [1, 3, 4, 5]


def test_many_tables_follow_a_source_that_was_set_back(lakehand, orders):
    words, good = ("copy", "local:sales.*", "--into", "local:backup"), orders.metadata_location
    orders.overwrite(rows(666))
    lakehand(*words)
    lakehand("register", good, SOURCE, "--replace")
    assert lakehand.json(*words, code=1)["tables"][0]["error"]["retryable"] is False
    assert "Went back with its source." in lakehand(*words, "--allow-rewind").stdout


@pytest.mark.parametrize(
    "files", ["data/00000-*.parquet", "data/*-deletes.parquet", "metadata/manifest-*", "metadata/snap-*"]
)
def test_repair_rewrites_what_verify_finds(lakehand, orders, tmp_path, files):
    lakehand("copy", SOURCE, "./copy")
    sound = fingerprint(tmp_path / "copy")
    zero(next((tmp_path / "copy").glob(files)))
    assert "--repair" in lakehand("verify", "./copy", "--read-data", code=4).stdout
    damaged, is_data = fingerprint(tmp_path / "copy"), files.startswith("data/0")
    assert lakehand.json("copy", SOURCE, "./copy", "--repair", "--dry-run")["files_repaired"] == is_data
    assert fingerprint(tmp_path / "copy") == damaged
    result = lakehand.json("copy", SOURCE, "./copy", "--repair")
    assert (result["files_repaired"], result["files_rewritten"]) == (is_data, not is_data)
    assert fingerprint(tmp_path / "copy") == sound


def test_a_copy_that_needs_a_repair_is_not_called_retryable(lakehand, orders, tmp_path):
    lakehand("copy", SOURCE, "./copy")
    zero(next((tmp_path / "copy").glob("metadata/manifest-*")))
    error = lakehand.json("copy", SOURCE, "./copy", code=1)["error"]
    assert "--repair" in error["hint"]
    assert error["retryable"] is False


def test_repair_does_not_pass_off_a_damaged_source_file_as_mended(lakehand, orders, tmp_path):
    lakehand("copy", SOURCE, "./copy")
    lost, mendable = map(local, data_files(orders))
    for path in (lost, tmp_path / "copy/data" / lost.name, tmp_path / "copy/data" / mendable.name):
        zero(path)
    assert str(lost) in lakehand.json("copy", SOURCE, "./copy", "--repair", code=1)["error"]["message"]
    [finding] = lakehand.json("verify", "./copy", "--read-data", code=4)["findings"]
    assert finding["path"].endswith(lost.name)


def test_repair_keeps_a_sound_copy_of_a_file_that_the_source_has_spoilt(lakehand, orders):
    lakehand("copy", SOURCE, "./copy")
    zero(local(data_files(orders)[0]))
    assert lakehand.json("copy", SOURCE, "./copy", "--repair")["files_copied"] == 0
    lakehand("verify", "./copy", "--read-data")


def test_repair_overwrites_nothing_outside_the_copy(lakehand, catalog, tmp_path):
    (tmp_path / "far").mkdir()
    pq.write_table(rows(1), tmp_path / "far/rows.parquet")
    catalog.create_table("sales.orders", SCHEMA).add_files([f"{tmp_path}/far/rows.parquet"])
    words = (SOURCE, "./copy", f"--map={tmp_path}/far=./near")
    lakehand("copy", *words)
    zero(tmp_path / "near/rows.parquet")
    assert "outside the copy's location" in refused(lakehand, *words, "--repair")
    refused(lakehand, *words, "--repair", "--check", code=2)


@pytest.mark.parametrize("flags", [[], ["--keep-uuid"]])
def test_a_copy_is_not_copied_back_onto_its_source(lakehand, orders, flags):
    lakehand("copy", SOURCE, "local:backup.orders", *flags)
    for target in (SOURCE, orders.location()):
        error = refused(lakehand, "local:backup.orders", target)
        assert "from which this source was copied" in error and "delete" not in error and "drop" not in error


def follow(lakehand, heading, instead=lambda words: False):
    """Runs the commands under a heading of docs/recovery.md, except those that `instead` sees to."""
    section = (CHECKOUT / "docs/recovery.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    commands = re.findall(r"^ *\$ lakehand (.*)", section, re.MULTILINE)
    assert commands
    for words in map(shlex.split, commands):
        if not instead(words):
            lakehand(*words)


@pytest.mark.parametrize("primary", ["intact", "without files", "lost"])
def test_failing_over_and_back_as_the_manual_says(lakehand, tmp_path, primary):
    prod, dr, names = Lake(tmp_path, "prod"), Lake(tmp_path, "dr"), ("sales.orders", "sales.refunds")
    configure(lakehand, prod, dr)

    def counts(lake, space="sales"):
        return [len(lake.rows(name.replace("sales", space))) for name in names]

    def register_over_unreadable(words):
        if primary != "without files" or "prod:sales_old" not in words:
            return False
        lakehand(*words, code=1)
        for table in lakehand.json("copy", "dr:sales.*", "--into", "prod:sales_2")["tables"]:
            lakehand("register", table["metadata_location"], table["target"].replace("_2", ""), "--replace")
        return True

    for name in names:
        prod.create(name, appends=2)
    follow(lakehand, "Keep a recovery copy")
    prod.load("sales.orders").append(ROW)  # The copy never gets this commit.
    if primary == "without files":
        shutil.rmtree(prod.folder / "warehouse")
    if primary == "lost":
        shutil.rmtree(prod.folder)
        prod = Lake(tmp_path, "prod")

    follow(lakehand, "Fail over")
    for _ in range(3):
        dr.load("sales.orders").append(ROW)
    follow(lakehand, "Fail back", register_over_unreadable)
    assert (counts(prod), prod.catalog.list_tables("sales_2")) == ([5, 2], [])
    assert primary != "intact" or counts(prod, "sales_old") == [3, 2]

    prod.load("sales.refunds").append(ROW)
    follow(lakehand, "Start a new recovery copy")
    prod.load("sales.orders").append(ROW)
    follow(lakehand, "Keep a recovery copy")
    shutil.rmtree(prod.folder)
    assert (counts(dr), counts(dr, "sales_old")) == ([6, 3], [5, 2])
