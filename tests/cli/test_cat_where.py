"""`cat --where` selects the rows that DuckDB selects, and explains what it cannot take."""

import math
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from support import Lakehand
from support.catalogs import Lake
from support.cdc import Feed, at

NOON = datetime(2025, 2, 12, 12)
MOMENTS = [NOON, NOON - timedelta(hours=12), NOON + timedelta(microseconds=1), datetime(1969, 12, 31, 23)]
NUMBERS = [
    "0",
    "-0.0",
    "1",
    "-1",
    "2.5",
    "-2.5",
    "0.1",
    "1.005",
    "2147483647",
    "2147483648",
    "-3000000000",
    "1e30",
    "'7'",
]
DAYS = ["'2025-02-12'", "DATE '2025-02-13'", "date '1970-01-01'", "TIMESTAMP '2025-02-12 12:00:00'"]
TIMES = [*DAYS, "'2025-02-12T12:00:00.000001'", "timestamp '1969-12-31 23:00:00'"]
TEXTS = ["", "a", "ab", "a_b", "B", "O'Brien", "é", "z" * 30 + "1", "z" * 30 + "2"]
QUOTED = ["'" + text.replace("'", "''") + "'" for text in TEXTS]
PATTERNS = ["'a%'", "'%'", "'ab'", "'é%%'", "'a!_%' ESCAPE '!'", f"'{'z' * 20}%'"]
FLOATS = [0.0, -0.0, 0.1, 2.5, -1.0, math.nan, math.inf, -math.inf]
# Each column has its type, the values in its rows, and those that conditions compare it with.
COLUMNS = {
    "small": (pa.int32(), [0, 1, -1, 2, 3, -3, 7, 2**31 - 1], NUMBERS),
    "big": (pa.int64(), [0, 1, -2, 3, 2**31, -3 * 10**9, 2**63 - 1], NUMBERS),
    "Unit Price": (pa.decimal128(12, 2), [Decimal(text) for text in ("0", "0.1", "1", "1.01", "-2.5", "7")], NUMBERS),
    "single": (pa.float32(), FLOATS, [*NUMBERS, "'NaN'", "'-Infinity'"]),
    "wide": (pa.float64(), FLOATS, [*NUMBERS, "'NaN'", "'Infinity'"]),
    "date": (pa.date32(), [date(2025, 2, 12), date(2025, 2, 13), date(1969, 12, 31)], DAYS),
    "naive": (pa.timestamp("us"), MOMENTS, TIMES),
    "zoned": (
        pa.timestamp("us", "UTC"),
        [moment.replace(tzinfo=UTC) for moment in MOMENTS],
        [*TIMES, "TIMESTAMPTZ '2025-02-12 13:00:00+01:00'"],
    ),
    "flag": (pa.bool_(), [True, False], ["true", "FALSE"]),
    "word": (pa.string(), TEXTS, QUOTED),
    "region": (pa.string(), TEXTS[1:4], QUOTED),
}
PLACE = pa.struct({"city": pa.string(), "zip": pa.int32()})
COMPARED = {f'"{name}"': values for name, (_, _, values) in COLUMNS.items()} | {
    "SMALL": NUMBERS,
    "date": DAYS,
    "place.city": QUOTED,
    'Place."ZIP"': NUMBERS,
}


def random_rows(chance, ids):
    """Each column takes few of its values, so that the bounds of files differ."""

    def some(values):
        few = chance.sample([*values, None], chance.randint(1, 3))
        return [chance.choice(few) for _ in ids]

    members = zip(some(TEXTS), some([0, 1, 3]), strict=True)
    places = [{"city": city, "zip": code} if chance.random() < 0.8 else None for city, code in members]
    columns = {name: pa.array(some(values), kind) for name, (kind, values, _) in COLUMNS.items()}
    return pa.table({"id": ids, **columns, "place": pa.array(places, PLACE)})


