"""`cdc init` on each kind of source, and what `doctor` says of such pipelines."""

import json
from urllib.parse import urlsplit

import pytest

from support import CHECKOUT
from support.cdc import Feed, at, up
from support.many_tables import Tables
from support.messages import postgres
from support.watch import Watch


def init(lakehand, source, *words, into="local:bronze"):
    """Writes lakehand.yaml as a shell's `>` would."""
    lakehand.configure("")
    run = lakehand("cdc", "init", source, "--into", into, *words)
    lakehand.configure(run.stdout)
    return run


def ids_in(lakehand, table, catalog="local"):
    lines = lakehand("cat", f"{catalog}:bronze.{table}", "--columns", "id", "--format", "jsonl").stdout.splitlines()
    return sorted(json.loads(line)["id"] for line in lines)


def test_a_databases_pipeline_runs_as_it_is_printed(lakehand, shop):
    shop.run("""
        create schema sales;
        create table orders (id int primary key, year int); insert into orders values (1);
        create table sales.orders (id int primary key); insert into sales.orders values (2);
        create table sales."Orders" (id int primary key); insert into sales."Orders" values (3);
        create table audit (what text)""")
    printed = init(lakehand, f"{shop.uri}?sslmode=disable&sslpassword=dummy-phrase")
    variable = f"{shop.name.upper()}_PASSWORD"
    assert "dummy-" not in printed.stdout + printed.stderr
    assert f"postgresql://test:${{{variable}}}@" in printed.stdout
    assert "no replica identity" in printed.stdout
    assert "left out public.audit" in printed.stderr
    assert shop.run("select count(*) from pg_publication") == [(0,)]

    lakehand.env |= {variable: "dummy-password", f"{shop.name.upper()}_SSLPASSWORD": "dummy-phrase"}
    assert "source" in {check["kind"] for check in lakehand.json("doctor")["checks"]}
    assert lakehand.json("cdc", "run", shop.name)["warnings"] == []
    assert [ids_in(lakehand, name) for name in ("public_orders", "sales_orders_2", "sales_orders")] == [[1], [2], [3]]

    del lakehand.env[variable]  # One who only reads a table needs no password for its source.
    assert json.loads(lakehand("cat", f"{shop.name}/public.orders", "--format", "jsonl").stdout)["id"] == 1


def test_two_commands_keep_a_database_current_in_glue(lakehand, shop, glue):
    shop.run("create table orders (id int primary key); insert into orders values (1)")
    glue.client().create_database(DatabaseInput={"Name": "bronze", "LocationUri": f"file://{lakehand.folder}/lake"})
    lakehand.env |= {"AWS_ENDPOINT_URL": glue.endpoint, "AWS_REGION": glue.properties["glue.region"]}
    lakehand.env["PGPASSWORD"] = "dummy-password"
    init(lakehand, shop.uri.replace(":dummy-password", ""), into="glue:bronze")

    with Watch(lakehand, "cdc", "run", shop.name) as watch:
        shop.run("insert into orders values (2)")
        assert watch.settle()["status"] == "ok"

    assert ids_in(lakehand, "orders", "glue") == [1, 2]


def test_the_manual_shows_what_is_printed(lakehand, shop):
    shop.run("create table orders (id int primary key); create table audit_log (what text)")
    lakehand.env["PGPASSWORD"] = "dummy-password"
    uri = shop.uri.replace(":dummy-password", "")
    printed = init(lakehand, uri, "--name", "shop", into="glue:bronze").stdout
    page = (CHECKOUT / "docs/capture.md").read_text()
    assert f"```yaml\n{printed.replace(uri, 'postgresql://lake@db/shop')}```" in page


def test_a_role_without_rights_gets_them_from_doctor(lakehand, shop):
    role = f"new_{shop.name}"
    shop.run(f"""
        create table orders (id int primary key); insert into orders values (1);
        create table salaries (id int primary key); create table audit (what text);
        create role {role} login password 'dummy-password'""")
    lakehand.env["PGPASSWORD"] = "dummy-password"
    uri = shop.uri.replace("test:dummy-password", role)
    try:
        shop.run(f"grant select on orders to {role}")
        assert "left out public.audit, public.salaries;" in init(lakehand, uri).stderr
        shop.run(f"revoke select on orders from {role}")
        assert "left out public.audit;" in init(lakehand, uri).stderr

        lakehand("cdc", "ingest", shop.name, code=1)
        assert "nothing is captured yet" in lakehand("cdc", "status", shop.name).stdout
        for line in lakehand("doctor", code=4).stdout.splitlines():
            if line.strip().startswith(("ALTER ROLE", "GRANT", "CREATE PUBLICATION")):
                shop.run(line)
        lakehand("cdc", "ingest", shop.name)
        assert (ids_in(lakehand, "orders"), ids_in(lakehand, "salaries")) == ([1], [])
    finally:
        shop.run(f"drop owned by {role}; drop role {role}")


