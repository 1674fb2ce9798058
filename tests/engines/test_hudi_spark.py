"""Spark reads what the pipeline writes, goes on writing it, and hands its own tables over."""

import json
import os
import shutil
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import chain

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import peers
from support import Lakehand
from support.cdc import (
    TYPES,
    Feed,
    at,
    by_key,
    day_of,
    declare,
    delete,
    from_trino,
    hudi_rs,
    model,
    random_changes,
    table_of,
    up,
)

# Spark cleans and archives within a few commits.
EAGER_UPKEEP = {
    "hoodie.cleaner.commits.retained": "1",
    "hoodie.keep.min.commits": "2",
    "hoodie.keep.max.commits": "3",
    "hoodie.commits.archival.batch": "1",
}


@pytest.fixture(scope="module", params=["0.15.0", pytest.param("1.1.1", marks=pytest.mark.long)])
def spark(request):
    conf = {"spark.hadoop.parquet.avro.write-old-list-structure": "false", "spark.default.parallelism": "1"}
    with peers.spark(hudi=request.param, iceberg=False, conf=conf) as session:
        session.hudi = request.param
        yield session


def collect(frame):
    return pa.Table.from_batches(frame._collect_as_arrow()).to_pylist() if frame.head() else []


def read(spark, table, **options):
    return collect(spark.read.format("hudi").options(**options).load(str(table)))


def frame_of(spark, folder, changes, columns):
    """The changes as a Spark job would have them: with the day columns, and deletes flagged."""
    path = folder / f"batch-{time.time_ns()}.parquet"
    pq.write_table(table_of([dict.fromkeys(columns) | change for change in changes]), path)
    days = ["year(ts) AS year", "month(ts) AS month", "day(ts) AS day"]
    return spark.read.parquet(str(path)).selectExpr(*columns, *days, "Op = 'D' AS _hoodie_is_deleted")


def upsert(spark, table, changes, columns=("id", "ts", "v"), **options):
    frame = frame_of(spark, table.parent, changes, columns)
    frame.write.format("hudi").options(**options).mode("append").save(str(table))