def random_condition(chance, compared, depth=2):
    negation = chance.choice(["", "NOT "])
    if depth > 0 and chance.random() < 0.4:
        parts = [random_condition(chance, compared, depth - 1) for _ in range(3)]
        first, second = chance.choices(["and", "OR"], k=2)
        return f"{negation}({parts[0]} {first} {parts[1]} {second} {parts[2]})"
    name, values = chance.choice(list(compared.items()))
    one, other, comparison = *chance.sample(values, 2), chance.choice(["=", "==", "!=", "<>", "<", "<=", ">", ">="])
    forms = [f"{negation}{name} {comparison} {one}", f"{one} {comparison} {name}", f"{name} is {negation}null"]
    # DuckDB gives all values of a list one type, so that 0.1 beside 1e30 would be a double.
    if "1e30" not in (one, other):
        forms += [f"{name} {negation}IN ({one}, {other})", f"{name} {negation}between {one} and {other}"]
    if values is QUOTED:
        forms += [f"{name} {negation}LIKE {chance.choice(PATTERNS)}"] * 2
    if name == '"flag"':
        forms += [f"{negation}flag", f"flag is {negation}{one}"] * 2
    return chance.choice(forms)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A function that runs `cat` on a partitioned table, and the table's rows."""
    lakehand = Lakehand(tmp_path_factory.mktemp("where"), tmp_path_factory.mktemp("home"))
    chance = random.Random(17)
    appends = [random_rows(chance, range(start, start + 12)) for start in range(0, 120, 12)]
    lake = Lake(lakehand.folder, "lake")
    lake.catalog.create_namespace("sales")
    table = lake.catalog.create_table("sales.orders", appends[0].schema)
    table.update_spec().add_identity("region").commit()
    with table.transaction() as transaction:
        for rows in appends:
            transaction.append(rows)
    location = table.metadata_location
    return lambda *words, **options: lakehand("cat", location, *words, **options), pa.concat_tables(appends)


def selected(cat, condition):
    return sorted(map(int, cat("--columns", "id", f"--where={condition}").stdout.split()[1:]))


def assert_agrees_with_duckdb(cat, rows, conditions):
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        db.from_arrow(rows).create("t")
        for condition in conditions:
            expected = [key for (key,) in db.execute(f"SELECT id FROM t WHERE {condition} ORDER BY id").fetchall()]
            assert selected(cat, condition) == expected, condition


def test_random_conditions_on_iceberg_agree_with_duckdb(sample):
    chance = random.Random(1)
    assert_agrees_with_duckdb(*sample, [random_condition(chance, COMPARED) for _ in range(50)])


def test_random_conditions_on_hudi_agree_with_duckdb(lakehand, sample):
    rows = sample[1].drop_columns(["naive", "Unit Price"])
    changes = rows.append_column("Op", [["I"] * len(rows)]).append_column("ts", [[at(1 + n // 12) for n in range(120)]])
    feed = Feed(lakehand)
    feed.write(changes)
    feed.ingest()
    chance = random.Random(2)
    compared = {name: values for name, values in COMPARED.items() if name not in ('"naive"', '"Unit Price"')}
    conditions = [random_condition(chance, compared) for _ in range(15)]
    assert_agrees_with_duckdb(lambda *words: lakehand("cat", "orders", *words), rows, conditions)


def test_other_spellings_select_the_same_rows(sample):
    cat, _ = sample
    for usual, others in {
        "date = '2025-02-12'": ["date=2025-02-12", "WHERE date = '12 Feb 2025'", "1=1 and\n`DATE`\u00a0= '2025/2/12'"],
        "zoned = '2025-02-12 12:00:00'": ["zoned = timestamp with time zone '2025-02-12T07:00-05:00'"],
        "flag": ["flag = 1", "not not flag", "(((flag))) or false"],
    }.items():
        expected = selected(cat, usual)
        assert expected
        for other in others:
            assert selected(cat, other) == expected, other


MISTAKES = {
    "smal = 1": "no column smal; did you mean small?",
    "place.cty = 'a'": "did you mean place.city?",
    "word.x = 1": "word is not a struct",
    "word = null": "Write IS NULL or IS NOT NULL",
    "word = shipped": "Text goes in single quotes, as in 'shipped'",
    "word = \u2018a\u2019": "a quote is curly",
    "word = 007": "write just '007'",
    "word = 'a": "a quote is not closed, at: 'a",
    "small = big": "two columns cannot be compared",
    "small = 'many'": "small: 'many' is not a number",
    "small + 1 = 2": "no arithmetic",
    "small = 1 && flag": "Write AND, OR and NOT",
    "small = 1 flag": "expected AND or OR, at: flag",
    "(small = 1": "or ')', at the end",
    "small": "expected a comparison after small",
    "lower(word) = 'a'": "functions are not supported",
    "word like '%a'": "only a pattern with % at its end",
    "word like 'a_%'": "ESCAPE '!'",
    "date like '2025%'": "use BETWEEN",
    "date = '02/03/2025'": "the day or the month first",
    "naive > '2025-02-12 12:00+01:00'": "the column has no time zone",
    "place = 'a'": "such as place.city",
    "(" * 101 + "flag" + ")" * 101: "nested more than 100 deep",
    "not " * 26_000: "longer than 100,000 bytes",
}


def test_a_mistake_is_named_before_any_output(sample):
    cat, _ = sample
    for condition, words in MISTAKES.items():
        run = cat("--where", condition, code=2)
        assert words in " ".join(run.stderr.split()), condition[:50]
        assert run.raw == b""


def test_a_long_list_of_values_is_taken(sample):
    assert selected(sample[0], f"id in ({', '.join(map(str, range(115, 12_000)))})") == [115, 116, 117, 118, 119]
