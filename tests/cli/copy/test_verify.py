"""Damaged tables: what `verify` finds, and what `copy` does with them."""

import fastavro
import pyarrow.parquet as pq
import pytest

from support.copies import SCHEMA, data_files, delete_positions, expire_all_but_current, refused, rows
from support.iceberg_files import audit, local

FILES = {
    "metadata": lambda table: table.metadata_location,
    "list": lambda table: table.snapshots()[0].manifest_list,
    "manifest": lambda table: table.current_snapshot().manifests(table.io)[-1].manifest_path,
    "data": lambda table: data_files(table)[0],
    "deletes": lambda table: f"{table.location()}/data/deletes.parquet",
}


@pytest.mark.parametrize("kind", FILES)
def test_a_truncated_or_missing_file_changes_nothing(lakehand, orders, kind):
    path = local(FILES[kind](orders))
    content = path.read_bytes()
    for size in (len(content) - 1, len(content) // 2, 0, None):
        path.unlink() if size is None else path.write_bytes(content[:size])
        assert path.name in refused(lakehand, "local:sales.orders", "local:backup.orders")
        if kind != "metadata":
            [finding] = lakehand.json("verify", "local:sales.orders", code=4)["findings"]
            assert local(finding["path"]) == path
            assert finding["stored_bytes"] == size


@pytest.mark.parametrize("kind", ["list", "manifest"])
def test_an_avro_file_cut_between_blocks_is_noticed(lakehand, orders, kind):
    path = local(FILES[kind](orders))
    with path.open("rb") as file:
        header_size = next(fastavro.block_reader(file)).offset
    path.write_bytes(path.read_bytes()[:header_size])
    assert "cut short" in refused(lakehand, "local:sales.orders", "./copy")


def test_a_sound_file_with_a_stale_size_is_corrected(lakehand, orders):
    path = local(data_files(orders)[0])
    recorded = path.stat().st_size
    pq.write_table(pq.read_table(path), path, compression="none")
    [finding] = lakehand.json("verify", "local:sales.orders", code=4)["findings"]
    assert (finding["kind"], finding["recorded_bytes"]) == ("wrong_size", recorded)
    result = lakehand.json("copy", "local:sales.orders", "./copy")
    assert path.name in result["warnings"][0]
    audit(result["metadata_location"])


def test_reading_data_finds_damage_that_keeps_the_size(lakehand, orders):
    path = local(data_files(orders)[0])
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 40 + content[44:])
    lakehand("verify", "local:sales.orders")
    [finding] = lakehand.json("verify", "local:sales.orders", "--read-data", code=4)["findings"]
    assert (finding["kind"], local(finding["path"])) == ("damaged", path)


def test_verify_finds_deletes_that_miss_their_file(lakehand, catalog):
    table = catalog.create_table("sales.orders", SCHEMA)
    table.append(rows(1, 2))
    name = data_files(table)[0].rpartition("/")[2]
    delete_positions(table, [(f"s3://old-bucket/data/{name}", 0), ("s3://old-bucket/data/zz-compacted.parquet", 0)])
    [finding] = lakehand.json("verify", "local:sales.orders", code=4)["findings"]
    assert finding["kind"] == "misdirected"
    assert f"s3://old-bucket/data/{name}" in finding["message"]


@pytest.mark.parametrize("folder", ["lakehouse/sales/orders/data", "outside"])
def test_verify_tells_namesakes_in_two_partitions_apart(lakehand, catalog, tmp_path, folder):
    table = catalog.create_table("sales.orders", SCHEMA)
    files = [f"file://{tmp_path}/{folder}/day={day}/part-0.parquet" for day in (1, 2)]
    for file, content in zip(files, (rows(1, 2), rows(11, 12)), strict=True):
        local(file).parent.mkdir(parents=True)
        pq.write_table(content, local(file))
    table.add_files(files)
    delete_positions(table, [(files[0], 0)])
    table.delete("id < 10")
    expire_all_but_current(table)
    assert lakehand.json("verify", "local:sales.orders")["findings"] == []

    other = catalog.create_table("sales.other", SCHEMA, location=table.location())
    other.add_files(files)
    delete_positions(other, [(str(local(files[0])), 0)])
    [finding] = lakehand.json("verify", "local:sales.other", code=4)["findings"]
    assert finding["message"].endswith(f"records that file as {files[0]}")
