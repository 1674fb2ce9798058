"""Tasks in other processes, under a stand-in for Spark that runs them as unkindly as Spark may."""

import json
from types import SimpleNamespace

import pytest

from lakehand.spark import driver
from lakehand.spark.executor import TaskError, failure, work
from lakehand.spark.resources import MB, Resources, resources
from support import fingerprint
from support.catalogs import Lake
from support.cdc import Feed, at, model, random_changes, up
from support.cluster import Cluster
from support.iceberg_cdc import feed_on


@pytest.fixture
def cluster(lakehand, monkeypatch):
    return Cluster(lakehand, monkeypatch)


def staged(table):
    return [path for path in (table / ".hoodie/.lakehand/staging").rglob("*") if path.is_file()]


def test_only_one_attempt_of_each_task_shows(lakehand, cluster):
    feed, changes = Feed(lakehand), random_changes(3, 120, days=(10, 11))
    for start in (0, 60):
        feed.write(changes[start : start + 60])
        cluster("cdc", "ingest", "orders")
    cluster("cdc", "snapshot", "orders", "--date", "2025-02-11")
    assert feed.rows() == model(changes)
    assert feed.day(11) == model(changes, before=at(11))
    assert staged(feed.bronze) == staged(feed.silver) == []
    assert feed.run("verify")["verify"]["findings"] == []


def test_attempts_that_run_after_the_commit_stay_hidden_until_the_next_run_deletes_them(lakehand, cluster):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1), "a"))
    cluster("cdc", "snapshot", "orders")
    before = fingerprint(feed.silver / next(feed.silver.glob("year=*")).name)
    for order, batch in cluster.attempts:
        if b"cluster.move" in order.value:
            with pytest.raises(TaskError, match="staging"):
                work(order, batch)
        else:
            work(order, batch)
    assert staged(feed.silver)
    assert fingerprint(next(feed.silver.glob("year=*"))) == before
    feed.run("retain")
    assert not staged(feed.silver)


def test_a_failed_round_leaves_the_table_as_it_was_and_the_next_run_cleans_up(lakehand, cluster, monkeypatch, tmp_path):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1), "a"))
    feed.write([up(1, at(2), "b")])
    (crashing := tmp_path / "crashing").write_text("#!/bin/sh\nkill -KILL $$\n")
    crashing.chmod(0o755)
    cluster.before_round = lambda order: b"cdc.write" in order and monkeypatch.setenv("LAKEHAND_BINARY", str(crashing))
    failure = cluster.fails("cdc", "ingest", "orders")
    assert (failure.code, failure.result["error"]["message"]) == (
        1,
        "orders: lakehand ended with code -9 on an executor.",
    )
    assert feed.values() == {1: "a"}
    assert staged(feed.bronze)
    feed.ingest()
    assert (feed.values(), staged(feed.bronze)) == ({1: "b"}, [])


@pytest.mark.parametrize("target", ["hudi", "vectors"])
@pytest.mark.parametrize("is_late", [False, True])
def test_files_that_are_moved_for_a_job_that_fails_never_show(lakehand, cluster, monkeypatch, target, is_late):
    """The round of moves fails after one batch, or before all of them, which then run after the driver has ended."""
    feed, moves = feed_on(target, lakehand), []
    feed.ingest(up(1, at(1), "a"))
    waiting = feed.write([up(1, at(2), "b"), up(2, at(3), "b")])

    def lose_the_moves(context, order, batches):
        if b"cluster.move" not in order:
            return cluster.run_round(context, order, batches)
        moves.extend((SimpleNamespace(value=order), batch) for batch in batches)
        if not is_late:
            work(*moves[0])
        return [failure("an executor was lost", "").encode()]

    monkeypatch.setattr(driver, "run_round", lose_the_moves)
    assert "an executor was lost" in json.dumps(cluster.fails("cdc", "ingest", "orders").result)
    if is_late:
        before = set(feed.bronze.rglob("*.parquet"))
        for move in moves:
            work(*move)
        assert set(feed.bronze.rglob("*.parquet")) > before
    assert feed.values() == {1: "a"}
    waiting.unlink()
    feed.ingest(up(3, at(4), "c"))
    assert feed.values() == {1: "a", 3: "c"}
    assert feed.run("verify")["verify"]["findings"] == []