@pytest.fixture(scope="module")
def shared(spark, tmp_path_factory):
    """A table on which Spark and lakehand took turns for 40 commits, and the changes that they applied."""
    feed = Feed(Lakehand(tmp_path_factory.mktemp("shared"), tmp_path_factory.mktemp("home")))
    columns = [name for name in TYPES if name != "Op"]
    applied = [up(100, at(9), "never touched", amount=Decimal("1.25"), tags=[1, None], place=None, extra="e")]
    feed.ingest(*applied)
    feed.archived = 0
    for turn in range(1, 40):
        # One change a key, and none older than a delete: Spark breaks ties as it likes, and remembers no delete.
        changes = {change["id"]: change for change in random_changes(turn, 12, days=(9 + turn // 10, 10 + turn // 10))}
        batch = [up(100 + turn, at(9), "new")]
        for key, change in changes.items():
            change["ts"] = change["ts"].replace(minute=turn)
            if not any(old["id"] == key and old["Op"] == "D" and old["ts"] > change["ts"] for old in applied):
                batch.append(change)
        if turn % 4 == 1:
            upsert(
                spark,
                feed.bronze,
                batch,
                columns,
                **(EAGER_UPKEEP if turn > 32 else {"hoodie.archive.automatic": "false"}),
            )
        else:
            feed.archived += feed.ingest(*batch)["instants_archived"]
        applied += batch
    return feed, applied


def test_taking_turns_gives_the_model(spark, shared):
    feed, applied = shared
    assert feed.archived > 0
    assert list(feed.bronze.glob(".hoodie/*/.commits_.archive*"))
    assert "hoodie.table.version=6" in (feed.bronze / ".hoodie/hoodie.properties").read_text()
    assert by_key(read(spark, feed.bronze)) == model(applied)
    assert feed.rows() == model(applied)
    assert feed.ingest()["files"] == []
    assert feed.run("verify")["verify"]["findings"] == []


@pytest.fixture
def read_with_trino(lakehand, trino, trino_glue, bucket):
    """Moves a copy of a bronze table to S3, and reads it through the entry that we publish."""

    def rows(bronze):
        for path in bronze.rglob("*"):
            if path.is_file() and path.suffix != ".crc":  # Hadoop writes those on local disks only.
                bucket.put(f"bronze/{path.relative_to(bronze)}", path.read_bytes())
        table = f"shared.t{bucket.folder}"
        moved = Feed(lakehand, bronze={"location": bucket.uri("bronze"), "table": f"glue:{table}"})
        config = json.loads((lakehand.folder / "lakehand.yaml").read_text())
        lakehand.configure(json.dumps(config | {"catalog": {"glue": trino_glue.properties}}))
        moved.run("ingest", env=bucket.env)
        return from_trino(trino(f"SELECT * FROM hudi.{table}"))

    return rows


def test_trino_reads_the_shared_table_through_our_entry(shared, read_with_trino):
    feed, applied = shared
    assert read_with_trino(feed.bronze) == model(applied)


def test_engines_read_a_widened_decimal_and_spark_upserts_into_it(spark, read_with_trino, tmp_path_factory):
    feed = Feed(Lakehand(tmp_path_factory.mktemp("widened"), tmp_path_factory.mktemp("home")))
    place = {"city": "Oslo", "zip": 1}
    narrow = [up(key, at(8 + key), "narrow", amount=Decimal("-1.25"), place=place) for key in (1, 2)]
    wide = up(3, at(10), "wide", amount=Decimal("12345678901234567.8901"), place=place)
    feed.ingest(*narrow, types={"amount": pa.decimal128(5, 2)})
    feed.run("snapshot")
    feed.ingest(wide, types={"amount": pa.decimal128(21, 4)})
    feed.run("snapshot", "--rebuild")
    expected = model([*narrow, wide])
    assert by_key(read(spark, feed.bronze)) == by_key(read(spark, feed.silver)) == expected
    assert read_with_trino(feed.bronze) == feed.rows() == expected

    change = up(1, at(9, 1), "by Spark", amount=Decimal("2.50"), place=place)
    frame = frame_of(spark, feed.bronze.parent, [change], ["id", "ts", "v", "amount", "place"])
    frame = frame.withColumn("amount", frame.amount.cast("decimal(21, 4)"))
    frame.write.format("hudi").mode("append").save(str(feed.bronze))
    assert by_key(read(spark, feed.bronze)) == model([*narrow, wide, change])


def test_engines_read_a_table_that_was_reloaded_with_another_type(spark, read_with_trino, tmp_path_factory):
    feed = Feed(Lakehand(tmp_path_factory.mktemp("retyped"), tmp_path_factory.mktemp("home")))
    place = {"city": "Oslo", "zip": 1}
    feed.ingest(up(1, at(8), code=7, place=place), up(2, at(9), code=8, place=place))
    feed.run("snapshot", "--date", "2025-02-09")
    feed.write([up(3, at(9), code="A-7", place=place)])
    feed.configure(source=declare(code="string"), silver={"retain": "forever"})
    feed.reload()
    feed.run("snapshot", "--date", "2025-02-10")
    expected = model(
        [up(key, at(day), code=code, place=place) for key, day, code in [(1, 8, "7"), (2, 9, "8"), (3, 9, "A-7")]]
    )
    assert by_key(read(spark, feed.bronze)) == read_with_trino(feed.bronze) == feed.rows() == expected
    assert sorted((row["day"], row["code"]) for row in read(spark, feed.silver)) == [
        (9, "7"),
        (10, "7"),
        (10, "8"),
        (10, "A-7"),
    ]


def test_engines_read_edited_pages_and_spark_upserts_into_them(spark, read_with_trino, tmp_path_factory):
    feed = Feed(Lakehand(tmp_path_factory.mktemp("edited"), tmp_path_factory.mktemp("home")))
    columns = ["id", "ts", "v", "amount", "tags", "place", "extra"]

    def row(key):
        place = {"city": f"city {key % 7}", "zip": key} if key % 5 else None
        values = {"amount": Decimal(key) / 4, "tags": [key] * (key % 3), "place": place, "extra": f"{key * 7919:x}"}
        return up(key, at(9) + timedelta(seconds=key), f"v{key % 9}" if key % 4 else None, **values)

    def edited_chunks():
        newest = max(feed.bronze.glob("year=2025/month=2/day=9/*.parquet"), key=lambda path: path.stem.split("_")[-1])
        chunks = f"parquet_metadata('{newest}') WHERE row_group_id = 0"
        return duckdb.sql(f"SELECT path_in_schema, encodings FROM {chunks} AND NOT min_is_exact").fetchall()

    changes = [row(key) for key in range(20_000)]
    feed.ingest(*changes)
    # One page of 8,192 rows is emptied, one loses scattered rows, and one is copied.
    batch = [delete(key, at(10)) for key in range(8192)] + [up(key, at(10), "moved") for key in range(8192, 16_000, 7)]
    feed.ingest(*batch)
    changes += batch
    assert "DELTA_BINARY_PACKED" in dict(edited_chunks())["id"]
    assert feed.rows() == read_with_trino(feed.bronze) == by_key(read(spark, feed.bronze)) == model(changes)

    batch = [up(8193, at(9, 23), "by Spark"), up(8194, at(11), "moved by Spark"), delete(19_999, at(9, 23))]
    upsert(spark, feed.bronze, batch, columns)
    changes += [*batch, delete(8195, at(12))]
    feed.ingest(changes[-1])  # which edits the pages that Spark wrote
    assert edited_chunks()
    assert feed.rows() == by_key(read(spark, feed.bronze)) == model(changes)


def test_spark_queries_upserts_and_updates_a_silver_day(spark, lakehand):
    """Reading alone would not reveal stale meta columns."""
    feed = Feed(lakehand, silver={"retain": "0d"})
    changes = [up(key, at(9 + key % 2), "a", amount=Decimal(key) / 4, tags=[key, None]) for key in range(6000)]
    feed.ingest(*changes)
    feed.run("snapshot", "--date", "2025-02-11")
    changes += [delete(3, at(11)), up(4, at(11), "b")]  # The files are now edited inside their pages.
    feed.ingest(*changes[-2:])
    result = feed.run("run")
    [day] = result["snapshots"]
    today, expected = date.fromisoformat(day["date"]), model(changes)
    assert result["retain"]["dropped"] == ["2025-02-11"]
    assert by_key(read(spark, feed.bronze)) == by_key(read(spark, feed.silver)) == expected

    since = {"hoodie.datasource.query.type": "incremental"}
    since["hoodie.datasource.read.begin.instanttime"] = str(int(day["instant"]) - 1)
    assert by_key(read(spark, feed.silver, **since)) == expected

    noon = datetime(today.year, today.month, today.day, 12, tzinfo=UTC)
    upsert(spark, feed.silver, [up(5, noon, "upserted")], ["id", "ts", "v", "amount", "tags"])
    expected[5] = {"id": 5, "ts": noon, "v": "upserted"}
    assert feed.day(today) == expected

    feed.run("snapshot", "--rebuild")
    spark.sql(
        f"CREATE TABLE silver USING hudi LOCATION '{feed.silver}' TBLPROPERTIES"
        " ('hoodie.datasource.write.partitionpath.field' = 'year:SIMPLE,month:SIMPLE,day:SIMPLE')"
    )
    feed.run("snapshot", "--rebuild")  # 0.15.0 has just dropped the table's options, and this puts them back.
    spark.sql("REFRESH TABLE silver")
    spark.sql("UPDATE silver SET v = 'updated' WHERE id = 6")
    expected = model(changes)
    expected[6]["v"] = "updated"
    assert feed.day(today) == expected


def test_spark_keeps_rows_that_came_with_other_types_or_no_day(spark, lakehand):
    feed = Feed(lakehand)
    first = [up(1, at(9), "a", amount=Decimal("12.34")), up(2, at(9), "b"), up(3, None, "timeless")]
    feed.ingest(*first, types={"ts": pa.timestamp("ms", "UTC")}, store_decimal_as_integer=True)
    upsert(spark, feed.bronze, [up(2, at(9, 1), "c")], ["id", "ts", "v", "amount"])
    rows = by_key(read(spark, feed.bronze))
    assert rows[1] == {"id": 1, "ts": at(9), "v": "a", "amount": Decimal("12.34")}
    assert {key: row["v"] for key, row in rows.items()} == {1: "a", 2: "c", 3: "timeless"}


def test_a_commit_that_spark_rolls_back_is_applied_again(spark, lakehand):
    """The run dies after deciding its commit, and Spark has its turn before the next one."""
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9), "a"))
    feed.write([up(2, at(9), "b")])
    instant = die_after_deciding(feed)
    upsert(spark, feed.bronze, [up(3, at(9), "c")])
    assert not list(feed.bronze.rglob(f"*_{instant}.parquet"))
    assert feed.ingest()["inserted"] == 1
    assert {key: row["v"] for key, row in by_key(read(spark, feed.bronze)).items()} == {1: "a", 2: "b", 3: "c"}

    feed.write([up(4, at(9), "d")])
    feed.run("ingest", "--roll-back", pending_instant(feed))
    upsert(spark, feed.bronze, [up(5, at(9), "e")], **EAGER_UPKEEP)  # It reads our rollback.
    assert set(feed.rows()) == {1, 2, 3, 4, 5}


