"""`diff`, against a plain comparison of what PyIceberg, DuckDB and hudi-rs read."""

import json
import random
import shutil
import uuid
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg import types
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema

import lakehand as api
from support import BINARY
from support.catalogs import Lake, configure
from support.cdc import Feed, at, delete, model, random_changes, up
from support.copies import data_files, delete_positions, zero
from support.duckdb_writer import duckdb_on
from support.iceberg_files import local

pytestmark = pytest.mark.filterwarnings("ignore:Delete operation did not match")

TABLE = "lake:sales.orders"
ORDER = pa.schema([("id", pa.int32()), ("region", pa.string()), ("note", pa.string())])


@pytest.fixture
def lake(lakehand):
    lake = Lake(lakehand.folder, "lake")
    lake.catalog.create_namespace("sales")
    configure(lakehand, lake)
    return lake


@pytest.fixture
def orders(lake):
    return lake.catalog.create_table("sales.orders", ORDER)


def order(key, region="eu", note="a"):
    return {"id": key, "region": region, "note": note}


def arrow(table, rows):
    return pa.Table.from_pylist(list(rows), schema_to_pyarrow(table.schema(), include_field_ids=False))


def append(table, *rows):
    table.append(arrow(table, rows))
    return table.current_snapshot().snapshot_id


def overwrite(table, *rows):
    table.overwrite(arrow(table, rows))
    return table.current_snapshot().snapshot_id


def partition_by(table, column):
    with table.update_spec() as spec:
        spec.add_identity(column)


def changes(lakehand, *words, table=TABLE):
    lines = map(json.loads, lakehand("diff", table, "--rows", *words).stdout.splitlines())
    return [(line["change"], line["before"], line["after"]) for line in lines]


def counts(result):
    return result["inserted"], result["updated"], result["deleted"]


def by_partition(result):
    return {partition["partition"]: counts(partition) for partition in result["partitions"]}


def spelt(value):
    return json.dumps(value, sort_keys=True)


def plain_changes(before, after, key):
    old, new = Counter(map(spelt, before)), Counter(map(spelt, after))
    sides = defaultdict(lambda: ([], []))
    for side, rows in enumerate((old - new, new - old)):
        for row in map(json.loads, rows.elements()):
            sides[spelt([row[column] for column in key])][side].append(row)
    for gone, come in sides.values():
        if key and len(gone) == len(come) == 1:
            yield "update", gone[0], come[0]
        else:
            yield from [("delete", row, None) for row in gone] + [("insert", None, row) for row in come]


def check(lakehand, start, end, before, after, *words, key=(), table=TABLE):
    """Holds the rows and the counts of a diff to the plain comparison, and returns its JSON."""
    expected = list(plain_changes(before, after, key))
    words = ("--from", start, "--to", end, *(("--key", ",".join(key)) if key else ()), *words)
    assert Counter(map(spelt, changes(lakehand, *words, table=table))) == Counter(map(spelt, expected))
    result, kinds = lakehand.json("diff", table, *words), Counter(change[0] for change in expected)
    assert counts(result) == (kinds["insert"], kinds["update"] if key else None, kinds["delete"])
    return result


def test_the_rows_that_a_bad_overwrite_removed_are_counted_and_printed(lakehand, orders, monkeypatch):
    partition_by(orders, "region")
    rows = [order(key, ["eu", "us"][key % 2]) for key in range(1000)]
    good = append(orders, *rows)
    bad = overwrite(orders, order(208, note="b"), *rows[209:])

    result = lakehand.json("diff", TABLE, "--from", good)
    assert (result["from"], result["to"], result["key"], counts(result)) == (str(good), str(bad), [], (1, None, 209))
    assert by_partition(result) == {"region=eu": (1, None, 105), "region=us": (0, None, 104)}
    assert "add --key" in lakehand("diff", TABLE, "--from", good).stdout

    text = lakehand("diff", TABLE, "--from", good, "--key", "id").stdout
    assert ["region=eu", "0", "1", "104"] in [line.split() for line in text.splitlines()]
    assert "0 rows inserted, 1 updated, 208 deleted" in text.splitlines()[-1]
    expected = [("delete", row, None) for row in rows[:208]] + [("update", rows[208], order(208, note="b"))]
    assert changes(lakehand, "--from", good, "--key", "id") == expected
    monkeypatch.setenv("LAKEHAND_BINARY", str(BINARY))
    found = api.diff(TABLE, from_=good, key=["id"], rows=True, cwd=lakehand.folder, env=lakehand.env)
    assert [tuple(line.values()) for line in found["rows"]] == expected


