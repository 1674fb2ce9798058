"""`cat` on S3, where a thread that waits for a file lends its core to one that reads the next."""

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog


def test_rows_keep_their_order_and_a_limit_fetches_one_file(lakehand, tmp_path, bucket, front):
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=bucket.uri("lake"), **bucket.properties)
    catalog.create_namespace("sales")
    ids = range(240_000)
    rows = pa.table({"id": ids, "part": [key % 12 for key in ids], "note": ["x" * 100] * len(ids)})
    table = catalog.create_table("sales.orders", rows.schema)
    table.update_spec().add_identity("part").commit()
    table.append(rows)

    def cat(*words):
        return lakehand("cat", table.metadata_location, "--threads", 2, *words, timeout=60).raw

    expected = pq.read_table(pa.BufferReader(cat("--format", "parquet", "--memory", "1MB")))["id"].to_pylist()
    assert sorted(expected) == list(ids)
    # With this memory there are spare workers, and their text does not all fit in it.
    lines = cat("--format", "jsonl", "--memory", "300MB").splitlines()
    assert [int(line[len('{"id":') : line.index(b",")]) for line in lines] == expected
    for words in (("--limit", 10), ("--where", "part = 7 and id < 120")):
        front.requests.clear()
        assert len(cat(*words).splitlines()) == 11
        assert len({request.path for request in front.requests if ".parquet" in request.path}) == 1