def test_spark_upserts_into_a_table_whose_feed_had_awkward_names(spark, lakehand):
    feed = Feed(lakehand)
    feed.write(pa.table({"Op": ["I", "I"], "ID": [1, 2], "TS": [at(9)] * 2, "Größe": [1, 2], "Price (€)": [3, 4]}))
    feed.ingest()
    values = {"Größe": 5, "Price____": 6}
    columns = ("id", "ts", *values)
    pq.write_table(table_of([up(2, at(9, 1), **values)]).select(columns), lakehand.folder / "change.parquet")
    change = spark.read.parquet(str(lakehand.folder / "change.parquet"))
    change = change.selectExpr("*", "year(ts) AS year", "month(ts) AS month", "day(ts) AS day")
    change.write.format("hudi").mode("append").save(str(feed.bronze))
    assert by_key(read(spark, feed.bronze)) == {
        1: {"id": 1, "ts": at(9), "Größe": 1, "Price____": 3},
        2: {"id": 2, "ts": at(9, 1)} | values,
    }


def pending_instant(feed):
    instant = str(int(feed.run("status")["last_commit"]) + 1)
    (feed.bronze / f".hoodie/{instant}.commit.requested").touch()
    return instant


def die_after_deciding(feed):
    """A folder in the way makes the commit's last file fail. Its name is known, since the timeline runs ahead."""
    last = feed.run("status")["last_commit"]
    soon = time.time() + 5
    ahead = datetime.fromtimestamp(soon, UTC).strftime("%Y%m%d%H%M%S000")
    shutil.copy(feed.bronze / f".hoodie/{last}.commit", feed.bronze / f".hoodie/{ahead}.commit")
    instant = str(int(ahead) + 1)
    (feed.bronze / f".hoodie/{instant}.commit").mkdir()
    feed.run("ingest", code=6)
    (feed.bronze / f".hoodie/{instant}.commit").rmdir()
    time.sleep(max(0, soon - time.time()))
    return instant


