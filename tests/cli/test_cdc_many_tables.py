"""One pipeline for many folders: its settings, its arguments, and tables that fail alone."""

import json

import pytest

from support.catalogs import configure
from support.many_tables import Tables, put_rows

FOLDERS = {"location": "./raw/{schema}/{table}"}
UNREACHED = "postgresql://lake@127.0.0.1:1/shop"  # The commands that are given it end before they connect.


def folders(lakehand, *names, target="iceberg", **settings):
    """Each table has one file, with one row that names it."""
    tables = Tables(lakehand, FOLDERS, target, **{"key": ["id"]} | settings)
    for name in names:
        put_rows(tables, name, {"id": 1, "v": name})
    return tables


def refusal(tables, *words):
    return " ".join(tables.lakehand(*words, code=2).stderr.split())


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_each_folder_becomes_a_table_and_a_later_one_joins(lakehand, target):
    names = ["public.Order Lines", *(f"public.t{n}" for n in range(5))]
    tables = folders(lakehand, *names, target=target, silver=True)
    for ignored in ("public._tmp", "public.awsdms_status", ".hidden.t9"):
        put_rows(tables, ignored, {"id": 1})
    results = tables.run("run")
    assert (list(results), tables.warnings) == (names, "")
    for name in names:
        assert tables.rows(name) == [{"id": 1, "v": name}]
        assert [day["action"] for day in results[name]["snapshots"]] == ["copied"]
    put_rows(tables, "sales.refunds", {"id": 2})
    results = tables.run("ingest")
    assert [name for name in results if results[name]["ingest"]["files_applied"]] == ["sales.refunds"]
    assert all(result["verify"]["rows"] for result in tables.run("verify").values())
    assert {result["files_waiting"] for result in tables.run("status").values()} == {0}


def test_a_tables_own_settings_lie_over_the_pipelines_and_the_defaults(lakehand):
    own = {"key": ["code"], "source": {"exclude-columns": ["secret"]}, "bronze": {"table": "lake:other.{schema}"}}
    tables = folders(lakehand, "a.plain", tables={"a.special": own, "a.absent": {"key": ["x"]}})
    tables.more = {"pipeline-defaults": {"source": {"rename": {"v": "{name}_{table}"}, "keep": "1d"}}}
    tables.configure()
    put_rows(tables, "a.special", {"code": "x", "secret": 1, "v": "old"}, {"code": "x", "secret": 2, "v": "new"})
    tables.run("ingest")
    assert tables.rows("a.plain") == [{"id": 1, "shop_plain": "a.plain"}]
    assert tables.rows("a.special") == [{"code": "x", "shop_special": "new"}]
    [warning] = tables.printed["warnings"]
    assert "tables.a.absent: the pipeline has no such table" in warning


def test_a_pattern_may_have_no_schema_and_levels_after_the_table(lakehand):
    tables = Tables(lakehand, {"location": "./raw/{table}/cdc", "exclude-tables": ["old*"]}, key=["id"])
    assert tables.run("ingest") == {}
    assert "has the folder of no selected table" in tables.warnings
    for name in ("orders.cdc", "older.cdc", "exports.full"):
        put_rows(tables, name, {"id": 1})
    assert list(tables.run("ingest")) == ["orders"]


def test_arguments_choose_tables(lakehand):
    tables = folders(lakehand, "a.orders", "a.users", "b.items")
    assert list(tables.run("ingest", table="a.orders")) == ["a.orders"]
    assert list(tables.run("status", "--exclude", "shop/*users", table="a.*")) == ["a.orders"]
    assert [result["files_waiting"] for result in tables.run("status").values()] == [0, 1, 1]
    assert tables.run("ingest", "--allow-empty", table="c.*") == {}
    assert tables.run("ingest", table="a.ordres", code=2)["shop"]["error"]["hint"] == "Did you mean 'a.orders'?"
    assert "can only be released as a whole" in refusal(tables, "cdc", "release", "shop/a.orders")
    assert tables.run("release")["shop"]["released"] == []


def test_a_pipeline_of_one_table_keeps_a_name_with_a_slash(lakehand):
    tables = folders(lakehand, "a.orders")
    single = {"source": {"location": "./raw/a/orders"}, "key": ["id"], "bronze": {"location": "./one"}}
    configure(lakehand, tables.lake, pipelines={"shop": tables.entry, "shop/one": single})
    assert list(tables.run("ingest", table="one")) == ["one"]
    assert "stands for one table" in refusal(tables, "cdc", "ingest", "shop/one/a.orders")


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_cat_and_diff_take_one_table_of_many(lakehand, target):
    tables = folders(lakehand, "a.orders", target=target, silver=True)
    [day] = tables.run("run")["a.orders"]["snapshots"]
    assert json.loads(lakehand("cat", "shop/a.orders", "--format", "jsonl").stdout)["v"] == "a.orders"
    assert lakehand.json("diff", "shop/a.orders", "--from", day["date"], "--to", day["date"])["status"] == "ok"
    assert "as in shop/a.orders" in refusal(tables, "cat", "shop")
    assert "the pipeline has no table 'a.users'" in refusal(tables, "cat", "shop/a.users")