def test_pyicebergs_random_commits_differ_as_its_reads_do(lakehand, orders):
    rng = random.Random(1)

    def some(count):
        keys = [None, *range(-3, 15)]
        return [order(rng.choice(keys), rng.choice(["eu", "us"]), rng.choice([None, "", "a"])) for _ in range(count)]

    append(orders, *some(20))
    partition_by(orders, "region")
    for _ in range(2):
        append(orders, *some(8))
        orders.delete(f"id = {rng.randrange(15)}")
        orders.overwrite(arrow(orders, some(6)), f"id > {rng.randrange(15)}")
    reads = {s.snapshot_id: orders.scan(snapshot_id=s.snapshot_id).to_arrow().to_pylist() for s in orders.snapshots()}
    for key in [(), ("id",), ("region", "id"), ("id",)]:
        start, end = rng.sample(list(reads), 2)
        check(lakehand, start, end, reads[start], reads[end], key=key)


def test_duckdbs_deletes_and_updates_differ_as_its_reads_do(lakehand, orders):
    rng, reads = random.Random(0), {}
    statements = ["INSERT INTO orders SELECT range, 'eu', 'a' FROM range(300)"]
    for step in range(2):
        statements.append(f"DELETE FROM orders WHERE id % 11 = {rng.randrange(11)}")
        statements.append(f"UPDATE orders SET note = 'n{step}' WHERE id % 7 = {rng.randrange(7)}")
    statements.append("UPDATE orders SET note = 'a' WHERE id < 100")
    local(orders.location() + "/data").mkdir()
    with duckdb_on(orders) as db:
        for statement in statements:
            db.execute(statement)
            rows = [order(*row) for row in db.execute("FROM orders").fetchall()]
            reads[orders.refresh().current_snapshot().snapshot_id] = rows
    assert orders.inspect.delete_files().num_rows > 0
    ids = list(reads)
    for start, end in [(ids[0], ids[-1]), (ids[-1], ids[0]), (ids[1], ids[2]), (ids[4], ids[2])]:
        check(lakehand, start, end, reads[start], reads[end], key=("id",))


def test_a_file_with_the_same_deletes_on_both_sides_is_not_opened(lakehand, orders):
    append(orders, order(1), order(2))
    [with_deletes] = data_files(orders)
    delete_positions(orders, [(with_deletes, 0)])
    start = append(orders, order(3))
    shared = [*data_files(orders), f"{orders.location()}/data/deletes.parquet"]
    append(orders, order(4))
    for path in shared:
        zero(local(path))
    assert changes(lakehand, "--from", start) == [("insert", None, order(4))]
    assert lakehand.json("diff", TABLE, "--from", start)["differing_files"] == 1


def test_a_file_that_is_listed_twice_counts_twice(lakehand, orders):
    once = append(orders, order(1))
    [task] = orders.scan().plan_files()
    with orders.transaction() as transaction, transaction.update_snapshot().fast_append() as again:
        again.append_data_file(task.file)
    assert changes(lakehand, "--from", once) == [("insert", None, order(1))]
    assert changes(lakehand, "--from", "main", "--to", once) == [("delete", order(1), None)]


def test_a_compaction_is_no_difference_even_into_another_spec(lakehand, orders):
    rows = [order(1), order(1), order(2, "us"), order(None, None, None)]
    append(orders, *rows[:1])
    start = append(orders, *rows[1:])
    partition_by(orders, "region")
    overwrite(orders, *reversed(rows))
    result = lakehand.json("diff", TABLE, "--from", start, "--key", "id")
    assert (counts(result), result["partitions"], result["differing_files"]) == ((0, 0, 0), [], 5)
    assert lakehand("diff", TABLE, "--from", start).stdout.endswith("no row differs.\n")


def test_a_key_pairs_only_one_row_with_one(lakehand, orders):
    partition_by(orders, "region")
    twice, null, moved, also_kept = (
        [order(1), order(1, note="b")],
        order(None),
        order(2),
        [order(3), order(3, note="b")],
    )
    start = append(orders, *twice, null, moved, *also_kept)
    overwrite(orders, order(1, note="c"), order(None, note="b"), order(2, "us"), order(3), order(3, note="c"))
    assert changes(lakehand, "--from", start, "--key", "id") == [
        ("update", null, order(None, note="b")),
        *[("delete", row, None) for row in twice],
        ("insert", None, order(1, note="c")),
        ("update", moved, order(2, "us")),
        ("update", order(3, note="b"), order(3, note="c")),
    ]
    result = lakehand.json("diff", TABLE, "--from", start, "--key", "id")
    assert by_partition(result) == {"region=eu": (1, 2, 2), "region=us": (0, 1, 0)}
    assert result["ambiguous_keys"] == 1
    assert "several rows" in result["warnings"][0]


