"""Iceberg tables in Glue, against the strict stand-in."""

import json
import shutil
import signal
import threading
import time

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.types import StringType

import peers
from engines.catalog_contract import CatalogContract, Subject, column
from peers.glue_catalog import RefusalError
from support.catalogs import ROW, Lake

SYNC = ("sync", "lake:sales.orders", "glue:sales.orders")


class TestGlue(CatalogContract):
    @pytest.fixture
    def subject(self, glue, tmp_path):
        return Subject(glue.properties | {"warehouse": f"file://{tmp_path}/it"}, folds_case=True)


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path, "lake")


@pytest.fixture
def configure(lakehand, glue, lake, tmp_path):
    def write(settings=None):
        own = glue.properties | {"warehouse": f"file://{tmp_path}/glue"} | (settings or {})
        lakehand.configure(json.dumps({"catalog": {"glue": own, "lake": lake.settings}}))

    write()
    return write


@pytest.fixture
def orders(lakehand, glue, lake, configure):
    """A table whose mirror in Glue is one commit behind."""
    table = lake.create("sales.orders")
    lakehand(*SYNC)
    table.append(ROW)
    glue.calls.clear()
    return table


def pointer(glue, name="sales.orders"):
    return glue.entry(name)["Parameters"]["metadata_location"]


def columns(glue, name="sales.orders"):
    return glue.entry(name)["StorageDescriptor"]["Columns"]


def test_unregister_leaves_the_entry_of_a_hudi_table(lakehand, glue, orders):
    table = {"Name": "trips", "StorageDescriptor": {"InputFormat": "org.apache.hudi.hadoop.HoodieParquetInputFormat"}}
    glue.catalog.create_table({"DatabaseName": "sales", "TableInput": table})
    assert "Hudi" in lakehand("unregister", "glue:sales.trips", code=1).stderr
    assert glue.entry("sales.trips")["Name"] == "trips"


def add_entries(glue, location, names, **more):
    glue.catalog.databases.setdefault("sales", {"Name": "sales"})
    for name in names:
        entry = {"Name": name, "Parameters": {"table_type": "iceberg", "metadata_location": location}} | more
        glue.catalog.create_table({"DatabaseName": "sales", "TableInput": entry})


def test_an_entry_has_what_athena_needs(lakehand, glue, lake, configure):
    types = {
        "Id": (pa.int64(), "bigint"),
        "price": (pa.decimal128(12, 2), "decimal(12,2)"),
        "at": (pa.timestamp("us", "UTC"), "timestamp"),
        "clock": (pa.time64("us"), "string"),
        "digest": (pa.binary(4), "binary"),
        "tags": (pa.map_(pa.string(), pa.list_(pa.int32())), "map<string,array<int>>"),
        "place": (pa.struct([("City", pa.string()), ("since", pa.date32())]), "struct<City:string,since:date>"),
    }
    lake.catalog.create_namespace("sales")
    schema = pa.schema([pa.field(name, kind, nullable=name != "Id") for name, (kind, _) in types.items()])
    properties = {"comment": "All orders", "write.data.path": f"file://{lake.folder}/data"}
    table = lake.catalog.create_table("sales.orders", schema, properties=properties)
    lakehand(*SYNC)
    entry = glue.entry("sales.orders")
    assert (entry["TableType"], entry["Description"], entry["PartitionKeys"]) == ("EXTERNAL_TABLE", "All orders", [])
    assert (entry["Parameters"]["table_type"], pointer(glue)) == ("ICEBERG", table.metadata_location)
    assert entry["StorageDescriptor"]["Location"] == table.location()
    assert entry["StorageDescriptor"]["AdditionalLocations"] == [properties["write.data.path"]]
    assert [(c["Name"], c["Type"]) for c in columns(glue)] == [
        (name.lower(), kind) for name, (_, kind) in types.items()
    ]
    first = {"iceberg.field.id": "1", "iceberg.field.optional": "false", "iceberg.field.current": "true"}
    assert columns(glue)[0]["Parameters"] == first


