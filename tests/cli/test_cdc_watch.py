"""`cdc ingest --watch` and `cdc run --watch` on folders."""

import os

import pytest

from support.cdc import Feed, at, up
from support.iceberg_cdc import IcebergFeed, feed_on
from support.many_tables import Tables, put_rows, results_of
from support.pager import webhook
from support.watch import Watch

FOLDERS = {"location": "./raw/{schema}/{table}"}


def ids(tables, name):
    return sorted(row["id"] for row in tables.rows(name))


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_a_watch_takes_new_files_and_folders_until_sigterm(lakehand, target):
    tables = Tables(lakehand, FOLDERS, target, key=["id"], silver=True)
    put_rows(tables, "a.orders", {"id": 1})
    with tables.watch() as watch:
        put_rows(tables, "a.orders", {"id": 2})
        put_rows(tables, "a.users", {"id": 3})
        idle = results_of(watch.settle())
    assert watch.process.returncode == 143
    assert "error" not in watch.stderr
    assert [(result["ingest"]["files_applied"], "snapshots" in result) for result in idle.values()] == [(0, False)] * 2
    assert (ids(tables, "a.orders"), ids(tables, "a.users")) == ([1, 2], [3])
    assert [row["id"] for row in tables.rows("a.users", "silver")] == [3]


def test_a_pipeline_of_one_table_is_watched(lakehand):
    feed = Feed(lakehand)
    with Watch(lakehand, "cdc", "ingest", "orders") as watch:
        feed.write([up(1, at(1), "a")], ".draft").rename(feed.raw / "20250212-000000001.parquet")
        assert watch.settle()["status"] == "ok"
    assert feed.values() == {1: "a"}


@pytest.mark.parametrize("target", ["hudi", "copy-on-write"])
def test_an_idle_watch_takes_a_late_file_and_keeps_warning_of_a_waiting_one(lakehand, target):
    feed = feed_on(target, lakehand)
    feed.ingest(up(1, at(2), "a"))
    with Watch(lakehand, "cdc", "ingest", "orders") as watch:
        late = feed.write([up(2, at(1), "late")], ".draft")
        os.utime(late, (1e9, 1e9))
        late.rename(feed.raw / "20010909-000000001.parquet")
        watch.settle()
        assert feed.values() == {1: "a", 2: "late"}
        feed.put("half", "20250212-000000009.parquet.part")
        assert "stays waiting" in " ".join(watch.settle()["warnings"])


def test_an_idle_watch_applies_files_again_after_a_rollback(lakehand):
    feed = IcebergFeed(lakehand)
    first = feed.ingest(up(1, at(1), "a"))["snapshot_id"]
    second = feed.ingest(up(1, at(2), "b"))["snapshot_id"]
    with Watch(lakehand, "cdc", "ingest", "orders") as watch:
        lakehand("rollback", "lake:bronze.orders", "--to", str(first))
        watch.settle()
    assert feed.values() == {1: "b"}
    assert str(feed.table().current_snapshot().snapshot_id) not in (str(first), str(second))


def test_an_idle_watch_notices_that_another_engine_has_undone_a_commit(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1), "a"))
    feed.ingest(up(1, at(2), "b"))
    with Watch(lakehand, "cdc", "ingest", "orders") as watch:
        for path in feed.bronze.glob(f".hoodie/{max(feed.bronze.glob('.hoodie/*.commit')).stem}.*"):
            path.unlink()
        assert any(watch.settle()["status"] == "failed" for _ in range(10))


def test_a_stuck_table_is_reported_once_and_goes_on_when_it_is_mended(lakehand):
    tables = Tables(lakehand, FOLDERS, key=["id"])
    put_rows(tables, "a.stuck", {"id": 1})
    (bad := tables.raw / "a/stuck/bad.parquet").write_text("no Parquet")
    with webhook() as slack:
        tables.more = {"alerts": {"slack-webhook": slack.url}}
        tables.configure()
        with tables.watch() as watch:
            put_rows(tables, "a.good", {"id": 2})
            assert [result["status"] for result in results_of(watch.settle()).values()] == ["ok", "failed"]
            assert ids(tables, "a.good") == [2]
            bad.unlink()
            assert any(watch.settle()["status"] == "ok" for _ in range(1000))
        stuck, *vanished, recovered = slack.take()
    assert "bad.parquet" in stuck
    # A pass may have listed the file just before it was removed, which is another error.
    assert ["vanished during the run" in message for message in vanished] in ([], [True])
    assert "shop/a.stuck has recovered" in recovered
    assert watch.stderr.count("error:") == 1 + len(vanished)
    assert ids(tables, "a.stuck") == [1]


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_two_watches_apply_each_file_once(lakehand, target):
    tables = Tables(lakehand, FOLDERS, target, key=["id"])
    with tables.watch() as first, tables.watch() as second:
        for n in range(4):
            put_rows(tables, "a.orders", {"id": n})
            first.settle()
            second.settle()
    tables.run("ingest")
    assert ids(tables, "a.orders") == [0, 1, 2, 3]
    assert tables.run("status")["a.orders"]["files_applied"] == 4
    tables.run("verify")


def test_a_usage_error_ends_a_watch_at_once(lakehand):
    tables = Tables(lakehand, FOLDERS)
    put_rows(tables, "a.orders", {"id": 1})
    tables.run("run", "--watch", "10ms", code=2, timeout=30)
    assert "tells no key of a.orders" in tables.stderr
    tables.configure(key=["id"])
    tables.run("run", "--watch", "0s", code=2, timeout=30)
    for words in (["--date", "2025-02-12"], ["--rebuild"], ["--dry-run"], ["--skip-gap"], ["--skip-file", "x"]):
        tables.run("run", "--watch", "10ms", *words, code=2, timeout=30)
        assert f"{words[0]} cannot go with --watch" in tables.stderr
