"""Random conditions on rows, each spelt for Spark and for `--where`."""

import math
from dataclasses import dataclass

from support.spark_tables.columns import single_values
from support.spark_tables.values import values_of

SPARK_TYPES = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp", "uuid": "string"}


@dataclass(frozen=True)
class Condition:
    spark: str
    where: str


def combine(form, *parts):
    return Condition(form.format(*(part.spark for part in parts)), form.format(*(part.where for part in parts)))


def literal(value, column):
    if isinstance(value, bytes):
        return Condition(f"X'{value.hex()}'", f"X'{value.hex()}'")
    if column.kind == "string":
        return Condition(f"CAST(X'{value.encode().hex()}' AS string)", "'" + value.replace("'", "''") + "'")
    text = f"{value:f}" if column.kind == "decimal" else str(value)
    is_bare = column.kind in ("boolean", "int", "long", "decimal") or (
        isinstance(value, float) and math.isfinite(value)
    )
    text = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(text, text)
    return Condition(f"CAST('{text}' AS {SPARK_TYPES.get(column.type, column.type)})", text if is_bare else f"'{text}'")


def comparison(random, column):
    name = Condition(column.quoted(), column.quoted('"'))
    values = [literal(random.choice(values_of(column.type)), column) for _ in range(3)]
    forms = [f"{{}} {operator} {{}}" for operator in ("=", "=", "!=", "<", "<=", ">", ">=")]
    forms += ["{} IS NULL", "{} IS NOT NULL", "{} IN ({}, {}, {})", "{} NOT IN ({}, {})", "{} BETWEEN {} AND {}"]
    if column.kind == "string":
        prefixes = ("a", "abc", "p" * 16 + "1", "😀")
        forms += [f"{{}} {random.choice(['LIKE', 'NOT LIKE'])} '{prefix}%'" for prefix in prefixes]
    return combine(random.choice(forms), name, *values)


def random_condition(random, schema, favoured_ids):
    """Half of the comparisons are on the columns with `favoured_ids`, if there are such."""
    columns = single_values(schema)
    favoured = [column for column in columns if column.id in favoured_ids] or columns
    parts = [comparison(random, random.choice(random.choice([columns, favoured]))) for _ in range(3)]
    forms = ["{}", "{}", "{}", "NOT ({})", "{} AND {}", "{} OR {}", "{} OR {} AND NOT ({})", "NOT ({} OR {})"]
    return combine(random.choice(forms), *parts)
