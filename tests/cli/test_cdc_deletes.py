"""Deletes in every disguise, changes of the key, and values that Debezium sends as unchanged."""

import base64
import json

import pytest

from support.cdc import Feed, at, caveats_of, declare, hudi_rs, up
from support.messages import (
    UNCHANGED,
    configure_debezium,
    debezium_feed,
    dms,
    flattened,
    mysql,
    postgres,
    row,
    snapshot,
    with_schema,
)

CREATED_AND_DELETED = [postgres("c", 10, row(1, "a")), postgres("c", 20, row(2, "b")), postgres("d", 30, row(2))]


def test_flattened_rows_without_a_delete_mark_are_warned_of(lakehand):
    feed = debezium_feed(lakehand)
    unmarked = [flattened(message) for message in CREATED_AND_DELETED[:2]]
    feed.take([*({name: value for name, value in each.items() if name != "__deleted"} for each in unmarked), None])
    assert "deletes are lost" in feed.warnings
    assert "delete.tombstone.handling.mode=rewrite" in feed.warnings
    feed.put([flattened(message) for message in snapshot(40, row(1, "a"))])
    feed.reload()
    assert feed.values() == {1: "a"}


def test_flattened_rows_read_as_plain_are_mended_by_the_format(lakehand):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time")
    feed.take([flattened(message) for message in CREATED_AND_DELETED])
    assert "set source.format to debezium, and give bronze and silver new locations" in feed.warnings
    configure_debezium(feed, bronze={"location": "./other"})
    feed.bronze = lakehand.folder / "other"
    feed.ingest()
    assert feed.values() == {1: "a"}


@pytest.mark.parametrize("source", [{"op-column": "op"}, declare(op="string")])
def test_an_op_column_that_is_not_read_is_warned_of(lakehand, source):
    feed = Feed(lakehand, source={"format": "plain"})
    feed.take("op,id,ts,v\nI,1,2025-02-09,a\nI,2,2025-02-09,b\nD,2,2025-02-10,b\n")
    assert "column 'op' seems to mark deletes" in feed.warnings
    feed.configure(source={"format": "plain"} | source)
    feed.reload()
    assert (sorted(feed.rows()), feed.warnings) == ([1] if "op-column" in source else [1, 2], "")


@pytest.mark.parametrize(
    ("messages", "format_name"), [(CREATED_AND_DELETED, "debezium"), ([dms("insert", 1, row(1, "a"))], "dms")]
)
def test_messages_read_as_plain_are_refused_with_their_format(lakehand, messages, format_name):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time")
    feed.put(messages)
    assert f"Set source.format to {format_name}" in feed.refusal()
    feed.configure(source={"format": format_name}, event_time="_source_time")
    feed.ingest()
    assert feed.values() == {1: "a"}


@pytest.mark.parametrize("has_schema", [False, True])
def test_a_delete_that_carries_a_default_deletes(lakehand, has_schema):
    feed = debezium_feed(lakehand, order_by=["version"])
    types = {"id": "int64", "version": {"type": "int32", "optional": False, "default": 1}}
    rows = [("c", 1, 1), ("c", 2, 1), ("u", 2, 5), ("d", 2, 1)]
    for lsn, (op, key, version) in enumerate(rows, 10):
        message = postgres(op, lsn, {"id": key, "version": version})
        feed.take([with_schema(message, **types) if has_schema else message])
    assert sorted(feed.rows()) == [1]


def test_a_delete_with_the_whole_old_row_keeps_its_order(lakehand):
    feed = debezium_feed(lakehand, order_by=["version"])
    feed.take([mysql("u", 20, row(1, "again", version=5))])
    assert feed.take([mysql("d", 10, row(1, version=2))])["late"] == 1


KEY_CHANGES = {
    "debezium": ("debezium", [mysql("c", 1, row(1, "a")), mysql("u", 2, row(3, "a"), before=row(1, "a"))]),
    "dms json": ("dms", [dms("insert", 1, row(1, "a")), dms("update", 2, row(3, "a"), before={"id": 1})]),
    "dms json with BI_": ("dms", [dms("insert", 1, row(1, "a")), dms("update", 2, row(3, "a", BI_id=1))]),
    "dms csv": ("dms", "Op,BI_id,id,v\nI,,1,a\nU,1,3,a\n"),
}


