"""Columns that are renamed, left out or hashed, and columns that come and go at the source."""

import hmac
import json

import pyarrow as pa
import pytest

from support.cdc import Feed, at, delete, hudi_rs, up
from support.messages import UNCHANGED, configure_debezium, debezium_feed, postgres, row, with_schema

SECRET = "correct-horse-battery-staple"
HASHING = {"hash-columns": ["email"], "hash-key": SECRET}


def hashed(text, key=SECRET):
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


def stored_bytes(feed):
    return b"".join(path.read_bytes() for path in feed.bronze.rglob("*") if path.is_file())


def in_every_form(feed, **columns):
    """The rows 1, 2 and 3, in Parquet, CSV and JSON."""
    feed.write(pa.Table.from_pylist([{"id": 1, **columns}]))
    feed.put(f"id,{','.join(columns)}\n2,{','.join(map(str, columns.values()))}\n")
    feed.put([{"id": 3, **columns}])


def test_a_column_called_year_has_a_way_in(lakehand):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time")
    in_every_form(feed, year=1999)
    said = feed.refusal()
    assert "`source.rename: {year: source_year}`" in said
    assert "--skip-file" not in said
    feed.configure(source={"format": "plain", "rename": {"year": "source_year"}}, event_time="_source_time")
    feed.run("run")
    assert feed.values("source_year") == dict.fromkeys([1, 2, 3], 1999)


def test_a_table_with_a_column_called_year_can_get_a_silver_table(lakehand):
    feed = Feed(lakehand)
    pipeline = {"source": {"location": "./raw", "format": "dms"}, "key": ["id"], "event-time": "ts"}
    pipeline["bronze"] = {"location": "./bronze", "partition": "none"}
    lakehand.configure(json.dumps({"pipelines": {"orders": pipeline}}))
    feed.ingest(up(1, at(9), year=1999))
    feed.configure(bronze={"partition": "none"})
    assert "and run `lakehand cdc reload orders`" in feed.refusal("snapshot")
    feed.configure(bronze={"partition": "none"}, source={"rename": {"year": "source_year"}})
    feed.reload()
    feed.run("snapshot")
    assert hudi_rs(feed.silver)[0]["source_year"] == 1999


def test_excluded_and_hashed_values_never_reach_the_table(lakehand):
    source = {"format": "plain", "exclude-columns": ["card"]} | HASHING
    feed = Feed(lakehand, source=source, event_time="_source_time")
    in_every_form(feed, card="card-4111", email="ann@example.com")
    feed.ingest()
    assert feed.values("email") == dict.fromkeys([1, 2, 3], hashed("ann@example.com"))
    assert "card" not in hudi_rs(feed.bronze)[0]
    assert not [text for text in (b"card-4111", b"ann@example.com", SECRET.encode()) if text in stored_bytes(feed)]


def test_the_hash_key_is_never_printed(lakehand):
    feed = Feed(lakehand, source=HASHING)
    feed.write([up(1, at(9), email="a")])
    for words in (["cdc", "run", "orders", "--verbose"], ["cdc", "status", "orders", "--json"], ["doctor", "--json"]):
        run = lakehand(*words, code=None)
        assert SECRET not in run.stdout + run.stderr


def test_hashing_needs_a_key(lakehand):
    feed = Feed(lakehand, source={"hash-columns": ["email"]})
    feed.write([up(1, at(9), email="a")])
    assert "${PII_KEY}" in feed.refusal(code=2)
    feed.configure(source=HASHING | {"hash-key": "${PII_KEY}"})
    feed.run("ingest", env={"PII_KEY": SECRET})
    assert feed.values("email") == {1: hashed("a")}


def test_a_hashed_key_is_updated_and_deleted(lakehand):
    feed = Feed(lakehand, source=HASHING | {"hash-columns": ["id"]})
    feed.ingest(up(1, at(9), "a"), up(2, at(9), "b"))
    feed.ingest(up(1, at(10), "c"), delete(2, at(10)))
    assert feed.values() == {hashed("1"): "c"}


def test_a_key_that_hudi_cannot_spell_can_be_hashed(lakehand):
    feed = Feed(lakehand, key=["id", "v"])
    feed.write([up("__empty__", at(9), "a")], types={"id": pa.string()})
    assert "source.hash-columns" in feed.refusal()
    feed.configure(source=HASHING | {"hash-columns": ["id"]}, key=["id", "v"])
    feed.ingest()
    assert feed.values() == {hashed("__empty__"): "a"}


def test_a_hashed_value_that_is_sent_as_unchanged_stays(lakehand):
    feed = debezium_feed(lakehand, HASHING)
    feed.take([postgres("c", 10, row(1, email="a"))])
    feed.take([postgres("u", 20, row(1, email=UNCHANGED))])
    assert feed.values("email") == {1: hashed("a")}


@pytest.mark.parametrize(
    ("before", "after", "stored"),
    [({}, HASHING, hashed("a")), (HASHING, {}, "a"), (HASHING, HASHING | {"hash-key": "new"}, hashed("a", "new"))],
)
def test_other_hashing_needs_a_reload(lakehand, before, after, stored):
    feed = Feed(lakehand, source=before)
    feed.ingest(up(1, at(9), email="a"))
    feed.configure(source=after)
    feed.write([up(2, at(9), email="a")])
    assert "run `lakehand cdc reload orders`" in feed.refusal(code=2)
    feed.reload()
    assert feed.values("email") == {1: stored, 2: stored}


def test_a_column_that_is_excluded_later_goes_with_a_reload(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), card="4111"))
    feed.configure(source={"exclude-columns": ["card"]})
    feed.ingest(up(2, at(9), card="4112"))
    assert "is excluded, but older rows have it" in feed.warnings
    feed.reload()
    assert "card" not in hudi_rs(feed.bronze)[0]


def test_a_column_that_vanishes_is_warned_of_once_and_joined_by_a_rename(lakehand):
    feed = debezium_feed(lakehand)
    feed.take([postgres("c", 10, row(1, "a"))])
    feed.take([postgres("c", 20, {"id": 2, "label": "b"})])
    assert "column 'v' is no longer in the feed" in feed.warnings
    assert "`source.rename: {NEW_NAME: v}`" in feed.warnings
    feed.take([postgres("c", 30, {"id": 3, "label": "c"})])
    assert feed.warnings == ""
    configure_debezium(feed, {"rename": {"label": "v"}})
    feed.reload()
    assert feed.values() == {1: "a", 2: "b", 3: "c"}
    assert "label" not in hudi_rs(feed.bronze)[0]


def test_a_column_that_comes_back_is_warned_of(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), extra="old"))
    feed.ingest(up(2, at(9)))
    feed.ingest(up(3, at(9), extra="new"))
    assert "column 'extra' is in the feed again" in feed.warnings


@pytest.mark.parametrize(("flag", "is_warned_of"), [({"type": "int32", "default": 7}, True), ("int32", False)])
def test_a_new_column_with_a_default_is_warned_of_and_filled_by_an_incremental_snapshot(lakehand, flag, is_warned_of):
    feed = debezium_feed(lakehand)
    feed.take([with_schema(postgres("c", 10, {"id": 1}), id="int64")])
    feed.take([with_schema(postgres("c", 20, {"id": 2, "flag": 7}), id="int64", flag=flag)])
    assert ("column 'flag' is new" in feed.warnings) == is_warned_of
    feed.take([with_schema(postgres("r", 30, {"id": 1, "flag": 7}, snapshot="incremental"), id="int64", flag=flag)])
    assert feed.values("flag") == {1: 7, 2: 7}
