"""A ledger of over 1,024 entries, of which most ingests read only a part."""

import json
import tarfile

from support import CHECKOUT
from support.cdc import Feed, at, up
from support.messages import debezium_feed, postgres, row, snapshot

MANY = 1030


def newest_state(feed):
    return json.loads(max(feed.bronze.glob(".hoodie/.lakehand/state/*.json")).read_text())


def test_a_ledger_of_the_first_release_grows_large_and_applies_nothing_twice(lakehand, tmp_path, monkeypatch):
    with tarfile.open(CHECKOUT / "tests/fixtures/old_data/v1.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    feed = Feed(lakehand, bronze={"remember-deletes": "36500d"})
    assert feed.ingest(up(7, at(9), "small"), name="small.parquet")["files_applied"] == 1
    assert newest_state(feed)["version"] == 1

    content = feed.write([up(8, at(9), "many")], "many.parquet").read_bytes()
    for count in range(MANY - 1):
        feed.put(content, f"many-{count}.parquet")
    assert feed.ingest()["files_applied"] == MANY
    assert newest_state(feed)["version"] == 2
    assert feed.ingest(up(9, at(9), "late"), name="0.parquet")["files_applied"] == 1
    assert feed.ingest()["files_applied"] == 0
    assert feed.run("status")["files_applied"] == 35 + MANY + 2
    assert feed.values() == {1: "updated", 3: "loaded", 4: "tie 31", 5: "recent", 7: "small", 8: "many", 9: "late"}


def test_a_snapshot_and_a_late_truncate_are_judged_by_all_the_applied_files(lakehand):
    feed = debezium_feed(lakehand, {"on-truncate": "apply"})
    feed.put(snapshot(5, row(1, "loaded"), row(2, "loaded")))
    for key in range(10, 10 + MANY):
        feed.put([postgres("c", 2 * key, row(key, "inserted"))])
    feed.ingest()

    feed.take(snapshot(5, row(1, "loaded"), row(2, "loaded")))
    assert "new snapshot" not in feed.warnings
    assert feed.take([postgres("t", 1999)])["truncated"]
    assert sorted(feed.values()) == list(range(1000, 10 + MANY))
    assert feed.take([postgres("c", 5000, row(1, "again"))])["files_applied"] == 1
    assert feed.run("status")["files_applied"] == MANY + 4
