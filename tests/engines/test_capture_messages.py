"""Kafka's messages in each format and encoding, through a real broker. The schema registry is a stand-in."""

import base64
import json
from datetime import date
from decimal import Decimal

import pyarrow.parquet
import pytest

import peers
from support.many_tables import Tables
from support.messages import UNCHANGED, dms, flattened, postgres, row, with_schema

PARTIAL = 3
TARGETS = ["iceberg", "hudi"]


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


KEY = record("Key", id="long")
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
DAY = {"type": "int", "connect.name": "io.debezium.time.Date"}
ENVELOPE = record(
    "Envelope",
    before=["null", record("Value", id="long", price=PRICE, due=DAY)],
    after=["null", "Value"],
    source=record("Source", schema="string", table="string", lsn="long", ts_ms="long"),
    op="string",
)


def keyed(*rows):
    return [({"id": one["id"]}, one) for one in rows]


def change(op, lsn, image, table="orders"):
    message = postgres(op, lsn, image)
    message["source"] |= {"db": "shop", "schema": "public", "table": table}
    return image and {"id": image["id"]}, message


def tombstone(key):
    return {"id": key}, None


def rows_of(tables, name):
    return sorted(tables.rows(name), key=lambda one: one["id"])


def set_aside(tables):
    files = sorted(tables.raw.glob("*/_set-aside/*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.mark.parametrize("target", TARGETS)
def test_debezium_in_each_form(lakehand, topics, registry, target):
    key_id, value_id = registry.register(KEY), registry.register(ENVELOPE)

    def avro(op, lsn, key):
        image = {"id": key, "price": Decimal("-1.25"), "due": 20131}
        origin = {"schema": "public", "table": "prices", "lsn": lsn, "ts_ms": 1739349000000}
        images = {"before": image, "after": None} if op == "d" else {"before": None, "after": image}
        return registry.encode(key_id, {"id": key}), registry.encode(value_id, images | {"source": origin, "op": op})

    def typed(op, lsn, image):
        key, message = change(op, lsn, image, "notes")
        return key, with_schema(message, id="int64", v="string", rev="int32")

    def flat(op, lsn, image):
        return {"id": image["id"]}, flattened(postgres(op, lsn, image))

    topics.create("a", partitions=2)
    topics.send("a", [change("r", 10, row(1, "a")), change("c", 12, row(2, "b")), change("t", 20, None)], partition=0)
    topics.send("a", [change("c", 11, row(3, "c")), change("c", 21, row(4, "d"))], partition=1)
    topics.send("b", [typed("c", 10, row(1, "large", rev=1)), typed("c", 11, row(2, "b", rev=1))])
    topics.send("c", [avro("c", 10, 1), avro("c", 11, 2), avro("d", 12, 1)])
    topics.send("flat", [flat("c", 10, row(1, "a")), flat("c", 11, row(2, "b")), tombstone(2)])
    topics.send("heartbeat", [({"serverName": "shop"}, {"ts_ms": 1739349000000})])
    source = topics.source(format="debezium", schema_registry=registry.url, on_truncate="apply")
    tables = Tables(lakehand, source, target)
    assert set(tables.run("ingest")) == {"shop", "public.orders", "public.notes", "public.prices", "flat"}
    assert sorted(registry.requests) == [f"/schemas/ids/{key_id}", f"/schemas/ids/{value_id}"]

    topics.send("b", [typed("u", 12, row(1, UNCHANGED, rev=2)), typed("d", 13, row(2, rev=0)), tombstone(2)])
    topics.send("c", [(registry.encode(key_id, {"id": 1}), None)])
    # A connector that has restarted sends the tombstone and the insert behind it once more.
    again = [tombstone(1), flat("c", 13, row(1, "again")), flat("c", 14, row(3, "c"))]
    topics.send("flat", again + again)
    tables.run("ingest")

    assert not tables.warnings
    assert rows_of(tables, "public.orders") == [row(4, "d")]
    assert rows_of(tables, "public.notes") == [row(1, "large", rev=2)]
    assert rows_of(tables, "public.prices") == [{"id": 2, "price": Decimal("-1.25"), "due": date(2025, 2, 12)}]
    assert rows_of(tables, "flat") == [row(1, "again"), row(3, "c")]


@pytest.mark.parametrize("target", TARGETS)
def test_plain_rows_with_each_kind_of_key(lakehand, topics, registry, target):
    key_id, old_id = registry.register(KEY), registry.register(record("Row", v="string"))
    new_id = registry.register(record("Row", v="string", n=["null", "int"]))

    def avro_key(key):
        return registry.encode(key_id, {"id": key})

    topics.send("json", [({"id": 1}, {"v": "a", "at": {"x": 1.5}}), ({"id": 2}, {"v": "b"})])
    topics.send("bare", [("ann", {"v": "a"}), ("bob", {"v": "b"})])
    topics.send("avro", [(avro_key(key), registry.encode(old_id, {"v": "a"})) for key in (1, 2)])
    own = {topics.full("bare"): {"key": ["id"]}}
    tables = Tables(lakehand, topics.source(schema_registry=registry.url), target, tables=own)
    tables.run("ingest")

    topics.send("json", [tombstone(2), ({"id": 3}, {"v": "2025-02-12", "at": {"x": 2}})])
    topics.send("bare", [("ann", None), ("7", {"v": "c"})])
    topics.send("avro", [(avro_key(1), None), (avro_key(3), registry.encode(new_id, {"v": "c", "n": 5}))])
    tables.run("ingest")

    assert rows_of(tables, "json") == [row(1, "a", at={"x": 1.5}), row(3, "2025-02-12", at={"x": 2.0})]
    assert rows_of(tables, "bare") == [row("7", "c"), row("bob", "b")]
    assert rows_of(tables, "avro") == [row(2, "a", n=None), row(3, "c", n=5)]


def test_a_key_gets_the_spelling_that_hudi_allows(lakehand, topics):
    topics.send("lines", [({"Order ID": key}, {"Order ID": key, "v": "a"}) for key in (1, 2)])
    topics.send("lines", [({"Order ID": 1}, None)])
    tables = Tables(lakehand, topics.source(), "hudi")
    tables.run("ingest")
    assert tables.rows("lines") == [{"Order_ID": 2, "v": "a"}]


def message(table, *arguments, **more):
    sent = dms(*arguments, **more)
    sent["metadata"]["table-name"] = table
    return f"shop.{table}", sent


def test_one_topic_of_dms_has_many_tables(lakehand, topics):
    loads = [message(table, "load", 1, row(key, "loaded")) for table in ("orders", "items") for key in (1, 2)]
    changes = [message("orders", "update", 2, row(5, "moved"), before={"id": 1}), message("items", "delete", 3, row(2))]
    topics.send("all", [message("unborn", "create-table", 0), *loads, *changes])
    tables = Tables(lakehand, topics.source(format="dms"), key=["id"])

    assert set(tables.run("ingest")) == {"shop", "shop.orders", "shop.items"}
    assert rows_of(tables, "shop.orders") == [row(2, "loaded"), row(5, "moved")]
    assert rows_of(tables, "shop.items") == [row(1, "loaded")]


def test_a_topic_of_dms_is_read_again_only_if_the_reload_names_all_its_tables(lakehand, topics):
    topics.send("all", [message(table, "load", 1, row(1, "a")) for table in ("orders", "users")])
    own = {"shop.users": {"source": {"hash-columns": ["v"]}}}
    tables = Tables(lakehand, topics.source(format="dms", hash_key="old"), key=["id"], tables=own)
    tables.run("ingest")
    files, hashed = tables.files("shop.orders"), tables.rows("shop.users")

    tables.configure({"hash-key": "new"})
    hint = tables.run("reload", table="shop.users", code=None)["shop.users"]["error"]["hint"]
    assert tables.files("shop.orders") == files
    lakehand(*hint.split("`")[1].split()[1:])
    assert tables.rows("shop.orders") == [row(1, "a")]
    assert tables.rows("shop.users") != hashed

    tables.configure({"exclude-tables": ["shop.users"]})
    assert set(tables.run("ingest")) == {"shop", "shop.orders"}


def test_source_table_is_for_one_topic_and_warns_if_it_matches_nothing(lakehand, topics):
    topics.send("all", [change("c", 1, row(1, "a"))])
    tables = Tables(lakehand, topics.source(format="debezium"))
    tables.configure({"table": "public.orders"})
    assert "every other table" in " ".join(lakehand("cdc", "ingest", "shop", code=2).stderr.split())
    tables.configure(tables={topics.full("all"): {"source": {"table": "public.odrers"}}})
    tables.run("ingest")
    assert "Those of public.orders were passed over" in tables.warnings


def test_the_wrong_registry_makes_no_message_bad(lakehand, topics, registry):
    topics.send("orders", [({"id": 1}, b"\0" + (10**6).to_bytes(4, "big") + b"\2")])
    tables = Tables(lakehand, topics.source(schema_registry=registry.url, on_bad_file="skip"))
    assert "has no schema" in tables.run("ingest", code=None)["orders"]["error"]["message"]
    assert set_aside(tables) == []


def test_a_topic_is_compared_with_its_database(lakehand, topics, shop):
    shop.run("create table orders (id bigint primary key, v text); insert into orders values (1, 'a'), (2, 'b')")
    topics.send("orders", [change("c", 1, row(1, "a")), change("c", 2, row(2, "wrong"))])
    tables = Tables(lakehand, topics.source(format="debezium", database=shop.uri))
    tables.run("ingest")
    verify = ("verify", "--against-source", "--settle", "10ms")
    found = tables.run(*verify, code=4)["public.orders"]["verify"]["source"]
    assert found["keys"] == [{"key": {"id": 2}, "kind": "changed", "columns": ["v"]}]
    topics.send("orders", [change("u", 3, row(2, "b"))])
    tables.run("ingest")
    assert tables.run(*verify)["public.orders"]["verify"]["source"]["rows"] == 2


def test_a_bad_message_stops_its_topic_until_a_setting_mends_it_or_skips_it(lakehand, topics):
    topics.send("orders", keyed(row(1, 10)))
    tables = Tables(lakehand, topics.source())
    tables.run("ingest")
    topics.send("orders", [*keyed(row(2, 20), row(3, "many")), ({"id": 4}, b"\xff{"), *keyed(row(5, "50"))])
    topics.send("others", keyed(row(1, "a")))

    error = tables.run("ingest", code=PARTIAL)["orders"]["error"]
    assert f"topic {topics.full('orders')}, partition 0, offset 2: column 'v'" in error["message"]
    assert "source.columns" in error["hint"]
    assert rows_of(tables, "orders") == [row(1, 10), row(2, 20)]
    assert rows_of(tables, "others") == [row(1, "a")]

    own = {"orders": {"source": {"columns": [{"name": "v", "type": "string"}]}}}
    tables.configure(tables=own)
    error = tables.run("reload", table="orders", code=None)["orders"]["error"]
    assert "offset 3" in error["message"]
    assert "on-bad-file: skip" in error["hint"]

    tables.configure({"on-bad-file": "skip"}, tables=own)
    tables.run("ingest")
    assert "bad messages were skipped" in tables.warnings
    assert rows_of(tables, "orders") == [row(1, "10"), row(2, "20"), row(3, "many"), row(5, "50")]
    [line] = set_aside(tables)
    assert (line["topic"], line["partition"], line["offset"]) == (topics.full("orders"), 0, 3)
    assert base64.b64decode(line["value"]) == b"\xff{"


def test_a_key_or_an_event_time_that_the_table_cannot_hold_costs_only_its_message(lakehand, topics, registry):
    def send(name, kind, good, bad):
        schema_id = registry.register(record("Row", id="string", at=kind))
        rows = [{"id": "a", "at": good}, {"id": "b", "at": good} | bad, {"id": "c", "at": good}]
        topics.send(name, [(None, registry.encode(schema_id, one)) for one in rows])

    now = 1739349000000
    send("empty", "long", now, {"id": ""})
    send("count", "long", now, {"at": -1})
    send("text", "string", "2025-02-12T08:30:00Z", {"at": "soon"})
    send("remote", {"type": "long", "logicalType": "timestamp-millis"}, now, {"at": now * 1000})
    names = ["empty", "count", "text", "remote"]
    source = topics.source(schema_registry=registry.url)
    tables = Tables(lakehand, source, "hudi", key=["id"], event_time="at", bronze={"partition": "event-day"})

    results = tables.run("ingest", code=None)
    for name in names:
        assert "partition 0, offset 1: " in results[name]["error"]["message"]
        assert [one["id"] for one in tables.rows(name)] == ["a"]

    tables.configure({"on-bad-file": "skip"})
    tables.run("ingest")
    assert [line["offset"] for line in set_aside(tables)] == [1] * len(names)
    for name in names:
        assert [one["id"] for one in rows_of(tables, name)] == ["a", "c"]


def test_a_watch_asks_again_for_a_schema_that_the_registry_lacked(lakehand, topics, registry):
    first_id = registry.register(record("Row", id="long", v="string"))

    def early(key):
        datum = registry.encode(first_id, row(key, "a"))[5:]
        return {"id": key}, b"\0" + (first_id + 1).to_bytes(4, "big") + datum

    topics.send("orders", [*keyed(row(1, "a")), early(2), early(3)])
    tables = Tables(lakehand, topics.source(schema_registry=registry.url, on_bad_file="skip"))
    with tables.watch() as watch:
        assert [line["offset"] for line in set_aside(tables)] == [1, 2]
        assert registry.register(record("Next", id="long", v="string")) == first_id + 1
        topics.send("orders", [early(4)])
        watch.settle()

    assert rows_of(tables, "orders") == [row(1, "a"), row(4, "a")]


def test_secrets_reach_no_file_and_no_output(lakehand, topics):
    person = {"id": 1, "email": "ann@example.com", "ssn": "078-05-1120"}
    topics.send("people", [*keyed(person), ({"id": 2}, json.dumps(person)[:-1]), (None, person | {"id": None})])
    hiding = {"exclude_columns": ["ssn"], "hash_columns": ["email"], "hash_key": "dummy-hash-key"}
    tables = Tables(lakehand, topics.source(on_bad_file="skip", **hiding))
    tables.run("ingest", "--verbose")

    [stored] = tables.rows("people")
    assert (set(stored), len(stored["email"])) == ({"id", "email"}, 64)
    assert [set(line) for line in set_aside(tables)] == [{"topic", "partition", "offset", "error"}] * 2
    texts = [tables.stderr, json.dumps(tables.printed)]
    for path in filter(lambda path: path.is_file(), tables.raw.rglob("*")):
        texts.append(str(pyarrow.parquet.read_table(path).to_pylist()) if path.suffix == ".parquet" else "")
        texts.append(path.read_text(errors="replace"))
    assert not [word for word in ("ann@", "078-05", "dummy-hash-key") if any(word in text for text in texts)]


def test_a_registry_that_fails_makes_no_message_bad(lakehand, topics):
    password = "dummy/registry@password"
    with peers.schema_registry("lake", password) as registry:
        value_id = registry.register(record("Row", id="long", v="string"))
        proto_id = registry.register("message Row {}", schemaType="PROTOBUF")
        value = registry.encode(value_id, row(1, "a"))
        others = [b"\0" + schema_id.to_bytes(4, "big") + value[5:] for schema_id in (proto_id, 99)]
        topics.send("orders", [({"id": 1}, sent) for sent in (value, *others)])
        tables = Tables(lakehand, topics.source(on_bad_file="skip"))
        assert "source.schema-registry" in tables.run("ingest", code=None)["orders"]["error"]["hint"]

        def failure(url):
            tables.configure({"schema-registry": url})
            error = tables.run("ingest", "--verbose", code=None)["shop"]["error"]
            said = tables.stderr + json.dumps(tables.printed)
            assert not any(secret in said for secret in (password, "dummy%2Fregistry", "wrong-password"))
            return error["message"]

        assert "HTTP 401" in failure("http://lake:wrong-password@" + registry.url.rpartition("@")[2])
        assert "HTTP 404" in failure(registry.url + "/wrong/path")
        registry.refusal = 403
        assert "HTTP 403" in failure(registry.url)
        assert not set_aside(tables)

        registry.refusal = None
        tables.configure({"schema-registry": registry.url + "/"})
        tables.run("ingest")

    assert rows_of(tables, "orders") == [row(1, "a")]
    protobuf, unknown = (line["error"] for line in set_aside(tables))
    assert "PROTOBUF" in protobuf
    assert "has no schema 99" in unknown
    assert "dummy" not in json.dumps(tables.checkpoint()) + unknown