def test_the_identifier_fields_are_the_default_key_and_may_be_nested(lakehand, lake):
    place = types.StructType(types.NestedField(3, "Zip", types.IntegerType(), required=True))
    columns = types.NestedField(1, "note", types.StringType()), types.NestedField(2, "place", place, required=True)
    table = lake.catalog.create_table("sales.orders", Schema(*columns, identifier_field_ids=[3]))
    start = append(table, {"note": "a", "place": {"Zip": 1}})
    overwrite(table, {"note": "b", "place": {"Zip": 1}})
    for words, key, expected in [
        ((), ["place.Zip"], (0, 1, 0)),
        (("--key", " PLACE.zip "), ["place.Zip"], (0, 1, 0)),
        (("--key", '"note", place'), ["note", "place"], (1, 0, 1)),
    ]:
        result = lakehand.json("diff", TABLE, "--from", start, *words)
        assert (result["key"], counts(result)) == (key, expected)


NAN = float("nan")
VALUES = {
    "boolean": (pa.bool_(), [False, True]),
    "int": (pa.int32(), [-(2**31), -1, 0, 2**31 - 1]),
    "long": (pa.int64(), [-(2**63), 0, 2**53, 2**53 + 1]),
    "float": (pa.float32(), [float("-inf"), -1.5, -0.0, 0.0, 0.1, NAN]),
    "double": (pa.float64(), [-1e300, -5e-324, -0.0, 0.0, 0.1, float("inf"), NAN]),
    "decimal": (pa.decimal128(38, 2), [Decimal("-1" + "0" * 30), Decimal("-0.01"), Decimal(2**64), Decimal(2**65)]),
    "date": (pa.date32(), [date(1969, 12, 31), date(2025, 2, 12)]),
    "time": (pa.time64("us"), [time(0), time(0, 0, 0, 1)]),
    "timestamp": (pa.timestamp("us", "UTC"), [datetime(1960, 1, 1, tzinfo=UTC), at(12)]),
    "string": (pa.string(), ["", "\0", "\0\0", "\0a", "\n", "a", "a\0", "é"]),
    "binary": (pa.binary(), [b"", b"\0", b"\0\xff", b"\x01", b"\xff"]),
    "fixed": (pa.binary(2), [b"\0\0", b"\0\1"]),
    "uuid": (pa.uuid(), [uuid.UUID(int=1).bytes, uuid.UUID(int=2**127).bytes]),
    "list": (pa.list_(pa.list_(pa.string())), [[], [None], [[]], [[], []], [[None]], [["a"], ["b"]], [["a", "b"]]]),
    "struct": (
        pa.struct([("a", pa.string()), ("b", pa.string()), ("c", pa.bool_())]),
        [{}, {"a": "", "b": "x"}, {"a": "x"}, {"a": "x", "b": "", "c": True}],
    ),
    "map": (pa.map_(pa.string(), pa.float64()), [[], [("a", None)], [("a", 1), ("b", NAN)], [("a", NAN), ("b", 1)]]),
}


def test_values_of_every_type_are_told_apart_sorted_and_spelt_as_cat_spells_them(lakehand, lake):
    """Each row has one value, so nothing else tells it from the others. They are written in the order of `diff`."""
    rows = [{}] + [{name: value} for name, (_, values) in reversed(VALUES.items()) for value in values]
    data = pa.table({name: pa.array([row.get(name) for row in rows], kind) for name, (kind, _) in VALUES.items()})
    table = lake.catalog.create_table("sales.orders", data.schema)
    table.append(data)
    start = table.current_snapshot().snapshot_id
    printed = lakehand("cat", TABLE, "--format", "jsonl").stdout.splitlines()
    table.overwrite(pa.concat_tables(data.slice(row, 1) for row in range(1, len(rows), 2)))
    expected = [f'{{"change":"delete","before":{row},"after":null}}' for row in printed[::2]]
    assert lakehand("diff", TABLE, "--from", start, "--rows").stdout.splitlines() == expected

    half = table.current_snapshot().snapshot_id
    table.delete()
    expected = [f'{{"change":"insert","before":null,"after":{row}}}' for row in printed[1::2]]
    assert lakehand("diff", TABLE, "--from", "main", "--to", half, "--rows").stdout.splitlines() == expected