@pytest.mark.parametrize("case", KEY_CHANGES)
def test_a_change_of_the_key_removes_the_old_row(lakehand, case):
    format_name, content = KEY_CHANGES[case]
    feed = Feed(lakehand, source={"format": format_name}, event_time="_source_time")
    feed.take(content)
    assert feed.values() == {3: "a"}
    assert "BI_id" not in hudi_rs(feed.bronze)[0]


def test_a_change_of_the_key_in_parquet(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), "a"), up(2, at(9), "b"))
    feed.ingest(up(3, at(10), "a", BI_id=1), up(2, at(10), "c", BI_id=2))
    assert feed.values() == {2: "c", 3: "a"}


def test_an_old_key_that_debezium_may_have_made_up_deletes_nothing(lakehand):
    feed = debezium_feed(lakehand)
    feed.take([postgres("c", 10, row(0, "zero")), postgres("c", 11, row(1, "a"))])
    assert caveats_of(feed.take([postgres("u", 20, row(1, "b"), before=row(0))])) == [("doubtful_old_key", "id", 1)]
    assert feed.values() == {0: "zero", 1: "b"}


def coded(text):
    return base64.b64encode(text.encode()).decode()


LARGE = {
    "text": ("string", "large", UNCHANGED),
    "bytes": ("bytes", coded("large"), coded(UNCHANGED)),
    "bytes as hexadecimal": ("string", b"large".hex(), UNCHANGED.encode().hex()),
    "hstore as JSON": ("string", '{"k":"large"}', json.dumps({UNCHANGED: UNCHANGED}, separators=(",", ":"))),
    "hstore as a map": ({"type": "map", "values": {"type": "string"}}, {"k": "large"}, {UNCHANGED: UNCHANGED}),
    "list of text": ({"type": "array", "items": {"type": "string"}}, ["large"], [UNCHANGED]),
    "list of numbers": ({"type": "array", "items": {"type": "int32"}}, [1, 2], list(UNCHANGED.encode())),
}


@pytest.mark.parametrize("run_each", [False, True])
@pytest.mark.parametrize("case", LARGE)
def test_an_unchanged_value_stays_across_an_update_and_a_new_key(lakehand, case, run_each):
    kind, value, placeholder = LARGE[case]
    feed = debezium_feed(lakehand)
    steps = [
        [postgres("c", 10, row(1, value)), postgres("c", 11, row(9, value))],
        [postgres("u", 20, row(1, placeholder))],
        [postgres("d", 30, row(1, None)), postgres("c", 30, row(2, placeholder))],
    ]
    for step in steps:
        feed.put([with_schema(message, id="int64", v=kind) for message in step])
        if run_each:
            feed.ingest()
    feed.ingest()
    values = feed.values()
    assert (sorted(values), values[2], feed.warnings) == ([2, 9], values[9], "")


def test_another_placeholder_can_be_set(lakehand):
    feed = debezium_feed(lakehand, {"placeholder": "same"})
    feed.take([postgres("c", 10, row(1, "large")), postgres("u", 20, row(1, "same"))])
    assert feed.values() == {1: "large"}


def test_a_stored_placeholder_is_counted_and_mended_by_a_reload(lakehand):
    feed = debezium_feed(lakehand)
    assert caveats_of(feed.take([postgres("u", 20, row(1, UNCHANGED))])) == [("unchanged_value", "v", 1)]
    assert "If the earlier change has arrived since, run `lakehand cdc reload orders`" in feed.warnings
    feed.take([postgres("c", 10, row(1, "large"))])
    feed.reload()
    assert (feed.values(), feed.warnings) == ({1: "large"}, "")


def test_a_large_array_that_turns_null_is_warned_of(lakehand):
    feed, types = debezium_feed(lakehand), {"id": "int64", "v": {"type": "array", "items": {"type": "double"}}}
    feed.take([with_schema(postgres("c", 10, row(1, [n / 7 for n in range(1000)])), **types)])
    assert caveats_of(feed.take([with_schema(postgres("u", 20, row(1, None)), **types)])) == [
        ("null_for_array", "v", 1)
    ]
