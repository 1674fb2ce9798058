"""Which values a table's rows have: columns by field id, in every file format, and in imported files."""

import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import DecimalType, DoubleType, LongType, StringType

from support import crafted
from support.assembled_table import AssembledTable, column, list_of, map_of, rows_with, stored, struct_of
from support.catalogs import Lake

FORMS = ["parquet", "orc", "avro"]
MAPPING = "schema.name-mapping.default"
ID = stored(1, "id", pa.int64())


def read(lakehand, table, *words):
    metadata = table.commit() if isinstance(table, AssembledTable) else table.metadata_location
    return pq.ParquetFile(pa.BufferReader(lakehand("cat", metadata, "--format", "parquet", *words).raw)).read()


def values(lakehand, table, *words):
    return read(lakehand, table, *words).to_pydict()


def refusal(lakehand, table, *words):
    return " ".join(lakehand("cat", table.commit(), *words, code=1).stderr.split())


def test_an_evolved_table_reads_as_in_pyiceberg(lakehand):
    lake = Lake(lakehand.folder, "lake")
    lake.catalog.create_namespace("db")
    point = pa.struct([("x", pa.int32()), ("y", pa.float32()), ("old", pa.string())])
    one = {"x": 1, "y": 0.1, "old": "gone"}
    rows = rows_with(
        (pa.field("id", pa.int32()), [1, 2]),
        (pa.field("note", pa.string()), ["dropped", "too"]),
        (pa.field("price", pa.decimal128(5, 2)), [Decimal("-1.25"), None]),
        (pa.field("at", point), [one, None]),
        (pa.field("route", pa.list_(point)), [[one, None], []]),
        (pa.field("stops", pa.map_(pa.string(), point)), [[("a", one)], None]),
    )
    table = lake.catalog.create_table("db.t", rows.schema)
    table.append(rows)
    for parent in [("at",), ("route", "element"), ("stops", "value")]:
        with table.update_schema() as update:
            update.update_column((*parent, "x"), LongType()).update_column((*parent, "y"), DoubleType())
            update.delete_column((*parent, "old"))
        with table.update_schema() as update:
            update.rename_column((*parent, "x"), "east").add_column((*parent, "old"), StringType())
    with table.update_schema() as update:
        update.delete_column("note").update_column("price", DecimalType(20, 2)).move_first("stops")
    with table.update_schema() as update:
        update.add_column("note", StringType())
    found = read(lakehand, table).to_pylist()
    assert found == table.scan().to_arrow().to_pylist()
    assert found[0]["note"] is None
    assert found[0]["route"] == [{"east": 1, "y": pytest.approx(0.1), "old": None}, None]


@pytest.mark.parametrize("form", FORMS)
def test_columns_go_by_id_at_every_depth(lakehand, form):
    def point(first):
        return pa.struct([stored(first, "x", pa.int32()), stored(first + 1, "y", pa.string())])

    def evolved(first):
        return struct_of(column(first + 2, "x", "int", initial_default=7), column(first, "y", "long"))

    table = AssembledTable(
        lakehand.folder,
        column(2, "a", "double"),
        column(1, "A", "string"),
        column(3, "at", evolved(10)),
        column(4, "route", list_of(20, evolved(21))),
        column(5, "stops", map_of(30, "long", evolved(32))),
        column(6, "day", "timestamp"),
        column(7, "when", "timestamptz"),
        column(8, "price", "decimal(30, 2)"),
        column(9, "flag", "boolean"),
    )
    one, far = {"x": 1, "y": "dropped"}, [datetime(1, 1, 1, tzinfo=UTC), datetime.max.replace(tzinfo=UTC), None]
    prices = [Decimal("-12.50"), None, Decimal("0.01")]
    rows = rows_with(
        (stored(1, "a", pa.string()), ["", None, "é"]),
        (stored(2, "A", pa.float32()), [0.5, None, -2]),
        (stored(3, "at", point(10)), [None, one, {}]),
        (stored(4, "route", pa.list_(point(21))), [[one, None], None, []]),
        (stored(5, "stops", pa.map_(pa.int32(), point(32))), [[], [(4, one), (5, None)], None]),
        (stored(6, "day", pa.date32()), [date(1969, 12, 31), None, date(9999, 12, 31)]),
        (stored(7, "when", pa.timestamp("us", "UTC")), far),
        (stored(8, "price", pa.decimal128(9, 2)), prices),
        (stored(9, "flag", pa.bool_()), [True, False, None]),
    )
    table.add(rows, form)
    new = {"x": 7, "y": 1}
    assert values(lakehand, table) == {
        "a": [0.5, None, -2],
        "A": ["", None, "é"],
        "at": [None, new, {"x": 7, "y": None}],
        "route": [[new, None], None, []],
        "stops": [[], [(4, new), (5, None)], None],
        "day": [datetime.fromisoformat("1969-12-31"), None, datetime.fromisoformat("9999-12-31")],
        "when": far,
        "price": prices,
        "flag": [True, False, None],
    }