def test_an_update_keeps_what_others_added_and_archives_nothing(lakehand, glue, orders):
    entry, before = glue.entry("sales.orders"), pointer(glue)
    entry |= {"Description": "Ask Finance", "Owner": "finance", "IsMultiDialectView": False}
    entry["Parameters"] |= {"team": "data", "trino_table_metadata_info_valid_for": before}
    entry["StorageDescriptor"]["InputFormat"] = "org.apache.hadoop.mapred.FileInputFormat"
    columns(glue)[0]["Comment"] = "the key"
    columns(glue)[0]["Parameters"]["pii"] = "no"
    orders.update_schema().delete_column("note").add_column("more", StringType()).commit()
    lakehand(*SYNC)
    entry = glue.entry("sales.orders")
    assert (entry["Description"], entry["Owner"], entry["Parameters"]["team"]) == ("Ask Finance", "finance", "data")
    assert (pointer(glue), entry["Parameters"]["previous_metadata_location"]) == (orders.metadata_location, before)
    assert "trino_table_metadata_info_valid_for" not in entry["Parameters"]
    assert entry["StorageDescriptor"]["InputFormat"].endswith("FileInputFormat")
    assert [(c["Name"], c.get("Comment")) for c in columns(glue)] == [("id", "the key"), ("more", None)]
    assert columns(glue)[0]["Parameters"]["pii"] == "no"
    assert glue.catalog.tables["sales", "orders"].archived == 0


def test_a_long_comment_with_a_line_break_does_not_stop_the_pointer(lakehand, glue, orders):
    orders.update_schema().update_column("note", doc="first line\n" + "é" * 289).commit()
    lakehand(*SYNC)
    assert pointer(glue) == orders.metadata_location
    assert columns(glue)[1]["Comment"] == "first line " + "é" * 122


def test_twenty_syncs_of_upper_case_columns_write_nothing(lakehand, glue, orders):
    orders.update_schema().rename_column("note", "NOTE").commit()
    lakehand(*SYNC)
    glue.calls.clear()
    for _ in range(20):
        lakehand(*SYNC)
    assert glue.calls == {"GetTable": 40, "GetCatalog": 20}  # Half of the tables' calls find the optimizers' account.


def test_columns_that_differ_only_by_case_are_refused(lakehand, glue, orders):
    lakehand(*SYNC)
    before = pointer(glue)
    orders.update_schema().add_column("NOTE", StringType()).commit()
    assert "'note' and 'NOTE'" in lakehand.json(*SYNC, code=1)["error"]["message"]
    assert pointer(glue) == before


def test_a_lost_reply_is_settled_by_reading(lakehand, glue, orders):
    glue.lost_replies["UpdateTable"] = 1
    assert column(lakehand.json(*SYNC), "action") == ["update"]
    assert (pointer(glue), glue.calls["UpdateTable"]) == (orders.metadata_location, 1)


@pytest.mark.parametrize("action", ["CreateTable", "UpdateTable"])
def test_an_inventory_whose_reply_is_lost_keeps_its_files(lakehand, glue, orders, action):
    inventory = ("inventory", "lake:sales.*", "--into", "glue:sales")
    if action == "UpdateTable":
        lakehand(*inventory)
    orders.append(ROW)
    glue.lost_replies[action] = 1
    lakehand(*inventory)
    assert glue.lost_replies[action] == 0
    table = load_catalog("glue", **glue.properties).load_table("sales.iceberg_snapshot_inventory")
    assert len(table.scan().to_arrow()) == 3


def test_a_write_that_may_be_on_its_way_is_unknown_and_not_resent(lakehand, glue, orders):
    def fail(_):
        raise peers.RefusalError("InternalServiceException", "Internal failure", 500)

    glue.lost_requests["UpdateTable"] = 1
    assert lakehand.json(*SYNC, code=6)["status"] == "unknown"
    glue.before["UpdateTable"] = fail
    assert lakehand.json(*SYNC, code=6)["status"] == "unknown"
    assert glue.calls["UpdateTable"] == 2
    glue.before.clear()
    lakehand(*SYNC)
    assert pointer(glue) == orders.metadata_location


def test_a_commit_between_our_read_and_our_write_is_not_overwritten(lakehand, glue, orders):
    theirs = load_catalog("glue", **glue.properties).load_table("sales.orders")

    def commit_first(_):
        glue.before.clear()
        theirs.append(ROW)

    glue.before["UpdateTable"] = commit_first
    lakehand(*SYNC, code=5)
    assert pointer(glue) == theirs.metadata_location


def test_throttling_is_waited_out_but_not_for_ever(lakehand, glue, orders, configure):
    glue.throttled.update(GetTable=2, UpdateTable=2)
    lakehand(*SYNC)
    assert (pointer(glue), glue.calls["UpdateTable"]) == (orders.metadata_location, 3)
    configure({"glue.max-retries": 1})
    glue.throttled.update(GetTable=5)
    assert "ThrottlingException" in lakehand("show", "glue:sales.orders", code=1).stderr
    assert glue.throttled["GetTable"] == 3


def test_250_tables_and_databases_behind_pages_of_100_are_all_seen(lakehand, glue, lake, configure):
    add_entries(glue, lake.create("sales.orders").metadata_location, [f"t{n:03d}" for n in range(250)])
    glue.catalog.databases = {f"d{n}": {"Name": f"d{n}"} for n in range(249)} | glue.catalog.databases
    assert len(lakehand.json("ls", "glue:s*.*")["tables"]) == 250
    assert glue.calls == {"GetDatabases": 3, "GetTables": 3}