def test_neither_the_order_of_a_map_nor_the_bits_of_a_nan_are_a_difference(lakehand, lake):
    table = lake.catalog.create_table("sales.orders", pa.schema([("m", pa.list_(pa.map_(pa.int32(), pa.float64())))]))
    start = append(table, {"m": [[(1, NAN), (2, 2.0)]]})
    overwrite(table, {"m": [[(2, 2.0), (1, -NAN)]]})
    assert counts(lakehand.json("diff", TABLE, "--from", start)) == (0, None, 0)


def test_both_sides_are_read_in_the_later_schema_in_either_direction(lakehand, orders):
    append(orders, order(1), order(2))
    start = append(orders, order(3))
    with orders.update_schema() as schema:
        schema.rename_column("region", "area").update_column("id", types.LongType()).delete_column("note")
    with orders.update_schema() as schema:
        schema.add_column("note", types.StringType())
    result = lakehand.json("diff", TABLE, "--from", start)
    assert (counts(result), len(result["schema_changes"])) == ((0, None, 0), 4)
    assert "renamed region to area" in lakehand("diff", TABLE, "--from", start).stdout

    old, filled, large = ({"id": key, "area": "eu", "note": note} for key, note in [(2, None), (2, "b"), (2**40, None)])
    end = overwrite(orders, old | {"id": 1}, filled, old | {"id": 3}, large)
    assert changes(lakehand, "--from", start, "--key", "id") == [("update", old, filled), ("insert", None, large)]
    mirrored = [("update", filled, old), ("delete", large, None)]
    assert changes(lakehand, "--from", end, "--to", start, "--key", "id") == mirrored


def test_a_column_may_have_been_made_required_since(lakehand, orders):
    start = append(orders, order(None), order(1))
    orders.delete("id is null")
    with orders.update_schema(allow_incompatible_changes=True) as schema:
        schema.update_column("id", required=True)
    assert changes(lakehand, "--from", start) == [("delete", order(None), None)]


@pytest.mark.parametrize(("kind", "cause"), [("variant", "variant"), ("long", "from string to long")])
def test_a_column_that_cannot_be_compared_is_left_out_with_a_warning(lakehand, lake, orders, kind, cause):
    start = append(orders, order(1))
    overwrite(orders, order(1, note="b"), order(2))

    def retype(metadata):
        fields = [
            field | {"type": kind} if field["name"] == "note" else field for field in metadata["schemas"][0]["fields"]
        ]
        metadata["schemas"].append({"type": "struct", "schema-id": 1, "fields": fields})
        metadata["current-schema-id"] = 1

    lake.edit("sales.orders", retype)
    result = lakehand.json("diff", TABLE, "--from", start, "--rows")
    assert result["rows"] == [{"change": "insert", "before": None, "after": {"id": 2, "region": "eu"}}]
    [warning] = result["warnings"]
    assert (result["columns_left_out"], "'note'" in warning, cause in warning) == (["note"], True, True)


def test_branches_tags_and_a_moved_table_are_compared(lakehand, orders):
    base = append(orders, order(1))
    orders.manage_snapshots().create_branch(base, "audit").create_tag(base, "base").commit()
    orders.append(arrow(orders, [order(2)]), branch="audit")
    append(orders, order(3))
    assert changes(lakehand, "--from", "audit") == [("delete", order(2), None), ("insert", None, order(3))]
    assert counts(lakehand.json("diff", TABLE, "--from", "base", "--to", "audit")) == (1, None, 0)
    assert changes(lakehand, "--from", "main") == []

    shutil.move(local(orders.location()), lakehand.folder / "moved")
    metadata = f"./moved/metadata/{local(orders.metadata_location).name}"
    assert "--moved" in lakehand("diff", metadata, "--from", "base", code=1).stderr
    assert changes(lakehand, "--from", "base", "--moved", table=metadata) == [("insert", None, order(3))]


def test_the_text_lists_only_the_partitions_with_the_most_changes(lakehand, orders):
    partition_by(orders, "id")
    start = append(orders, order(0))
    append(orders, *(order(key) for key in range(30)), order(25, note="b"))
    lines = lakehand("diff", TABLE, "--from", start).stdout.splitlines()
    rows = [line.split() for line in lines if line.startswith(("id=", "("))]
    assert (len(rows), rows[0], rows[-1][0], rows[-1][-2:]) == (20, ["id=25", "2", "0"], "(11", ["11", "0"])
    assert len(lakehand.json("diff", TABLE, "--from", start)["partitions"]) == 30


