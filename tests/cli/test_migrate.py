import json

import pytest

from support import fingerprint
from support.catalogs import ROW, Lake, configure

PLAN = ("migrate", "old:sales.*", "--into", "new", "--receipt", "receipt.json")
MOVE, KEEP = (*PLAN, "--drop-source"), (*PLAN, "--keep-source")
UNDO = ("migrate", "--undo", "receipt.json")
APPLY = ("migrate", "--plan", "plan.json")


@pytest.fixture
def old(tmp_path):
    return Lake(tmp_path, "old")


@pytest.fixture
def new(lakehand, old, tmp_path):
    new = Lake(tmp_path, "new")
    configure(lakehand, old, new)
    return new


def results(report):
    return {table["source"].rpartition(".")[2]: table["result"] for table in report["tables"]}


def entries(lake):
    return sorted(lake.sql("SELECT * FROM iceberg_tables"))


def test_entries_move_no_file_does_and_undo_restores_them_whole(lakehand, old, new, tmp_path):
    old.create("sales.orders", appends=2)
    old.create("sales.empty", appends=0)
    before, files = entries(old), fingerprint(old.folder / "warehouse")
    assert results(lakehand.json(*MOVE)) == {"empty": "moved", "orders": "moved"}
    assert (entries(old), len(new.rows("sales.orders"))) == ([], 2)
    receipt = (tmp_path / "receipt.json").read_text()
    assert json.loads(receipt)["version"] == 1

    assert set(results(lakehand.json(*MOVE)).values()) == {"already_done"}
    assert "restore source, drop target" in lakehand(*UNDO, "--dry-run").stdout
    assert entries(old) == []
    assert set(results(lakehand.json(*UNDO)).values()) == {"undone"}
    assert set(results(lakehand.json(*UNDO)).values()) == {"already_done"}
    assert (entries(old), entries(new), fingerprint(old.folder / "warehouse")) == (before, [], files)
    assert (tmp_path / "receipt.json").read_text() == receipt


def test_the_plan_names_every_step_and_refusal_and_writes_nothing(lakehand, old, new, tmp_path):
    orders = old.create("sales.orders")
    old.create("sales.taken")
    new.create("sales.taken")
    old.point("sales.report", "file:///view.metadata.json", "VIEW")
    before = fingerprint(tmp_path)
    plan = lakehand(*MOVE, "--dry-run", code=3).stdout
    assert fingerprint(tmp_path) == before
    for words in (
        "old:sales.orders -> new:sales.orders: to move",
        "create target, drop source",
        orders.metadata_location,
        "new:sales.taken: the name is taken by another table",
        "old:sales.report: skipped, as it is a view",
        f"lakehand migrate --undo {tmp_path}/receipt.json",
    ):
        assert words in plan


def test_a_plan_that_refuses_every_table_offers_no_way_back(lakehand, old, new):
    old.create("sales.taken")
    new.create("sales.taken")
    assert "To go back" not in lakehand(*MOVE, "--dry-run", code=1).stdout
    assert lakehand.json(*MOVE, "--dry-run", code=1)["receipt"] is None


@pytest.mark.parametrize("printed", [False, True])
def test_a_saved_plan_moves_only_what_it_saw(lakehand, old, new, tmp_path, printed):
    for name in ("quiet", "registered", "written"):
        old.create(f"sales.{name}")
    if printed:
        (tmp_path / "plan.json").write_text(lakehand(*MOVE, "--dry-run", "--json").stdout)
    else:
        assert "lakehand migrate --plan" in lakehand(*MOVE, "--dry-run", "--save-plan", "plan.json").stdout
    assert (entries(new), (tmp_path / "receipt.json").exists()) == ([], False)
    old.create("sales.later")
    old.load("sales.written").append(ROW)
    lakehand("sync", "old:sales.registered", "new:sales.registered")

    outdated = {"registered": "plan_outdated", "written": "plan_outdated"}
    assert results(lakehand.json(*APPLY, "--dry-run", code=4)) == {"quiet": "moved"} | outdated
    assert results(lakehand.json(*APPLY, code=4)) == {"quiet": "moved"} | outdated
    assert results(lakehand.json(*APPLY, code=4)) == {"quiet": "already_done"} | outdated
    assert [row[2] for row in entries(old)] == ["later", "registered", "written"]
    assert results(lakehand.json(*UNDO)) == {"quiet": "undone"}


def test_a_saved_plan_resumes_after_its_own_writes(lakehand, old, new):
    old.create("sales.orders")
    lakehand(*MOVE, "--dry-run", "--save-plan", "plan.json")
    old.sql("CREATE TRIGGER stop BEFORE DELETE ON iceberg_tables BEGIN SELECT RAISE(ABORT, 'not now'); END")
    lakehand(*APPLY, code=5)
    old.sql("DROP TRIGGER stop")
    assert results(lakehand.json(*APPLY)) == {"orders": "moved"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"plan": null}', "not the plan"),
        ('{"format": "lakehand-migration-plan", "version": 2}', "newer lakehand"),
        ('{"format": "lakehand-migration-plan", "version": 1}', "damaged"),
    ],
)
def test_a_file_that_is_no_plan_is_refused(lakehand, new, tmp_path, text, words):
    (tmp_path / "plan.json").write_text(text)
    assert words in lakehand(*APPLY, code=1).stderr


