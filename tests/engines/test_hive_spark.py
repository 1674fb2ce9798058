"""Spark, Trino and PyIceberg on entries that lakehand made, with one start of Spark."""

import json

import pytest
from pyiceberg.catalog import load_catalog

import peers
from peers.engines import trino_catalogs
from support.catalogs import ROW
from support.cdc import Feed, at, up
from support.glue_as_hive import answering_from
from support.hive import database
from support.thrift_proxy import thrift_proxy


@pytest.fixture(scope="module")
def glue(trino_glue):
    return trino_glue


@pytest.fixture(scope="module")
def session_catalog(hive2):
    """The proxy through which Spark's own catalog reaches the metastore."""
    with thrift_proxy(hive2) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def spark(hive2, session_catalog, glue, s3):
    shared = {"io-impl": "org.apache.iceberg.aws.s3.S3FileIO", "cache-enabled": "false"}
    catalogs = {
        "hms": shared | {"type": "hive", "uri": hive2},
        "glue": shared | glue.properties | {"warehouse": "s3://lake/glue"},
    }
    with peers.spark(hudi="0.15.0", s3=s3, metastore=session_catalog.uri, catalogs=catalogs) as session:
        yield session


@pytest.fixture(scope="module")
def trino(trino, hive2, s3):
    """Trino, with a catalog hms_CONNECTOR on the metastore beside each of those on Glue."""
    for connector, properties in trino_catalogs(hive2, s3).items():
        pairs = ", ".join(f""" "{key}" = '{value}' """ for key, value in properties.items())
        trino(f"CREATE CATALOG IF NOT EXISTS hms_{connector} USING {connector} WITH ({pairs})")
    return trino


@pytest.fixture
def db(hive2):
    with database(hive2) as db:
        yield db


def rows(spark, query):
    return sorted(map(tuple, spark.sql(query).collect()))


def test_tables_migrate_from_hive_to_glue_and_back(lakehand, spark, hive2, glue, db, bucket):
    settings = {
        "hms": {"type": "hive", "uri": hive2, "hive.hive2-compatible": "true"} | bucket.properties,
        "glue": glue.properties | bucket.properties,
    }
    lakehand.configure(json.dumps({"catalog": settings}))
    catalogs = {name: load_catalog(name, **properties) for name, properties in settings.items()}
    catalogs["hms"].create_namespace(db.name, {"location": bucket.uri()})
    spark.sql(f"CREATE TABLE hms.{db.name}.by_spark (id bigint, note string) USING iceberg PARTITIONED BY (note)")
    catalogs["hms"].create_table((db.name, "by_python"), ROW.schema)
    names, expected = ["by_python", "by_spark"], []

    def append_and_read(catalog):
        expected.extend([(1, "a"), (len(expected) + 2, catalog)])
        for name in names:
            catalogs[catalog].load_table((db.name, name)).append(ROW)
            spark.sql(f"INSERT INTO {catalog}.{db.name}.{name} VALUES {expected[-1]}")
            assert rows(spark, f"SELECT * FROM {catalog}.{db.name}.{name}") == sorted(expected)
            read = catalogs[catalog].load_table((db.name, name)).scan().to_arrow().to_pylist()
            assert sorted((row["id"], row["note"]) for row in read) == sorted(expected)

    append_and_read("hms")
    for source, target in (("hms", "glue"), ("glue", "hms")):
        files = bucket.files()
        lakehand("migrate", f"{source}:{db.name}.*", "--into", target, "--drop-source")
        assert (catalogs[source].list_tables(db.name), bucket.files()) == ([], files)
        append_and_read(target)


def test_engines_read_a_whole_database_through_glue_and_through_hive_after_the_undo(
    lakehand, spark, session_catalog, trino, hive2, glue, db, bucket
):
    settings = {"hms": {"uri": hive2} | bucket.properties, "glue": glue.properties | bucket.properties}
    lakehand.configure(json.dumps({"catalog": settings}))
    expected, name = [(1, "a"), (2, "b"), (3, "b")], db.name
    db.create(bucket.uri().replace("s3:", "s3a:"))
    forms = {
        "plain": "USING parquet",
        "orc": "STORED AS ORC",
        "text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'",
        "trips": "USING hudi TBLPROPERTIES (primaryKey = 'id', 'hoodie.metadata.enable' = 'false')",
        "orders": "USING iceberg",
    }
    spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
    for table, form in forms.items():
        full = f"{'hms.' * (table == 'orders')}{name}.{table}"
        spark.sql(f"CREATE TABLE {full} (id bigint, day string) {form} PARTITIONED BY (day)")
        spark.sql(f"INSERT INTO {full} VALUES {', '.join(map(str, expected))}")
    spark.sql(f"CREATE VIEW {name}.by_spark AS SELECT id, day FROM {name}.plain")
    trino(f"CREATE VIEW hms_hive.{name}.by_trino SECURITY INVOKER AS SELECT 7 AS id")
    assert db.table("plain").tableType == "MANAGED_TABLE"
    before, files = {table: db.whole(table) for table in db.names()}, bucket.files()
    before["orders"][0].parameters.pop("DO_NOT_UPDATE_STATS", None)  # The server takes it off a table that it creates.

    def read_everything(iceberg_catalog, trino_prefix):
        connectors = dict.fromkeys(["plain", "orc", "text", "by_spark"], "hive") | {
            "trips": "hudi",
            "orders": "iceberg",
        }
        for table, connector in connectors.items():
            in_spark = f"{iceberg_catalog if table == 'orders' else 'spark_catalog'}.{name}.{table}"
            spark.sql(f"REFRESH TABLE {in_spark}")
            for where, wanted in (("", expected), ("WHERE day = 'b'", expected[1:])):
                assert rows(spark, f"SELECT id, day FROM {in_spark} {where}") == wanted, table
                read = trino(f"SELECT id, day FROM {trino_prefix}{connector}.{name}.{table} {where} ORDER BY id")
                assert [tuple(row.values()) for row in read] == wanted, table

    everything = (f"hms:{name}.*", "--into", "glue", "--include", "hive,hudi,views", "--drop-source")
    lakehand("migrate", *everything, "--receipt", "receipt.json")
    assert (db.names(), bucket.files()) == ([], files)
    with answering_from(glue, session_catalog):
        read_everything("glue", "")
    assert trino(f"SELECT * FROM hive.{name}.by_trino") == [{"id": 7}]

    lakehand("migrate", "--undo", "receipt.json")
    assert ({table: db.whole(table) for table in db.names()}, bucket.files()) == (before, files)
    assert glue.client().get_tables(DatabaseName=name)["TableList"] == []
    read_everything("hms", "hms_")


