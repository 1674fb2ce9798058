"""A captured pipeline that runs for good: --watch, expiry, and the log that its slot holds."""

import json
from itertools import islice

import pytest

from support.capture_db import wait_until
from support.many_tables import Tables, results_of
from support.pager import webhook

SCHEMA = """
    create table orders (id int primary key, v text); insert into orders values (1, 'a');
    create table users (id int primary key, v text); insert into users values (1, 'a')"""


@pytest.fixture
def tables(lakehand, shop):
    shop.run(SCHEMA)
    return Tables(lakehand, shop.source())


def test_a_watch_leaves_idle_tables_alone_and_outlasts_its_server(shop, tables):
    tables.configure(silver=True)
    with tables.watch() as watch:
        assert results_of(watch.settle())["public.users"] == {"name": "shop/public.users", "status": "ok"}
        # Any request for the table would now fail.
        hidden = (metadata := tables.lake.metadata_file("bronze.users")).rename(metadata.with_suffix(".hidden"))
        shop.run("insert into orders values (2, 'b'); create table items (id int primary key)")
        assert watch.settle()["status"] == "ok"
        hidden.rename(metadata)
        shop.server.restart(crash=True)
        shop.run("update users set v = 'after'; insert into items values (1)")
        assert watch.settle()["status"] == "ok"
    assert watch.process.returncode == 143
    shop.assert_equal(tables)
    assert [row["v"] for row in tables.rows("public.users", "silver")] == ["a"]


def test_a_second_watch_stands_by_and_takes_over(shop, tables):
    with tables.watch() as first, tables.start("run", "--watch", "10ms", "--json") as second:
        try:
            reports = map(json.loads, second.stdout)
            waiting = next(reports)
            assert (waiting["status"], list(results_of(waiting))) == ("retry", ["shop"])
            first.process.kill()
            shop.run("insert into orders values (2, 'b')")
            assert any(len(tables.rows("public.orders")) == 2 for _ in islice(reports, 20))
        finally:
            second.kill()
    shop.assert_equal(tables)


def test_a_watch_does_the_load_that_a_reload_beside_it_asks_for(shop, tables):
    with tables.watch() as watch:
        before = {table["source"]["table"]: table["since"] for table in tables.checkpoint()["tables"]}
        tables.run("reload", "--exclude", "shop/*.users", code=5)
        shop.run("insert into orders values (2, 'b')")
        assert watch.settle()["status"] == "ok"
    after = {table["source"]["table"]: table["since"] for table in tables.checkpoint()["tables"]}
    assert (after["orders"] > before["orders"], after["users"]) == (True, before["users"])
    shop.assert_equal(tables)


def test_the_files_of_the_chosen_tables_expire_once_they_are_applied(shop, tables):
    assert tables.run("ingest")["shop"]["capture"]["expired_files"] == 0
    tables.configure({"keep": "0s"})
    shop.run("update orders set v = 'b'; update users set v = 'b'")
    assert tables.run("ingest", table="public.orders")["shop"]["capture"]["expired_files"] == 2
    assert (len(tables.files("public.orders")), len(tables.files("public.users"))) == (0, 2)
    orders, _ = tables.checkpoint()["tables"]
    assert orders["kept_from"] > orders["since"]
    shop.run("delete from orders")
    tables.run("ingest")
    assert (tables.warnings, tables.files("public.users")) == ("", [])
    shop.assert_equal(tables)


def test_a_dry_run_captures_nothing(shop, tables):
    assert list(tables.run("ingest", "--dry-run")) == ["shop"]
    assert not tables.raw.exists()
    tables.run("ingest", table="public.orders")
    shop.run("update orders set v = 'b'")
    before = tables.checkpoint()
    planned = tables.run("ingest", "--dry-run")
    assert [planned[name]["ingest"]["files_applied"] for name in ("public.orders", "public.users")] == [0, 1]
    tables.run("reload", "--dry-run")
    assert "would be loaded from the database" in tables.warnings
    assert (tables.checkpoint(), tables.lake.pointer("bronze.users")) == (before, None)


def test_after_a_failed_capture_waiting_files_are_applied_but_no_day_is_written(shop, tables):
    tables.run("ingest", table="public.orders")
    tables.configure({"postgres": shop.uri.replace("dummy-password", "wrong-password")}, silver=True)
    results = tables.run("run", code=3)
    assert results["shop"]["error"]["kind"] == "denied"
    assert "snapshots" not in results["public.users"]
    shop.assert_equal(tables)


def test_a_reload_that_cannot_reach_the_database_changes_nothing(shop, tables):
    tables.configure({"keep": "0s"})
    tables.run("ingest")
    tables.configure({"postgres": shop.uri.replace("dummy-password", "wrong-password")})
    assert list(tables.run("reload", "--allow-missing", code=None)) == ["shop"]
    shop.assert_equal(tables)


def test_a_day_is_not_copied_from_an_idle_table_that_was_rolled_back(lakehand, shop, tables):
    tables.run("ingest")
    loaded = tables.lake.load("bronze.orders").current_snapshot().snapshot_id
    shop.run("insert into orders values (2, 'b')")
    tables.lake.create("silver.orders", appends=0)  # Its lack of partitions keeps the day due.
    tables.configure(silver=True)
    with tables.watch() as watch:
        assert "error" in results_of(watch.settle())["public.orders"]
        lakehand("rollback", "lake:bronze.orders", "--to", loaded)
        tables.lake.catalog.drop_table("silver.orders")
        wait_until(lambda: watch.settle()["status"] == "ok")
    assert len(tables.rows("public.orders", "silver")) == 2


def test_a_day_that_needs_expired_files_names_the_way_on(shop, tables):
    shop.run("alter table orders add at timestamptz default '2020-01-01'")
    source = {"keep": "0s", "tables": ["public.orders"]}
    tables.configure(source, event_time="at")
    tables.run("run")
    tables.configure(source, event_time="at", silver={"cut": "start-of-day"})
    assert "`lakehand cdc reload shop/public.orders`" in tables.run("run", code=3)["public.orders"]["error"]["hint"]
    tables.run("reload")
    tables.run("run")


def test_a_slot_that_holds_too_much_log_alerts_once_and_shows_in_status(shop, tables):
    tables.run("ingest")
    assert tables.run("status")["shop"]["status"] == "ok"
    with webhook() as slack:
        tables.more = {"alerts": {"slack-webhook": slack.url}}
        tables.configure({"max-held-log": "64KB"})
        # The slot cannot pass the start of a transaction that is open.
        connection = shop.connect()
        connection.cursor().execute("insert into users values (2, 'b')")
        shop.run("insert into orders select n, 'b' from generate_series(2, 2000) n")
        assert tables.run("status", code=4)["shop"]["capture"]["held_bytes"] > 64 << 10
        [problem] = tables.printed["problems"]
        with tables.watch() as watch:
            assert watch.settle()["warnings"] == [problem]
        connection.close()
        [alert] = slack.take()
    assert f"the slot {shop.slot} holds back more than 64" in alert
