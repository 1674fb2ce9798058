"""Types that change, types that are declared, and values that have no equal in a table."""

import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from support.cdc import Feed, at, caveats_of, declare, delete, up
from support.messages import configure_debezium, debezium_feed, postgres, row, with_schema

ID = uuid.UUID("0b1f6a3c-5d2e-4f70-8a9b-c0d1e2f3a4b5")


def test_a_decimal_widens_in_bronze_and_in_silver(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    feed.ingest(up(1, at(8), amount=Decimal("1.25")), types={"amount": pa.decimal128(5, 2)})
    feed.run("snapshot", "--date", "2025-02-09")
    wider = feed.ingest(up(2, at(9), amount=Decimal("12345678901234567.8901")), types={"amount": pa.decimal128(21, 4)})
    assert wider["changed_columns"] == [{"column": "amount", "from": "decimal(5,2)", "to": "decimal(21,4)"}]
    feed.ingest(up(3, at(9), amount=Decimal("2.5")), types={"amount": pa.decimal128(3, 1)})
    feed.run("snapshot", "--date", "2025-02-10")
    assert feed.values("amount") == {1: Decimal("1.25"), 2: Decimal("12345678901234567.8901"), 3: Decimal("2.5")}
    assert feed.day(10) == feed.rows()
    assert feed.day(9)[1]["amount"] == Decimal("1.25")
    assert feed.run("verify")["verify"]["findings"] == []


@pytest.mark.parametrize("nulls_first", [False, True])
def test_a_column_of_nulls_may_have_any_type(lakehand, nulls_first):
    feed = Feed(lakehand)
    files = [(up(1, at(9), note="text"), pa.string()), (up(2, at(10), note=None), pa.int32())]
    for change, kind in reversed(files) if nulls_first else files:
        feed.ingest(change, types={"note": kind})
    assert feed.values("note") == {1: "text", 2: None}


def test_values_of_another_type_are_taken_where_they_fit_exactly(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), x=0.5, n=1))
    feed.ingest(up(2, at(9), x=3, n=2.0))
    assert (feed.values("x"), feed.values("n")) == ({1: 0.5, 2: 3.0}, {1: 1, 2: 2})
    feed.write([up(3, at(9), x=2**53 + 1)])
    assert "column 'x' would change from double to bigint" in feed.refusal()


def test_any_other_change_of_type_is_declared_and_reloaded(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    feed.ingest(up(1, at(8), code=7))
    feed.run("snapshot", "--date", "2025-02-09")
    feed.write([up(2, at(9), code="A-7")])
    said = feed.refusal()
    assert "Declare a type that holds the old values and the new ones" in said
    assert "--skip-file" not in said
    feed.configure(source=declare(code="string"), silver={"retain": "forever"})
    feed.reload()
    feed.run("snapshot", "--date", "2025-02-10")
    assert feed.values("code") == {1: "7", 2: "A-7"}
    assert (feed.day(9)[1]["code"], feed.day(10)) == ("7", feed.rows())


def test_silver_keeps_as_text_what_the_new_type_cannot_hold(lakehand):
    settings = {"source": {"on-reload": "replace"}, "silver": {"retain": "forever"}}
    feed = Feed(lakehand, **settings)
    feed.load([up(1, at(8), code="A-7")])
    feed.run("run")
    feed.load([up(1, at(9), code=7)])
    feed.ingest()
    feed.run("snapshot", "--rebuild")
    assert "column 'code' is text in silver" in feed.warnings


def test_a_nested_column_that_silver_cannot_hold_needs_a_new_location(lakehand):
    feed = Feed(lakehand, source={"on-reload": "replace"})
    feed.load([up(1, at(8), code="A-7")])
    feed.run("run")
    feed.load([up(1, at(9), code=[7])])
    feed.ingest()
    assert "Give silver a new location" in feed.refusal("snapshot", "--rebuild")
    feed.configure(silver={"location": "./other"})
    assert feed.run("snapshot")["snapshots"][0]["rows"] == 1


def test_a_key_whose_text_would_change_is_declared_and_reloaded(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(Decimal("1.5"), at(9), "a"), types={"id": pa.decimal128(3, 1)})
    feed.write([up(Decimal("1.50"), at(10), "b"), up(Decimal("1.25"), at(10), "c")], types={"id": pa.decimal128(4, 2)})
    assert "Declare the wider type" in feed.refusal()
    feed.configure(source=declare(id="decimal(4, 2)"))
    feed.reload()
    assert feed.values() == {Decimal("1.25"): "c", Decimal("1.5"): "b"}


DECLARED = [
    ("date", 20250213, date(2025, 2, 13)),
    ("date", "2025-02-13", date(2025, 2, 13)),
    ("timestamptz", 1739059200000, at(9)),
    ("timestamptz", 1739059200, at(9)),
    ("timestamp", "2025-02-09 00:00:00", at(9)),
    ("long", "42", 42),
    ("long", 1234567890123.0, 1234567890123),
    ("string", 42, "42"),
    ("double", "1.5", 1.5),
    ("decimal(9, 2)", "12.5", Decimal("12.5")),
    ("decimal(9, 2)", 12, Decimal(12)),
    ("boolean", "yes", True),
    ("boolean", 1, True),
    ("uuid", ID.hex.upper(), str(ID)),
    ("time", "8:00:01", "08:00:01"),
    ("time(3)", 28801000, "08:00:01"),
    ("binary", "0xCAFE0001", b"\xca\xfe\x00\x01"),
]


@pytest.mark.parametrize(("kind", "given", "stored"), DECLARED)
def test_a_declared_type_means_the_same_in_every_form(lakehand, kind, given, stored):
    feed = Feed(lakehand, source={"format": "plain"} | declare(v=kind), event_time="_source_time")
    feed.write(pa.table({"id": [1], "v": [given]}))
    feed.put(f"id,v\n2,{given}\n")
    feed.take([{"id": 3, "v": given}])
    assert (feed.values(), feed.warnings) == (dict.fromkeys([1, 2, 3], stored), "")


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (pa.array([1234567890123.0]), "1234567890123"),
        (pa.array([Decimal(0)], pa.decimal128(20, 10)), "0.0000000000"),
        (pa.array([date(2025, 2, 13)]), "2025-02-13"),
        (pa.array([time(8, 0, 1)]), "08:00:01.000000"),
    ],
)
def test_a_parquet_value_declared_as_string_is_spelt_plainly(lakehand, given, stored):
    feed = Feed(lakehand, source={"format": "plain"} | declare(v="string"), event_time="_source_time")
    feed.write(pa.table({"id": [1], "v": given}))
    feed.ingest()
    assert feed.values() == {1: stored}


