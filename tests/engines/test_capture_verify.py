"""`cdc verify --against-source`, on a real PostgreSQL."""

import subprocess
import threading

import pyarrow
import pytest

from support.capture_db import wait_until
from support.cdc import Feed, at, up
from support.many_tables import Tables

ORDERS = """
    create table orders (id int primary key, v text, email text, ssn text, lead interval);
    insert into orders select g, 'v' || g, g || '@example.com', 'n' || g, '1 day' from generate_series(1, 5) g"""


def compared(tables, *words, **options):
    """What the comparison of each table found."""
    results = tables.run("verify", "--against-source", *words, **options)
    return {name: result["verify"]["source"] for name, result in results.items() if "verify" in result}


def keys_in(source):
    return [(key["key"], key["kind"], key["columns"]) for key in source["keys"]]


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_tables_are_equal_at_one_point_while_the_database_is_written(lakehand, shop, target):
    shop.play("schema")
    names = ["public.accounts", "public.documents", "public.odd_misc", "public.order_items", "public.orders"]
    tables = Tables(lakehand, shop.source(tables=names), target)
    tables.run("ingest")
    before = tables.rows("public.accounts")
    with shop.writing():
        found = compared(tables)
    assert {name: (each["differing"], each["columns_left_out"]) for name, each in found.items()} == {
        name: (0, []) for name in names
    }
    assert (found["public.accounts"]["rows"], bool(found["public.accounts"]["position"])) == (4000, True)
    assert tables.rows("public.accounts") == before
    assert tables.run("status")["public.accounts"]["files_waiting"] > 0


def test_it_works_beside_a_watch_that_cleans_old_files(lakehand, shop):
    shop.play("schema")
    tables = Tables(lakehand, shop.source(tables=["public.accounts"]), "hudi")
    tables.run("ingest")
    loaded = len(tables.files("public.accounts"))
    with shop.writing(), tables.start("ingest", "--watch", "500ms", stdout=subprocess.DEVNULL) as watch:
        try:
            wait_until(lambda: len(tables.files("public.accounts")) > loaded)
            assert compared(tables)["public.accounts"]["differing"] == 0
            assert watch.poll() is None
        finally:
            watch.kill()


def test_a_changed_a_missing_and_an_extra_row_are_named_and_a_reload_mends_them(lakehand, shop):
    shop.run(ORDERS)
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    bronze = tables.lake.load("bronze.orders")
    rows = {row["id"]: row for row in bronze.scan().to_arrow().to_pylist()}
    spoilt = [rows[1], rows[2] | {"v": None, "lead": "2 days"}, rows[4], rows[5], rows[5] | {"id": 9}]
    bronze.overwrite(pyarrow.Table.from_pylist(spoilt, bronze.schema().as_arrow()))

    assert keys_in(compared(tables, code=4)["public.orders"]) == [
        ({"id": 2}, "changed", ["v", "lead"]),
        ({"id": 3}, "missing", []),
        ({"id": 9}, "extra", []),
    ]
    text = lakehand("cdc", "verify", "shop", "--against-source", code=4).stdout
    assert 'shop/public.orders: changed {"id":2} in v, lead\n' in text
    assert "differs_from_source" in text
    assert "`lakehand cdc reload shop/public.orders`" in text
    tables.run("reload", table="public.orders")
    assert compared(tables)["public.orders"]["differing"] == 0


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_waiting_truncates_loads_and_columns_count_as_an_ingest_would_take_them(lakehand, shop, target):
    shop.run(ORDERS)
    rules = {"rename": {"v": "note"}, "exclude_columns": ["ssn"], "hash_columns": ["email"], "hash_key": "dummy-key"}
    tables = Tables(lakehand, shop.source(**rules), target)
    tables.run("ingest")
    for change, rows in [
        ("alter table orders add n int; update orders set n = 1 where id = 1; delete from orders where id = 2", 4),
        ("truncate orders; insert into orders values (7, 'after', 'a@example.com')", 1),
        ("alter table orders add flag int default 7; insert into orders values (8)", 2),
    ]:
        shop.run(change)
        found = compared(tables)["public.orders"]
        assert (found["rows"], found["differing"], found["columns_left_out"]) == (rows, 0, []), change
    assert len(tables.rows("public.orders")) == 5


@pytest.fixture
def feed(lakehand, shop):
    """A pipeline of files that has the rows of its database, but for a column that a feed spells in its own way."""
    shop.run("create table orders (id bigint primary key, ts timestamptz, v text, lead interval)")
    shop.run("insert into orders values (1, %s, 'a', '1 day'), (2, %s, 'b', '1 day')", [at(1), at(1)])
    feed = Feed(lakehand, source={"database": shop.uri, "table": "orders"})
    feed.ingest(up(1, at(1), "a", lead="P1D"), up(2, at(1), "b", lead="P1D"))
    return feed


def test_a_pipeline_of_files_is_compared_with_its_waiting_files(feed, shop):
    def source(code):
        return feed.run("verify", "--against-source", "--settle", "10ms", code=code)["verify"]["source"]

    found = source(0)
    assert (found["rows"], found["position"], found["columns_left_out"]) == (2, None, ["lead"])
    assert "were not compared" in feed.warnings
    shop.run("update orders set ts = %s, v = 'c' where id = 2", [at(2)])
    assert keys_in(source(4)) == [({"id": 2}, "changed", ["ts", "v"])]
    feed.write([up(2, at(2), "c")])
    assert source(0)["differing"] == 0
    assert shop.run("select count(*) from pg_replication_slots where database = current_database()") == [(0,)]


def test_a_key_that_keeps_changing_is_unsettled_and_no_finding(feed, shop):
    update = "update orders set v = clock_timestamp()::text where id = 1"
    shop.run(update)
    ended = threading.Event()

    def write():
        while not ended.wait(0.01):
            shop.run(update)

    (writer := threading.Thread(target=write)).start()
    try:
        found = feed.run("verify", "--against-source", "--settle", "1s")["verify"]["source"]
    finally:
        ended.set()
        writer.join()
    assert (found["differing"], found["unsettled"]) == (0, 1)
    assert "may only be behind" in feed.warnings
