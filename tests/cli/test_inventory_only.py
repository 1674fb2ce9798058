"""`inventory --only`, and how the inventory shows a renamed table."""

import pytest

from support.busy_lake import DAY, HOUR, BusyLake
from support.catalogs import Lake, configure
from support.pager import webhook

RUN = ("inventory", "lake:sales.*", "--into", "lake:ops")


@pytest.fixture
def lake(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    configure(lakehand, lake)
    return lake


def add(lake, *names, age=HOUR):
    busy = BusyLake(lake, seed=str(names) + str(age))
    for name in names:
        busy.add(f"sales.{name}", [age])
    busy.register()


def rename(lake, old, new):
    lake.sql("UPDATE iceberg_tables SET table_name = ? WHERE table_name = ?", new, old)


def drop(lake, name):
    lake.sql("DELETE FROM iceberg_tables WHERE table_name = ?", name)


def short(name):
    return name and name.removeprefix("lake:sales.")


def rows(text):
    return [line.split() for line in text.splitlines() if line.startswith("lake:")]


def renames(result):
    return {
        short(t["table"]): (t["change"], short(t["renamed_from"]), short(t["renamed_to"])) for t in result["tables"]
    }


def test_each_state_lists_its_tables_and_the_exit_code_is_that_of_all(lakehand, lake):
    add(lake, "same", "again", "gone", "old", "broken")
    add(lake, "late", age=3 * DAY)
    lakehand(*RUN)
    add(lake, "again", "fresh")
    drop(lake, "gone")
    rename(lake, "old", "moved")
    lake.point("sales.broken", lake.folder / "gone.metadata.json")
    lake.point("sales.view", "file:///view.metadata.json", "VIEW")
    run = (*RUN, "--dry-run", "--fail-if-stale", "1d")
    for states, expected in {
        "ok": "again fresh moved same",
        "stale": "late",
        "unreadable": "broken",
        "unsupported": "",
        "failed": "broken",
        "skipped": "view",
        "new": "fresh",
        "changed": "again",
        "unchanged": "late same",
        "dropped": "gone",
        "renamed": "moved old",
        "Stale, NEW": "fresh late",
    }.items():
        result = lakehand.json(*run, "--only", states, code=3)
        assert [short(table["table"]) for table in result["tables"] + result["skipped"]] == expected.split()
        assert len(result["problems"]) == 1
    shown = lakehand(*run, "--only", "stale", "--only", "dropped", code=3)
    assert [row[0] for row in rows(shown.stdout)] == ["lake:sales.gone", "lake:sales.late"]
    assert "8 tables: " in shown.stdout
    assert "1 stale. Shown: 2 stale or dropped." in shown.stdout
    assert "lake:sales.broken" in shown.stderr


def test_what_is_left_out_is_still_recorded_alerted_and_on_the_page(lakehand, lake):
    add(lake, "fresh")
    add(lake, "late", age=3 * DAY)
    with webhook() as slack:
        configure(lakehand, lake, alerts={"slack-webhook": slack.url})
        shown = lakehand(*RUN, "--fail-if-stale", "1d", "--only", "failed", "--html", "page.html", code=4).stdout
        [alert] = slack.take()
        recovered = lakehand.json(*RUN, "--fail-if-stale", "9d", "--only", "recovered")
    assert (rows(shown), "lake:sales.late is stale" in alert) == ([], True)
    assert [table["table"] for table in recovered["tables"]] == ["lake:sales.late"]
    assert sorted(row["table_name"] for row in lake.rows("ops.iceberg_snapshot_inventory")) == ["fresh", "late"]
    assert '"late","stale"' in (lakehand.folder / "page.html").read_text()


def test_a_state_that_cannot_apply_is_refused_before_any_write(lakehand, lake):
    add(lake, "orders")
    assert "did you mean 'stale'?" in lakehand(*RUN, "--only", "stael", code=2).stderr
    assert "needs --into" in lakehand("inventory", "lake:sales.*", "--only", "changed", code=2).stderr
    assert lake.pointer("ops.iceberg_snapshot_inventory") is None


def test_a_rename_shows_as_one_table_and_only_once(lakehand, lake):
    lake.create("sales.old")
    lakehand(*RUN)
    lake.catalog.rename_table("sales.old", "sales.new")
    text = lakehand(*RUN, "--dry-run").stdout
    [row] = rows(text)
    assert (row[:2], row[-2:]) == (["lake:sales.new", "renamed"], ["was", "lake:sales.old"])
    assert "1 table: 1 renamed." in text
    result = lakehand.json(*RUN, "--html", "page.html")
    assert renames(result) == {"new": ("new", "old", None), "old": ("dropped", None, "new")}
    page = (lakehand.folder / "page.html").read_text()
    assert ('"lake:sales.old"' in page, '["sales","old"' in page) == (True, False)
    assert renames(lakehand.json(*RUN)) == {"new": ("unchanged", None, None)}


def test_a_swap_is_two_renames_and_a_second_name_is_none(lakehand, lake):
    add(lake, "orders", "orders_next", "kept", "forked")
    lakehand(*RUN)
    rename(lake, "orders", "orders_last")
    rename(lake, "orders_next", "orders")
    lake.point("sales.kept_too", lake.pointer("sales.kept"))
    lake.point("sales.fork1", lake.pointer("sales.forked"))
    rename(lake, "forked", "fork2")
    assert renames(lakehand.json(*RUN)) == {
        "orders": ("changed", "orders_next", "orders_last"),
        "orders_last": ("new", "orders", None),
        "orders_next": ("dropped", None, "orders"),
        "kept": ("unchanged", None, None),
        "kept_too": ("new", None, None),
        "forked": ("dropped", None, None),
        "fork1": ("new", None, None),
        "fork2": ("new", None, None),
    }
