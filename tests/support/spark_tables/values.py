"""Random types and values. Each type has few values, most of them at some edge, so that they meet again."""

import itertools
import math
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

from support.spark_tables.rows import kind_of

MOMENTS = [
    datetime(1, 1, 1),
    datetime(1582, 10, 4, 12),
    datetime(1969, 12, 31, 23, 0),
    datetime(1969, 12, 31, 23, 59, 58, 999_999),
    datetime(1970, 1, 1),
    datetime(2024, 2, 29, 23, 59, 59, 999_999),
    datetime(2024, 3, 1),
    datetime(2025, 2, 12, 8, 30, 0, 120_000),
    datetime(9999, 12, 31, 23, 59, 59, 999_999),
]
FLOATS = [-math.inf, -2.5, -0.0, 0.0, 0.10000000149011612, 7.0, 2.0**127, math.inf, math.nan]
INTS = [-(2**31), -11, -1, 0, 1, 9, 10, 2**31 - 1]
# Bounds are cut at 16 characters or bytes, and UTF-16 orders the last two strings otherwise than UTF-8 does.
STRINGS = [
    "",
    "a",
    "ab",
    "abc",
    "A b/c=%20",
    'it\'s "x",\n',
    "null",
    "p" * 16 + "1",
    "p" * 16 + "2",
    "é",
    "\uffee",
    "😀!",
]
VALUES = {
    "boolean": [False, True],
    "int": INTS,
    "long": [-(2**63), *INTS, 2**53 + 1, 2**63 - 1],
    "float": FLOATS,
    "double": [*FLOATS, 0.1, 5e-324, 1e300],
    "date": sorted({moment.date() for moment in MOMENTS} | {date(1582, 10, 15)}),
    "timestamp": MOMENTS,
    "timestamptz": [moment.replace(tzinfo=UTC) for moment in MOMENTS],
    "string": STRINGS,
    "uuid": [f"{digit * 8}-0000-4000-8000-{digit * 12}" for digit in "078f"],
    "binary": [b"", b"\0", b"ab", b"abc", b"\x7f\x80", b"\x80", b"\xff" * 17],
    "fixed": [b"\0\0\0", b"abc", b"\x80\0\x01", b"\xff\xff\xff"],
}
ARROW = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "string": pa.string(),
    "uuid": pa.string(),
    "binary": pa.binary(),
    "fixed": pa.binary(),
}
# Parquet stores the three decimals in three ways.
PRIMITIVES = (
    *(name for name in VALUES if name != "fixed"),
    "fixed[3]",
    "decimal(7, 2)",
    "decimal(16, 0)",
    "decimal(30, 9)",
)
NESTED = ("struct", "list", "map")


def precision_and_scale(type_):
    return tuple(map(int, re.findall(r"\d+", type_)))


def values_of(primitive):
    if kind_of(primitive) != "decimal":
        return VALUES[kind_of(primitive)]
    precision, scale = precision_and_scale(primitive)
    digits = [-(10 ** (precision - 1)), -129, -1, 0, 1, 128, 1050, 10**precision - 1]
    return [Decimal(f"{number}e-{scale}") for number in digits]


def arrow_type(type_):
    """The type in which Spark takes such values."""
    match kind_of(type_):
        case "struct":
            return pa.struct([(field["name"], arrow_type(field["type"])) for field in type_["fields"]])
        case "list":
            return pa.list_(arrow_type(type_["element"]))
        case "map":
            return pa.map_(arrow_type(type_["key"]), arrow_type(type_["value"]))
        case "decimal":
            return pa.decimal128(*precision_and_scale(type_))
        case kind:
            return ARROW[kind]


def random_value(random, type_, required=False):
    if not required and random.random() < 0.15:
        return None
    match kind_of(type_):
        case "struct":
            return {field["name"]: random_value(random, field["type"], field["required"]) for field in type_["fields"]}
        case "list":
            return [random_value(random, type_["element"]) for _ in range(random.randrange(3))]
        case "map":
            keys = random.sample(values_of(type_["key"]), random.randrange(3))
            return [(key, random_value(random, type_["value"])) for key in keys]
        case _:
            return random.choice(values_of(type_))


class RandomTypes:
    """Makes types of `primitives`, in which no name or id occurs twice."""

    def __init__(self, random, primitives, plain_names):
        self.random, self.primitives, self.numbers = random, primitives, itertools.count(1)
        # Avro and Parquet files store all but the first two under another name.
        self.names = ["c{}", "Col{}"] if plain_names else ["c{}", "Col{}", "c {}", "größe{}", "{}-c"]

    def name(self):
        return self.random.choice(self.names).format(next(self.numbers))

    def field(self, type_):
        return {"id": next(self.numbers), "name": self.name(), "required": False, "type": type_}

    def any(self, depth=2):
        if depth and self.random.random() < 0.4:
            return self.nested(self.random.choice(NESTED), depth)
        return self.random.choice(self.primitives)

    def nested(self, kind, depth=2):
        if kind == "struct":
            types = [self.random.choice(["int", "float", "string"]), self.any(0), self.any(depth - 1)]
            return {"type": kind, "fields": [self.field(type_) for type_ in types]}
        inner = self.nested("struct", 1) if depth == 2 else self.any(0)
        if kind == "list":
            return {"type": kind, "element-id": next(self.numbers), "element": inner, "element-required": False}
        key = {"key-id": next(self.numbers), "key": self.random.choice(["string", "int", "date"])}
        return {"type": kind, **key, "value-id": next(self.numbers), "value": inner, "value-required": False}
