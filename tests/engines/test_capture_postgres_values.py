"""PostgreSQL's values, as a load and as the log bring them (docs/postgres-types.md)."""

import hmac
from datetime import UTC, date, datetime, time

import pyarrow.parquet as pq
import pytest

from support.capture_db import Shop
from support.many_tables import Tables

both_formats = pytest.mark.parametrize("target", ["iceberg", "hudi"])

# Each column's type, its type in Iceberg, and two values.
TYPES = {
    "flag": ("boolean", "boolean", "t", "f"),
    "small": ("smallint", "int", "-32768", "0"),
    "whole": ("integer", "int", "2147483647", "-1"),
    "large": ("bigint", "long", "-9223372036854775808", "1"),
    "object": ("oid", "long", "4294967295", "0"),
    "single": ("real", "float", "0.1", "NaN"),
    "twice": ("double precision", "double", "0.30000000000000004", "-Infinity"),
    "price": ("numeric(12, 2)", "decimal(12, 2)", "-0.05", "9999999999.99"),
    "widest": ("numeric(38, 10)", "decimal(38, 10)", f"-{'9' * 28}.{'9' * 10}", "0"),
    "free": ("numeric", "string", "1.500", "1e40"),
    "rounded": ("numeric(5, -2)", "string", "1200", "0"),
    "words": ("text", "string", 'Zoë "a"\tb\nc\\N\\', ""),
    "padded": ("char(4)", "string", "a", "\\N"),
    "bytes": ("bytea", "binary", "\\x005c0aff", ""),
    "born": ("date", "date", "1582-10-10", "2024-02-29"),
    "wall": ("timestamp", "timestamp", "1969-12-31 23:59:59.999999", "2025-02-12 08:30"),
    "moment": ("timestamptz", "timestamptz", "2025-02-12 08:30:00.5+05:45", "1900-01-01 00:00+00"),
    "cutoff": ("time", "time", "08:30:00.25", "00:00"),
    "token": ("uuid", "uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "0" * 32),
    "document": ("jsonb", "string", '{"a": [1, "\\n"]}', "null"),
    "tier": ("tier", "string", "pro", "free"),
    "share": ("share", "decimal(5, 4)", "0.25", "1"),
    "span": ("interval", "string", "1 year 2 days 03:00", "-1 second"),
    "address": ("inet", "string", "10.0.0.1", "::1/64"),
    "period": ("tstzrange", "string", "[2026-01-01 00:00+00,)", "empty"),
    "pair": ("pair", "string", '(1,"a b")', "(,)"),
    "vector": ("int2vector", "string", "1 2", "3"),
    "sizes": ("integer[]", "list<int>", "{1,NULL,-3}", "{}"),
    "labels": ("text[]", "list<string>", '{"",NULL,"NULL","a,b","{\\"x\\\\}"}', "[0:0]={a}"),
    "blobs": ("bytea[]", "list<binary>", '{"\\\\x00ff"}', "{NULL}"),
    "moments": ("timestamptz[]", "list<timestamptz>", '{"2025-02-12 08:30+01"}', "{}"),
    "tiers": ("tier[]", "list<string>", "{pro,free}", "{}"),
    "shares": ("share[]", "list<decimal(5, 4)>", "{0.5}", "{NULL}"),
    "boxes": ("box[]", "list<string>", "{(1,1),(0,0);(2,2),(0,0)}", "{}"),
}
# None of these may change a captured value.
DEFAULTS = {
    "DateStyle": "German",
    "TimeZone": "Asia/Kathmandu",
    "IntervalStyle": "iso_8601",
    "extra_float_digits": "-3",
    "bytea_output": "escape",
}
DOCUMENTS = """
    create function noise(n int) returns text language sql volatile
        as 'select string_agg(md5(random()::text), '''') from generate_series(1, n)';
    create table documents(id int primary key, rev int, body text, blob bytea, meta jsonb, vector float8[]);
    create table whole_documents(like documents including indexes);
    alter table whole_documents replica identity full;"""
NEW_DOCUMENTS = """
    insert into {table}
    select id, 0, noise(150), decode(noise(200), 'hex'), jsonb_build_object('k', noise(150)),
        (select array_agg(random() + id + n) from generate_series(1, 600) n)
    from generate_series({first}, {last}) id;"""


def by_id(tables, name):
    return {row.pop("id"): row for row in tables.rows(name)}


def check_every_type(lakehand, shop, target):
    shop.run("create type tier as enum ('free', 'pro'); create type pair as (n int, s text)")
    shop.run("create domain fraction as numeric(5, 4); create domain share as fraction")
    shop.run(f"create table kinds(id int primary key, {', '.join(f'{name} {TYPES[name][0]}' for name in TYPES)})")
    for name, value in DEFAULTS.items():
        shop.run(f"alter database {shop.name} set {name} = '{value}'")
    samples = [*list(zip(*TYPES.values(), strict=True))[2:], [None] * len(TYPES)]

    def insert(first):
        for number, values in enumerate(samples, first):
            shop.run(f"insert into kinds values (%s{', %s' * len(TYPES)})", [number, *values])

    tables = Tables(lakehand, shop.source(), target)
    insert(0)
    tables.run("ingest")
    insert(10)
    assert tables.run("ingest")["shop"]["capture"]["loaded"] == []
    shop.assert_equal(tables)
    rows = by_id(tables, "public.kinds")
    assert [repr(rows[number]) for number in (0, 1, 2)] == [repr(rows[number]) for number in (10, 11, 12)]
    return tables


@both_formats
def test_every_type_is_the_same_by_load_and_by_log(lakehand, shop, target):
    tables = check_every_type(lakehand, shop, target)
    if target == "iceberg":
        schema = tables.lake.catalog.load_table("bronze.kinds").schema()
        assert {name: str(schema.find_type(name)) for name in TYPES} == {name: TYPES[name][1] for name in TYPES}


def test_every_type_of_version_18(lakehand, postgres18):
    with Shop(postgres18) as shop:
        check_every_type(lakehand, shop, "iceberg")


def test_values_without_an_equal_are_replaced_and_counted(lakehand, shop):
    shop.run("create table odd(id int primary key, d date, t timestamptz, n numeric(5, 2), c time, a int[], s int[])")
    insert = """insert into odd values
        (%(first)s, 'infinity', '12000-01-01', 'NaN', '24:00', '{{1,2},{3,4}}', '{{1,2},{3,4}}'),
        (%(first)s + 1, '0044-03-15 BC', '-infinity', null, null, null, null)"""
    declared = {"source": {"columns": [{"name": "s", "type": "string"}]}}
    tables = Tables(lakehand, shop.source(), tables={"public.odd": declared})
    for first in (0, 10):
        shop.run(insert, {"first": first})
        tables.run("ingest")
        for words in ("'d': 2 values", "'t': 2 values", "'n': 1 value is NaN", "'c': 1 value is 24:00", "'a': 1 value"):
            assert words in tables.warnings
        rows = by_id(tables, "public.odd")
        latest = {"d": date.max, "t": datetime.max.replace(tzinfo=UTC), "n": None, "c": time.max}
        assert rows[first] == latest | {"a": [1, 2, 3, 4], "s": "{{1,2},{3,4}}"}
        assert (rows[first + 1]["d"], rows[first + 1]["t"]) == (date.min, datetime.min.replace(tzinfo=UTC))


@both_formats
def test_large_values_outlast_updates_that_leave_them_alone(lakehand, shop, target):
    def on_both(statements, **numbers):
        for table in ("documents", "whole_documents"):
            shop.run(statements.format(table=table, **numbers))

    shop.run(DOCUMENTS)
    on_both(NEW_DOCUMENTS, first=1, last=5)
    tables = Tables(lakehand, shop.source(), target)
    tables.run("ingest")

    on_both("update {table} set rev = 1 where id in (1, 2); update {table} set body = noise(150) where id = 2")
    on_both("update {table} set id = 103 where id = 3; update {table} set id = 203, rev = 2 where id = 103")
    on_both("update {table} set vector = null where id = 4; update {table} set rev = 3 where id = 4")
    on_both(NEW_DOCUMENTS + "update {table} set rev = 4 where id >= {first}", first=6, last=7)
    on_both("update {table} set id = 3 where id = 7")
    tables.run("ingest")
    assert "unchanged" not in tables.warnings
    shop.assert_equal(tables)
    # Unless the server has left some values out, this test shows nothing.
    assert any(any(pq.read_table(file)["_lakehand_unchanged"].to_pylist()) for file in tables.files("public.documents"))


@both_formats
def test_a_changed_key_leaves_no_row_under_the_old_one(lakehand, shop, target):
    shop.run("""
        create table lines(doc uuid, line int, qty int, primary key(doc, line));
        insert into lines select md5(n::text)::uuid, 1, n from generate_series(1, 4) n;
        create table amounts(id numeric primary key, v text);
        insert into amounts values (1.0, 'a'), (2, 'b');
        create table users(email text not null, name text);
        alter table users replica identity full;
        insert into users values ('a@example.com', 'A'), ('b@example.com', 'B');
        create table long_keys(id text primary key, n int);
        alter table long_keys alter id set storage external;
        insert into long_keys values (repeat('k', 2200), 0)""")
    tables = Tables(lakehand, shop.source(), target, tables={"public.users": {"key": ["email"]}})
    tables.run("ingest")
    shop.run("""
        update lines set line = 2 where qty <= 2;
        update lines set line = 1 where qty = 1;
        delete from lines where qty = 3;
        update lines set doc = md5('3')::uuid where qty = 4;
        update amounts set id = 1.00 where id = 1;
        update users set email = 'c@example.com' where name = 'A';
        update users set name = 'Bea' where name = 'B';
        update long_keys set n = 1""")
    tables.run("ingest")
    shop.assert_equal(tables, "public.lines", "public.amounts", "public.users", "public.long_keys")


@both_formats
def test_a_key_may_have_a_name_that_hudi_must_spell_otherwise(lakehand, shop, target):
    shop.run('CREATE TABLE lines ("Order ID" int PRIMARY KEY, v text); INSERT INTO lines VALUES (1, $$a$$), (2, $$b$$)')
    tables = Tables(lakehand, shop.source(), target)
    tables.run("ingest")
    shop.run('UPDATE lines SET "Order ID" = 3 WHERE "Order ID" = 1; DELETE FROM lines WHERE "Order ID" = 2')
    tables.run("ingest")
    assert tables.rows("public.lines") == [{"Order_ID" if target == "hudi" else "Order ID": 3, "v": "a"}]
    tables.run("verify", "--against-source")


@both_formats
def test_a_truncate_removes_only_what_came_before_it(lakehand, shop, target):
    for name in ("first", "second", "kept"):
        shop.run(f"create table {name}(id int primary key); insert into {name} values (1), (2)")
    tables = Tables(lakehand, shop.source(), target)
    tables.run("ingest")
    shop.run("insert into first values (3); truncate first, second; insert into first values (2), (4)")
    assert tables.run("ingest")["shop"]["capture"]["loaded"] == []
    assert [set(by_id(tables, f"public.{name}")) for name in ("first", "second", "kept")] == [{2, 4}, set(), {1, 2}]
    shop.run("insert into second values (1); truncate second; insert into second values (5); truncate first")
    tables.run("ingest")
    shop.assert_equal(tables)


def test_hashed_and_excluded_values_reach_no_file(lakehand, shop):
    shop.run("create table people(id int primary key, mail text, ssn text, token uuid, n int)")
    shop.run("alter table people replica identity full")
    add = "insert into people values (%s, 'hush@example.com', 'hush-123', md5('1')::uuid, 0)"
    settings = {"rename": {"mail": "email"}, "hash-columns": ["email", "token"], "exclude-columns": ["ssn"]}
    tables = Tables(lakehand, shop.source(hash_key="dummy-hash-key") | settings)
    shop.run(add, [1])
    tables.run("ingest")
    shop.run(f"{add}; {add}; update people set n = 1 where id = 2; delete from people where id = 3", [2, 3])
    tables.run("ingest")

    def hashed(text):
        return hmac.new(b"dummy-hash-key", text.encode(), "sha256").hexdigest()

    row = {"email": hashed("hush@example.com"), "token": hashed("c4ca4238-a0b9-2382-0dcc-509a6f75849b")}
    assert by_id(tables, "public.people") == {1: row | {"n": 0}, 2: row | {"n": 1}}
    assert len(tables.files("public.people")) == 2
    for file in (path for path in lakehand.folder.rglob("*") if path.is_file()):
        content = repr(pq.read_table(file).to_pylist()).encode() if file.suffix == ".parquet" else file.read_bytes()
        assert b"hush" not in content, file


def test_a_load_has_each_row_once_whatever_its_parts(lakehand, shop):
    # Each of these rows has a page to itself, so each table is read in two parts.
    shop.run("""
        create table sparse(id int primary key, filler text) with (fillfactor = 10);
        insert into sparse select n, repeat('x', 500) from generate_series(1, 8500) n;
        create table divided(id int primary key, filler text) partition by range (id);
        create table divided_low partition of divided for values from (1) to (6000) with (fillfactor = 10);
        create table divided_high partition of divided default with (fillfactor = 10);
        insert into divided table sparse;
        create table parent(id int primary key);
        create table child(primary key (id)) inherits (parent);
        insert into parent values (1);
        insert into child values (2)""")
    shop.run('create table "Odd ""name"("a key" int primary key)')
    tables = Tables(lakehand, shop.source())
    assert tables.run("ingest")["shop"]["capture"]["rows"] == 2 * 8500 + 2
    shop.assert_equal(tables, "public.sparse", "public.divided", "public.child", 'public.Odd "name')
    assert tables.rows("public.parent") == [{"id": 1}]


def test_one_large_transaction_takes_little_memory(lakehand, shop, tmp_path):
    shop.run("create table big(id int primary key, body text)")
    tables = Tables(lakehand, shop.source())
    tables.run("ingest")
    # The server stores these values compressed, and sends 400 MB.
    shop.run("insert into big select n, repeat(md5(n::text), 320) from generate_series(1, 40000) n")
    peak = tmp_path / "peak"
    tables.run("ingest", "--memory", "128MB", under=("time", "--format=%M", f"--output={peak}"))
    assert int(peak.read_text()) < 250_000
    assert tables.lake.catalog.load_table("bronze.big").current_snapshot().summary["total-records"] == "40000"
