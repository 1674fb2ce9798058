"""Truncates, second snapshots and reloads. Where a message has a hint, the test follows it."""

import pytest

from support import fingerprint
from support.cdc import Feed, at, up
from support.messages import configure_debezium, debezium_feed, dms, flattened, mysql, postgres, row, snapshot


def dms_feed(feed, **source):
    feed.configure(source=source, event_time="_source_time")
    return feed


@pytest.fixture
def truncated(lakehand):
    """The rows 1 and 2 are in the table. A truncate waits, with a change before it and one behind it."""
    feed = debezium_feed(lakehand)
    feed.take(snapshot(10, row(1, "a"), row(2, "b")))
    feed.put([postgres("c", 20, row(3, "c")), postgres("t", 30), postgres("c", 40, row(4, "d"))])
    return feed


def test_a_truncate_stops_the_run_until_it_is_applied(truncated):
    before = fingerprint(truncated.bronze / "year=2025")
    said = truncated.refusal()
    assert "has a truncate of the source table" in said
    assert "source.on-truncate: apply" in said
    assert "--skip-file" not in said
    assert fingerprint(truncated.bronze / "year=2025") == before
    configure_debezium(truncated, {"on-truncate": "apply"})
    assert truncated.ingest()["truncated"]
    assert truncated.values() == {4: "d"}


def test_an_ignored_truncate_keeps_the_rows(truncated):
    configure_debezium(truncated, {"on-truncate": "ignore"})
    truncated.ingest()
    assert "The rows from before it stay" in truncated.warnings
    assert truncated.values() == {1: "a", 2: "b", 3: "c", 4: "d"}


def test_late_and_repeated_messages_do_not_undo_a_truncate(truncated):
    configure_debezium(truncated, {"on-truncate": "apply"})
    truncated.ingest()
    again = truncated.take([postgres("c", 25, row(5, "late")), postgres("t", 30), postgres("c", 50, row(6, "f"))])
    assert (again["truncated"], again["late"]) == (False, 1)
    assert truncated.values() == {4: "d", 6: "f"}


def test_a_late_truncate_keeps_the_newer_rows_that_came_before_it(lakehand):
    feed = debezium_feed(lakehand, {"on-truncate": "apply"})
    feed.take([postgres("c", 20, row(1, "old")), postgres("c", 40, row(2, "new"))])
    feed.take([postgres("t", 30)])
    assert feed.values() == {2: "new"}


def test_a_day_before_a_truncate_has_the_rows_of_then(lakehand):
    feed = debezium_feed(lakehand, {"on-truncate": "apply"}, silver={"retain": "forever"})
    feed.take([postgres("c", 10, row(1, "a"), time=at(9))])
    feed.take([postgres("t", 20, time=at(10, 5)), postgres("c", 30, row(2, "b"), time=at(10, 6))])
    for day in (10, 11):
        feed.run("snapshot", "--date", f"2025-02-{day}")
    assert (list(feed.day(10)), list(feed.day(11))) == ([1], [2])


def test_a_truncate_may_leave_the_table_empty(lakehand):
    feed = debezium_feed(lakehand, {"on-truncate": "apply"})
    feed.take([mysql("c", 10, row(1, "a"))])
    feed.take([mysql("t", 20)])
    assert feed.rows() == {}
    feed.take([mysql("c", 30, row(1, "b"))])
    assert feed.values() == {1: "b"}


