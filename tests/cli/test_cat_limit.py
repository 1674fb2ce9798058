"""strace counts the data files that `cat --limit` opens."""

import re

import pyarrow as pa
import pytest

from support.catalogs import Lake, configure

FILES, ROWS_IN_FILE = 24, 50


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake, ids = Lake(tmp_path_factory.mktemp("limit"), "lake"), range(FILES * ROWS_IN_FILE)
    table = lake.create("sales.orders", appends=0)
    table.update_spec().add_identity("note").commit()
    table.append(pa.table({"id": ids, "note": [str(id_ % FILES) for id_ in ids]}))
    return lake


def files_opened(lakehand, *words):
    log = lakehand.folder / "strace.log"
    strace = ("strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=open,openat", "-o", log)
    rows = len(lakehand("cat", "lake:sales.orders", "--format", "jsonl", *words, under=strace).stdout.splitlines())
    return rows, len(set(re.findall(r'"([^"]+\.parquet)"', log.read_text())))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_limit_opens_at_most_one_data_file_for_each_thread(lakehand, lake, threads):
    configure(lakehand, lake)
    assert files_opened(lakehand, "--threads", threads) == (FILES * ROWS_IN_FILE, FILES)
    rows, files = files_opened(lakehand, "--threads", threads, "--limit", 10)
    assert rows == 10
    assert 1 <= files <= threads
