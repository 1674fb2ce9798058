"""`cat` on tables that PyIceberg wrote, and the options that Iceberg and Hudi share."""

import csv
import io
import json
import re
import shlex
import shutil
import unicodedata
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import StringType

import lakehand as api
from support import BINARY
from support.cdc import Feed, at, up
from support.copies import data_files, delete_positions
from support.iceberg_files import local
from support.terminal import on_terminal

TABLE = "lake:sales.orders"


@pytest.fixture
def lake(lake):
    lake.catalog.create_namespace("sales")
    return lake


def create(lake, *appends, **properties):
    appends = [pa.table(rows) for rows in appends]
    table = lake.catalog.create_table("sales.orders", appends[0].schema, properties=properties)
    for rows in appends:
        table.append(rows)
    return table


def add_columns(lake, **named):
    """Adds columns of types that PyIceberg cannot write. Their ids start at 100."""

    def change(metadata):
        fields = metadata["schemas"][-1]["fields"]
        for number, (name, kind) in enumerate(named.items(), 100):
            more = kind if isinstance(kind, dict) and "initial-default" in kind else {"type": kind}
            fields.append({"id": number, "name": name, "required": False} | more)
        metadata.update({"format-version": 3, "next-row-id": 0, "last-column-id": 200})

    lake.edit("sales.orders", change)


def rows_of(lakehand, *words, table=TABLE):
    return lakehand.json("cat", table, *words)["rows"]


def column(lakehand, name, *words, table=TABLE):
    return sorted(row[name] for row in rows_of(lakehand, *words, table=table))


def exported(lakehand, *words, table=TABLE):
    return pq.ParquetFile(pa.BufferReader(lakehand("cat", table, "--format", "parquet", *words).raw))


def refusal(lakehand, *words, code=2, table=TABLE):
    run = lakehand("cat", table, *words, code=code)
    assert run.raw == b""
    return " ".join(run.stderr.split())


def test_a_table_is_named_by_its_entry_its_folder_or_a_metadata_file(lakehand, lake):
    table = create(lake, {"id": [1, 2], "note": ["a,b", None]})
    for name in (TABLE, local(table.location()), lake.metadata_file("sales.orders")):
        assert lakehand("cat", name).stdout == 'id,note\n1,"a,b"\n2,\n'


def test_a_location_without_a_table_is_unsupported(lakehand, lake):
    (lakehand.folder / "empty").mkdir()
    for location in ("./empty", "./absent", "./absent.metadata.json"):
        error = lakehand.json("cat", location, code=1)["error"]
        assert (error["kind"], "not a Hudi table" in error["hint"]) == ("unsupported", True)
    assert lakehand.json("cat", "lake:sales.absent", code=1)["error"]["kind"] == "not_found"


def test_a_moved_table_is_read_with_moved(lakehand, lake):
    shutil.move(local(create(lake, {"id": [1]}).location()), lakehand.folder / "moved")
    assert "add --moved" in refusal(lakehand, table="./moved", code=1)
    assert rows_of(lakehand, "--moved", table="./moved") == [{"id": 1}]
    assert "as in ./moved" in refusal(lakehand, table="moved")


def test_a_table_without_a_snapshot_has_columns_and_no_rows(lakehand, lake):
    lake.create("sales.orders", appends=0)
    assert lakehand("cat", TABLE).stdout == "id,note\n"
    assert lakehand("cat", TABLE, "--format", "table").stdout == "id  note\n--  ----\n0 rows\n"
    assert exported(lakehand).read().to_pydict() == {"id": [], "note": []}


def test_as_of_reads_a_snapshot_in_its_own_schema(lakehand, lake):
    table = create(lake, {"id": [1], "old": ["a"]})
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(first, "before").commit()
    table.update_schema().rename_column("old", "new").add_column("more", StringType()).commit()
    table.overwrite(pa.table({"id": [2], "new": ["b"], "more": ["c"]}))
    assert rows_of(lakehand) == rows_of(lakehand, "--as-of", "main") == [{"id": 2, "new": "b", "more": "c"}]
    for ref in (first, "before"):
        assert rows_of(lakehand, "--as-of", ref, "--where", "old = 'a'") == [{"id": 1, "old": "a"}]
    assert "did you mean 'before'" in refusal(lakehand, "--as-of", "befor")


