"""How two schemas compare, as `history` shows it for changes that PyIceberg makes."""

import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import DecimalType, IntegerType, ListType, LongType, MapType, NestedField, StringType, StructType

from support.catalogs import Lake, configure

SCHEMA = Schema(
    NestedField(1, "id", IntegerType(), required=True),
    NestedField(2, "price", DecimalType(9, 2)),
    NestedField(3, "note", StringType()),
    NestedField(4, "place", StructType(NestedField(7, "x", IntegerType()), NestedField(8, "y", IntegerType()))),
    NestedField(5, "scores", ListType(9, IntegerType())),
    NestedField(6, "tags", MapType(10, StringType(), 11, IntegerType())),
)
CASES = {
    "dropped note (string); added note (long)": lambda u: u.delete_column("note").add_column("note", LongType()),
    "changed id from int to long; made id optional": lambda u: u.update_column("id", LongType(), required=False),
    "changed price from decimal(9, 2) to decimal(12, 2)": lambda u: u.update_column("price", DecimalType(12, 2)),
    "renamed place to spot": lambda u: u.rename_column("place", "spot"),
    "dropped place.x (int); renamed place.y to place.z": lambda u: u.delete_column("place.x").rename_column(
        "place.y", "z"
    ),
    "dropped place (struct<x: int, y: int>)": lambda u: u.delete_column("place"),
    "changed scores.element from int to long": lambda u: u.update_column("scores.element", LongType()),
    "changed tags.value from int to long": lambda u: u.update_column("tags.value", LongType()),
    "moved tags": lambda u: u.move_first("tags"),
    "moved id": lambda u: u.move_after("id", "tags"),
    "added first (long)": lambda u: u.add_column("first", LongType()).move_first("first"),
}


@pytest.fixture
def lake(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    configure(lakehand, lake)
    lake.catalog.create_namespace("sales")
    return lake


def schema_rows(lakehand):
    rows = [line.split(maxsplit=3) for line in lakehand("history", "lake:sales.*").stdout.splitlines()]
    return [row[3] for row in rows if row[2] == "schema"]


def test_columns_are_matched_by_id_at_any_depth(lakehand, lake):
    for number, change in enumerate(CASES.values()):
        change(lake.catalog.create_table(f"sales.t{number}", SCHEMA).update_schema()).commit()
    assert schema_rows(lakehand) == list(CASES)


def test_another_spelling_of_a_type_is_no_change(lakehand, lake):
    lake.catalog.create_table("sales.orders", SCHEMA).update_schema().rename_column("note", "remark").commit()
    lake.edit("sales.orders", lambda metadata: metadata["schemas"][1]["fields"][1].update(type="decimal(9,2)"))
    assert "renamed note to remark\n" in lakehand("history", "lake:sales.orders").stdout
    assert "price" not in lakehand("history", "lake:sales.orders").stdout