def test_undo_takes_a_pattern_of_either_catalog(lakehand, old, new):
    for name in ("a1", "a2", "b", "c"):
        old.create(f"sales.{name}")
    lakehand(*MOVE)
    assert results(lakehand.json(*UNDO, "old:sales.a*", "--exclude", "old:*.a2")) == {"a1": "undone"}
    assert results(lakehand.json(*UNDO, "new:sales.b")) == {"b": "undone"}
    assert "no table of the receipt matches" in lakehand(*UNDO, "old:hr.*", code=2).stderr
    assert lakehand.json(*UNDO, "old:hr.*", "--allow-empty")["tables"] == []
    assert [[row[2] for row in entries(lake)] for lake in (old, new)] == [["a1", "b"], ["a2", "c"]]


def test_a_namespace_that_keeps_its_name_keeps_its_properties(lakehand, old, new, tmp_path):
    properties = {"location": f"file://{tmp_path}/sales", "comment": "what we sold", "owner": "ann", "pii": "true"}
    old.catalog.create_namespace("sales", properties)
    old.create("sales.orders")
    [renamed] = lakehand.json("migrate", "old:sales.*", "--into", "new:shop", "--keep-source")["namespaces"]
    lost = [f"the location {properties['location']}", "the owner 'ann'", "the description", "the property 'pii'"]
    assert (renamed["target_action"], renamed["not_moved"]) == ("create", lost)
    assert "old:sales -> new:sales: namespace to create" in lakehand(*MOVE, "--dry-run").stdout
    assert lakehand.json(*MOVE)["namespaces"][0]["not_moved"] == []
    assert new.catalog.load_namespace_properties("sales") == properties | {"exists": "true"}


def test_one_bad_table_stops_no_other_and_keeps_its_entry(lakehand, old, new):
    for name in ("orders", "broken", "taken"):
        old.create(f"sales.{name}")
    old.metadata_file("sales.broken").unlink()
    new.point("sales.taken", "file:///view.metadata.json", "VIEW")
    lakehand("sync", "old:sales.orders", "old:sales.mirror")
    report = lakehand.json(*MOVE, code=3)
    assert results(report) == {"broken": "failed", "mirror": "failed", "orders": "moved", "taken": "failed"}
    assert [row[2] for row in entries(old)] == ["broken", "mirror", "taken"]


def test_a_writer_that_commits_meanwhile_is_reported_and_a_rerun_catches_up(lakehand, old, new):
    """The two catalogs share a database, in which a trigger plays the writer."""
    table = old.create("sales.orders")
    old.create("sales.quiet")
    first = table.metadata_location
    table.append(ROW)
    old.point("sales.orders", first)
    old.sql(
        "CREATE TRIGGER writer AFTER INSERT ON iceberg_tables WHEN new.table_name = 'orders' BEGIN"
        f" UPDATE iceberg_tables SET metadata_location = '{table.metadata_location}'"
        " WHERE catalog_name = 'old' AND table_name = 'orders'; END"
    )
    new.settings = old.settings
    configure(lakehand, old, new)
    run = lakehand("--json", *MOVE, code=5)
    assert results(run.json) == {"orders": "source_changed", "quiet": "moved"}
    assert "old:sales.orders: a writer committed to it" in run.stderr
    assert len(old.rows("sales.orders")) == 2

    assert results(lakehand.json(*MOVE)) == {"orders": "moved", "quiet": "already_done"}
    assert lakehand.json("show", "new:sales.orders")["records"] == 2
    lakehand(*UNDO)
    assert len(old.rows("sales.orders")) == 2
    assert {row[0] for row in entries(old)} == {"old"}


def test_the_source_can_be_dropped_long_after_the_writers_have_switched(lakehand, old, new):
    old.create("sales.orders", **{"write.metadata.previous-versions-max": "1"})
    assert results(lakehand.json(*KEEP)) == {"orders": "registered"}
    assert old.pointer("sales.orders") == new.pointer("sales.orders")
    for _ in range(3):
        new.load("sales.orders").append(ROW)
    assert results(lakehand.json(*UNDO, code=4)) == {"orders": "touched"}
    assert results(lakehand.json(*MOVE)) == {"orders": "moved"}
    assert (entries(old), len(new.rows("sales.orders"))) == ([], 4)


def test_a_table_that_was_written_through_both_catalogs_is_refused(lakehand, old, new):
    old.create("sales.orders")
    lakehand(*KEEP)
    for lake in (old, new):
        lake.load("sales.orders").append(ROW)
    before = entries(old), entries(new)
    assert "commits that the other lacks" in lakehand(*MOVE, code=1).stderr
    lakehand(*UNDO, code=4)
    assert (entries(old), entries(new)) == before