@pytest.mark.parametrize(
    ("kind", "source", "key"),
    [(pa.binary(), {}, ID.bytes), (pa.binary(16), declare(id="uuid"), str(ID)), (pa.uuid(), {}, str(ID))],
)
def test_uuid_and_binary_keys(lakehand, kind, source, key):
    feed = Feed(lakehand, source=source)
    feed.ingest(up(ID.bytes, at(9), "a"), up(bytes(16), at(9), "b"), types={"id": kind})
    feed.ingest(up(ID.bytes, at(10), "c"), delete(bytes(16), at(10)), types={"id": kind})
    assert feed.values() == {key: "c"}


NO_EQUAL = [
    ("date", "infinity", date.max, "infinity"),
    ("date", "-infinity", date.min, "infinity"),
    ("timestamptz", "infinity", datetime.max.replace(tzinfo=UTC), "infinity"),
    ("timestamp", 9223372036825200000, datetime.max.replace(tzinfo=UTC), "infinity"),
    ("date", "0000-00-00", None, "zero_date"),
    ("timestamp", "0000-00-00 00:00:00", None, "zero_date"),
    ("decimal(9, 2)", "NaN", None, "nan_decimal"),
]


@pytest.mark.parametrize(("kind", "given", "stored", "caveat"), NO_EQUAL)
def test_a_value_with_no_equal_is_counted_in_every_form(lakehand, kind, given, stored, caveat):
    feed = Feed(lakehand, source={"format": "plain"} | declare(v=kind), event_time="_source_time")
    feed.write(pa.table({"id": [1], "v": [given]}))
    feed.put(f"id,v\n2,{given}\n")
    assert caveats_of(feed.take([{"id": 3, "v": given}])) == [(caveat, "v", 3)]
    assert "column 'v': 3 values are" in feed.warnings
    assert feed.values() == dict.fromkeys([1, 2, 3], stored)


@pytest.mark.parametrize(
    ("kind", "counts", "stored"),
    [
        (pa.time32("ms"), [86_400_000, 1], ["24:00:00.000", "00:00:00.001"]),
        (pa.time64("us"), [-1_000_000, 3_020_399_000_000], ["-00:00:01.000000", "838:59:59.000000"]),
    ],
)
def test_a_parquet_time_may_lie_outside_the_day(lakehand, kind, counts, stored):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time")
    times = pa.array(counts, pa.int32() if kind.bit_width == 32 else pa.int64()).view(kind)
    feed.write(pa.table({"id": [1, 2], "v": times, "all": pa.ListArray.from_arrays([0, 2, 2], times)}))
    feed.ingest()
    assert (list(feed.values().values()), feed.values("all")[1]) == (stored, stored)


