"""The slot, the publication, and the loads that make up for what the log does not carry."""

import json
import threading
import time
from contextlib import closing, contextmanager

import pytest

import peers
from support.capture_db import Shop, wait_until
from support.many_tables import Tables

RELOAD = "`lakehand cdc reload shop`"


def create(shop, *names, rows=3):
    for name in names:
        shop.run(f"create table {name} (id int primary key, v text)")
        shop.run(f"insert into {name} select g, 'v' || g from generate_series(1, {rows}) g")


def loaded(tables, step="ingest", **options):
    """The tables that a run has loaded, without their schema."""
    return {name.removeprefix("public.") for name in tables.run(step, **options)["shop"]["capture"]["loaded"]}


def error_of(tables, name="shop", step="ingest"):
    error = tables.run(step, code=None)[name]["error"]
    return error | {"text": f"{error['message']} {error['hint']}"}


def slots(shop):
    query = "select slot_name from pg_replication_slots where database = current_database() and not temporary"
    return {name for (name,) in shop.run(query)}


def published(shop):
    return {name for (name,) in shop.run("select tablename from pg_publication_tables")}


def confirmed(shop):
    query = "select confirmed_flush_lsn - '0/0' from pg_replication_slots where slot_name = %s"
    return int(shop.run(query, [shop.slot])[0][0])


def captured_until(tables):
    return int(tables.checkpoint()["position"].partition(".")[0], 16)


@contextmanager
def overlapping_inserts(shop, table):
    """Keeps a transaction open at every moment, so that one spans any snapshot."""
    ended = threading.Event()

    def write():
        with closing(shop.connect()) as older, closing(shop.connect()) as newer:
            while not ended.wait(0.002):
                newer.cursor().execute(f"insert into {table} values (nextval('ids'), 'open')")
                older.commit()
                older, newer = newer, older
            older.commit()

    shop.run("create sequence if not exists ids start 1000000")
    thread = threading.Thread(target=write)
    thread.start()
    try:
        wait_until(lambda: shop.run(f"select 1 from {table} where v = 'open' limit 1"))
        yield
    finally:
        ended.set()
        thread.join()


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


def test_partitions_are_captured_as_their_table(lakehand, shop):
    shop.run("""
        create table events (id int, day int, v text, primary key (id, day)) partition by list (day);
        create table day1 partition of events for values in (1);
        create table day2 partition of events for values in (2, 3) partition by list (day);
        create table day2a partition of day2 for values in (2, 3);
        insert into events select g, 1 + g % 3, 'v' from generate_series(1, 9) g""")
    tables = Tables(lakehand, shop.source())
    assert set(tables.run("ingest")) == {"shop", "public.events"}
    steps = [
        ("update events set day = 2 where id = 3; delete from events where id = 4", False),
        ("create table day4 partition of events for values in (4); insert into events values (20, 4, 'new')", False),
        ("truncate day1", True),
        ("alter table events detach partition day4; drop table day4", True),
        ("create schema aside; create table aside.day5 (like events including all)", False),
        ("insert into aside.day5 values (30, 5, 'old'); alter table events attach partition aside.day5 default", True),
    ]
    tables.configure({"tables": ["public.*"]})
    for statements, needs_load in steps:
        shop.run(statements)
        assert loaded(tables) == ({"events"} if needs_load else set()), statements
        shop.assert_equal(tables, "public.events")


def test_a_partition_that_loses_its_rows_counts_as_a_truncate(lakehand, shop):
    shop.run("create table events (id int primary key, n int) partition by list (id)")
    for day in (1, 2, 3):
        shop.run(f"create table day{day} partition of events for values in ({day})")
        shop.run(f"insert into events values ({day}, 1)")
    tables = Tables(lakehand, shop.source(on_truncate="stop"))
    tables.run("ingest")

    def stored():
        return {row["id"]: row["n"] for row in tables.rows("public.events")}

    shop.run("drop table day1; update events set n = 2 where id = 3")
    assert "on-truncate" in error_of(tables, "public.events")["hint"]
    assert stored() == {1: 1, 2: 1, 3: 2}

    shop.run("alter table events rename n to m")
    assert "on-truncate" in error_of(tables, "public.events")["hint"]
    assert stored() == {1: 1, 2: 1, 3: 2}
    shop.run("alter table events rename m to n")

    tables.configure({"on-truncate": "ignore"})
    assert loaded(tables) == set()
    assert "a partition was detached or dropped. Its rows stay" in tables.warnings
    shop.run("truncate day2")
    assert loaded(tables) == set()
    assert (loaded(tables), tables.warnings, stored()) == (set(), "", {1: 1, 2: 1, 3: 2})

    shop.run("alter table events alter n type int using n * 2")
    assert (loaded(tables), stored()) == ({"events"}, {3: 4})


