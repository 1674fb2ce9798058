"""The log and the slot: no change is lost or applied twice."""

import json
from contextlib import closing

import pytest

from support.capture_db import Shop
from support.capture_runs import (
    RELOAD,
    captured_until,
    confirmed,
    create,
    error_of,
    loaded,
    overlapping_inserts,
    slots,
)
from support.many_tables import Tables


def test_no_change_falls_between_a_load_and_the_log(lakehand, shop):
    create(shop, "first", rows=20000)
    tables = Tables(lakehand, shop.source())
    with overlapping_inserts(shop, "first"):
        assert loaded(tables) == {"first"}
    create(shop, "later", rows=20000)
    with overlapping_inserts(shop, "later"):
        assert loaded(tables) == {"later"}
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_transactions_count_in_the_order_of_their_commits(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    with closing(shop.connect()) as slow:
        slow.cursor().execute("insert into orders values (10, 'begun first')")
        shop.run("insert into orders values (11, 'committed first'); update orders set v = 'quick' where id = 1")
        assert tables.run("ingest")["shop"]["capture"]["rows"] == 2
        shop.assert_equal(tables)
        slow.cursor().execute("update orders set v = 'slow' where id = 1")
        slow.commit()
    shop.run("set local synchronous_commit = off; insert into orders values (12, 'not yet flushed')")
    assert tables.run("ingest")["shop"]["capture"]["rows"] == 3
    shop.assert_equal(tables)


def test_a_slot_that_missed_its_acknowledgement_sends_nothing_twice(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run(f"select pg_copy_logical_replication_slot('{shop.slot}', '{shop.slot}_old')")
    shop.run("insert into orders values (10, 'once')")
    tables.run("ingest")
    shop.run(f"select pg_drop_replication_slot('{shop.slot}')")
    shop.run(f"select pg_copy_logical_replication_slot('{shop.slot}_old', '{shop.slot}')")
    assert confirmed(shop) < captured_until(tables)

    capture = tables.run("ingest")["shop"]["capture"]
    assert (capture["rows"], capture["loaded"]) == (0, [])
    assert confirmed(shop) == captured_until(tables)
    shop.assert_equal(tables)


DROP_SLOT = "select pg_drop_replication_slot('{slot}')"
LOSSES = {
    "is gone": [DROP_SLOT],
    "has moved on": [DROP_SLOT, "select pg_create_logical_replication_slot('{slot}', 'pgoutput')"],
    "another reader": ["select pg_replication_slot_advance('{slot}', pg_current_wal_lsn())"],
    "has been dropped": ["drop publication lakehand_shop", "create publication lakehand_shop for all tables"],
}


@pytest.mark.parametrize("words", LOSSES)
def test_lost_changes_stop_the_pipeline_until_a_reload(lakehand, shop, words):
    create(shop, "orders", "items")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run("delete from orders where id = 1; update items set v = 'missed'")
    for statement in LOSSES[words]:
        shop.run(statement.format(slot=shop.slot))
    before = tables.checkpoint()
    for step in ("ingest", "status"):
        error = error_of(tables, step=step)
        assert words in error["text"] and RELOAD in error["hint"] and not error["retryable"]
    assert tables.checkpoint() == before

    assert loaded(tables, "reload") == {"orders", "items"}
    shop.run("insert into orders values (10, 'after')")
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_a_server_that_went_back_stays_stopped_when_its_log_has_grown_again(lakehand, shop):
    shop.run("create table orders (id int primary key)")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    [(ahead,)] = shop.run("select pg_current_wal_insert_lsn() - '0/0' + 10000000")
    checkpoint = tables.checkpoint() | {"position": f"{int(ahead):016X}.{0:010X}"}
    (lakehand.folder / "raw/_lakehand/checkpoint.json").write_text(json.dumps(checkpoint))
    assert "has gone back" in error_of(tables, "shop")["message"]

    shop.run("insert into orders values (1); select pg_logical_emit_message(true, 'filler', repeat('x', 10000000))")
    assert "has gone back" in error_of(tables, "shop")["message"]
    tables.run("reload")
    tables.run("ingest")
    shop.assert_equal(tables)


def test_another_database_or_slot_in_the_settings_needs_a_reload(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    tables.configure({"slot": f"{shop.slot}_new"})
    assert f"has used the slot {shop.slot} " in error_of(tables)["message"]
    assert loaded(tables, "reload") == {"orders"}
    assert slots(shop) == {f"{shop.slot}_new"}

    with Shop(shop.server) as other:
        create(other, "orders", rows=1)
        tables.configure(other.source())
        assert "is not the database" in error_of(tables)["message"]
        assert loaded(tables, "reload") == {"orders"}
        assert f"drop its slot {shop.slot}_new" in tables.warnings
        other.assert_equal(tables)


def test_a_stuck_table_holds_back_neither_the_slot_nor_the_others(lakehand, shop):
    create(shop, "orders", "stuck")
    tables = Tables(lakehand, shop.source(), tables={"public.stuck": {"source": {"on-truncate": "stop"}}})
    tables.run("ingest")
    shop.run("truncate stuck")
    for key in (10, 11):
        shop.run(f"insert into stuck values ({key}, 'waits'); insert into orders values ({key}, 'goes on')")
        before = confirmed(shop)
        assert "on-truncate" in tables.run("ingest", code=3)["public.stuck"]["error"]["hint"]
        assert before < confirmed(shop) == captured_until(tables)
    shop.assert_equal(tables, "public.orders")

    tables.configure(tables=None)
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_the_slot_moves_while_its_tables_are_quiet(lakehand, shop):
    create(shop, "quiet", "busy")
    tables = Tables(lakehand, shop.source(tables=["public.quiet"]))
    tables.run("ingest")
    with Shop(shop.server) as other:
        create(other, "busy")
        for database in (shop, other):
            database.run("insert into busy select g, 'x' from generate_series(10, 5000) g")
            [(end,)] = shop.run("select pg_current_wal_lsn() - '0/0'")
            assert tables.run("ingest")["shop"]["capture"]["files"] == 0
            assert end <= confirmed(shop) == captured_until(tables)
