"""Input past a limit of docs/limits.md is refused by name, by a process that can have no more than 1 GB."""

import bz2
import io
import json
import resource
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

import lz4.frame
import pyarrow.orc
import pytest
import zstandard

from support import crafted
from support.cdc import Feed, at, up
from support.crafted import MB, avro_file, data_page, group, gzipped, leaf, parquet_file, varint, zigzag

GB = 1 << 30
CPU_SECONDS = 20
ZEROS = bytes(MB)
MANIFEST_FILE = {
    "type": "record",
    "name": "m",
    "fields": [{"name": "manifest_path", "type": "string"}, {"name": "manifest_length", "type": "long"}],
}


@pytest.fixture
def capped(lakehand):
    """Runs a command within the caps, and returns all that it prints. `pytest -rP` shows how long each took."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_AS, (GB, GB))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    def run(*words, code=1, env=None):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        with lakehand.start("--threads", 2, *words, env=env, preexec_fn=set_caps) as process:
            printed = b"".join(process.communicate()).decode(errors="replace")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"took {time.monotonic() - started:.2f} s, and {cpu:.2f} s of CPU")
        assert process.returncode == code, printed[:2000]
        return printed

    return run


def cases(**by_name):
    """Each is a function that makes the input, and the words that refuse it."""
    return pytest.mark.parametrize(("make", "words"), by_name.values(), ids=by_name.keys())


def write_sparse(path, size, head=b"", tail=b""):
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size - len(tail))
        file.seek(0, 2)
        file.write(tail)


def iceberg_table(folder, **more):
    """The metadata file of a table whose one snapshot has the manifest list `list.avro`."""
    metadata = {
        "format-version": 2,
        "location": str(folder),
        "last-updated-ms": 1,
        "schema": {"type": "struct", "fields": []},
        "current-snapshot-id": 1,
        "snapshots": [{"snapshot-id": 1, "timestamp-ms": 1, "manifest-list": str(folder / "list.avro")}],
    }
    path = folder / "1.metadata.json"
    path.write_text(json.dumps(metadata | more))
    return path


@pytest.fixture
def feed(lakehand):
    return Feed(lakehand, source={"format": "plain"})


@pytest.fixture
def bronze(lakehand):
    """The folder of a Hudi table with one commit."""
    feed = Feed(lakehand)
    feed.ingest(up(1, at(12)))
    return feed.bronze


@pytest.mark.parametrize("name", ["1.metadata.json", "list.avro"])
def test_a_huge_iceberg_file_is_not_read(capped, tmp_path, name):
    table = iceberg_table(tmp_path)
    write_sparse(tmp_path / name, 5 * GB)
    assert f"{name} is larger than 1024 MB" in capped("verify", table)


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("hoodie.properties", 5 * GB, "1024 MB"),
        ("hoodie.properties", 17 * MB, "16 MB"),
        (".lakehand/lease.json", 5 * GB, "1024 MB"),
    ],
)
def test_a_huge_hudi_file_is_not_read(capped, bronze, name, size, words):
    write_sparse(bronze / ".hoodie" / name, size)
    assert f"{name} is larger than {words}" in capped("cdc", "ingest", "orders")


@cases(
    gzip_bomb=(lambda: gzipped((ZEROS, 300)), "unpacks to more than 268435456 bytes"),
    values=(lambda: gzipped((b"[", 1), (b"[]," * (MB // 4), 80)), "more than 16000000 values"),
    nesting=(lambda: b"[" * MB, "nests deeper than 200 levels"),
)
def test_metadata(capped, tmp_path, make, words):
    (tmp_path / "1.metadata.json").write_bytes(make())
    assert words in capped("show", "./1.metadata.json")


def test_an_object_with_very_many_keys_takes_linear_time(capped, tmp_path, bronze):
    keys = {f"key-{n:09}": "" for n in range(200_000)}
    capped("show", iceberg_table(tmp_path, unknown=keys), code=0)
    [commit] = bronze.glob(".hoodie/*.commit")
    commit.write_text(json.dumps(json.loads(commit.read_text()) | {"unknown": keys}))
    capped("show", bronze, code=0)


def block_bomb(codec, block):
    return lambda: avro_file("bytes", block(), codec=codec), "block is larger than 64 MB"


def array_of(items, count, body=b""):
    return avro_file({"type": "array", "items": items}, zigzag(count) + body)


@cases(
    deflate=block_bomb("deflate", lambda: crafted.deflated(ZEROS, 2000)),
    zstandard=block_bomb("zstandard", lambda: zstandard.compress(ZEROS) * 2000),
    bzip2=block_bomb("bzip2", lambda: bz2.compress(ZEROS * 65)),
    snappy=block_bomb("snappy", lambda: varint(3 * GB) + bytes(8)),
    empty_items=(lambda: array_of("null", 1 << 60), "more than 8 values for each of its bytes"),
    values=(lambda: array_of("int", 5 * MB, ZEROS * 5), "more than 4000000 values"),
    nesting=(
        lambda: avro_file({"type": "record", "name": "r", "fields": [{"name": "f", "type": "r"}]}, b"\0"),
        "nest more than 100 deep",
    ),
    manifests=(
        lambda: avro_file(MANIFEST_FILE, zstandard.compress(ZEROS) * 60, 30 * MB, "zstandard"),
        "more than 1000000 manifests",
    ),
)
def test_manifest_lists(capped, tmp_path, make, words):
    (tmp_path / "list.avro").write_bytes(make())
    printed = capped("verify", iceberg_table(tmp_path))
    assert words in printed
    assert "list.avro" in printed


def test_a_puffin_footer(capped, tmp_path):
    footer = lz4.frame.compress(ZEROS * 70)
    puffin = b"PFA1PFA1" + footer + len(footer).to_bytes(4, "little") + b"\x01\0\0\0PFA1"
    (tmp_path / "stats.puffin").write_bytes(puffin)
    statistics = {"snapshot-id": 1, "statistics-path": f"{tmp_path}/stats.puffin", "file-size-in-bytes": len(puffin)}
    (tmp_path / "list.avro").write_bytes(avro_file(MANIFEST_FILE, b"", records=0))
    printed = capped("verify", iceberg_table(tmp_path, statistics=[statistics]), "--read-data", code=0)
    assert "stats.puffin: the Puffin footer is larger than 64 MB" in printed  # a warning, since statistics are optional


def endless_list():
    """One row, whose levels go on for two billion values."""

    def levels(*runs):
        encoded = b"".join(varint(2 * count) + bytes([level]) for level, count in runs)
        return len(encoded).to_bytes(4, "little") + encoded

    values = 2 * GB - 1
    page = data_page(levels((0, 1), (1, values - 1)) + levels((0, values)), values)
    return parquet_file(page, [group(), leaf(repetition=crafted.REPEATED)], values=values)


@cases(
    page=(lambda: parquet_file(data_page(bytes(8), unpacked=2 * GB - 1), codec=crafted.ZSTD), "256 MB or more"),
    dictionary=(lambda: parquet_file(crafted.dictionary_page(bytes(8), GB) + data_page(bytes(8))), "256 MB or more"),
    row=(endless_list, "256 MB or more"),
    rows=(lambda: parquet_file(data_page(bytes(8)), rows=1 << 60), "more than 4294967295 rows"),
    row_groups=(lambda: parquet_file(claimed_groups=999_999), "list of more than 250000 items"),
    columns=(lambda: parquet_file(nodes=[group(50_000)] + [leaf()] * 50_000), "more than 50000 columns"),
    nesting=(lambda: parquet_file(nodes=[group()] * 49_000 + [leaf()]), "nests deeper than 256 levels"),
    width=(lambda: parquet_file(nodes=[group(), leaf(crafted.FIXED, crafted.OPTIONAL, GB)]), "more than 65536 bytes"),
)
def test_parquet(capped, feed, make, words):
    (feed.raw / "bad.parquet").write_bytes(make())
    printed = capped("cdc", "ingest", "orders")
    assert words in printed
    assert "bad.parquet" in printed


def test_a_huge_parquet_footer_is_not_read(capped, bronze):
    [path] = bronze.rglob("*.parquet")
    write_sparse(path, 5 * GB, b"PAR1", (3 * GB).to_bytes(4, "little") + b"PAR1")
    assert "footer is larger than 64 MB" in capped("cat", bronze)


def sparse_objects():
    members = json.dumps({f"k{n}": 1 for n in range(999)})
    return f'{{"id": 1, "a": [{members}{",{}" * 300_000}]}}'.encode()


@cases(
    long_row=(lambda: gzipped((b'id,v\n1,"', 1), (b"x" * MB, 200)), "longer than 64 MB"),
    fields=(lambda: gzipped((b"id,v\n1", 1), (b"," * MB, 60), (b"\n", 1)), "more than 20000 fields"),
    values=(lambda: gzipped((b'{"id":[', 1), (b"1," * MB, 30), (b"1]}", 1)), "more than 4000000 values"),
    columns=(lambda: json.dumps({f"k{n}": None for n in range(100_000)}).encode(), "more than 10000 columns"),
    nesting=(lambda: b'{"id":' + b"[" * MB + b"]" * MB + b"}", "nested more than 64 deep"),
    gaps=(sparse_objects, "lack more than 16000000 members"),
    zstandard_bomb=(
        lambda: zstandard.compress(b'{"id":1}') + zstandard.compress(b" " * (16 * MB)) * 2000,
        "more than 10000 times its size",
    ),
)
def test_text_changes(capped, feed, make, words):
    (feed.raw / "bad").write_bytes(make())
    assert words in capped("cdc", "ingest", "orders")


def avro_rows(value_type, block, records=1, codec="null"):
    fields = [{"name": "id", "type": "long"}, {"name": "v", "type": value_type}]
    return avro_file({"type": "record", "name": "row", "fields": fields}, block, records, codec)


def doubling_records(levels):
    """Each level names the one below it twice."""
    kind = "int"
    for level in range(levels):
        again = kind if level == 0 else kind["name"]
        kind = {"type": "record", "name": f"r{level}", "fields": [{"name": "a", "type": kind}]}
        kind["fields"].append({"name": "b", "type": again})
    return kind


def orc_file(values):
    content = io.BytesIO()
    pyarrow.orc.write_table(pyarrow.table({"id": [1], "v": values}), content, compression="zstd")
    return content.getvalue()


def nested_lists(levels):
    values = pyarrow.array([1])
    for _ in range(levels):
        values = pyarrow.ListArray.from_arrays([0, 1], values)
    return values


@cases(
    avro_block=(lambda: avro_rows("bytes", crafted.deflated(ZEROS, 2000), codec="deflate"), "larger than 64 MB"),
    avro_empty_items=(
        lambda: avro_rows({"type": "array", "items": "null"}, zigzag(1) + zigzag(1 << 60)),
        "more than 8 values for each of its bytes",
    ),
    avro_values=(
        lambda: avro_rows({"type": "array", "items": "int"}, zigzag(1) + zigzag(5 * MB) + ZEROS * 5),
        "more than 4000000 values",
    ),
    avro_recursion=(lambda: avro_rows(["null", "row"], bytes(2)), "holds itself"),
    avro_fields=(lambda: avro_rows(doubling_records(40), bytes(2)), "100000 fields"),
    orc_value=(lambda: orc_file([ZEROS * 300]), "256 MB for one column"),
    orc_values=(lambda: orc_file([[0] * (5 * MB)]), "more than 4000000 values"),
    orc_nesting=(lambda: orc_file(nested_lists(70)), "nested more than 64 deep"),
)
def test_avro_and_orc_changes(capped, feed, make, words):
    (feed.raw / "bad").write_bytes(make())
    printed = capped("cdc", "ingest", "orders")
    assert words in printed
    assert "raw/bad" in printed


@cases(
    size=(lambda: "#" * (MB + 1), "holds at most 1"),
    stray_comma=(lambda: ",", "not valid YAML"),
    nesting=(lambda: "- " * 100 + "a", "nests deeper than 64 levels"),
    aliases=(lambda: "a: &a " + "x" * 500_000 + "\nb:\n" + "- *a\n" * 10_000, "more than 16 MB of text"),
    values=(
        lambda: "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40)),
        "more than 500000 values",
    ),
)
def test_configuration(capped, lakehand, make, words):
    lakehand.configure(make())
    assert words in capped("ls", "local:*.*", code=2)


@contextmanager
def endless_replies(head, filler):
    """The address of a server that answers anything with `head`, and then with `filler` until the client leaves."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(MB)
                self.request.sendall(head)
                while True:
                    self.request.sendall(filler)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_a_huge_object_on_s3_is_not_fetched(capped):
    with endless_replies(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % (5 * GB), ZEROS) as address:
        printed = capped("show", "s3://lake/1.metadata.json", env={"AWS_ENDPOINT_URL": f"http://{address}"})
    assert "longer than 1073741824 bytes" in printed


THRIFT_REPLY = b"\x80\x01\x00\x02" + bytes(8)


@pytest.mark.parametrize(
    ("kind", "scheme", "head", "filler", "words"),
    [
        ("rest", "http", b"HTTP/1.1 200 OK\r\n\r\n", b" ", "longer than 268435456 bytes"),
        ("hive", "thrift", THRIFT_REPLY + b"\x0f\0\0\x0f\0\xff\xff\xff", b"\x0b\0\0\0\0", "more than 2000000 values"),
        ("hive", "thrift", THRIFT_REPLY + b"\x0f\0\0\x0b\0\0\xff\xff", b"\0\0\xff\xff" + b"x" * 65535, "than 100 MB"),
    ],
    ids=["rest", "thrift_values", "thrift_size"],
)
def test_a_catalogs_endless_reply(capped, lakehand, kind, scheme, head, filler, words):
    with endless_replies(head, filler * (MB // len(filler))) as address:
        lakehand.configure(f"catalog: {{far: {{type: {kind}, uri: '{scheme}://{address}'}}}}")
        assert words in capped("ls", "far:*.*")