def test_partitions_with_columns_in_other_orders_keep_their_large_values(lakehand, shop):
    shop.run("""
        create table events (id int, day int, gone int, v text, large text, primary key (id, day))
            partition by range (day);
        alter table events drop gone;
        create table early (large text, v text, day int not null, id int not null) partition by hash (id);
        create table early0 (v text, id int not null, large text, day int not null);
        alter table early attach partition early0 for values with (modulus 1, remainder 0);
        alter table events attach partition early for values from (0) to (10);
        create table late partition of events default;
        insert into events select g, g * 3, 'v', (select string_agg(md5(h::text), '') from generate_series(1, 400) h)
            from generate_series(1, 6) g""")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run("""
        update events set v = 'w'; update events set day = 20 where id = 1; update events set day = 1 where id = 5;
        update events set id = 77 where id = 2; delete from events where id = 3""")
    assert loaded(tables) == set()
    shop.assert_equal(tables)


# Each table has the columns id, v, n and p. These are carried by the log, or change no row.
HARMLESS = {
    "added": "alter table {} add extra text; update {} set extra = 'e' where id = 1",
    "grown": "alter table {} add a int; update {} set a = 1; alter table {} add b int; update {} set b = 2",
    "longer": "alter table {} alter v type varchar(40); update {} set v = repeat('v', 30) where id = 1",
    "wider": "alter table {} alter p type numeric(12, 2); update {} set p = 1234567890.12 where id = 1",
    "dropped": "alter table {} drop v; update {} set n = 7 where id = 1",
    "clustered": "cluster {} using {}_pkey",
    "truncated": "truncate {}; insert into {} (id) values (9)",
}
UNSEEN = {
    "defaulted": "alter table {} add flag int default 7",
    "volatile": "alter table {} add lot float8 default random()",
    "renamed": "alter table {} rename v to label",
    "readded": "alter table {} drop v; alter table {} add v varchar(20)",
    "passing": "alter table {} add a int; update {} set a = id; alter table {} rename a to b",
    "shifted": "alter table {} add a int; update {} set a = id; alter table {} rename a to b; alter table {} add a int",
    "redone": "alter table {} add a int; update {} set a = id; alter table {} drop a; alter table {} add a int",
    "retyped": "alter table {} alter n type text",
    "rewritten": "alter table {} alter n type int using n * 2",
    "replaced": "drop table {}; create table {} (id int primary key); insert into {} values (5)",
    "republished": "alter publication lakehand_shop drop table {}; delete from {} where id = 1",
}


@pytest.mark.parametrize("server", ["postgres15", "postgres18"])
def test_a_table_is_loaded_again_only_if_its_rows_have_changed_unseen(lakehand, request, server):
    with Shop(request.getfixturevalue(server)) as shop:
        for name in HARMLESS | UNSEEN:
            shop.run(f"create table {name} (id int primary key, v varchar(20), n int, p numeric(8, 2))")
            shop.run(f"insert into {name} select g, 'v', g * 10, g + 0.25 from generate_series(1, 3) g")
        tables = Tables(lakehand, shop.source())
        tables.run("ingest")
        for name, statements in (HARMLESS | UNSEEN).items():
            shop.run(statements.replace("{}", name))
        assert loaded(tables) == set(UNSEEN)
        assert "shop/public.defaulted: the table is loaded again, since the column 'flag'" in tables.warnings
        shop.assert_equal(tables)

        shop.run("alter table dropped add v text")
        assert loaded(tables) == {"dropped"}
        shop.assert_equal(tables, "public.dropped")


