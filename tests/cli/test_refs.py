"""What a REF means. Every command resolves one in the same way, so `cat --as-of` stands for them all."""

import json
from datetime import UTC, datetime, timedelta

import pyarrow
import pytest

from support.catalogs import Lake, configure

NAME = "sales.orders"


class Orders:
    """A table whose snapshot n holds the ids from 0 to n."""

    def __init__(self, lakehand, lake):
        self.lakehand, self.lake = lakehand, lake
        self.table = lake.create(NAME, appends=0)
        for number in range(3):
            self.table.append(pyarrow.table({"id": [number], "note": ["a"]}))
        self.ids = [snapshot.snapshot_id for snapshot in self.table.snapshots()]
        self.times = [self.logged(index) for index in range(3)]

    def logged(self, index):
        ms = self.table.metadata.snapshot_log[index].timestamp_ms
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)

    def rows(self, ref):
        return self.lakehand.json("cat", f"lake:{NAME}", "--as-of", ref)["rows"]

    def __getitem__(self, ref):
        return max(row["id"] for row in self.rows(ref.isoformat() if isinstance(ref, datetime) else ref))

    def refusal(self, ref):
        text = ref.isoformat() if isinstance(ref, datetime) else ref
        return self.lakehand("cat", f"lake:{NAME}", "--as-of", text, code=2).stderr


@pytest.fixture
def orders(lakehand, tmp_path):
    lake = Lake(tmp_path, "lake")
    configure(lakehand, lake)
    return Orders(lakehand, lake)


def test_a_time_goes_by_the_snapshot_log(orders):
    tick = timedelta(milliseconds=1)
    orders.table.manage_snapshots().rollback_to_snapshot(orders.ids[0]).commit()
    undone = orders.logged(-1)
    times = [orders.times[1] - tick, orders.times[1], undone - tick, undone, "0s", "2999-01-01"]
    assert [orders[time] for time in times] == [0, 1, 2, 0, 0, 0]
    assert orders[f"{orders.times[1]:%Y-%m-%d %H:%M:%S.%f}"] == orders[f"'{orders.times[1]:%F %T.%f} UTC'"] == 1
    for early in (orders.times[0] - tick, "2h"):
        assert "before the table's snapshot log begins" in orders.refusal(early)
    assert f"with snapshot {orders.ids[0]}" in orders.refusal("2020-01-01")


def test_a_time_whose_snapshot_has_expired_does_not_get_an_older_one(orders):
    orders.table.maintenance.expire_snapshots().by_id(orders.ids[1]).commit()
    refusal = orders.refusal(orders.times[1])
    assert all(str(word) in refusal for word in ("may have expired", orders.ids[0], orders.ids[2]))
    assert [orders[orders.times[0]], orders[orders.times[2]]] == [0, 2]
    assert "expired" in orders.refusal(orders.ids[1])


def test_a_replaced_table_and_a_transaction_leave_no_gap_in_the_log(orders):
    just_before = orders.times[2] - timedelta(milliseconds=1)
    orders.lake.edit(NAME, lambda metadata: metadata["snapshots"][2].pop("parent-snapshot-id"))
    assert orders[just_before] == 1
    orders.lake.edit(NAME, lambda metadata: metadata["snapshot-log"].pop(1))
    assert orders[just_before] == 0


def test_an_expired_snapshot_that_the_table_still_names_is_said_to_have_expired(orders):
    orders.lake.edit(NAME, lambda metadata: metadata["snapshots"].pop(0))
    assert f"snapshot {orders.ids[0]} has expired" in orders.refusal(orders.ids[0])
    assert "but it has expired" in orders.refusal(orders.times[0])


def test_an_id_comes_before_a_name_and_a_name_before_a_time(orders):
    refs = orders.table.manage_snapshots()
    for name in ("2024", "2025-02-12", "2h", str(orders.ids[2])):
        refs.create_tag(orders.ids[0], name)
    refs.commit()
    assert [orders[ref] for ref in ("2024", "2025-02-12", "2h", orders.ids[2], f" {orders.ids[1]} ")] == [0, 0, 0, 2, 1]


def test_a_branch_has_the_current_schema_and_the_others_their_own(orders):
    orders.table.manage_snapshots().create_tag(orders.ids[0], "v1").create_branch(orders.ids[0], "audit").commit()
    orders.table.update_schema().rename_column("note", "remark").commit()
    refs = ("audit", "main", "v1", orders.ids[2], "0s")
    assert [list(orders.rows(ref)[0])[1] for ref in refs] == ["remark", "remark", "note", "note", "note"]


def test_a_negative_id_is_an_id(orders):
    def negate(metadata):
        metadata.update(json.loads(json.dumps(metadata).replace(f": {orders.ids[0]}", f": -{orders.ids[0]}")))

    orders.lake.edit(NAME, negate)
    assert orders[-orders.ids[0]] == 0
    assert f"did you mean -{orders.ids[0]}?" in orders.refusal(orders.ids[0])
    assert "there is no snapshot -1" in orders.refusal(-1)


def test_a_ref_that_names_nothing_is_told_what_the_table_has(orders):
    orders.table.manage_snapshots().create_tag(orders.ids[0], "month-end").commit()
    for typed in ("monthend", "Month-End"):
        assert "did you mean 'month-end'?" in orders.refusal(typed)
    assert f"did you mean {orders.ids[1]}?" in orders.refusal(str(orders.ids[1])[:-3])
    assert "branch main, tag month-end" in orders.refusal("yesterday")
    for typed in ("12/02/2025", "20250212", "2025-02-30", "9" * 25):
        assert "2025-02-12T08:30:00Z" in orders.refusal(typed)
    orders.lake.create("sales.empty", appends=0)
    assert "no snapshot yet" in orders.lakehand("cat", "lake:sales.empty", "--as-of", "main", code=2).stderr