def test_a_truncate_of_dms(lakehand):
    feed = dms_feed(Feed(lakehand), **{"on-truncate": "apply"})
    feed.take([dms("load", 1, row(1, "a")), dms("insert", 2, row(2, "b"))])
    feed.take([dms("truncate-table", 3), dms("insert", 4, row(3, "c"))])
    assert feed.values() == {3: "c"}


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ([dms("drop-table", 10), dms("create-table", 11)], "drops the table"),
        ([dms("truncate-table", 10)], "truncates the table and loads it again"),
        ([], "has load rows that are newer"),
    ],
)
def test_a_reload_in_the_json_of_dms(lakehand, start, words):
    feed = dms_feed(Feed(lakehand))
    feed.take([dms("load", 1, row(1, "a")), dms("load", 1, row(2, "b")), dms("load", 1, row(3, "c"))])
    feed.take([dms("update", 2, row(1, "changed")), dms("delete", 3, row(2))])
    feed.put([*start, dms("load", 12, row(1, "again")), dms("load", 12, row(2, "back"))])
    said = feed.refusal()
    assert words in said
    assert "source.on-reload: replace" in said
    assert dms_feed(feed, **{"on-reload": "replace"}).ingest()["reloaded"]
    feed.take([dms("load", 13, row(4, "rest of the load")), dms("update", 14, row(2, "later"))])
    assert feed.values() == {1: "again", 2: "later", 4: "rest of the load"}


@pytest.fixture(params=["enveloped", "flattened"])
def form(request):
    return lambda messages: [flattened(each) if request.param == "flattened" else each for each in messages]


def test_a_second_snapshot_warns_and_a_reload_drops_the_rows_that_it_lacks(lakehand, form):
    feed = debezium_feed(lakehand)
    feed.take(form(snapshot(10, row(1, "a"), row(2, "b"), row(3, "c"))))
    assert feed.warnings == ""
    feed.take(form(snapshot(50, row(1, "again"), row(3, "c"))))
    assert "has a new snapshot of the table" in feed.warnings
    assert "`lakehand cdc reload orders`" in feed.warnings
    assert feed.values() == {1: "again", 2: "b", 3: "c"}
    feed.reload()
    assert feed.values() == {1: "again", 3: "c"}


def test_a_second_snapshot_replaces_the_table_once_it_is_whole(lakehand, form):
    feed = debezium_feed(lakehand, {"on-reload": "replace"})
    feed.take(form(snapshot(10, row(1, "a"), row(2, "b"), row(3, "c"))))
    *most, last = form(snapshot(50, row(1, "again"), row(3, "c"), row(4, "d")))
    assert feed.take(most)["files_applied"] == 0
    assert "has not arrived whole" in feed.warnings
    assert feed.values() == {1: "a", 2: "b", 3: "c"}
    assert feed.take([last, *form([postgres("u", 60, row(3, "later"))])])["reloaded"]
    assert feed.values() == {1: "again", 3: "later", 4: "d"}


def test_a_snapshot_that_only_seems_unfinished_is_taken_by_a_reload(lakehand):
    feed = debezium_feed(lakehand, {"on-reload": "replace"})
    feed.take(snapshot(10, row(1, "a"), row(2, "b")))
    feed.take(snapshot(50, row(1, "again"), row(3, "c"), row(4, "d"))[:-1])
    assert "If it is whole after all, run `lakehand cdc reload orders`" in feed.warnings
    feed.reload()
    assert feed.values() == {1: "again", 3: "c"}


def test_a_second_snapshot_can_be_made_to_stop_the_run(lakehand):
    feed = debezium_feed(lakehand, {"on-reload": "stop"})
    feed.take(snapshot(10, row(1, "a"), row(2, "b")))
    feed.put(snapshot(50, row(1, "again")))
    assert "source.on-reload: replace" in feed.refusal()


def test_a_first_snapshot_in_several_runs_is_no_second_one(lakehand):
    feed = debezium_feed(lakehand, {"on-reload": "replace"})
    for message in snapshot(10, row(1, "a"), row(2, "b"), row(3, "c")):
        assert not feed.take([message])["reloaded"]
        assert feed.warnings == ""
    assert feed.values() == {1: "a", 2: "b", 3: "c"}


def test_an_incremental_snapshot_never_replaces_the_table(lakehand, form):
    feed = debezium_feed(lakehand, {"on-reload": "replace"})
    feed.take(form(snapshot(10, row(1, "a"), row(2, "b"))))
    feed.take(form([postgres("r", 50, row(1, "again"), snapshot="incremental")]))
    assert (feed.values(), feed.warnings) == ({1: "again", 2: "b"}, "")


