"""`copy --files-already-copied`, into a folder that something else replicates."""

import shutil

import pytest

from support.copies import SCHEMA, folder_of, ids, refused, rows
from support.iceberg_files import audit, local, pyiceberg_rows, removed


@pytest.mark.parametrize("target", [["./replica"], ["local:backup.orders", "--location", "./replica"]])
def test_files_already_copied_outlives_the_next_replication(lakehand, orders, tmp_path, target):
    def replicate():
        shutil.copytree(folder_of(orders), tmp_path / "replica", dirs_exist_ok=True)

    copy = ["copy", "local:sales.orders", *target, "--files-already-copied"]
    replicate()
    assert "--files-already-copied" in lakehand(*copy[:-1], code=1).stderr
    first = lakehand.json(*copy)
    assert first["files_copied"] == 0
    for row in (5, 6):
        orders.append(rows(row))
    assert "is missing" in lakehand(*copy, code=1).stderr
    replicate()
    with removed(folder_of(orders)):
        assert ids(pyiceberg_rows(first["metadata_location"])) == [1, 3, 4]
    second = lakehand.json(*copy)
    assert (second["action"], second["table_uuid"]) == ("updated", first["table_uuid"])
    assert lakehand.json(*copy)["action"] == "unchanged"
    with removed(folder_of(orders)):
        audit(second["metadata_location"])
        assert ids(pyiceberg_rows(second["metadata_location"])) == [1, 3, 4, 5, 6]


def test_a_replica_becomes_a_table_when_its_source_is_lost(lakehand, orders, tmp_path):
    shutil.move(folder_of(orders), tmp_path / "replica")
    source = tmp_path / "replica/metadata" / local(orders.metadata_location).name
    words = ["local:backup.orders", "--location", "./replica", "--moved", "--files-already-copied"]
    assert ids(pyiceberg_rows(lakehand.json("copy", source, *words)["metadata_location"])) == [1, 3, 4]


def test_a_replica_may_hold_files_of_a_table_that_was_dropped(lakehand, catalog, tmp_path):
    catalog.create_table("sales.orders", SCHEMA)
    catalog.drop_table("sales.orders")
    table = catalog.create_table("sales.orders", SCHEMA)
    table.append(rows(1))
    shutil.copytree(folder_of(table), tmp_path / "replica")
    words = ["local:sales.orders", "local:backup.orders", "--location", "./replica", "--files-already-copied"]
    stranger = shutil.copy(
        local(catalog.create_table("sales.other", SCHEMA).metadata_location), tmp_path / "replica/metadata"
    )
    assert "another table" in refused(lakehand, *words)
    local(stranger).unlink()
    assert ids(pyiceberg_rows(lakehand.json("copy", *words)["metadata_location"])) == [1]


@pytest.mark.parametrize("target", [["./replica"], ["local:backup.orders", "--location", "./replica"]])
def test_a_replicas_folder_can_be_its_source_again(lakehand, orders, tmp_path, target):
    copy = ["copy", "./replica", *target, "--moved", "--files-already-copied"]
    for action, expected in (("created", [1, 3, 4]), ("updated", [1, 3, 4, 5])):
        shutil.copytree(folder_of(orders), tmp_path / "replica", dirs_exist_ok=True)
        with removed(folder_of(orders)):
            result = lakehand.json(*copy)
            assert (result["action"], ids(pyiceberg_rows(result["metadata_location"]))) == (action, expected)
            assert lakehand.json(*copy)["action"] == "unchanged"
        orders.append(rows(5))
