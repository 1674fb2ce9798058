"""A run writes only the files of the tables that have changed, and reads large metadata with few threads."""

import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest

import peers
from support import http_catalogs, rest_front
from support.busy_lake import BusyLake
from support.catalogs import configure
from support.loopback import http_server
from support.s3_front import Reply

INVENTORY = "ops.iceberg_snapshot_inventory"
RUN = ("inventory", "lake:s*.*", "--into", "lake:ops")
FULL_FILE = 8192


def create(lake, names, snapshots, seed=1):
    busy = BusyLake(lake, seed)
    for name in names:
        busy.add(name, range(snapshots))
    busy.register()


def commit(metadata):
    last = metadata["snapshots"][-1]
    metadata["snapshots"].append(last | {"snapshot-id": last["snapshot-id"] + 1})
    metadata["current-snapshot-id"] = last["snapshot-id"] + 1


def expire(metadata):
    del metadata["snapshots"][: len(metadata["snapshots"]) // 2]


def data_files(lake):
    return {task.file.file_path for task in lake.load(INVENTORY).scan().plan_files()}


def rows(lake, name=INVENTORY):
    """The rows in order, without the time at which a run noticed an expiry."""
    found = lake.load(name).scan().to_arrow()
    found = found.append_column("is_expired", found["expired_at"].is_valid()).drop_columns("expired_at")
    return found.sort_by([(column, "ascending") for column in ("namespace", "table_name", "table_uuid", "snapshot_id")])


def test_any_changes_give_the_rows_of_runs_that_write_everything(lakehand, lake):
    names = [f"{space}.t{number}" for space in ("sales", "shop") for number in range(5)]
    create(lake, names, FULL_FILE // 2)
    choose, kept_a_file, before = random.Random(1), [], set()
    where = "WHERE table_namespace || '.' || table_name = ?"
    for turn, kinds in enumerate(["", "expire commit", "drop", "rename expire", "again", "commit drop"]):
        for kind in kinds.split():
            name = choose.choice([name for name in names if lake.pointer(name)])
            if kind == "drop":
                lake.sql(f"DELETE FROM iceberg_tables {where}", name)
            elif kind == "rename":
                lake.sql(f"UPDATE iceberg_tables SET table_name = 'renamed' {where}", name)
            elif kind == "again":
                create(lake, [name], 3, seed=100 + turn)
            else:
                lake.edit(name, commit if kind == "commit" else expire)
        lakehand(*RUN)
        for attachment in (lake.folder / "warehouse/full").rglob("*-attachment.parquet"):
            attachment.unlink()
        lakehand(*RUN[:-1], "lake:full")
        assert rows(lake).equals(rows(lake, "full.iceberg_snapshot_inventory")), kinds
        now = data_files(lake)
        kept_a_file.append(bool(before & now))
        before = now
    assert all(kept_a_file[1:])


def test_one_changed_table_of_twenty_writes_less_than_a_tenth(lakehand, lake):
    def written_by_a_run():
        folder = lake.folder / "warehouse/ops"
        before = set(folder.rglob("*"))
        lakehand(*RUN, "--memory", "16MB")
        return sum(file.stat().st_size for file in set(folder.rglob("*")) - before if file.is_file())

    create(lake, [f"sales.t{number}" for number in range(20)], FULL_FILE)
    everything = written_by_a_run()
    for change in (expire, commit):
        lake.edit("sales.t7", change)
        assert written_by_a_run() < everything / 10
    assert len(data_files(lake)) == 20
    assert lake.load(INVENTORY).scan(selected_fields=("table_name",)).to_arrow().num_rows == 20 * FULL_FILE + 1


def test_new_tables_share_one_small_file(lakehand, lake):
    create(lake, ["sales.a", "sales.b"], FULL_FILE)
    lakehand(*RUN)
    full = data_files(lake)
    for number in range(12):  # until the first snapshot has expired
        create(lake, [f"sales.new{number}"], 2, seed=100 + number)
        lakehand(*RUN)
    assert (len(full), len(data_files(lake) - full), len(data_files(lake))) == (2, 1, 3)
    with peers.duckdb() as db:
        query = f"SELECT count(snapshot_id) FROM iceberg_scan('{lake.metadata_file(INVENTORY)}')"
        assert db.sql(query).fetchall() == [(2 * FULL_FILE + 24,)]
    lakehand("verify", f"lake:{INVENTORY}")


def test_a_change_of_state_alone_writes_no_row(lakehand, lake):
    create(lake, ["sales.a", "sales.b"], 2)
    lakehand(*RUN)
    before = data_files(lake), rows(lake)
    lake.point("sales.a", lake.metadata_file("sales.a").with_name("00001-lost.metadata.json"))
    assert lakehand.json(*RUN, code=3)["inventory_written"]
    assert (data_files(lake), rows(lake)) == before


def test_what_another_engine_joined_is_divided_again(lakehand, lake):
    create(lake, ["sales.a", "sales.b"], FULL_FILE)
    lakehand(*RUN)
    before, table = rows(lake), lake.load(INVENTORY)
    table.overwrite(table.scan().to_arrow().sort_by("committed_at"))
    assert len(data_files(lake)) == 1
    lakehand(*RUN)
    assert (len(data_files(lake)), rows(lake)) == (2, before)


class TestLargeMetadata:
    """With 1 MB, a large table is given up at the first try, and read by one thread at the second."""

    SNAPSHOTS = (("large", 1000), ("larger", 2000), ("small", 1))

    @pytest.fixture
    def documents(self, lake):
        return {name: BusyLake(lake, count).add(f"sales.{name}", range(count)) for name, count in self.SNAPSHOTS}

    def check(self, lakehand, pattern, paths):
        run = lakehand("--json", "inventory", pattern, "--memory", "1MB", "--quiet")
        assert [table["snapshots"] for table in run.json["tables"]] == [1000, 2000, 1]
        assert Counter(Path(path).name for path in paths()) == {"large": 2, "larger": 2, "small": 1}
        assert run.stderr == ""

    @pytest.mark.parametrize("form", ["plain", "gzipped", "without a length"])
    def test_on_s3(self, lakehand, lake, documents, form):
        def answer(request):
            body = documents[Path(request.path).name].read_bytes()
            headers = {"etag": '"1"'} | ({"connection": "close"} if form == "without a length" else {})
            return Reply(200, gzip.compress(body) if form == "gzipped" else body, headers)

        for name in documents:
            lake.point(f"sales.{name}", f"s3://lake/{name}")
        with http_server(answer) as server:
            lake.settings |= peers.s3_properties(server.endpoint)
            configure(lakehand, lake)
            self.check(lakehand, "lake:sales.*", lambda: [request.path for request in server.requests])

    def test_in_a_rest_catalog(self, lakehand, documents):
        loads = []

        def answer(request):
            if request.path.endswith("/sales/tables"):
                listed = [{"namespace": ["sales"], "name": name} for name in documents]
                return rest_front.Reply(200, {"identifiers": listed})
            if file := documents.get(Path(request.path).name):
                loads.append(request.path)
                return rest_front.Reply(200, {"metadata-location": str(file), "metadata": json.loads(file.read_text())})
            return http_catalogs.listing(request)

        with rest_front.front_of("") as server:
            server.handle = answer
            http_catalogs.configure(lakehand, {"type": "rest", "uri": server.uri})
            self.check(lakehand, 'it:"sales".*', lambda: loads)