def test_a_difference_beyond_the_memory_spills_and_keeps_its_order(lakehand, orders):
    rng = random.Random(0)
    before = [order(rng.randrange(30_000), note=f"{rng.random():.60f}") for _ in range(20_000)]
    before.append(order(7, note="long" * 100_000))
    after = [row | {"region": "us"} if rng.random() < 0.1 else row for row in before if rng.random() < 0.9]
    start, end = append(orders, *before), overwrite(orders, *rng.sample(after, len(after)))
    small, words = ("--memory", "1MB", "--threads", "2"), ("diff", TABLE, "--from", start, "--rows", "--key", "id")
    check(lakehand, start, end, before, after, *small, key=("id",))
    assert lakehand(*words, *small).raw == lakehand(*words, "--threads", "3").raw
    # Only the run with little memory needs the folder to spill to.
    nowhere = {"TMPDIR": str(lakehand.folder / "missing")}
    assert "--spill-dir" in lakehand(*words, *small, env=nowhere, code=1).stderr
    lakehand(*words, env=nowhere)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "--from"),
        (("--from", "nothing"), "--from"),
        (("--from", "main", "--to", "12345"), "--to"),
        (("--from", "main", "--key", "regoin"), "region"),
        (("--from", "main", "--key", ""), "--key"),
        (("--from", "main", "--key", "id.x"), "id is not a struct"),
    ],
)
def test_wrong_arguments_are_named(lakehand, orders, words, message):
    append(orders, order(1))
    assert message in lakehand("diff", TABLE, *words, code=2).stderr


def printed(rows):
    """The rows of a feed, as `cat` prints them."""
    return [{"id": row["id"], "ts": f"{row['ts']:%FT%TZ}", "v": row["v"]} for row in rows.values()]


def test_silver_days_are_compared_by_the_pipelines_key(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    assert "cdc snapshot" in lakehand("diff", "orders", "--from", "2025-02-10", code=1).stderr
    events = [
        {name: change.get(name) for name in ("Op", "id", "ts", "v")} for change in random_changes(1, 200, keys=60)
    ]
    feed.ingest(*events)
    for day in (10, 11, 13):
        feed.run("snapshot", "--date", f"2025-02-{day}")
    days = {day: printed(feed.day(day)) for day in (10, 11, 13)}
    assert feed.day(11) == model(events, before=at(11))

    result = check(lakehand, "2025-02-11", "2025-02-10", days[11], days[10], key=("id",), table="orders")
    assert all(counts(result))
    result = lakehand.json("diff", "orders", "--from", "2025-02-10")
    assert (result["to"], result["key"], list(by_partition(result))) == ("2025-02-13", ["id"], [""])
    found = changes(lakehand, "--from", "2025-02-10", table="orders")
    assert Counter(map(spelt, found)) == Counter(map(spelt, plain_changes(days[10], days[13], ["id"])))
    for wrong in ("2025-02-12", "12/02/2025"):
        assert "2025-02-10 to 2025-02-11, 2025-02-13" in lakehand("diff", "orders", "--from", wrong, code=2).stderr


def test_a_column_that_came_between_two_days_is_listed(lakehand):
    feed = Feed(lakehand, silver={"retain": "forever"})
    feed.ingest(up(1, at(9)), up(2, at(9)))
    feed.run("snapshot", "--date", "2025-02-10")
    feed.ingest(up(2, at(10), extra="new"))
    feed.run("snapshot", "--date", "2025-02-11")
    result = lakehand.json("diff", "orders", "--from", "2025-02-10")
    assert (counts(result), [change["column"] for change in result["schema_changes"]]) == ((0, 1, 0), ["extra"])


def test_a_hudi_table_is_compared_by_instants(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(1), "a"), up(2, at(1), "a"), up(3, at(5), "a"))
    [untouched] = feed.bronze.glob("*/*/day=5/*.parquet")
    feed.ingest(delete(1, at(2)), up(2, at(2), "b"), up(4, at(2), "a"))
    first, second = (instant["instant"] for instant in lakehand.json("show", "./bronze")["timeline"])
    zero(untouched)
    result = lakehand.json("diff", "./bronze", "--from", first)
    assert (result["from"], result["to"], result["key"]) == (first, second, ["id"])
    assert by_partition(result) == {"year=2025/month=2/day=1": (0, 0, 1), "year=2025/month=2/day=2": (1, 1, 0)}
    assert "timeline" in lakehand("diff", "./bronze", "--from", "2020-01-01", code=1).stderr