@pytest.mark.parametrize("form", FORMS)
def test_a_missing_column_has_its_partition_value_or_mapped_name_or_default(lakehand, form):
    mapping = [
        {"field-id": 1, "names": ["key", "old_key"]},
        {"field-id": 2, "names": ["region"]},
        {
            "field-id": 3,
            "names": ["tags"],
            "fields": [{"names": ["element"], "fields": [{"field-id": 11, "names": ["n"]}]}],
        },
        {"names": ["note"]},
    ]
    table = AssembledTable(
        lakehand.folder,
        column(1, "id", "long", initial_default=-1),
        column(2, "region", "string"),
        column(3, "tags", list_of(10, struct_of(column(11, "number", "long")))),
        column(4, "note", "string", initial_default="none"),
        column(
            5, "point", struct_of(column(12, "x", "int", initial_default=3), column(13, "y", "int")), initial_default={}
        ),
        column(
            6,
            "sizes",
            map_of(14, "string", list_of(16, "date")),
            initial_default={"keys": ["a"], "values": [["2025-02-12"]]},
        ),
        column(7, "KEY", "long"),
        identity=2,
        **{MAPPING: json.dumps(mapping)},
    )
    rows = pa.table({"note": ["unmapped"], "old_key": [5], "region": ["stale"], "tags": [[{"n": 8}]]})
    table.add(rows, form, part="eu")
    assert read(lakehand, table).to_pylist() == [
        {"id": 5, "region": "eu", "tags": [{"number": 8}], "note": "none", "point": {"x": 3, "y": None}}
        | {"sizes": [("a", [date(2025, 2, 12)])], "KEY": None}
    ]
    assert values(lakehand, table, "--columns", "note", "--where", "region = 'eu'") == {"note": ["none"]}


@pytest.mark.parametrize(("form", "expected"), [("parquet", [2, 1]), ("orc", [1, 2]), ("avro", [1, 2])])
def test_without_ids_or_a_mapping_parquet_goes_by_place_and_the_others_by_name(lakehand, form, expected):
    table = AssembledTable(lakehand.folder, column(1, "a", "long"), column(2, "b", "long"))
    table.add(pa.table({"b": [2], "a": [1]}), form)
    assert list(read(lakehand, table).to_pylist()[0].values()) == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_required_member_has_no_value_only_in_a_null_struct(lakehand, form):
    table = AssembledTable(lakehand.folder, column(2, "at", struct_of(column(3, "x", "long", required=True))))
    at = stored(2, "at", pa.struct([stored(3, "x", pa.int32())]))
    table.add(rows_with((at, [None, {"x": 1}])), form)
    table.add(rows_with((ID, [1])), form)
    assert values(lakehand, table) == {"at": [None, {"x": 1}, None]}
    table.add(rows_with((at, [None, {"x": None}])), form)
    assert "column 'at': 'x' is required" in refusal(lakehand, table)


def test_a_broken_mapping_stops_only_the_files_that_need_it(lakehand):
    table = AssembledTable(lakehand.folder, column(1, "id", "long"), **{MAPPING: "{}"})
    table.add(rows_with((ID, [1])))
    assert values(lakehand, table) == {"id": [1]}
    table.add(pa.table({"id": [2]}))
    assert f"00001.parquet: the table's property {MAPPING}" in refusal(lakehand, table)


KEY = uuid.UUID(int=2**127 + 5)
IMPORTED = [
    ("int", pa.int8(), -128, -128, "v < 0"),
    ("int", pa.uint16(), 65535, 65535, "v > 0"),
    ("long", pa.uint32(), 2**32 - 1, 2**32 - 1, "v > 0"),
    ("long", pa.uint64(), 2**63 - 1, 2**63 - 1, "v > 0"),
    ("double", pa.float32(), 1.5, 1.5, "v = 1.5"),
    ("decimal(20, 3)", pa.decimal128(5, 1), Decimal("1.5"), Decimal("1.5"), "v = 1.5"),
    ("time", pa.time32("ms"), 1500, time(0, 0, 1, 500000), "v > '00:00:01'"),
    ("time", pa.int64(), 1500, time(0, 0, 0, 1500), "v < '00:00:01'"),
    ("timestamptz", pa.timestamp("ms"), 1500, datetime.fromtimestamp(1.5, UTC), "v > '1970-01-01 00:00:01'"),
    ("timestamptz", pa.timestamp("ns"), -1, datetime.fromtimestamp(-1e-6, UTC), "v > '1969-12-31 23:59:59.999998'"),
    ("timestamp", pa.date32(), 1, datetime.fromisoformat("1970-01-02"), "v = '1970-01-02'"),
    ("string", pa.binary(), b"text", "text", "v = 'text'"),
    ("uuid", pa.binary(16), KEY.bytes, KEY, f"v = '{KEY}'"),
    ("uuid", pa.binary(), KEY.bytes, KEY, f"v = '{KEY}'"),
    ("uuid", pa.string(), str(KEY), KEY, f"v = '{KEY}'"),
    ("fixed[2]", pa.binary(), b"ab", b"ab", "v is not null"),
    ("long", pa.null(), None, None, "v is null"),
]