def test_columns_come_in_the_order_given_however_they_are_typed(lakehand, lake):
    names = ["id", "Unit Price", "a,b", "Größe", "tag", "TAG"]
    create(lake, {name: [number] for number, name in enumerate(names)} | {"place": [{"city": "Oslo"}]})
    typed = ' unit price , "A,B",`ID`,GRÖßE,TAG'
    assert lakehand("cat", TABLE, "--columns", typed).stdout == 'Unit Price,"a,b",id,Größe,TAG\n1,2,0,3,5\n'
    assert rows_of(lakehand, "--columns", "id", "--where", "place.CITY = 'Oslo'") == [{"id": 0}]
    for typed, words in {
        "id,unit_price": 'no column unit_price; did you mean "Unit Price"?',
        "nothing-like-it": 'The columns are: id, "Unit Price"',
        "Tag": "could be the column tag or TAG",
        "id,ID": "id is named twice",
        "id,": "a name is missing",
        '"id': "a quote is not closed",
        "place.city": "Name place instead",
    }.items():
        assert words in refusal(lakehand, "--columns", typed)


def test_the_order_is_stable_and_a_limit_takes_its_start(lakehand, lake):
    create(
        lake,
        *({"id": range(start, start + size)} for start, size in [(0, 3), (10, 70_000), (80_000, 5), (90_000, 900)]),
    )
    lines = lakehand("cat", TABLE, "--threads", 1).stdout.splitlines()
    assert len(lines) == 70_909
    assert lakehand("cat", TABLE, "--threads", 7).stdout.splitlines() == lines
    for limit in (0, 10, 903, 70_907, 10**12):
        assert lakehand("cat", TABLE, "--limit", limit, "--threads", 7).stdout.splitlines() == lines[: limit + 1]
    for words in ((), ("--memory", "1MB")):
        assert exported(lakehand, *words).read()["id"].to_pylist() == [int(line) for line in lines[1:]]
    assert "not a number of rows" in refusal(lakehand, "--limit=-1")


def test_files_that_a_limit_or_a_condition_does_not_need_may_be_gone(lakehand, lake):
    table = create(lake, *({"id": range(start, start + 20)} for start in (0, 100, 200)))
    [first] = column(lakehand, "id", "--limit", 1)
    for path in map(local, data_files(table)):
        if first not in pq.read_table(path)["id"].to_pylist():
            path.unlink()
    assert column(lakehand, "id", "--limit", 10) == list(range(first, first + 10))
    assert column(lakehand, "id", "--where", f"id between {first} and {first + 1}") == [first, first + 1]
    run = lakehand("cat", TABLE, code=1)
    assert len(run.stdout.splitlines()) == 21
    assert ".parquet" in run.stderr


@pytest.mark.parametrize("kind", ["csv", "table", "parquet"])
def test_a_closed_pipe_ends_it_quietly(lakehand, lake, kind):
    create(lake, *[{"id": range(150_000)}] * 2)
    with lakehand.start("cat", TABLE, "--format", kind) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_parquet_holds_nothing_of_a_deleted_row(lakehand, lake):
    names = ["zz-erased"] + ["kept", "also"] * 500
    table = create(lake, {"id": [987_654_321, *range(1000)], "name": names})
    delete_positions(table, [(data_files(table)[0], 0)])
    for words in ((), ("--memory", "1MB")):
        raw = lakehand("cat", TABLE, "--format", "parquet", *words).raw
        file = pq.ParquetFile(pa.BufferReader(raw), read_dictionary=["name"])
        assert file.metadata.row_group(0).column(0).statistics.max == 999
        assert file.read()["name"].chunk(0).dictionary.to_pylist() == ["kept", "also"]
        assert b"erased" not in raw


def test_parquet_stores_a_decimal_as_the_format_of_its_table_does(lakehand, lake):
    amount = Decimal("-12.34")
    iceberg = local(create(lake, {"amount": pa.array([amount], pa.decimal128(12, 2))}).location())
    Feed(lakehand).ingest(up(1, at(1), amount=amount))
    for table, stored in (("./bronze", "FIXED_LEN_BYTE_ARRAY"), (iceberg, "INT64")):
        file = exported(lakehand, "--columns", "amount", table=table)
        assert (file.schema.column(0).physical_type, file.read().to_pydict()) == (stored, {"amount": [amount]})