def test_a_kafka_partition_that_is_behind_is_named_and_catches_up(lakehand):
    feed = debezium_feed(lakehand, {"on-reload": "replace"})
    one, two = snapshot(10, row(1, "a"), row(2, "b"))
    feed.put([one], "partition=0/orders+0+0000000000.json")
    feed.take([two], "partition=1/orders+1+0000000000.json")
    first, middle, last = snapshot(50, row(1, "again"), row(2, "again"), row(3, "again"))
    feed.take([first, last], "partition=0/orders+0+0000000001.json")
    assert "Kafka partition 1 has delivered no row" in feed.warnings
    feed.take([middle], "partition=1/orders+1+0000000001.json")
    assert feed.values() == dict.fromkeys([1, 2, 3], "again")


def test_a_log_that_starts_again_is_named_and_mended_by_a_snapshot(lakehand):
    feed = debezium_feed(lakehand)
    feed.take([postgres("c", 5000, row(key, "old server"), time=at(9)) for key in (1, 2)])
    assert feed.take([postgres("u", 10, row(1, "new server"), time=at(10))])["late"] == 1
    assert "the source's log has started again" in feed.warnings
    feed.put([postgres("r", 20, row(1, "new server"), snapshot="last", time=at(11))])
    feed.reload()
    feed.take([postgres("c", 30, row(3, "later"), time=at(12))])
    assert feed.values() == {1: "new server", 3: "later"}


def test_a_source_that_dms_has_emptied(lakehand):
    feed = Feed(lakehand)
    old = feed.load([up(1, at(9), "a")])
    feed.ingest()
    old.unlink()
    feed.ingest(up(2, at(10), "b"))
    assert "every applied file has gone" in feed.warnings
    assert "`lakehand cdc reload orders --allow-missing`" in feed.warnings
    feed.reload("--allow-missing")
    assert feed.values() == {2: "b"}


def test_a_reload_is_refused_while_a_file_is_gone(lakehand):
    feed = Feed(lakehand)
    first = feed.write([up(1, at(9), "a")])
    feed.ingest(up(2, at(10), "b"))
    aside = first.rename(lakehand.folder / "aside")
    said = feed.refusal("reload")
    assert first.name in said
    assert "Put the file back" in said
    assert "its rows are lost" in said
    aside.rename(first)
    assert feed.reload()["reloaded"]
    assert feed.values() == {1: "a", 2: "b"}
    assert feed.ingest()["files"] == []


def test_a_dry_reload_writes_nothing(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), "a"))
    before = fingerprint(feed.bronze)
    assert feed.reload("--dry-run")["inserted"] == 1
    assert fingerprint(feed.bronze) == before


def test_a_reload_of_dms_may_change_a_columns_type(lakehand):
    feed = Feed(lakehand, source={"on-reload": "replace"})
    feed.load([up(1, at(9), code=7)])
    feed.ingest()
    feed.load([up(1, at(10), code="A-7"), up(2, at(10), code="B")])
    assert feed.ingest()["changed_columns"] == [{"column": "code", "from": "bigint", "to": "string"}]
    assert feed.values("code") == {1: "A-7", 2: "B"}


def test_a_day_before_the_first_change_is_refused(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    feed.ingest(up(1, at(9, 5), "a"))
    assert "Choose a later day" in feed.refusal("snapshot", "--date", "2025-02-09")
    assert feed.run("snapshot", "--date", "2025-02-10")["snapshots"][0]["rows"] == 1


def test_a_rebuild_says_when_it_stood_on_an_earlier_day(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    first = feed.write([up(1, at(9, 5), "a")])
    feed.ingest(up(2, at(10, 5), "b"))
    feed.run("snapshot", "--date", "2025-02-10")
    rebuild = ("snapshot", "--date", "2025-02-11", "--rebuild")
    assert feed.run(*rebuild)["snapshots"][0]["built_on"] is None
    first.unlink()
    assert feed.run(*rebuild)["snapshots"][0]["built_on"] == "2025-02-10"
    assert "on top of 2025-02-10" in lakehand("cdc", rebuild[0], "orders", *rebuild[1:]).stdout
    assert sorted(feed.day(11)) == [1, 2]