def test_an_empty_page_with_a_token_is_not_the_end(lakehand, glue, orders):
    glue.before["GetTables"] = lambda request: None if "NextToken" in request else {"TableList": [], "NextToken": "0"}
    assert column(lakehand.json("ls", "glue:sales.*"), "table") == ["glue:sales.orders"]


@pytest.mark.parametrize("exception", ["AccessDeniedException", "EntityNotFoundException"])
def test_a_failed_page_drops_no_table(lakehand, glue, lake, configure, exception):
    def fail_later_pages(request):
        if "NextToken" in request:
            raise peers.RefusalError(exception, "No more")

    add_entries(glue, lake.create("sales.orders").metadata_location, [f"t{n}" for n in range(101)])
    inventory = ("inventory", "glue:sales.*", "--into", "lake:ops", "--allow-empty")
    lakehand(*inventory)
    glue.before["GetTables"] = fail_later_pages
    assert "glue:GetTables on database/sales" in lakehand(*inventory, code=1).stderr
    assert [row["status"] for row in lake.rows("ops.iceberg_inventory_state")] == ["ok"] * 101


def test_an_unchanged_table_costs_the_inventory_no_request(lakehand, glue, orders):
    inventory = ("inventory", "glue:sales.*", "--into", "lake:ops")
    lakehand(*inventory)
    shutil.rmtree(orders.location().removeprefix("file://"))  # Any read of it would now fail.
    glue.calls.clear()
    assert column(lakehand.json(*inventory), "change") == ["unchanged"]
    assert glue.calls == {"GetTables": 1}


def test_a_database_that_someone_creates_meanwhile_is_used(lakehand, glue, lake, configure):
    def create_first(_):
        glue.catalog.create_database({"DatabaseInput": {"Name": "sales", "Description": "theirs"}})

    table = lake.create("sales.orders")
    glue.before["CreateDatabase"] = create_first
    lakehand(*SYNC)
    assert (glue.calls["CreateDatabase"], glue.catalog.databases["sales"]["Description"]) == (1, "theirs")
    assert pointer(glue) == table.metadata_location


def test_a_migration_warns_before_it_drops_an_entry(lakehand, glue, lake, configure):
    table = lake.create("sales.orders")
    lakehand("migrate", "lake:sales.orders", "glue:sales.orders", "--drop-source")
    glue.catalog.databases["sales"]["LocationUri"] = table.location().rpartition("/")[0]
    started = threading.Event()
    glue.before["DeleteTable"] = lambda _: started.wait() and process.kill()
    with lakehand.start("migrate", "glue:sales.orders", "lake:sales.orders", "--drop-source") as process:
        started.set()
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL
    assert b"DROP DATABASE can delete" in stderr


def test_a_narrow_role_syncs_and_takes_an_inventory(lakehand, glue, lake, orders):
    glue.denied = {"GetDatabase", "GetDatabases", "CreateDatabase", "GetTables", "DeleteTable"}
    lake.create("sales.customers")
    lakehand(*SYNC)
    lakehand("sync", "lake:sales.customers", "glue:sales.customers")
    [warning] = lakehand.json("inventory", "glue:sales.orders", "--into", "glue:sales")["warnings"]
    assert "not on S3" in warning
    assert len(glue.catalog.tables) == 4
    assert set(glue.calls) == {
        "GetTable",
        "CreateTable",
        "UpdateTable",
        "GetDatabase",
        "GetCatalog",
        "BatchGetTableOptimizer",
    }


@pytest.mark.parametrize("action", ["GetTable", "UpdateTable"])
def test_a_denial_names_the_action_and_the_resource(lakehand, glue, orders, action):
    glue.denied = {action}
    error = lakehand.json(*SYNC, code=1)["error"]
    assert error["kind"] == "denied"
    assert f"glue:{action} on table/sales/orders" in error["message"]
    assert (glue.calls[action], glue.calls["CreateTable"]) == (1, 0)


def test_a_denied_source_is_not_a_dropped_one(lakehand, glue, lake, orders):
    back = ("sync", "glue:sales.orders", "lake:copies.orders", "--on-dropped", "drop")
    lakehand(*back)
    glue.denied = {"GetTable", "GetTables"}
    lakehand(*back, code=1)
    lakehand("sync", "glue:sales.*", "--into", "lake:copies", "--on-dropped", "drop", "--allow-empty", code=1)
    assert lake.pointer("copies.orders") == pointer(glue)