ID = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
MOMENT = datetime(1969, 12, 31, 23, 59, 59, 500_000)
# Each column has its type, a value, and that value in JSON.
TYPES = {
    "flag": (pa.bool_(), True, True),
    "small": (pa.float32(), 0.5, 0.5),
    "amount": (pa.decimal128(9, 3), Decimal("-0.050"), -0.05),
    "day": (pa.date32(), date(1, 1, 1), "0001-01-01"),
    "clock": (pa.time64("us"), time(8, 30, 0, 1), "08:30:00.000001"),
    "local": (pa.timestamp("us"), MOMENT, "1969-12-31T23:59:59.500"),
    "at": (pa.timestamp("us", "UTC"), MOMENT.replace(tzinfo=UTC), "1969-12-31T23:59:59.500Z"),
    "id": (pa.uuid(), ID, str(ID)),
    "fixed": (pa.binary(2), b"\xff\x00", "/wA="),
    "bytes": (pa.binary(), b"", ""),
    "by_day": (pa.map_(pa.date32(), pa.string()), [(date(2025, 2, 12), "a")], {"2025-02-12": "a"}),
    "by_struct": (pa.map_(pa.struct({"k": pa.int32()}), pa.bool_()), [({"k": 1}, None)], {'{"k":1}': None}),
    "tags": (pa.list_(pa.string()), ["a", None], ["a", None]),
}


def test_every_format_takes_every_type(lakehand, lake):
    written = pa.table({name: pa.array([value, None], kind) for name, (kind, value, _) in TYPES.items()})
    create(lake, written)
    nanos = "2025-02-12T08:30:00.000000001"
    required = {"id": 150, "name": "id", "required": True, "type": "uuid"}
    added = {"ns": nanos, "ns_at": nanos + "Z", "nothing": None, "late": None}
    add_columns(
        lake,
        ns={"type": "timestamp_ns", "initial-default": nanos},
        ns_at={"type": "timestamptz_ns", "initial-default": nanos + "+00:00"},
        nothing="unknown",
        late={"type": "struct", "fields": [required]},
    )
    expected = [{name: shown for name, (_, _, shown) in TYPES.items()} | added, dict.fromkeys(TYPES) | added]
    assert rows_of(lakehand) == expected
    assert [json.loads(line) for line in lakehand("cat", TABLE, "--format", "jsonl").stdout.splitlines()] == expected
    first, second = csv.DictReader(io.StringIO(lakehand("cat", TABLE).stdout))
    assert (first["id"], first["amount"], first["by_day"], second["id"]) == (
        str(ID),
        "-0.050",
        '{"2025-02-12":"a"}',
        "",
    )
    shown = lakehand("cat", TABLE, "--format", "table").stdout.splitlines()
    assert shown[2].split() == [value or ("NULL" if name in added else '""') for name, value in first.items()]

    back = exported(lakehand).read()
    assert back.select(TYPES).to_pylist() == written.to_pylist()
    assert [str(back[name].type) for name in ("id", "local", "ns", "ns_at", "nothing")] == [
        *("extension<arrow.uuid>", "timestamp[us]", "timestamp[ns]", "timestamp[ns, tz=UTC]", "null")
    ]
    assert (back["ns"].cast(pa.int64())[0].as_py() % 1000, back["late"].null_count) == (1, 2)
    condition = (
        f"id = '{str(ID).upper()}' and fixed = x'FF00' and clock > '8:30' and ns = '{nanos}' and nothing is null"
    )
    assert rows_of(lakehand, "--where", condition) == expected[:1]


def test_a_column_that_cannot_be_read_is_refused_with_the_columns_that_can(lakehand, lake):
    create(lake, {"id": [1], "it's": ["a"]})
    add_columns(lake, payload="variant")
    message = refusal(lakehand, code=1)
    assert "payload" in message
    assert "variant" in message
    assert rows_of(lakehand, *shlex.split(message.partition(" use ")[2])) == [{"id": 1, "it's": "a"}]
    assert "variant" in refusal(lakehand, "--columns", "id", "--where", "payload.kind = 1", code=1)