@pytest.mark.parametrize(("kind", "form", "value", "expected", "condition"), IMPORTED, ids=str)
def test_an_imported_type_is_converted_and_so_are_its_bounds(lakehand, kind, form, value, expected, condition):
    table = AssembledTable(lakehand.folder, column(1, "v", kind))
    table.add(rows_with((stored(1, "v", form), [value, None])), options={"store_decimal_as_integer": True})
    assert values(lakehand, table, "--where", f"{condition} or v is null") == {"v": [expected, None]}
    assert values(lakehand, table, "--where", condition)["v"][0] == expected


def test_int96_keeps_far_years_in_microseconds_and_all_digits_in_nanoseconds(lakehand):
    table = AssembledTable(lakehand.folder, column(1, "far", "timestamptz"), column(2, "fine", "timestamp_ns"))
    far = datetime(9999, 12, 31, tzinfo=UTC)
    rows = rows_with(
        (stored(1, "far", pa.timestamp("us", "UTC")), [far]), (stored(2, "fine", pa.timestamp("ns")), [1001])
    )
    table.add(rows, options={"use_deprecated_int96_timestamps": True})
    assert values(lakehand, table, "--columns", "far") == {"far": [far]}
    assert read(lakehand, table, "--columns", "fine")["fine"][0].value == 1001


def test_orc_keeps_nanoseconds(lakehand):
    table = AssembledTable(lakehand.folder, column(1, "at", "timestamp_ns"))
    marked = pa.field("at", pa.timestamp("ns"), metadata={"iceberg.id": "1", "iceberg.timestamp-unit": "NANOS"})
    table.add(rows_with((marked, [1001])), "orc")
    table.add(rows_with((marked.remove_metadata(), [2002])), "orc")
    assert [at.value for at in read(lakehand, table)["at"]] == [1001, 2002]


def test_a_list_whose_element_has_another_name_is_mapped(lakehand):
    mapping = [
        {"field-id": 1, "names": ["v"], "fields": [{"names": ["element"], "fields": [{"field-id": 3, "names": ["n"]}]}]}
    ]
    table = AssembledTable(
        lakehand.folder, column(1, "v", list_of(2, struct_of(column(3, "n", "long")))), **{MAPPING: json.dumps(mapping)}
    )
    table.add(pa.table({"v": [[{"n": 1}]]}), options={"use_compliant_nested_type": False})
    assert values(lakehand, table) == {"v": [[{"n": 1}]]}


def test_a_list_of_two_levels_is_read(lakehand):
    """Hive and old Spark wrote `optional group v (LIST) { repeated int64 id }`. Here it holds [7, 8] and null."""

    def levels(*numbers):
        return (2 * len(numbers)).to_bytes(4, "little") + b"".join(bytes([2, number]) for number in numbers)

    fields = {3: crafted.i32(crafted.OPTIONAL), 4: (crafted.BINARY, b"\x01v"), 5: crafted.i32(1), 6: crafted.i32(3)}
    nodes = [crafted.group(), crafted.struct(fields), crafted.leaf(repetition=crafted.REPEATED)]
    page = crafted.data_page(levels(0, 1, 0) + levels(2, 2, 0) + b"".join(n.to_bytes(8, "little") for n in (7, 8)), 3)
    table = AssembledTable(lakehand.folder, column(1, "v", list_of(2, "long")))
    (table.folder / "old.parquet").write_bytes(crafted.parquet_file(page, nodes, rows=2, values=3))
    table.add_file(table.folder / "old.parquet", record_count=2)
    assert values(lakehand, table) == {"v": [[7, 8], None]}


