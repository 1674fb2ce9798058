"""Compares rows exactly, as multisets, whether they come from Arrow or from lakehand's JSON.

A type is in the form that Iceberg's metadata has: a name such as "long", or a dict for a struct, a list or a map.
A struct's value is a dict, a list's is a list, and a map's is a list of pairs, as pyarrow gives them.
"""

import base64
import json
import struct
from collections import Counter
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

FROM_TEXT = {
    "boolean": lambda value: {"true": True, "false": False}.get(value, value),
    "int": int,
    "long": int,
    "float": lambda value: struct.unpack("f", struct.pack("f", float(value)))[0],
    "double": float,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamptz": datetime.fromisoformat,
    "string": lambda value: value,
    "uuid": UUID,
    "binary": base64.b64decode,
    "fixed": base64.b64decode,
}


def kind_of(type_):
    """The type without its parameters: "decimal", "fixed", "struct"."""
    return type_["type"] if isinstance(type_, dict) else type_.partition("(")[0].partition("[")[0]


def exact(value):
    """Text that is equal only for equal values. NaN equals NaN, -0.0 differs from 0.0, and a map has no order."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {exact(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = [exact(item) for item in value]
        is_map = isinstance(value, list) and value and isinstance(value[0], tuple)
        return "[" + ", ".join(sorted(items) if is_map else items) + "]"
    if isinstance(value, date | time):
        return value.isoformat()
    return repr(str(value) if isinstance(value, UUID) else value)


def type_text(type_):
    """An Arrow type, without what engines choose for themselves. Spark has no type for a UUID or for fixed bytes."""
    if pa.types.is_struct(type_):
        return "{" + ", ".join(f"{field.name}: {type_text(field.type)}" for field in type_) + "}"
    if pa.types.is_map(type_):
        return f"map<{type_text(type_.key_type)}, {type_text(type_.item_type)}>"
    if pa.types.is_list(type_):
        return f"list<{type_text(type_.value_type)}>"
    if pa.types.is_fixed_size_binary(type_):
        return "binary"
    return "string" if type_ == pa.uuid() else str(type_)


def read_parquet(content):
    return pq.read_table(pa.BufferReader(content))


def load_json(text):
    """Keeps each number with a fraction as text, since only its column says whether it is a decimal or a float."""
    return json.loads(text, parse_float=str)


def from_json(value, type_):
    """The value that `cat --format jsonl` spelt so."""
    if value is None:
        return None
    match kind_of(type_):
        case "struct":
            types = {field["name"]: field["type"] for field in type_["fields"]}
            return {name: from_json(member, types[name]) for name, member in value.items()}
        case "list":
            return [from_json(item, type_["element"]) for item in value]
        case "map":
            keys = map(load_json, value) if isinstance(type_["key"], dict) else value
            pairs = zip(keys, value.values(), strict=True)
            return [(from_json(key, type_["key"]), from_json(item, type_["value"])) for key, item in pairs]
        case kind:
            return FROM_TEXT[kind](value)


def difference(found, expected):
    """Says how two lists of rows differ as multisets. It is empty if they do not."""
    found, expected = Counter(map(exact, found)), Counter(map(exact, expected))
    sides = {"only lakehand has": found - expected, "lakehand lacks": expected - found}
    return "".join(f"\n  {side} {rows.total()} rows, such as {min(rows)}" for side, rows in sides.items() if rows)


def table_difference(found, expected):
    """Says how two Arrow tables differ in their columns, types or rows. It is empty if they do not."""
    ours, theirs = (type_text(pa.struct(table.schema)) for table in (found, expected))
    if ours != theirs:
        return f"\n  the columns are {ours}\n  and not         {theirs}"
    return difference(found.to_pylist(), expected.to_pylist())