def test_options_of_the_other_format_are_explained(lakehand, lake):
    create(lake, {"id": [1]})
    assert "is for Hudi tables, but lake:sales.orders is an Iceberg table" in refusal(lakehand, "--meta-columns")
    assert "Use --where" in refusal(lakehand, "--partition", "day=1")
    Feed(lakehand).ingest(up(1, at(1)))
    assert "--moved is for Iceberg tables" in refusal(lakehand, "--moved", table="./bronze")


def test_a_pipeline_gives_its_bronze_table_with_the_same_options(lakehand):
    feed = Feed(lakehand)
    assert "`lakehand cdc ingest orders` makes it" in refusal(lakehand, table="orders", code=1)
    feed.ingest(*(up(key, at(1 + key % 3), f"v{key}") for key in range(12)))
    assert lakehand("cat", "orders").raw == lakehand("cat", "./bronze", "--as-of", "0s").raw
    assert column(lakehand, "v", "--columns", "V", "--where", "ts >= '2025-02-03' and id < 8", table="orders") == [
        "v2",
        "v5",
    ]
    assert rows_of(lakehand, "--limit", 5, table="orders") == rows_of(lakehand, table="orders")[:5]
    words = ("--where", "_hoodie_record_key = '7'", "--columns", "id,_hoodie_partition_path")
    assert rows_of(lakehand, *words, table="orders") == [{"id": 7, "_hoodie_partition_path": "year=2025/month=2/day=2"}]
    [row] = rows_of(lakehand, *words, "--meta-columns", table="orders")
    assert (len(row), list(row)[-2:]) == (6, ["id", "_hoodie_partition_path"])
    assert "Did you mean the pipeline 'orders'?" in refusal(lakehand, table="Order")


def width_of(line):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) == "W" else 1 for c in line)


def test_a_table_is_aligned_and_keeps_nulls_and_text_apart(lakehand, lake):
    notes = [None, "NULL", "", " a", "東京", "e\u0301", "\x1b[2J\n\u202e"]
    create(lake, {">Note": notes, "id": [1, 20, 300, None, 5, 6, 7]})
    assert lakehand("cat", TABLE, "--format", "table").stdout.splitlines() == [
        ">Note              id",
        "---------------  ----",
        "NULL                1",
        '"NULL"             20',
        '""                300',
        '" a"             NULL',
        "東京                5",
        "e\u0301                   6",
        "\\x1b[2J\\n\\u202e     7",
        "7 rows",
    ]


def test_a_table_fits_a_terminal_and_says_what_it_cut(lakehand, lake):
    create(lake, {"id": [10**17, 2], "note": ["長" * 200, "short"], "at": [at(12), None]})
    assert "長" * 200 in lakehand("cat", TABLE, "--format", "table").stdout
    for columns in (30, 61, 80):
        shown = on_terminal(lakehand, columns, "cat", TABLE, "--format", "table")
        assert max(map(width_of, shown.splitlines())) <= columns
        assert all(words in shown for words in (str(10**17), "2025-02-12T00:00:00Z", "長…", "short", "are cut"))
        assert ("-- row 2" in shown) == (columns == 30)


def test_a_long_table_repeats_its_header_only_when_a_column_widens(lakehand, lake):
    create(lake, {"n": [1] * 2500 + [1000] + [2] * 2000})
    shown = lakehand("cat", TABLE, "--format", "table").stdout
    assert re.findall(r"^-+$", shown, flags=re.MULTILINE) == ["-", "----"]
    assert shown.endswith("   2\n4,501 rows\n")


def test_the_python_function_takes_python_values(lakehand, lake, monkeypatch):
    monkeypatch.setenv("LAKEHAND_BINARY", str(BINARY))
    table = create(lake, {"id": [1, 2, 3], 'a,"b"': ["x", "y", "z"]})
    options = {"columns": ['a,"b"', "ID"], "where": "id > 1", "cwd": lakehand.folder, "env": lakehand.env}
    for as_of in (table.current_snapshot().snapshot_id, timedelta(0), datetime.now(UTC)):
        assert api.cat(TABLE, as_of=as_of, limit=1, **options)["rows"] == [{'a,"b"': "y", "id": 2}]
    assert api.cat(TABLE, limit=0, **options)["rows"] == []