def test_a_mirror_becomes_the_table_and_undo_makes_it_a_mirror_again(lakehand, old, new):
    sync = ("sync", "old:sales.*", "--into", "new", "--allow-empty", "--on-dropped", "drop")
    table = old.create("sales.orders")
    old.create("sales.other")
    lakehand(*sync)
    table.append(ROW)
    assert "turn the mirror into the table itself, drop source" in lakehand(*MOVE, "--dry-run").stdout
    lakehand(*MOVE)
    assert lakehand.json(*sync)["tables"] == []
    assert len(new.rows("sales.orders")) == 2
    lakehand(*UNDO)
    assert [table["action"] for table in lakehand.json(*sync)["tables"]] == ["none", "none"]


def mirrors(lakehand, catalog):
    return [table["mirror_of"] for table in lakehand.json("ls", f"{catalog}:*.*")["tables"]]


@pytest.mark.parametrize("migrate", [MOVE, KEEP])
def test_undo_makes_a_source_that_became_a_mirror_the_table_again(lakehand, old, new, migrate):
    sync_back = ("sync", "new:sales.*", "--into", "old", "--allow-empty", "--on-dropped", "drop")
    old.create("sales.quiet")
    old.create("sales.written")
    lakehand(*migrate)
    new.load("sales.written").append(ROW)
    lakehand(*sync_back)
    assert results(lakehand.json(*UNDO, code=4)) == {"quiet": "undone", "written": "touched"}
    lakehand(*sync_back)
    assert (mirrors(lakehand, "old"), mirrors(lakehand, "new")) == ([None, "new:sales.written"], [None])
    assert (len(old.rows("sales.quiet")), len(new.rows("sales.written"))) == (1, 2)


def test_a_mirror_that_is_ahead_becomes_the_table_with_its_commits(lakehand, old, new):
    old.create("sales.orders")
    lakehand("sync", "old:sales.*", "--into", "new")
    new.load("sales.orders").append(ROW)
    assert results(lakehand.json(*MOVE)) == {"orders": "moved"}
    assert (mirrors(lakehand, "new"), len(new.rows("sales.orders"))) == ([None], 2)
    assert results(lakehand.json(*UNDO, code=4)) == {"orders": "touched"}


def test_undo_leaves_what_was_dropped_or_replaced_since(lakehand, old, new):
    old.create("sales.dropped")
    old.create("sales.reused")
    lakehand(*MOVE)
    new.catalog.drop_table("sales.dropped")
    old.create("sales.reused")
    before = entries(old), entries(new)
    assert results(lakehand.json(*UNDO, code=3)) == {"dropped": "touched", "reused": "failed"}
    assert (entries(old), entries(new)) == before


def test_a_rerun_finds_the_default_receipt(lakehand, old, new):
    old.create("sales.orders")
    move = ("migrate", "old:sales.orders", "new:shop.sold", "--drop-source")
    receipt = lakehand.json(*move)["receipt"]
    assert results(lakehand.json(*move)) == {"orders": "already_done"}
    lakehand("migrate", "--undo", receipt)
    assert (len(old.rows("sales.orders")), entries(new)) == (1, [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("notes", "not valid JSON"),
        ("{}", "not the receipt"),
        ('{"format": "lakehand-migration-receipt", "version": 2}', "newer lakehand"),
        ('{"format": "lakehand-migration-receipt", "version": 1, "tables": [{}]}', "damaged"),
    ],
)
def test_a_file_that_is_no_receipt_is_not_overwritten(lakehand, old, new, tmp_path, text, words):
    old.create("sales.orders")
    (tmp_path / "receipt.json").write_text(text)
    before = fingerprint(tmp_path)
    assert words in lakehand(*MOVE, code=1).stderr
    assert words in lakehand(*UNDO, code=1).stderr
    assert fingerprint(tmp_path) == before


def test_wrong_arguments_change_nothing(lakehand, old, new, tmp_path):
    old.create("sales.orders")
    old.create("hr.orders")
    before = fingerprint(tmp_path)
    for words, complaint in (
        (PLAN, "--keep-source or --drop-source"),
        ((*MOVE, "--keep-source"), "--keep-source or --drop-source"),
        (("migrate",), "--undo RECEIPT"),
        ((*MOVE, "--include", "hive,delta"), "not 'delta'"),
        ((*MOVE, "--save-plan", "plan.json"), "needs --dry-run"),
        ((*MOVE, "--dry-run", "--save-plan", "receipt.json"), "a file each"),
        ((*MOVE, "--dry-run", "--save-plan", "lakehand.yaml"), "is not a plan"),
        (APPLY, "no such plan"),
        ((*APPLY, "--keep-source"), "takes no --keep-source"),
        (UNDO, "no such receipt"),
        (("migrate", "--undo", "old"), "is a folder"),
        ((*PLAN[:-1], "old", "--drop-source"), "is a folder"),
        ((*PLAN[:-1], "receipts/", "--drop-source"), "is a folder"),
        ((*UNDO, "--into", "new"), "takes no --into"),
        (("migrate", "old:sales.orders", "old:sales.orders", "--drop-source"), "to itself"),
        (("migrate", "old:*.*", "--into", "new:all", "--drop-source"), "would both become"),
    ):
        assert complaint in lakehand(*words, code=2).stderr
    assert fingerprint(tmp_path) == before