def test_no_file_is_moved_through_a_link(lakehand, cluster, tmp_path):
    feed, outside = Feed(lakehand), tmp_path / "outside"
    feed.ingest(up(1, at(1), "a"))
    feed.write([up(2, at(2), "b")])
    partition = next(feed.bronze.glob("year=*/month=*")) / "day=2"
    cluster.before_round = lambda order: b"cluster.move" in order and partition.symlink_to(partition.rename(outside))
    assert "is a symbolic link inside the table" in json.dumps(cluster.fails("cdc", "ingest", "orders").result)
    assert list(outside.glob("*.parquet")) == []


def test_the_driver_holds_the_lock_from_the_first_round(lakehand, cluster):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1), "a"))
    feed.write([up(1, at(2), "b")])
    rivals = []
    cluster.before_round = lambda order: rivals.append(lakehand("cdc", "ingest", "orders", code=None).code)
    cluster("cdc", "ingest", "orders")
    assert rivals == [5] * len(rivals)
    assert len(rivals) >= 5


def test_a_dry_run_writes_nothing(lakehand, cluster):
    Feed(lakehand).write([up(1, at(1))])
    before = fingerprint(lakehand.folder)
    assert cluster("cdc", "ingest", "orders", "--dry-run")["pipelines"][0]["ingest"]["inserted"] == 1
    assert (fingerprint(lakehand.folder), cluster.attempts) == (before, [])


def test_a_large_batch_is_not_read_whole_by_any_worker(lakehand, cluster):
    """Its keys outgrow a quarter of a task's memory, so they are shuffled without a filter, and resolved in parts."""
    cluster.spark.sparkContext.getConf().getAll.return_value = [("spark.executor.memoryOverhead", "1m")]
    feed, pad = Feed(lakehand), "k" * 4000
    types = {"id": "string"}
    feed.ingest(*(up(f"{key:05}{pad}", at(1), "old") for key in range(0, 4000, 100)), types=types)
    feed.write([up(f"{key:05}{pad}", at(2), "new") for key in range(50, 4050)], types=types)
    orders = []
    cluster.before_round = orders.append
    ingest = cluster("cdc", "ingest", "orders")["pipelines"][0]["ingest"]
    assert (ingest["inserted"], ingest["updated"]) == (3961, 39)
    [locate] = [order for order in orders if b"cdc.locate" in order]
    assert b"blob" not in locate
    assert sum(b"cdc.resolve" in order.value for order, _ in cluster.attempts) > 1
    assert sorted(feed.values().values()) == ["new"] * 4000 + ["old"]


def test_a_copy_is_the_one_that_a_single_process_makes(lakehand, cluster, tmp_path):
    source = Lake(tmp_path, "lake").create("sales.orders", appends=3).metadata_location
    lakehand.configure("{}")
    copied = cluster("copy", source, tmp_path / "copy")
    (tmp_path / "copy").rename(tmp_path / "theirs")
    alone = lakehand.json("copy", source, tmp_path / "copy")
    assert fingerprint(tmp_path / "theirs") == fingerprint(tmp_path / "copy")
    assert copied | {"files_rewritten": 0} == alone | {"files_rewritten": 0}  # a second attempt finds them written

    damaged = next((tmp_path / "copy/data").glob("*.parquet"))
    damaged.write_bytes(bytes(damaged.stat().st_size))
    found = cluster.fails("verify", tmp_path / "copy", "--read-data")
    assert (found.code, found.result) == (4, lakehand.json("verify", tmp_path / "copy", "--read-data", code=4))


def test_an_executor_of_another_version_is_refused(lakehand, cluster, monkeypatch):
    Feed(lakehand).write([up(1, at(1))])
    version = lakehand.json("--version")["version"]
    other = "9" * len(version)
    honest = cluster.run_round
    monkeypatch.setattr(
        driver,
        "run_round",
        lambda _, order, batches: honest(_, order.replace(version.encode(), other.encode(), 1), batches),
    )
    refusal = cluster.fails("cdc", "ingest", "orders")
    assert refusal.code == 2
    assert f"the driver runs lakehand {other}" in json.dumps(refusal.result)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"executor.cores": "1"}, Resources(6, 1, 256 * MB)),
        ({"executor.cores": "4", "executor.memory": "40g", "executor.instances": "10"}, Resources(40, 1, 896 * MB)),
        ({"executor.cores": "4", "task.cpus": "2", "executor.memoryOverhead": "4096"}, Resources(3, 2, 1920 * MB)),
        ({"executor.cores": "8", "dynamicAllocation.maxExecutors": "5"}, Resources(40, 1, 64 * MB)),
    ],
)
def test_a_tasks_limits_come_from_sparks_settings(settings, expected):
    assert resources({f"spark.{name}": value for name, value in settings.items()}, 6) == expected