def test_the_usual_glue_job_is_adopted_duplicates_and_all(spark, lakehand):
    feed = Feed(lakehand)
    options = {
        "hoodie.table.name": "orders",
        "hoodie.datasource.write.operation": "upsert",
        "hoodie.datasource.write.recordkey.field": "id",
        "hoodie.datasource.write.precombine.field": "ts",
        "hoodie.datasource.write.partitionpath.field": "year,month,day",
        "hoodie.cleaner.policy": "KEEP_LATEST_FILE_VERSIONS",
        "hoodie.cleaner.fileversions.retained": "3",
    }
    if spark.hudi != "0.15.0":
        options |= {"hoodie.write.table.version": "6", "hoodie.write.complex.keygen.validation.enable": "false"}
    batches = [[up(key, at(10), "a") for key in (1, 2, 3, 4)], [up(1, at(11), "b")]]
    for batch in batches:
        os.utime(feed.write(batch), (1000, 1000))
        upsert(spark, feed.bronze, batch, **options)
    assert len(read(spark, feed.bronze)) == 5
    batches.append([up(2, at(12), "c"), delete(3, at(12)), up(5, at(10), "é")])
    feed.write(batches[-1])

    adopt = ["adopt", "--applied-before", "2025-01-01"]
    assert "metadata table" in feed.run(*adopt, code=1)["error"]["message"]
    found = feed.run(*adopt, "--drop-metadata-table")["adopt"]
    assert (found["duplicates"], found["files_waiting"]) == (1, 1)
    assert found["key_example"].startswith("id:") == (spark.hudi != "0.15.0")
    assert feed.run(*adopt, "--remove-duplicates")["adopt"]["duplicates_removed"]
    assert feed.run("run")["ingest"]["files_applied"] == 1
    assert by_key(read(spark, feed.bronze)) == by_key(read(spark, feed.silver)) == model(chain(*batches))
    assert {day_of(row): row["_hoodie_partition_path"] for row in hudi_rs(feed.bronze)}[2025, 2, 12] == "2025/2/12"

    # Switched back on, with an index that depends on our bloom filters. No small file can hide a key that they miss.
    batches.append([up(2, at(12, 1), "d"), up(4, at(10, 1), "d"), up(5, at(10, 1), "d")])
    options |= {"hoodie.index.type": "BLOOM", "hoodie.parquet.small.file.limit": "0", "hoodie.metadata.enable": "false"}
    upsert(spark, feed.bronze, batches[-1], **options)
    assert by_key(read(spark, feed.bronze)) == model(chain(*batches))