def test_avros_own_maps_and_logical_types(lakehand):
    kinds = {
        "m": ({"type": "map", "values": ["null", "int"]}, map_of(10, "string", "long")),
        "t": ({"type": "int", "logicalType": "time-millis"}, "time"),
        "f": ({"type": "fixed", "name": "f", "size": 16}, "uuid"),
        "e": ({"type": "enum", "name": "e", "symbols": ["a", "b"]}, "string"),
        "u": (["int", "string"], "string"),
    }
    table = AssembledTable(lakehand.folder, *(column(n, name, kinds[name][1]) for n, name in enumerate(kinds, 1)))
    schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": kinds[name][0]} for name in kinds]}
    with (table.folder / "own.avro").open("wb") as file:
        fastavro.writer(file, schema, [{"m": {"a": 1, "b": None}, "t": time(1), "f": KEY.bytes, "e": "b", "u": 1}])
    table.add_file(table.folder / "own.avro", record_count=1)
    assert read(lakehand, table, "--columns", "m,t,f,e").to_pylist() == [
        {"m": [("a", 1), ("b", None)], "t": time(1), "f": KEY, "e": "b"}
    ]
    assert "own.avro: column 'u': it is stored as" in refusal(lakehand, table)


def test_a_variant_does_not_stop_the_other_columns(lakehand):
    table = AssembledTable(lakehand.folder, column(1, "v", "variant"), column(2, "id", "int"))
    path = table.folder / "variant.parquet"
    duckdb.sql(f"COPY (SELECT {{'a': 1}}::VARIANT AS v, 5 AS id) TO '{path}' (FIELD_IDS {{v: 1, id: 2}})")
    table.add_file(path, record_count=1)
    assert values(lakehand, table, "--columns", "id") == {"id": [5]}


@pytest.mark.parametrize(
    ("field", "form", "value", "words"),
    [
        (column(1, "v", "long"), pa.string(), "1", "column 'v': it is stored as string"),
        (column(1, "v", "int"), pa.uint32(), 2**31, "column 'v': cannot convert"),
        (column(1, "v", "timestamp_ns"), pa.date32(), date(9999, 1, 1), "column 'v': a value lies outside"),
        (column(1, "v", "fixed[2]"), pa.binary(), b"abc", "column 'v': cannot convert"),
        (column(1, "v", struct_of(column(2, "x", "int"))), pa.int32(), 1, "column 'v': it is stored as int32"),
        (column(1, "v", "int", required=True), pa.int32(), None, "column 'v': 'v' is required"),
        (column(2, "v", "int", required=True), pa.int32(), 1, "column 'v': it is required"),
    ],
)
def test_a_value_that_would_change_is_refused(lakehand, field, form, value, words):
    table = AssembledTable(lakehand.folder, field)
    table.add(rows_with((stored(1, "v", form), [value])))
    assert f"00000.parquet: {words}" in refusal(lakehand, table)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("recorded", [20, 1 << 30])
def test_a_stale_size_loses_and_repeats_no_row(lakehand, form, recorded):
    table = AssembledTable(lakehand.folder, column(1, "id", "long"))
    options = {"row_group_size": 1000} if form == "parquet" else {}
    table.add(rows_with((ID, range(20_000))), form, options=options, file_size_in_bytes=recorded)
    assert values(lakehand, table) == {"id": list(range(20_000))}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_that_is_cut_short_is_refused(lakehand, form):
    table = AssembledTable(lakehand.folder, column(1, "id", "long"))
    path = table.add(rows_with((ID, range(20_000))), form)
    content = path.read_bytes()
    # An Avro file is cut between two blocks, each of which ends in the same 16 bytes.
    path.write_bytes(content[: content.rindex(content[-16:], 0, -16) + 16 if form == "avro" else -10])
    assert path.name in refusal(lakehand, table)


def test_row_groups_that_cannot_match_are_not_read(lakehand):
    table = AssembledTable(
        lakehand.folder, column(1, "id", "long"), column(2, "at", struct_of(column(4, "y", "double")))
    )
    point = pa.struct([stored(3, "x", pa.list_(pa.int32())), stored(4, "y", pa.float64())])
    rows = rows_with((ID, range(300)), (stored(2, "at", point), [{"x": [0], "y": -n} for n in range(300)]))
    path = table.add(rows, options={"row_group_size": 100})
    table.delete_positions([(path, 151)])
    content = bytearray(path.read_bytes())
    for group in (0, 2):
        start = pq.read_metadata(path).row_group(group).column(0).data_page_offset
        content[start : start + 20] = b"\xff" * 20
    path.write_bytes(content)
    assert values(lakehand, table, "--where", "id >= 150 and id < 153")["id"] == [150, 152]
    assert values(lakehand, table, "--where", "at.y = -160")["id"] == [160]
    assert path.name in refusal(lakehand, table)