def test_a_command_for_tables_says_how_the_pipelines_are_named(lakehand):
    said = refusal(folders(lakehand), "history", "shop")
    assert "Its bronze tables are named like" in said
    assert "lake:bronze.{table}" in said


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_tables_with_one_target_are_refused_until_each_has_its_own(lakehand, target):
    tables = folders(lakehand, "a.orders", "a.users", "b.Orders", target=target)
    results = tables.run("ingest", code=3)
    assert [result["status"] for result in results.values()] == ["failed", "ok", "failed"]
    assert results["a.orders"]["error"]["message"].endswith("orders with shop/b.Orders")
    tables.run("ingest", table="a.orders", code=2)
    place = {"table": "lake:bronze.{schema}_{table}"} if target == "iceberg" else {"location": "./b/{schema}_{table}"}
    tables.configure(tables={"b.Orders": {"bronze": place}})
    tables.run("ingest")
    assert [tables.rows(name)[0]["v"] for name in ("a.orders", "b.Orders")] == ["a.orders", "b.Orders"]


def test_no_table_lies_inside_another_or_among_the_sources(lakehand):
    tables = folders(lakehand, "a.days", "a.users", target="hudi", silver={"location": "./bronze/days/{schema}{table}"})
    tables.configure(tables={"a.days": {"silver": {"location": "./elsewhere"}}})
    assert "it would share" in tables.run("ingest", code=2)["a.users"]["error"]["message"]
    tables.configure(bronze={"location": "./raw/bronze/{table}"})
    assert "lies inside source.location" in refusal(tables, "cdc", "ingest", "shop")
    tables = Tables(lakehand, FOLDERS, key=["id"])
    tables.lake.settings["warehouse"] = f"file://{tables.raw}"
    tables.configure()
    assert "lies inside the source" in tables.run("ingest", code=2)["a.users"]["error"]["message"]


def test_a_stuck_table_stops_no_other_and_is_named_once(lakehand):
    tables = folders(lakehand, "a.good", "a.keyless", "a.stuck", tables={"a.keyless": {"key": None}})
    bad = tables.raw / "a/stuck/bad.parquet"
    bad.write_text("no Parquet")
    (tables.raw / "a/good/next.jsonl.part").write_text("")
    results = tables.run("ingest", code=3)
    assert [result["status"] for result in results.values()] == ["ok", "failed", "failed"]
    assert "tables: {a.keyless: {key:" in results["a.keyless"]["error"]["hint"]
    assert tables.warnings.count("shop/a.good") == 1
    assert tables.run("status", table="a.stuck")["a.stuck"]["blocked"]["path"] == bad.name
    tables.run("ingest", "--skip-file", bad.name, "--exclude", "shop/a.keyless")
    assert tables.rows("a.stuck") == [{"id": 1, "v": "a.stuck"}]


def test_one_table_of_many_is_converted(lakehand):
    old = folders(lakehand, "a.orders", target="hudi")
    old.run("ingest")
    new = folders(lakehand)
    captured = old.entry | {"source": {"location": "./captured", "postgres": UNREACHED}}
    configure(lakehand, new.lake, pipelines={"old": old.entry, "shop": new.entry, "captured": captured})
    assert "stands for many tables" in refusal(new, "cdc", "convert", "old", "shop")
    assert "is captured" in refusal(new, "cdc", "convert", "captured/a.orders", "shop/a.orders")
    lakehand("cdc", "convert", "old/a.orders", "shop/a.orders")
    assert new.run("ingest")["a.orders"]["ingest"]["files_applied"] == 0
    assert new.rows("a.orders") == [{"id": 1, "v": "a.orders"}]


def test_mistakes_in_the_settings_and_flags_are_named(lakehand):
    postgres, kafka = {"postgres": UNREACHED}, {"kafka": "127.0.0.1:1", "topics": ["a"]}
    for source, settings, words in [
        ({"location": "./raw/t_{table}"}, {}, "for a whole level"),
        ({"location": "s3://{table}/orders"}, {}, "within a folder or a bucket"),
        (FOLDERS | {"keep": "1d"}, {}, "source.keep: is for a pipeline with `source.postgres` or `source.kafka`"),
        (FOLDERS, {"tables": {"a.b": {"source": {"location": "./x"}}}}, "is a setting of the whole pipeline"),
        (FOLDERS, {"tables": {"a.b": {"event-tme": "ts"}}}, "did you mean 'event-time'?"),
        (FOLDERS, {"tables": {"a.b": {"timezone": "Nowhere"}}}, "tables.a.b.timezone"),
        ({}, {"tables": {"a.b": {}}}, "is for a pipeline that stands for many tables"),
        (postgres | FOLDERS, {}, "one location for all tables"),
        (postgres | kafka, {}, "cannot have both"),
        (postgres | {"format": "dms"}, {}, "Leave it out with `source.postgres`"),
        (postgres | {"slot": "Shop-1"}, {}, "does not allow the name 'Shop-1'"),
        (postgres | {"keep": "long"}, {}, "is not a duration"),
        (kafka | {"topics": None}, {}, "source.topics: needs at least one"),
        (kafka | {"slot": "a"}, {}, "source.slot: is for a pipeline with `source.postgres`"),
    ]:
        assert words in refusal(Tables(lakehand, source, key=["id"], **settings), "cdc", "retain", "shop")
    tables = folders(lakehand, "a.orders")
    assert "is for pipelines with `source.kafka`" in refusal(tables, "cdc", "ingest", "shop", "--skip-gap")
    assert "source.database" in refusal(tables, "cdc", "verify", "shop", "--against-source")
    assert "only with --against-source" in refusal(tables, "cdc", "verify", "shop", "--settle", "1s")
