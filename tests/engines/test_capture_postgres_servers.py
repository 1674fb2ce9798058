"""Who owns the slot and the publication, the role's rights, and servers with unusual settings."""

import time
from contextlib import contextmanager

import peers
from support.capture_db import Shop, wait_until
from support.capture_runs import RELOAD, captured_until, confirmed, create, error_of, loaded, published, slots
from support.many_tables import Tables


def test_a_second_process_exits_with_5_and_changes_nothing(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    with tables.watch() as watch:
        # Each waits some seconds for the lock.
        with tables.start("ingest") as ingest, tables.start("release") as release:
            for process in (ingest, release):
                assert b"another process is capturing" in process.communicate(timeout=60)[1]
                assert process.returncode == 5
        shop.run("insert into orders values (10, 'a')")
        assert watch.settle()["status"] == "ok"
    shop.assert_equal(tables)


def test_a_slot_that_exists_is_taken_over_only_if_it_is_named(lakehand, shop):
    create(shop, "orders")
    shop.run("select pg_create_logical_replication_slot('lakehand_shop', 'pgoutput')")
    shop.run("insert into orders values (10, 'from before the publication')")
    tables = Tables(lakehand, {"postgres": shop.uri})
    assert "may be another pipeline's" in error_of(tables)["message"]
    assert not shop.run("select 1 from pg_publication")

    tables.configure({"slot": "lakehand_shop"})
    tables.run("ingest")
    shop.run("insert into orders values (11, 'after')")
    tables.run("ingest")
    shop.assert_equal(tables)
    assert tables.run("release")["shop"]["released"] == ["the publication lakehand_shop"]
    assert "the slot lakehand_shop stays" in tables.warnings
    assert slots(shop) == {"lakehand_shop"}


def test_release_drops_what_the_pipeline_made(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    made = [f"the slot {shop.slot}", "the publication lakehand_shop"]
    assert tables.run("release", "--dry-run")["shop"]["released"] == made
    assert (slots(shop), published(shop)) == ({shop.slot}, {"orders"})
    assert tables.run("release")["shop"]["released"] == made
    assert (slots(shop), published(shop)) == (set(), set())
    assert tables.run("release")["shop"]["released"] == []
    assert RELOAD in error_of(tables)["hint"]
    shop.assert_equal(tables)


def source_checks(lakehand):
    checks = lakehand.json("doctor", code=None)["checks"]
    return {check["subject"].removeprefix("shop: "): check for check in checks if check["kind"] == "source"}


def follow_doctor(lakehand, shop):
    """Runs the SQL that doctor prints, but for the server's settings. Gives the subjects that had any."""
    hints = {subject: check["hint"] or "" for subject, check in source_checks(lakehand).items()}
    del hints["max_slot_wal_keep_size"]
    for statement in (line for hint in hints.values() for line in hint.splitlines()[1:]):
        shop.run(statement)
    return {subject for subject, hint in hints.items() if "\n" in hint}


def test_a_role_with_only_what_doctor_asks_for_can_capture(lakehand, shop):
    role = f"reader_{shop.name}"
    shop.run(f"create role {role} login password 'dummy-password'; create schema sales")
    create(shop, "orders", "sales.items", "private")
    shop.run("alter table private enable row level security")
    tables = Tables(lakehand, shop.source(postgres=shop.uri.replace("//test:", f"//{role}:")))
    assert "lakehand doctor" in error_of(tables)["hint"]
    assert follow_doctor(lakehand, shop) == {
        "replication",
        "publication",
        "public.orders",
        "public.private",
        "sales.items",
    }
    assert loaded(tables) == {"orders", "private", "sales.items"}

    create(shop, "later")
    shop.run(f"grant select on later to {role}; update orders set v = 'changed'")
    assert loaded(tables) == set()
    assert "ALTER PUBLICATION lakehand_shop ADD TABLE ONLY public.later;" in tables.warnings
    assert follow_doctor(lakehand, shop) == {"public.later"}
    assert loaded(tables) == {"later"}
    shop.assert_equal(tables)
    assert [name for name, check in source_checks(lakehand).items() if check["status"] != "ok"] == [
        "max_slot_wal_keep_size"
    ]
    assert tables.run("release")["shop"]["released"] == [f"the slot {shop.slot}"]


def test_a_publication_of_the_users_must_send_every_change(lakehand, shop):
    create(shop, "orders", "filtered")
    shop.run("create publication theirs for table orders, filtered where (id > 1) with (publish = 'insert')")
    tables = Tables(lakehand, shop.source(publication="theirs"))
    assert "does not send every kind of change" in error_of(tables)["message"]
    assert slots(shop) == set()
    shop.run("alter publication theirs set (publish = 'insert, update, delete, truncate')")
    assert loaded(tables) == {"orders"}
    assert "shop/public.filtered: not captured: the publication theirs leaves out rows" in tables.warnings
    assert published(shop) == {"orders", "filtered"}


def test_a_server_that_is_short_of_log_and_slots(lakehand):
    settings = {"max_slot_wal_keep_size": "1MB", "max_replication_slots": "1"}
    with peers.postgres_server(**settings) as server, Shop(server) as shop:
        create(shop, "orders")
        tables = Tables(lakehand, shop.source())
        tables.run("ingest")
        create(shop, "later")
        shop.run("insert into orders values (10, 'goes on')")
        assert "max_replication_slots" in tables.run("ingest", code=3)["public.later"]["error"]["hint"]
        assert source_checks(lakehand)["max_replication_slots"]["status"] == "warning"
        shop.assert_equal(tables, "public.orders")

        for _ in range(3):
            shop.run("update orders set v = v || '.'; select pg_switch_wal()")
        shop.run("checkpoint")
        assert "has given up the slot" in error_of(tables)["message"]
        assert loaded(tables, "reload") == {"orders", "later"}
        shop.assert_equal(tables)


def test_a_run_frees_the_backlog_that_it_has_read(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source(max_held_log="4MB"))
    tables.run("ingest")
    for _ in range(3):
        shop.run("select pg_logical_emit_message(true, 'other', repeat('x', 5000000))")
        shop.run("checkpoint")
    assert tables.run("ingest")["shop"]["capture"]["held_bytes"] < 4 << 20
    assert (tables.warnings, confirmed(shop)) == ("", captured_until(tables))
    shop.run("delete from orders where id = 1")
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_a_watch_holds_up_neither_commits_nor_a_shutdown(lakehand):
    settings = {"synchronous_standby_names": "*", "synchronous_commit": "local"}
    with peers.postgres_server(**settings) as server, Shop(server) as shop:
        create(shop, "orders")
        tables = Tables(lakehand, shop.source())
        tables.run("ingest")

        @contextmanager
        def watching(interval, passes):
            with tables.start("ingest", "--watch", interval, "--json") as watch:
                try:
                    assert all(watch.stdout.readline() for _ in range(passes))
                    yield
                finally:
                    watch.kill()

        with watching("100ms", passes=2):
            senders = "select sync_state from pg_stat_replication where write_lsn is not null"
            wait_until(lambda: shop.run(senders) == [("async",)], seconds=10)
        with watching("5m", passes=1):
            assert tables.run("status")["shop"]["capture"]["slot_active"]
            shop.run("insert into orders values (10, 'unread')")
            began = time.monotonic()
            server.restart()
            assert time.monotonic() - began < 30


def test_bad_text_in_sql_ascii_stops_only_its_table(lakehand, postgres15):
    with Shop(postgres15, "SQL_ASCII") as shop:
        create(shop, "orders", "notes")
        tables = Tables(lakehand, shop.source())
        tables.run("ingest")
        shop.run(r"insert into notes values (10, E'\x81'); insert into orders values (10, 'é')")
        assert "not UTF-8" in error_of(tables, "public.notes")["message"]
        shop.assert_equal(tables, "public.orders")
        shop.run("update notes set v = 'mended' where id = 10")
        assert loaded(tables) == {"notes"}
        shop.assert_equal(tables)


def test_a_reload_gets_past_a_change_that_the_server_cannot_send(lakehand, postgres15):
    with Shop(postgres15, "WIN1252") as shop:
        create(shop, "orders", "notes")
        tables = Tables(lakehand, shop.source())
        tables.run("ingest")
        shop.run(r"insert into notes values (10, E'\x81'); insert into orders values (10, 'é')")
        shop.run("update notes set v = 'mended' where id = 10")
        assert RELOAD in error_of(tables)["hint"]
        assert loaded(tables, "reload") == {"orders", "notes"}
        shop.run("insert into orders values (11, '€')")
        assert loaded(tables) == set()
        shop.assert_equal(tables)


def test_a_standby_can_be_the_source(lakehand):
    with peers.postgres_server(18) as primary, Shop(primary) as shop:
        create(shop, "orders")
        shop.run("create publication lakehand_shop for all tables")
        with primary.standby() as standby:
            tables = Tables(lakehand, shop.source(postgres=f"{standby.uri.rpartition('/')[0]}/{shop.name}"))
            with tables.start("ingest") as first:
                wait_until(lambda: shop.run("select pg_log_standby_snapshot()") and first.poll() is not None)
            assert first.returncode == 0
            shop.run("update orders set v = 'changed'")
            wait_until(lambda: shop.run("select 1 from pg_stat_replication where replay_lsn = pg_current_wal_lsn()"))
            assert loaded(tables) == set()
            shop.assert_equal(tables)


def test_a_server_without_a_logical_log_is_left_alone(lakehand):
    with peers.postgres_server(wal_level="replica") as server, Shop(server) as shop:
        create(shop, "orders")
        tables = Tables(lakehand, shop.source())
        assert "ALTER SYSTEM SET wal_level = logical;" in error_of(tables)["hint"]
        assert source_checks(lakehand)["wal_level"]["status"] == "failed"
        assert not shop.run("select 1 from pg_publication")
