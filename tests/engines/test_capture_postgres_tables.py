"""Partitions, DDL, and the loads that make up for what the log does not carry."""

from contextlib import closing

import pytest

from support.capture_db import Shop
from support.capture_runs import create, error_of, loaded, published
from support.many_tables import Tables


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