@pytest.mark.parametrize(("catalog", "in_trino"), [("glue", "iceberg"), ("hms", "hms_iceberg")])
def test_engines_see_a_rollback_and_a_tag(lakehand, spark, trino, hive2, glue, db, bucket, catalog, in_trino):
    settings = {"hms": {"uri": hive2} | bucket.properties, "glue": glue.properties | bucket.properties}
    lakehand.configure(json.dumps({"catalog": settings}))
    ours, table = f"{catalog}:{db.name}.orders", f"{catalog}.{db.name}.orders"
    good, bad = [(1, "a"), (2, "b")], [(9, "bad")]

    def read(tag=None):
        """What both engines read. Hudi's extension takes VERSION AS OF away from Spark's Iceberg tables."""
        found = rows(spark, f"SELECT * FROM {table}.tag_{tag}" if tag else f"SELECT * FROM {table}")
        version = f"FOR VERSION AS OF '{tag}'" if tag else ""
        by_trino = trino(f"SELECT * FROM {in_trino}.{db.name}.orders {version} ORDER BY id")
        assert [tuple(row.values()) for row in by_trino] == found
        return found

    spark.sql(f"CREATE NAMESPACE {catalog}.{db.name} LOCATION '{bucket.uri()}'")
    spark.sql(f"CREATE TABLE {table} (id bigint, note string) USING iceberg LOCATION '{bucket.uri('orders')}'")
    spark.sql(f"INSERT INTO {table} VALUES {good[0]}, {good[1]}")
    spark.sql(f"INSERT OVERWRITE {table} VALUES {bad[0]}")
    first, second = (id_ for _, id_ in rows(spark, f"SELECT committed_at, snapshot_id FROM {table}.snapshots"))

    lakehand("tag", ours, "evidence", "--keep", "30d")
    lakehand("rollback", ours, "--to", first)
    assert (read(), read("evidence")) == (good, bad)
    refs = f"SELECT name, type, snapshot_id, max_reference_age_in_ms FROM {table}.refs"
    assert rows(spark, refs) == [("evidence", "TAG", second, 30 * 86_400_000), ("main", "BRANCH", first, None)]
    log = rows(spark, f"SELECT made_current_at, snapshot_id, is_current_ancestor FROM {table}.history")
    assert [entry[1:] for entry in log] == [(first, True), (second, False), (first, True)]

    spark.sql(f"INSERT INTO {table} VALUES (3, 'c')")
    in_java = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table)
    in_java.expireSnapshots().expireOlderThan(2**50).commit()  # Hudi's extension takes CALL, too.
    assert (read(), read("evidence")) == ([*good, (3, "c")], bad)
    assert sorted(tuple(row.values()) for row in lakehand.json("cat", ours)["rows"]) == [*good, (3, "c")]
    lakehand("tag", ours, "evidence", "--delete")
    assert [ref[0] for ref in rows(spark, refs)] == ["main"]


def test_spark_reads_and_updates_a_hudi_table_through_its_entry(lakehand, spark, hive2, db):
    feed = Feed(lakehand, bronze={"table": f"hms:{db.name}.bronze"})
    file = lakehand.folder / "lakehand.yaml"
    lakehand.configure(json.dumps(json.loads(file.read_text()) | {"catalog": {"hms": {"uri": hive2}}}))
    feed.ingest(up(1, at(9), "a"), up(2, at(10), "b"))
    feed.ingest(up(2, at(10, 1), "c"))
    query = f"SELECT id, v, day FROM {db.name}.bronze"
    assert rows(spark, query) == [(1, "a", 9), (2, "c", 10)]
    assert rows(spark, f"{query} WHERE year = 2025 AND month = 02 AND day = 10") == [(2, "c", 10)]

    spark.sql(f"UPDATE {db.name}.bronze SET v = 'by spark' WHERE id = 1")
    assert feed.values() == {1: "by spark", 2: "c"}
    feed.ingest(up(3, at(11), "d", extra="new"))
    spark.catalog.refreshTable(f"{db.name}.bronze")
    assert rows(spark, f"SELECT id, v, extra FROM {db.name}.bronze") == [
        (1, "by spark", None),
        (2, "c", None),
        (3, "d", "new"),
    ]
