"""Which rows of a table are live: position deletes, deletion vectors and equality deletes."""

import random
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyroaring import BitMap64

from support.assembled_table import POSITIONS, AssembledTable, column, list_of, rows_with, stored, struct_of
from support.catalogs import Lake
from support.duckdb_writer import duckdb_on

FORMS = ["parquet", "orc", "avro"]
ID = stored(1, "id", pa.int64())
KEY = stored(2, "key", pa.string())


def ids(lakehand, metadata, *words):
    output = lakehand("cat", metadata, "--format", "parquet", "--columns", "id", *words).raw
    return pq.ParquetFile(pa.BufferReader(output)).read()["id"].to_pylist()


def refusal(lakehand, table, *words, **options):
    return " ".join(lakehand("cat", table.commit(), *words, code=1, **options).stderr.split())


@pytest.fixture
def table(lakehand):
    return AssembledTable(lakehand.folder, column(1, "id", "long"), column(2, "key", "string"))


def test_what_duckdb_deleted_and_updated_is_gone(lakehand):
    lake = Lake(lakehand.folder, "lake")
    table = lake.create("db.t", appends=0)
    table.append(pa.table({"id": range(100_000), "note": ["a"] * 100_000}))
    with duckdb_on(table) as db:
        db.execute(
            "DELETE FROM t WHERE id % 3 = 0; UPDATE t SET id = -id WHERE id > 70000; DELETE FROM t WHERE id < -90000"
        )
        expected = [row[0] for row in db.execute("SELECT id FROM t ORDER BY id").fetchall()]
    assert len(expected) == 60_000
    assert sorted(ids(lakehand, table.refresh().metadata_location)) == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_position_delete_file_may_name_many_data_files(lakehand, table, form):
    files = [
        table.add(rows_with((ID, range(first, first + 20_000))), each)
        for first, each in zip(range(0, 60_000, 20_000), FORMS, strict=True)
    ]
    deleted = {*random.Random(1).sample(range(60_000), 40_000), 0, 59_999}
    pairs = [(files[number // 20_000], number % 20_000) for number in deleted]
    pairs += [(files[0], 1 << 40), ("/another/file", 1)]
    table.delete_positions(pairs, form, options={"row_group_size": 7000} if form == "parquet" else {})
    expected = sorted(set(range(60_000)) - deleted)
    assert ids(lakehand, table.commit()) == expected
    assert ids(lakehand, table.commit(), "--memory", "1MB") == expected


def vector(bitmap):
    body = bytes.fromhex("D1D33964") + bitmap
    return len(body).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


def add_vector(table, data_file, blob, rows, **entry):
    path = table.folder / "deletes.puffin"
    path.write_bytes(b"PFA1" + blob + b"no footer is needed")
    place = {"content_offset": 4, "content_size_in_bytes": len(blob)} | entry
    table.add_file(path, content=POSITIONS, record_count=rows, referenced_data_file=str(data_file), **place)


def test_a_vector_holds_single_rows_and_runs(lakehand, table):
    deleted = BitMap64([1, *range(70_000, 140_000), *range(140_000, 200_000, 2), 1 << 33])
    deleted.run_optimize()
    path = table.add(rows_with((ID, range(200_000))), options={"row_group_size": 30_000})
    add_vector(table, path, vector(deleted.serialize()), len(deleted))
    assert ids(lakehand, table.commit()) == [number for number in range(200_000) if number not in deleted]


SOUND = BitMap64([1, 2]).serialize()


@pytest.mark.parametrize(
    ("blob", "rows", "entry", "words"),
    [
        (vector(SOUND)[:-1] + b"?", 2, {}, "checksum"),
        (vector(SOUND), 3, {}, "holds 2 rows, but its manifest records 3"),
        (vector(SOUND), 2, {"content_offset": 0}, "no deletion vector lies"),
        (vector(SOUND), 2, {"content_size_in_bytes": 1 << 29}, "impossible place"),
        (vector(SOUND[:-1]), 2, {}, "bitmap of a deletion vector is damaged"),
        (vector(SOUND[:-4] + SOUND[-2:] + SOUND[-4:-2]), 2, {}, "bitmap of a deletion vector is damaged"),
    ],
    ids=["checksum", "count", "offset", "size", "cut", "unsorted"],
)
def test_a_damaged_vector_is_refused(lakehand, table, blob, rows, entry, words):
    add_vector(table, table.add(rows_with((ID, range(5)))), blob, rows, **entry)
    printed = refusal(lakehand, table)
    assert "deletes.puffin" in printed
    assert words in printed


@pytest.mark.parametrize("form", FORMS)
def test_equality_deletes_match_nulls_and_keys_that_have_changed_since(lakehand, form):
    place = column(4, "place", struct_of(column(5, "zip", "long")))
    now = [column(1, "id", "long"), column(3, "number", "long"), place]
    table = AssembledTable(lakehand.folder, *now, earlier=[column(1, "id", "long"), column(2, "key", "string")])
    narrow, wide = stored(3, "n", pa.int32()), stored(3, "number", pa.int64())
    nested = stored(4, "place", pa.struct([stored(5, "zip", pa.int32())]))
    places = [{"zip": 1}] * 5 + [{"zip": 2}, {"zip": None}, None]
    keys, numbers = ["a", "a", None, "", "b", "c", "c", "c"], [1, 2, 1, 1, -7, 0, 0, 0]
    table.add(rows_with((ID, range(8)), (KEY, keys), (narrow, numbers), (nested, places)), form)
    table.delete_equal([3, 2], rows_with((KEY, ["a", None]), (narrow, [2, 1]), (ID, [0, 0])), form)
    table.delete_equal([3], rows_with((wide, [-7])), form)
    table.delete_equal([5], rows_with((nested, [None])), form)
    table.add(rows_with((ID, [8]), (wide, [-7])), form, sequence=4)
    assert ids(lakehand, table.commit()) == [0, 3, 5, 8]


def test_a_file_from_before_a_key_column_has_its_default_there(lakehand):
    table = AssembledTable(lakehand.folder, column(1, "id", "long"), column(2, "key", "string", initial_default="old"))
    table.add(rows_with((ID, [1])))
    table.add(rows_with((ID, [2]), (KEY, [None])))
    table.delete_equal([2], rows_with((KEY, ["old"])))
    assert ids(lakehand, table.commit()) == [2]


@pytest.mark.parametrize(
    ("key", "words"), [(9, "which none of the table's schemas has"), (3, "is not a primitive outside")]
)
def test_a_key_that_cannot_be_compared_is_refused(lakehand, key, words):
    table = AssembledTable(lakehand.folder, column(1, "id", "long"), column(2, "tags", list_of(3, "long")))
    table.add(rows_with((ID, [1])))
    table.delete_equal([key], rows_with((ID, [1])))
    assert words in refusal(lakehand, table)


@pytest.mark.parametrize("keys", [rows_with((ID, [1])), pa.table({"key": ["a"]})], ids=["other", "unnumbered"])
def test_an_equality_delete_file_without_its_key_column_is_refused(lakehand, table, keys):
    table.add(rows_with((ID, [1, 2]), (KEY, ["a", None])))
    path = table.delete_equal([2], keys)
    assert f"{path.name}: it deletes by the column 'key', but has no column" in refusal(lakehand, table)


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_stream_of_upserts_gives_the_same_rows_in_any_memory(lakehand, newest_first):
    table = AssembledTable(
        lakehand.folder, column(1, "id", "long"), column(2, "key", "string"), column(3, "part", "string"), identity=3
    )
    chance, live, count = random.Random(2), {}, 0
    for commit in range(1, 61):
        part = chance.choice(["a", "b"])
        keys = ["hot", *(f"key-{n}" for n in chance.sample(range(40_000), 20_000 if commit == 30 else 500))]
        table.delete_equal([2], rows_with((KEY, keys)), sequence=commit, part=part)
        for key in keys:
            live.pop((part, key), None)
        written = {(part, key): number for number, key in enumerate(keys[:400], count)}
        table.add(rows_with((ID, list(written.values())), (KEY, keys[:400])), sequence=commit, part=part)
        live |= written
        count += 400
    if newest_first:
        table.entries.reverse()
    assert 0 < len(live) < count
    for memory in ("1GB", "1MB"):
        assert sorted(ids(lakehand, table.commit(), "--memory", memory)) == sorted(live.values())


def test_a_spill_that_cannot_be_written_says_what_to_do(lakehand, table):
    table.add(rows_with((ID, [1])))
    table.delete_equal([1], rows_with((ID, range(20_000))))
    assert "--spill-dir" in refusal(lakehand, table, "--memory", "1MB", "--spill-dir", "/proc")