def test_views_links_and_other_tables_are_not_written(lakehand, glue, lake, orders):
    link = {"TargetTable": {"CatalogId": "210987654321", "DatabaseName": "sales", "Name": "orders"}}
    add_entries(glue, pointer(glue), ["view"], TableType="VIRTUAL_VIEW")
    add_entries(glue, pointer(glue), ["link"], **link)
    add_entries(glue, "", ["plain"], Parameters={})
    glue.catalog.databases["shared"] = {"Name": "shared", "TargetDatabase": {"DatabaseName": "sales"}}
    reasons = {"view": "a view", "link": "a resource link", "plain": "not an Iceberg table"}
    for name, reason in reasons.items():
        assert reason in lakehand.json(*SYNC[:2], f"glue:sales.{name}", code=1)["error"]["message"]
    assert "a resource link" in lakehand.json(*SYNC[:2], "glue:shared.orders", code=1)["error"]["message"]
    assert glue.writes == 0


def test_names_that_athena_cannot_use_need_consent(lakehand, glue, orders, configure):
    for name in ("sales.my-orders", "sales.eu.orders", "sales." + "x" * 256):
        lakehand(*SYNC[:2], f"glue:{name}", code=2)
    assert glue.writes == 0
    configure({"glue.skip-name-validation": True})
    lakehand(*SYNC[:2], "glue:sales.my-orders")
    assert pointer(glue, "sales.my-orders") == orders.metadata_location


def test_format_version_3_is_published_with_a_warning(lakehand, glue, lake, orders):
    lake.edit("sales.orders", lambda metadata: metadata.update({"format-version": 3, "next-row-id": 0}))
    [warning] = lakehand.json(*SYNC)["warnings"]
    assert "format version 3" in warning
    assert pointer(glue) == lake.pointer("sales.orders")


def test_settings_reach_glue(lakehand, glue, orders, configure):
    configure({"glue.id": "210987654321"})
    assert "Cross account" in lakehand.json(*SYNC, code=1)["error"]["message"]
    configure({"glue.access-key-id": "dummy-access-key", "glue.secret-access-key": "wrong-secret"})
    run = lakehand(*SYNC, "--verbose", code=1)
    assert "InvalidSignatureException" in run.stdout + run.stderr
    assert "wrong-secret" not in run.stdout + run.stderr
    configure({"glue.skip-archive": "perhaps"})
    assert "glue.skip-archive" in lakehand(*SYNC, code=2).stderr
    configure({"glue.id": "123456789012", "glue.skip-archive": False})
    lakehand(*SYNC)
    assert glue.catalog.tables["sales", "orders"].archived == 1


def test_a_new_table_lies_under_its_databases_location_or_the_warehouse(lakehand, glue, orders, tmp_path):
    glue.client().create_database(DatabaseInput={"Name": "placed", "LocationUri": f"file://{tmp_path}/placed"})
    for name, folder in {"placed.orders": "placed/orders", "fresh.orders": "glue/fresh.db/orders"}.items():
        lakehand("copy", "lake:sales.orders", f"glue:{name}")
        assert glue.entry(name)["StorageDescriptor"]["Location"] == f"file://{tmp_path}/{folder}"


def test_a_column_whose_type_glue_cannot_hold_is_refused_by_name(lakehand, glue, lake, configure):
    wide = pa.struct([(f"member_{number}_{'x' * 100}", pa.int64()) for number in range(1200)])
    lake.catalog.create_namespace("sales")
    lake.catalog.create_table("sales.orders", pa.schema([("id", pa.int64()), ("details", wide)]))
    assert "the type of the column 'details'" in lakehand(*SYNC, code=1).stderr
    assert glue.writes == 0


def test_a_pointer_that_athena_cannot_follow_gives_one_warning(lakehand, lake, configure):
    for name in ("sales.orders", "sales.refunds"):
        lake.create(name)
    [warning] = lakehand.json("sync", "lake:sales.*", "--into", "glue")["warnings"]
    assert "not on S3" in warning


def test_many_mirrors_get_through_a_glue_that_takes_two_calls_at_once(lakehand, glue, lake, configure):
    configure({"glue.max-retries": "5"})
    for number in range(64):
        lake.create(f"sales.t{number}", appends=0)
    glue.client().create_database(DatabaseInput={"Name": "sales"})
    places = threading.Semaphore(2)

    def admit(_):
        if not places.acquire(blocking=False):
            raise RefusalError("ThrottlingException", "Rate exceeded")
        time.sleep(0.1)
        places.release()

    glue.before["CreateTable"] = admit
    lakehand("sync", "lake:sales.*", "--into", "glue")
    assert len(glue.catalog.tables) == 64
