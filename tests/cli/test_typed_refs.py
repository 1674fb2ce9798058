"""Times, ages and names as people type them, or copy them from lakehand's own output."""

from datetime import UTC, datetime

import pytest

from support.catalogs import ROW, Lake, configure

ORDERS = "lake:sales.orders"
COMMITS_MS = [1_739_349_000_000, 1_739_349_060_412]  # 2025-02-12T08:30:00Z and 08:31:00.412Z
SECOND = "2025-02-12T08:31:00Z"


@pytest.fixture
def ids(lakehand):
    lake = Lake(lakehand.folder, "lake")
    configure(lakehand, lake)
    table = lake.create("sales.orders", 0)
    for _ in COMMITS_MS:
        table.append(ROW)

    def backdate(metadata):
        for key in ("snapshots", "snapshot-log"):
            for item, time in zip(metadata[key], COMMITS_MS, strict=True):
                item["timestamp-ms"] = time
        metadata["metadata-log"] = []

    lake.edit("sales.orders", backdate)
    return [snapshot.snapshot_id for snapshot in table.snapshots()]


@pytest.mark.parametrize(
    "words", [("cat", "--as-of"), ("diff", "--from"), ("rollback", "--dry-run", "--to"), ("tag", "new", "--at")]
)
def test_a_doubtful_time_gets_a_warning(lakehand, ids, words):
    def warnings(time):
        return lakehand(words[0], ORDERS, *words[1:], time, *["--dry-run"] * (words[0] == "tag")).stderr

    assert f"{SECOND} means snapshot {ids[0]}, since {ids[1]} came only at 2025-02-12T08:31:00.412Z" in warnings(SECOND)
    assert "is in the future" in warnings(f"{datetime.now(UTC).year + 1}-12-31")
    assert warnings("2025-02-12T08:31:00.412Z") == warnings("2025/02/12 08:30:59") == ""


def test_a_period_includes_all_of_its_last_second(lakehand, ids):
    events = lakehand.json("history", ORDERS, "--since", SECOND, "--until", SECOND)["events"]
    assert [int(event["snapshot_id"]) for event in events if event["event"] == "commit"] == ids[1:]
    assert "The period ends at 2025-02-12T00:00:00Z" in lakehand("history", ORDERS, "--until", "2025-02-12").stdout


@pytest.mark.parametrize("age", ["90min", "90 Minutes ago", "1 hour 30 mins", "1H30m", "5400 sec"])
def test_a_unit_may_be_a_word(lakehand, ids, age):
    since = datetime.fromisoformat(lakehand.json("history", ORDERS, "--since", age)["since"])
    assert round((datetime.now(UTC) - since).total_seconds() / 600) == 9


@pytest.mark.parametrize("words", [("history", "--since"), ("cat", "--as-of"), ("tag", "new", "--keep")])
def test_a_capital_m_is_refused(lakehand, ids, words):
    assert "'1M' may mean minutes or months" in lakehand(words[0], ORDERS, *words[1:], "1M", code=2).stderr


def test_removing_a_misspelt_name_suggests_the_right_one(lakehand, ids):
    lakehand("tag", ORDERS, "good")
    assert "did you mean 'good'?" in lakehand("tag", ORDERS, "Good", "--delete").stderr
    assert f"did you mean '{ORDERS}'?" in lakehand("unregister", "lake:sales.ordrs").stderr
    assert lakehand("unregister", "lake:sales.something_else").stderr == ""


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["lake.sales.orders"], ORDERS),
        (["sales.orders"], "CATALOG:sales.orders"),
        ([ORDERS, "--where", "id = 1;"], "Leave the semicolon out"),
        ([ORDERS, "--where", "id = 1 LIMIT 3"], "--limit"),
        ([ORDERS, "--where", "id > current_date"], "Write the date or time out"),
    ],
)
def test_a_habit_from_sql_gets_its_own_hint(lakehand, ids, words, hint):
    assert hint in lakehand("cat", *words, code=2).stderr.partition("hint:")[2]