def test_a_mistake_in_the_login_is_named_without_the_password(lakehand, shop):
    place = f"{urlsplit(shop.uri).netloc.partition('@')[2]}/{shop.name}"
    for uri, env, code, said in (
        (f"test@{place}", {}, 1, "Give the password in PGPASSWORD"),
        (f"test@{place}", {"PGPASSWORD": "dummy-wrong"}, 1, "the password in PGPASSWORD"),
        (f"test:dummy-wrong@{place}", {}, 1, "password in the URI"),
        (f"{place}?user=a@b&password=dummy-wrong?hostaddr=127.0.0.1&port=1", {}, 2, "%40"),
        (f"{place}?password=a@dummy-wrong?hostaddr=127.0.0.1&port=1", {}, 2, "%40"),
    ):
        run = lakehand("cdc", "init", f"postgresql://{uri}", "--into", "local:a", env=env, code=code)
        assert (said in run.stderr, "dummy-wrong" in run.stderr) == (True, False), run.stderr


def test_a_catalog_is_printed_only_if_it_is_glue_and_is_not_defined(lakehand):
    Feed(lakehand).put("id,v\n1,a\n", "rows.csv")
    assert "# warehouse: " in init(lakehand, "./raw", into="glue:bronze").stdout
    other = init(lakehand, "./raw", into="hms:bronze")
    assert ("catalog:" in other.stdout, "'hms' is not defined yet" in other.stderr) == (False, True)
    lakehand.env["PYICEBERG_CATALOG__GLUE__TYPE"] = "glue"
    assert "catalog:" not in init(lakehand, "./raw", into="glue:bronze").stdout


def test_a_brokers_pipeline_has_the_format_of_its_topics_and_no_password(lakehand, kafka, topics):
    topics.send("orders", [({"id": 1}, postgres("c", 10, {"id": 1, "v": "a"}))])
    topics.send("offsets", [({"id": 1}, {"position": 10})])
    properties = [f"--property={name}={value}" for name, value in kafka.secure_properties.items()]
    printed = init(lakehand, f"kafka://{kafka.secure_bootstrap}", "--topics", topics.full("*"), *properties)
    password = kafka.secure_properties["sasl.password"]
    assert password not in printed.stdout + printed.stderr
    assert 'format: "debezium"' in printed.stdout
    assert f'- "{topics.full("offsets")}"' in printed.stdout

    lakehand("cdc", "ingest", topics.prefix, env={f"{topics.prefix.upper()}_SASL_PASSWORD": password})
    assert ids_in(lakehand, "orders") == [1]


@pytest.mark.parametrize(
    ("file", "pattern", "kind", "table"),
    [
        ("public/orders/2025/02/20250212-000000001.parquet", "raw/{schema}/{table}", "dms", "orders"),
        ("orders/changes.parquet", "raw/{table}", "dms", "orders"),
        ("topics/shop/orders/partition=0/a.json", "raw/topics/{schema}/{table}", "debezium", "orders"),
        ("rows.csv", "raw", "plain", "raw"),
    ],
)
def test_the_level_and_the_format_of_folders_are_found(lakehand, file, pattern, kind, table):
    feed = Feed(lakehand)
    if kind == "dms":
        feed.write([up(1, at(1))], file)
    else:
        feed.put([postgres("c", 10, {"id": 1})] if kind == "debezium" else "id,v\n1,a\n", file)
    if "{" in pattern:
        feed.put("These are our feeds.", "README")
    printed = init(lakehand, "./raw")
    assert f'location: "{lakehand.folder}/{pattern}"' in printed.stdout
    assert f'format: "{kind}"' in printed.stdout
    assert "fill in `key`" in printed.stderr

    lakehand.configure(printed.stdout.replace("# key: [id]", "key: [id]"))
    lakehand("cdc", "ingest", "raw")
    assert ids_in(lakehand, table) == [1]


