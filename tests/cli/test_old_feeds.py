"""New changes compare rightly with the positions and times that release 0.1.0 stored.
tests/fixtures/old_feeds/write.py tells what the tables hold."""

import os
import tarfile

import pytest

from support import CHECKOUT
from support.cdc import Feed, at
from support.messages import dms, mysql, oracle, postgres, row, sql_server

KEY = "0B1F6A3C-5D2E-4F70-8A9B-C0D1E2F3A4B5"


def old_feed(lakehand, name):
    with tarfile.open(CHECKOUT / "tests/fixtures/old_feeds/0.1.0.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(lakehand.folder)
    lakehand.folder /= name
    settings = (lakehand.folder / "lakehand.yaml").read_text()
    feed = Feed(lakehand)
    lakehand.configure(settings)
    return feed


# For each feed, a change just before the stored ones, and one just after them: in their transaction, if it can be.
CHANGES = {
    "postgres": (lambda each: postgres("u", 499, each), lambda each: postgres("u", 501, each)),
    "mysql": (lambda each: mysql("u", 499, each, number=9), lambda each: mysql("u", 500, each, number=0)),
    "sql_server": (lambda each: sql_server("u", 499, 9, each), lambda each: sql_server("u", 500, 3, each)),
    "oracle": (lambda each: oracle("u", 499, 495, each), lambda each: oracle("u", 500, 480, each)),
    "dms_json": (
        lambda each: dms("update", 499, each, committed=at(9, 0, 1)),
        lambda each: dms("update", 501, each, committed=at(9, 0, 2)),  # committed before the stored ones were sent
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_an_older_change_loses_and_a_newer_one_wins(lakehand, name):
    feed, (older, newer) = old_feed(lakehand, name), CHANGES[name]
    assert feed.take([older(row(key, "older")) for key in (1, 3)])["late"] == 2
    assert feed.values() == {1: "stored", 2: "stored"}
    feed.take([newer(row(key, "newer")) for key in (2, 3)])
    assert feed.values() == {1: "stored", 2: "newer", 3: "newer"}
    feed.reload()
    assert feed.values() == {1: "stored", 2: "newer", 3: "newer"}


def test_the_next_dms_file_wins_though_its_name_is_older_than_the_stored_file_time(lakehand):
    feed = old_feed(lakehand, "dms_csv")
    written = at(9, 1, 1).timestamp()
    os.utime(feed.put("Op,id,v\nU,2,newer\nI,3,newer\n", "20250209-000100000"), (written, written))
    feed.ingest()
    assert feed.values() == {1: "stored", 2: "newer", 3: "newer"}


def test_a_uuid_key_keeps_its_spelling_until_a_reload(lakehand):
    feed = old_feed(lakehand, "uuid")
    feed.take(f"Op,id,v\nU,{KEY},newer\n")
    assert feed.values() == {KEY: "newer"}
    feed.reload()
    assert feed.values() == {KEY.lower(): "newer"}
