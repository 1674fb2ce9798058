"""Files that are unfinished, grow or are skipped, and what `cdc status` says of them."""

import json
import os

import pytest

from support.cdc import Feed, at, up


@pytest.fixture
def feed(lakehand):
    return Feed(lakehand, event_time="_source_time")


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_file_that_is_open_for_writing_stays_waiting(feed):
    feed.take("Op,id,v\nI,1,a\nI,123,b\n")
    with (feed.raw / "open.csv").open("w") as file:
        print("Op,id\nD,1", end="", file=file, flush=True)
        assert feed.ingest()["files_applied"] == 0
        assert "open.csv stays waiting: it is still open for writing" in feed.warnings
        assert feed.run("status")["files_waiting"] == 1
        file.write("23")
    feed.ingest()
    assert feed.values() == {1: "a"}


@pytest.mark.parametrize("suffix", ["part", "partial", "filepart", "crdownload", "inprogress", "a1B2c3D4"])
def test_a_download_stays_waiting_until_it_has_its_name(feed, suffix):
    path = feed.put("Op,id,v\nI,1,a\n", f"changes.csv.{suffix}")
    assert feed.ingest()["files_applied"] == 0
    assert "named like an unfinished download" in feed.warnings
    path.rename(path.with_suffix(""))
    feed.ingest()
    assert feed.values() == {1: "a"}


@pytest.mark.parametrize(
    ("first", "more"),
    [
        ("Op,id,v\nI,1,old\n", "I,2,appended\n"),
        ('{"Op":"I","id":1,"v":"old"}\n', '{"Op":"I","id":2,"v":"appended"}\n'),
    ],
)
def test_a_file_that_grows_gives_only_its_new_rows(feed, first, more):
    growing = feed.put(first, "a")
    os.utime(growing, (1000, 1000))
    feed.ingest()
    os.utime(feed.put("Op,id,v\nU,1,new\n", "b"), (2000, 2000))
    feed.ingest()
    append(growing, more)
    assert feed.ingest()["files"][0]["changes"] == 1
    assert (feed.values(), feed.warnings) == ({1: "new", 2: "appended"}, "")
    feed.reload()
    assert feed.values() == {1: "new", 2: "appended"}


def test_a_row_that_was_cut_short_is_undone_by_a_reload(feed):
    path = feed.put("Op,id\nI,1\nI,123\nD,1")
    feed.ingest()
    append(path, "23\n")
    feed.ingest()
    assert "was applied while its last row was cut short" in feed.warnings
    feed.reload()
    assert list(feed.rows()) == [1]


def test_a_skipped_file_is_not_read_and_can_be_taken_after_all(feed):
    feed.put("Op,id,v\nI,1,a\n", "good.csv")
    feed.put("Op,id,v\nI,2,b\nX,3,c\n", "bad.csv")
    feed.put("Op,id,v\nI,4,d\n", "sound.csv")
    assert "`--skip-file` leaves it out, and all its other rows are lost" in feed.refusal()
    skipped = feed.run("ingest", "--skip-file", "bad.csv", "--skip-file", "sound.csv")["ingest"]
    assert (skipped["files_skipped"], feed.values()) == (2, {1: "a"})
    feed.run("ingest", "--unskip-file", "sound.csv")
    feed.take("Op,id,v\nI,2,b\nI,3,c\n", "bad.csv")
    assert feed.values() == {1: "a", 2: "b", 3: "c", 4: "d"}


def test_a_file_that_cannot_be_opened_can_be_skipped(feed):
    feed.put("Op,id,v\nI,1,a\n")
    with (feed.raw / "huge.csv").open("w") as file:
        file.truncate(1 << 40)  # Reading it would take hours.
    assert feed.run("ingest", "--skip-file", "huge.csv")["ingest"]["files_skipped"] == 1


@pytest.mark.parametrize(("flag", "words"), [("--skip-file", "skips nothing"), ("--unskip-file", "changes nothing")])
def test_a_name_that_matches_nothing_is_warned_of(feed, flag, words):
    feed.put("Op,id,v\nI,1,a\n", "applied.csv")
    feed.run("ingest", flag, "misspelt.csv")
    assert f"{flag} misspelt.csv matches no file" in feed.warnings
    feed.run("ingest", flag, "applied.csv")
    assert f"{flag} applied.csv {words}" in feed.warnings


def test_a_skip_touches_only_its_own_pipeline(lakehand):
    pipelines = {}
    for name in ("orders", "users"):
        (lakehand.folder / name).mkdir()
        (lakehand.folder / name / "LOAD00000001.csv").write_text("id,v\n1,a\n")
        source = {"location": f"./{name}", "format": "dms"}
        pipelines[name] = {"source": source, "key": ["id"], "bronze": {"location": f"./bronze/{name}"}}
    lakehand.configure(json.dumps({"pipelines": pipelines}))
    said = lakehand("cdc", "ingest", "*", "--skip-file", "LOAD00000001.csv", code=2).stderr
    assert "Give the file's whole path" in said
    done = lakehand.json("cdc", "ingest", "*", "--skip-file", lakehand.folder / "users/LOAD00000001.csv")
    assert [each["ingest"]["files_skipped"] for each in done["pipelines"]] == [0, 1]
    assert done["warnings"] == []


def test_status_is_one_line_that_names_what_blocks_the_pipeline(lakehand):
    feed = Feed(lakehand)
    feed.ingest(up(1, at(9)), name="applied.parquet")
    feed.write([up(2, at(9))], "a.parquet")
    feed.put("Op,id,ts\nX,3,2025-02-09\n", "b.csv")
    [line] = lakehand("cdc", "status", "orders").stdout.splitlines()
    assert line.startswith("orders: 2 files waiting")
    assert "blocked by b.csv: line 2" in line
    assert "the op 'X' is none of I, U and D" in line
    assert feed.run("status")["blocked"]["path"] == "b.csv"
    listed = lakehand("cdc", "status", "orders", "--verbose").stdout
    assert [name for name in ("applied.parquet", "a.parquet", "b.csv") if name not in listed] == []