def test_debeziums_iso_time_loses_the_zone_that_it_never_had(lakehand):
    feed, kind = debezium_feed(lakehand), {"type": "string", "name": "io.debezium.time.IsoTime"}
    feed.take([with_schema(postgres("c", 10, row(1, "13:00:03Z")), id="int32", v=kind)])
    assert feed.values() == {1: "13:00:03"}


def test_a_count_of_eight_digits_is_not_taken_for_a_date(lakehand):
    feed = debezium_feed(lakehand, declare(v="timestamp"))
    feed.put([postgres("c", 10, row(1, 86_400_000))])
    assert "does not show its unit" in feed.refusal()


def test_sparks_julian_dates_keep_their_names(lakehand):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time")
    days = pa.array([-719164, 20132], pa.date32())  # the first is 0001-01-01 in the Julian calendar
    marks = {"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}
    feed.write(pa.table({"id": [1, 2], "v": days}, metadata=marks))
    assert caveats_of(feed.ingest()) == [("julian_date", "v", 1)]
    assert feed.values() == {1: date(1, 1, 1), 2: date(2025, 2, 13)}


@pytest.mark.parametrize(
    ("given", "first", "words", "then", "stored"),
    [
        ("BNI=", {}, "Declare its type", declare(v="decimal(9, 2)"), Decimal("12.34")),
        (1739059200000000, {}, "Declare its type", declare(v="timestamp"), at(9)),
        ({"scale": 1, "value": "FuM="}, {}, "Declare its type", declare(v="decimal(9, 2)"), Decimal("585.9")),
        (1000000, declare(v="time"), "time(6) if microseconds", declare(v="time(6)"), "00:00:01"),
        ("cafe", declare(v="binary"), "Set source.bytes", declare(v="binary") | {"bytes": "hex"}, b"\xca\xfe"),
    ],
)
def test_a_guess_without_a_schema_is_warned_of_and_can_be_put_right(lakehand, given, first, words, then, stored):
    feed = debezium_feed(lakehand, first)
    feed.take([postgres("c", 10, row(1, given))])
    assert words in feed.warnings
    configure_debezium(feed, then)
    feed.reload()
    assert (feed.values(), feed.warnings) == ({1: stored}, "")


HINTS = {
    "a leading zero": ("id,v\n2,007\n", {}, "would lose its spelling", declare(v="string"), "007"),
    "a fraction": ("id,v\n2,1.5\n", {}, "declare a type that holds it", declare(v="double"), 1.5),
    "a large int": ("id,v\n2,5000000000\n", declare(v="int"), "as long", declare(v="long"), 5_000_000_000),
    "no unit": ("id,v\n2,86400\n", declare(v="timestamp"), "declare the column as long", declare(v="long"), 86400),
}


@pytest.mark.parametrize("case", HINTS)
def test_a_value_that_does_not_fit_says_which_type_to_declare(lakehand, case):
    text, first, words, then, stored = HINTS[case]
    feed = Feed(lakehand, source={"format": "plain"} | first, event_time="_source_time")
    feed.take("id,v\n1,1739349000\n" if case == "no unit" else "id,v\n1,0\n")
    feed.put(text)
    assert words in feed.refusal()
    feed.configure(source={"format": "plain"} | then, event_time="_source_time")
    if case == "no unit":
        assert "run `lakehand cdc reload`" in feed.refusal()
    feed.reload()
    assert feed.values()[2] == stored


@pytest.mark.parametrize(
    ("values", "first", "words", "then", "stored"),
    [
        (pa.array([b"\xff"]), declare(v="string"), "as binary or uuid", declare(v="binary"), b"\xff"),
        (pa.array([Decimal(5)], pa.decimal256(50, 0)), {}, "as string", declare(v="string"), "5"),
        (pa.array([2**53 + 1], pa.int64()), declare(v="int"), "as long", declare(v="long"), 2**53 + 1),
    ],
)
def test_a_parquet_column_that_cannot_be_stored_says_which_type_to_declare(
    lakehand, values, first, words, then, stored
):
    feed = Feed(lakehand, source={"format": "plain"} | first, event_time="_source_time")
    feed.write(pa.table({"id": [1], "v": values}))
    assert words in feed.refusal()
    feed.configure(source={"format": "plain"} | then, event_time="_source_time")
    feed.ingest()
    assert feed.values() == {1: stored}


def test_a_nested_value_declared_as_string_is_json(lakehand):
    feed = Feed(lakehand, source=declare(place="string"))
    feed.ingest(up(1, at(9), place={"city": "Oslo", "zip": 1}))
    assert json.loads(feed.values("place")[1]) == {"city": "Oslo", "zip": 1}