def test_a_pattern_of_folders_is_taken_as_it_is_and_doctor_wants_its_key(lakehand):
    Feed(lakehand).write([up(1, at(1))], "orders/cdc/changes.parquet")
    printed = init(lakehand, "./raw/{table}/cdc").stdout
    assert f'location: "{lakehand.folder}/raw/{{table}}/cdc"' in printed
    checks = lakehand.json("doctor", code=4)["checks"]
    assert [check["subject"] for check in checks if check["status"] == "failed"] == ["raw: orders"]

    lakehand.configure(printed.replace("# key: [id]", "key: [id]"))
    lakehand("doctor")
    lakehand("cdc", "ingest", "raw")
    assert ids_in(lakehand, "orders") == [1]


@pytest.mark.parametrize(
    ("source", "settings", "said"),
    [
        ({"exclude-tables": ["customers"]}, {}, 'Write "public.customers"'),
        ({"tables": ["order*"]}, {}, 'Write "public.order*"'),
        ({"exclude-tables": "public.a,public.b"}, {}, "Write [public.a,public.b]"),
        ({}, {"keep": "3d"}, "'keep' under `source:`"),
        ({}, {"source.slot": "a"}, "'slot' under `source:`"),
        ({}, {"tables": {"public.a": {"exclude-columns": ["b"]}}}, "'exclude-columns' under `source:`"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(lakehand, source, settings, said):
    Tables(lakehand, {"postgres": "postgresql://127.0.0.1:1/unused"} | source, **settings)
    assert said in lakehand("cdc", "ingest", "shop", code=2).stderr


def test_doctor_warns_of_settings_for_no_table_before_the_first_run(lakehand, shop):
    shop.run("create table users (id int primary key, card text)")
    hidden = {"source": {"exclude-columns": ["card"]}}
    Tables(lakehand, shop.source(), tables={"public.user": hidden, "public.users": hidden})
    [warning] = lakehand.json("doctor")["warnings"]
    assert "tables.public.user: " in warning


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("raw", "--into", "local:a"), 2, "no database, broker or folder"),
        (("./raw", "--into", "local"), 2, "one namespace"),
        (("./raw", "--into", "local:a", "--topics", "a"), 2, "--topics is for"),
        (("./raw", "--into", "local:a", "--name", "a/b"), 2, "--name takes"),
        (("./raw", "--into", "local:a"), 1, "found no change file"),
    ],
)
def test_what_init_cannot_look_at_is_refused(lakehand, words, code, said):
    run = lakehand("cdc", "init", *words, code=code)
    assert (said in run.stderr, run.stdout) == (True, "")


def test_doctor_prints_the_sql_that_a_role_needs(lakehand, shop):
    role = f"reader_{shop.name}"
    shop.run(f"create table orders (id int primary key); create role {role} login password 'dummy-password'")
    try:
        Tables(lakehand, shop.source(postgres=shop.uri.replace("//test:", f"//{role}:")))
        lines = [line.strip() for line in lakehand("doctor", code=4).stdout.splitlines()]
    finally:
        shop.run(f"drop role {role}")
    assert any(line.startswith("ALTER ROLE") and line.endswith("REPLICATION;") for line in lines), lines
    assert any(line.startswith("ok") and "lake:bronze.*" in line for line in lines), lines
    assert not (lakehand.folder / "raw").exists()


def test_the_policy_covers_the_captured_files_and_every_table(lakehand, glue):
    source = {"postgres": "postgresql://127.0.0.1:1/unused", "location": "s3://raw/shop"}
    bronze = {"location": "s3://lake/bronze/{table}", "table": "glue:bronze.shop_{table}"}
    pipelines = {"shop": {"source": source, "bronze": bronze}}
    lakehand.configure(json.dumps({"catalog": {"glue": glue.properties}, "pipelines": pipelines}))
    allowed = {each["Sid"]: each["Resource"] for each in lakehand.json("doctor", "--policy")["policy"]["Statement"]}
    assert allowed["WriteCapturedFiles"] == ["arn:aws:s3:::raw/shop/*"]
    assert allowed["WriteHudiFiles"] == ["arn:aws:s3:::lake/bronze/*"]
    assert any(resource.endswith(":table/bronze/shop_*") for resource in allowed["KeepHudiEntries"])
