"""Which change wins where positions, times or names are awkward."""

import os

import pyarrow as pa
import pytest

from support.cdc import Feed, at, caveats_of, declare, delete, table_of, up
from support.messages import (
    configure_debezium,
    debezium_feed,
    dms,
    mysql,
    oracle,
    postgres,
    row,
    sql_server,
    with_schema,
)


@pytest.mark.parametrize("run_each", [False, True])
@pytest.mark.parametrize(
    "transaction",
    [
        [mysql("c", 500, row(1, "first"), number=2), mysql("u", 500, row(1, "last"), number=0)],
        [sql_server("c", 900, 7, row(1, "first")), sql_server("u", 900, 3, row(1, "last"))],
        [oracle("c", 900, 800, row(1, "first")), oracle("u", 900, 700, row(1, "last"))],
    ],
    ids=["compressed binlog", "SQL Server", "Oracle"],
)
def test_within_a_transaction_source_order_decides(lakehand, transaction, run_each):
    feed = debezium_feed(lakehand)
    for message in transaction:
        feed.put([message])
        if run_each:
            feed.ingest()
    feed.ingest()
    assert feed.values() == {1: "last"}


def test_a_binlog_position_without_its_file_goes_by_arrival(lakehand):
    feed = debezium_feed(lakehand)
    for value, pos in [("before the rotation", 9000), ("after it", 4)]:
        feed.take([row(1, value, __op="u", __deleted="false", __pos=pos)])
        assert "for MySQL: file,pos,row" in feed.warnings
    assert feed.values() == {1: "after it"}


@pytest.mark.parametrize(("low", "high"), [("9", "10"), ("2025-02-09T00:00:00Z", "2025-02-09T00:00:00.5Z")])
def test_numbers_and_times_in_parquet_text_are_ordered_as_such(lakehand, low, high):
    feed = Feed(lakehand, order_by=["n"])
    feed.ingest(up(1, at(9), "low", n=low), up(2, at(9), "high", n=high))
    feed.ingest(up(1, at(9), "high", n=high), up(2, at(9), "low", n=low))
    assert feed.values() == {1: "high", 2: "high"}


@pytest.mark.parametrize(("kind", "winner"), [("long", "ten"), ("string", "nine")])
def test_numbers_in_json_strings_need_a_declared_type(lakehand, kind, winner):
    feed = Feed(lakehand, source={"format": "plain"}, event_time="_source_time", order_by=["n"])
    feed.put([row(1, "ten", n="10"), row(1, "nine", n="9")])
    assert "Give it a type of numbers in source.columns" in feed.refusal(code=2)
    feed.configure(source={"format": "plain"} | declare(n=kind), event_time="_source_time", order_by=["n"])
    feed.ingest()
    assert feed.values() == {1: winner}


def test_a_decimal_without_a_scale_orders_as_a_number(lakehand):
    feed = debezium_feed(lakehand, order_by=["n"])
    types = {"id": "int64", "v": "string", "n": {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal"}}
    for value, unscaled in [("ten", "Cg=="), ("nine", "CQ==")]:
        feed.take([with_schema(postgres("u", 1, row(1, value, n={"scale": 0, "value": unscaled})), **types)])
    assert feed.values() == {1: "ten"}


def test_nan_does_not_freeze_its_key(lakehand):
    feed = Feed(lakehand, order_by=["n"])
    assert caveats_of(feed.ingest(up(1, at(9), "nan", n=float("nan")))) == [("nan_order", "n", 1)]
    feed.ingest(up(1, at(9), "number", n=1.0))
    assert feed.values() == {1: "number"}


def test_an_order_finer_than_a_microsecond_is_warned_of_and_kept_as_text(lakehand):
    feed = Feed(lakehand, order_by=["n"])
    changes = [up(1, at(9), "later", n=10**18 + 900), up(1, at(9), "earlier", n=10**18 + 100)]
    feed.ingest(*changes, types={"n": pa.timestamp("ns")})
    assert "Declare the column as string" in feed.warnings
    feed.configure(order_by=["n"], source=declare(n="string"))
    feed.reload()
    assert (feed.values(), feed.warnings) == ({1: "later"}, "")


@pytest.mark.parametrize("run_each", [False, True])
def test_the_names_of_dms_files_order_them_whenever_they_land(lakehand, run_each):
    feed = Feed(lakehand, event_time="_source_time")
    files = {"20250101-000200000.csv": "U,1,new\nD,2,\n", "20250101-000100000.csv": "I,1,old\nI,2,x\n"}
    for modified, (name, rows) in enumerate(files.items(), 2_000_000_000):
        os.utime(feed.put("Op,id,v\n" + rows, name), (modified, modified))
        if run_each:
            feed.ingest()
    feed.ingest()
    assert feed.values() == {1: "new"}


def test_a_late_dms_file_with_a_tie_is_warned_of_and_mended_by_a_reload(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), "new"), delete(2), name="20250209-000200000.parquet")
    feed.ingest(up(1, at(9), "old"), up(2, at(9), "x"), name="20250209-000100000.parquet")
    assert "arrived after a file that DMS wrote later" in feed.warnings
    feed.reload()
    assert feed.values() == {1: "new"}


def test_file_times_that_contradict_the_names_are_warned_of(lakehand):
    feed = Feed(lakehand, event_time="_source_time")
    for name, modified in [("1.parquet", 2000), ("2.parquet", 1000)]:
        os.utime(feed.write(table_of([up(1, None, name)]), name), (modified, modified))
    feed.ingest()
    assert "lost to a file that was written later" in feed.warnings


def test_the_commit_time_of_dms_gives_the_day_and_the_time_of_sending_breaks_ties(lakehand):
    feed = Feed(lakehand, event_time="_source_time")
    feed.take([dms("update", 2, row(1, "second"), committed=at(8)), dms("update", 1, row(1, "first"), committed=at(8))])
    assert feed.rows() == {1: row(1, "second", _source_time=at(8))}


def test_the_stamps_of_dms_can_have_a_zone_of_their_own(lakehand):
    feed = Feed(lakehand, timezone="Europe/Berlin")
    feed.take("Op,id,ts,v\nU,1,2025-03-30 02:30:00,older\nU,1,2025-03-30 03:10:00,newer\n")
    assert "Set source.timezone" in feed.warnings
    feed.configure(timezone="Europe/Berlin", source={"timezone": "UTC"})
    feed.reload()
    assert (feed.values(), feed.warnings) == ({1: "newer"}, "")


def test_a_pipeline_that_does_not_match_its_table_says_what_to_put_back(lakehand):
    feed = debezium_feed(lakehand)
    feed.take([postgres("c", 10, row(1, "a", n=1))])
    configure_debezium(feed, order_by=["n"])
    assert "ordering column is [_source_position], but the pipeline's is [n]" in feed.refusal(code=2)
