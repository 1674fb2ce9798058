import peers
from support.catalogs import ROW, Lake, configure

RUN = ("inventory", "lake:sales.*", "--into", "lake:ops")
INVENTORY = "lake.ops.iceberg_snapshot_inventory"


def test_spark_reads_and_maintains_the_inventory_and_reads_a_mirror(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    configure(lakehand, lake)
    orders = lake.create("sales.orders", appends=0)
    for _ in range(12):
        orders.append(ROW)
        lakehand(*RUN)
    lakehand(*RUN, "--fail-if-stale", "1ms", code=4)  # This commit has no file.
    lakehand("sync", "lake:sales.orders", "local:bi.orders")

    files = {"lake": lake.folder / "catalog.db", "local": tmp_path / "lakehouse/catalog.db"}
    shared = {"type": "jdbc", "warehouse": str(tmp_path / "spark"), "cache-enabled": "false"}
    with peers.spark(catalogs={name: shared | {"uri": f"jdbc:sqlite:{file}"} for name, file in files.items()}) as spark:

        def rows(query):
            return sorted(map(tuple, spark.sql(query).collect()))

        def check():
            columns = "string(snapshot_id), committed_at, operation, manifest_list"
            assert rows(f"SELECT {columns} FROM {INVENTORY}") == rows(
                f"SELECT {columns} FROM lake.sales.orders.snapshots"
            )
            current = rows("SELECT string(snapshot_id) FROM lake.sales.orders.refs")
            assert rows(f"SELECT snapshot_id FROM {INVENTORY} WHERE is_latest_snapshot = 'Yes'") == current
            assert rows("SELECT snapshot_id FROM lake.ops.iceberg_inventory_state") == current

        assert rows("SELECT count(*) FROM local.bi.orders") == [(12,)]
        check()
        spark.sql(f"DELETE FROM {INVENTORY} WHERE total_records = 3")
        spark.sql(f"CALL lake.system.expire_snapshots(table => '{INVENTORY}', older_than => TIMESTAMP '2999-01-01')")
        spark.sql("INSERT INTO lake.sales.orders VALUES (2, 'b')")
        lakehand(*RUN)
        check()
        assert rows(f"SELECT engine FROM {INVENTORY} WHERE is_latest_snapshot = 'Yes'") == [("spark",)]

        check_adoption(lakehand, spark, rows)


def check_adoption(lakehand, spark, rows):
    """Spark writes the two tables as its own inventory job does, and reads and writes them once they are adopted."""
    for version in (1, 2):
        inventory, state = (f"lake.v{version}.iceberg_{name}" for name in ("snapshot_inventory", "inventory_state"))
        using = f"USING iceberg TBLPROPERTIES ('format-version' = '{version}')"
        spark.sql(
            f"CREATE TABLE {inventory} {using} PARTITIONED BY (table_name, snapshot_id) AS"
            " SELECT name AS table_name, string(snapshot_id) AS snapshot_id, committed_at, operation, manifest_list,"
            " to_json(summary) AS summary, 'No' AS is_latest_snapshot"
            " FROM lake.sales.orders.snapshots, (SELECT explode(array('orders', 'gone')) AS name)"
        )
        spark.sql(f"CREATE TABLE {state} {using} AS SELECT 'orders' AS table_name, '1' AS snapshot_id")
        kept = f"SELECT table_name, snapshot_id, committed_at, operation, manifest_list FROM {inventory}"
        before = rows(kept)
        lakehand("inventory", "lake:sales.*", "--into", f"lake:v{version}", "--adopt")
        assert rows(kept) == before
        assert rows(f"SELECT table_name, status FROM {state}") == [("gone", "dropped"), ("orders", "ok")]
        spark.sql(f"DELETE FROM {inventory} WHERE table_name = 'gone'")
        lakehand("inventory", "lake:sales.*", "--into", f"lake:v{version}")
        assert rows(kept) == [row for row in before if row[0] == "orders"]