def test_a_table_whose_key_has_changed_goes_on_in_a_new_bronze(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run("alter table orders drop constraint orders_pkey, add primary key (v); update orders set id = 1")
    assert "name another table in bronze.table" in error_of(tables, "public.orders")["hint"]

    tables.configure(tables={"public.orders": {"bronze": {"table": "lake:bronze.orders_by_v"}}})
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_a_lost_file_counts_again_once_it_is_put_back(lakehand, shop):
    create(shop, "orders")
    tables = Tables(lakehand, shop.source(keep="1ms", on_truncate="stop"))
    tables.run("ingest")
    shop.run("truncate orders; insert into orders values (10, 'waits')")
    assert "on-truncate" in error_of(tables, "public.orders")["hint"]
    [file] = tables.files("public.orders")
    aside = file.rename(lakehand.folder / "aside")
    tables.configure({"on-truncate": "apply"})
    assert "went missing" in error_of(tables, "public.orders")["message"]

    aside.rename(file)
    assert loaded(tables) == set()
    shop.assert_equal(tables)


def test_on_reload_stop_leaves_the_load_to_the_user(lakehand, shop):
    create(shop, "orders", "items")
    tables = Tables(lakehand, shop.source(on_reload="stop"))
    tables.run("ingest")
    shop.run("alter table orders add flag int default 7; insert into items values (10, 'goes on')")
    assert "`lakehand cdc reload shop/public.orders`" in error_of(tables, "public.orders")["hint"]
    shop.assert_equal(tables, "public.items")
    assert loaded(tables, "reload", table="public.orders") == {"orders"}
    assert loaded(tables) == set()
    shop.assert_equal(tables)


GENERATED = "create table boxes (id int primary key, side int, area int generated always as (side * side) stored)"


def test_generated_columns_are_left_out_with_a_warning_before_18(lakehand, shop):
    shop.run(f"{GENERATED}; insert into boxes values (1, 3)")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    assert "left out: area" in tables.warnings
    assert tables.rows("public.boxes") == [{"id": 1, "side": 3}]
    shop.run("alter table boxes alter area drop expression")
    assert loaded(tables) == {"boxes"}
    shop.assert_equal(tables)


def test_18_sends_stored_columns_over_tls(lakehand, postgres18):
    with Shop(postgres18) as shop:
        shop.run(f"""{GENERATED}; insert into boxes values (1, 3);
            create table seen (id int primary key, twice int generated always as (id * 2) virtual);
            alter table seen replica identity full; insert into seen values (1)""")
        uri = f"{shop.uri}?sslmode=verify-full"
        tables = Tables(lakehand, shop.source(postgres=uri))
        assert "certificate" in error_of(tables)["message"]
        tables.configure({"postgres": f"{uri}&sslrootcert={postgres18.ca_file}"})
        assert loaded(tables) == {"boxes"}
        assert "shop/public.seen: not captured: the table has the virtual column 'twice'" in tables.warnings
        shop.run("update boxes set side = 4; update seen set id = 2")
        assert loaded(tables) == set()
        assert tables.rows("public.boxes") == [{"id": 1, "side": 4, "area": 16}]


UNFIT = {
    "keyless": ("create table {} (id int, v text)", "REPLICA IDENTITY FULL;"),
    "blind": ("create table {} (id int primary key, v text); alter table {} replica identity nothing", "DEFAULT;"),
    "deferred": ("create table {} (id int primary key deferrable, v text)", "deferrable"),
    "fleeting": ("create unlogged table {} (id int primary key, v text)", "SET LOGGED;"),
    "whole": ("create table {} (id int, v text); alter table {} replica identity full", "key"),
    "indexed": (
        "create table {} (id int primary key, v text not null unique);"
        "alter table {} replica identity using index {}_v_key",
        "'id' is not in the replica identity",
    ),
    "parted": (
        "create table {} (id int primary key, v text) partition by range (id);"
        "create table part partition of {} default; alter table part replica identity nothing",
        "the partition public.part has no replica identity",
    ),
}


def test_a_table_whose_updates_would_fail_or_lack_a_key_is_never_published(lakehand, shop):
    create(shop, "orders")
    shop.run("create table heir () inherits (orders)")
    for name, (statements, _) in UNFIT.items():
        shop.run(f"{statements}; insert into {name} values (1, 'a')".replace("{}", name))
    tables = Tables(lakehand, shop.source())
    for _ in range(2):
        assert set(tables.run("ingest")) == {"shop", "public.orders"}
        for name, (_, words) in UNFIT.items():
            [warning] = [line for line in tables.warnings.splitlines() if line.startswith(f"shop/public.{name}:")]
            assert words in warning
    assert published(shop) == {"orders"}
    shop.run("".join(f"update {name} set v = 'b';" for name in [*UNFIT, "heir"]))

    shop.run("alter table keyless replica identity full")
    tables.configure(tables={"public.keyless": {"key": ["id"]}, "public.indexed": {"key": ["v"]}})
    assert loaded(tables) == {"keyless", "indexed"}
    shop.run("delete from keyless; update indexed set v = 'c'")
    tables.run("ingest")
    shop.assert_equal(tables, "public.keyless", "public.indexed")


def test_tables_come_and_go(lakehand, shop):
    create(shop, "orders", "unkeyed", "gone", "unwanted")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run("alter table unkeyed drop constraint unkeyed_pkey; insert into gone values (4, 'last'); drop table gone")
    tables.configure({"exclude-tables": ["public.unwanted"]})
    results = tables.run("ingest", code=3)
    assert "no replica identity" in results["public.unkeyed"]["error"]["message"]
    assert "shop/public.gone: the database no longer has this table" in tables.warnings
    assert len(tables.rows("public.gone")) == 4
    assert "public.unwanted" not in results
    assert published(shop) == {"orders"}

    shop.run("update unkeyed set v = 'unseen'; alter table unkeyed add primary key (id); delete from unwanted")
    create(shop, "gone", rows=1)
    tables.configure()
    assert loaded(tables) == {"unkeyed", "gone", "unwanted"}
    shop.assert_equal(tables)


def test_a_locked_table_does_not_hold_up_a_capture(lakehand, shop):
    create(shop, "orders", "locked")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    shop.run("insert into orders values (10, 'a'); insert into locked values (10, 'a')")
    with closing(shop.connect()) as migration:
        migration.cursor().execute("lock table locked")
        assert tables.run("ingest", timeout=8)["shop"]["capture"]["rows"] == 2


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
