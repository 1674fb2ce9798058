"""The ledger, bad files, reloads, and the cleaning of bronze."""

import json
import os
import re
import shutil
import time
from collections import Counter

import pyarrow.parquet as pq
import pytest

from support import fingerprint
from support.cdc import Feed, at, delete, hudi_rs, up


@pytest.fixture
def feed(lakehand):
    return Feed(lakehand)


def data_files(table):
    return list(table.glob("year=*/*/*/*.parquet"))


def test_a_run_with_nothing_new_leaves_no_trace(feed):
    assert feed.ingest()["files"] == []
    assert not feed.bronze.exists()
    feed.ingest(up(1, at(1)))
    (feed.raw / "_SUCCESS").touch()
    before = fingerprint(feed.bronze)
    assert feed.ingest()["instant"] is None
    assert fingerprint(feed.bronze) == before


def test_a_dry_run_counts_and_writes_nothing(feed):
    feed.ingest(up(1, at(1)), up(2, at(1)))
    feed.write([up(1, at(2)), delete(2, at(2)), up(3, at(2))])
    before = fingerprint(feed.lakehand.folder)
    plan = feed.run("run", "--dry-run")["ingest"]
    assert [plan[name] for name in ("inserted", "updated", "deleted", "files_written", "instant")] == [1, 1, 1, 2, None]
    assert fingerprint(feed.lakehand.folder) == before


def test_a_file_is_applied_once_whatever_its_name_or_date(feed):
    feed.ingest(up(1, at(1), "a"), name="b.parquet")
    os.utime(feed.write([up(1, at(1), "b")], name="2020/01/a.parquet"), (0, 0))
    assert [file["path"] for file in feed.ingest()["files"]] == ["2020/01/a.parquet"]
    shutil.copytree(feed.raw, feed.raw.with_name("moved"), copy_function=shutil.copyfile)
    feed.configure(source={"location": "./moved"})
    assert feed.ingest()["files"] == []
    assert feed.values() == {1: "b"}


def test_a_known_path_with_other_content_is_a_new_file(feed):
    path = feed.write([up(1, at(1), "a")], name="changes.parquet")
    feed.ingest()
    before = path.stat()
    feed.write([up(1, at(1), "b")], name="changes.parquet")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    feed.ingest()
    assert feed.values() == {1: "b"}


def test_a_truncated_file_stops_the_run_until_it_is_skipped(feed):
    feed.write([up(1, at(1), "a")])
    bad = feed.write([up(2, at(1), "b")])
    whole = bad.read_bytes()
    bad.write_bytes(whole[:-20])
    error = feed.lakehand("cdc", "ingest", "orders", code=1).stderr
    assert bad.name in error
    assert "--skip-file" in error
    assert not feed.bronze.exists()

    assert feed.run("ingest", "--skip-file", f"raw/{bad.name}")["ingest"]["files_skipped"] == 1
    assert feed.ingest()["files"] == []
    assert [file["status"] for file in feed.run("status")["files"]] == ["applied", "skipped"]
    bad.write_bytes(whole)
    feed.ingest()
    assert feed.values() == {1: "a", 2: "b"}


def test_bad_files_can_be_skipped_whole_and_are_shown(lakehand):
    feed = Feed(lakehand, source={"on-bad-file": "skip"})
    bad = feed.write([up(1, at(1), "half", extra="x"), up(None, at(1))], row_group_size=1)
    assert feed.ingest()["files_skipped"] == 1
    assert feed.ingest(up(2, at(1), "b"))["files_applied"] == 1
    assert feed.rows() == {2: {"id": 2, "ts": at(1), "v": "b"}}
    shown = lakehand("cdc", "status", "orders", "--verbose").stdout
    assert bad.name in shown
    assert "has no value for the key" in shown


def test_status_shows_what_waits_and_what_went_where(feed):
    instant = feed.ingest(up(1, at(1)), name="a.parquet")["instant"]
    hour_ago = time.time() - 3600
    os.utime(feed.write([up(2, at(1))], name="b.parquet"), (hour_ago, hour_ago))
    feed.run("snapshot", "--date", "2025-02-05")
    status = feed.run("status")
    assert [(file["path"], file["instant"]) for file in status["files"]] == [("a.parquet", instant)]
    assert [file["path"] for file in status["waiting"]] == ["b.parquet"]
    assert status["lag_seconds"] >= 3600
    assert status["newest_day"] == "2025-02-05"


def test_a_reload_stops_the_run_or_becomes_the_table(feed):
    first = [up(1, at(1), "old"), up(2, at(1), "old")]
    feed.load(first)
    feed.load([up(3, at(1), "same")], "LOAD00000002.parquet")
    feed.load([up(4, at(1), "old")], "LOAD00000003.parquet")
    feed.ingest(delete(5, at(20)))
    os.utime(feed.write([up(1, at(2), "before the reload")]), (1000, 1000))
    feed.load([up(1, at(3), "new"), up(5, at(3), "new")])
    feed.load([up(3, at(1), "same")], "LOAD00000002.parquet")
    assert "on-reload: replace" in feed.lakehand("cdc", "ingest", "orders", code=1).stderr

    feed.configure(source={"on-reload": "replace"})
    assert feed.ingest()["reloaded"]
    assert feed.values() == {1: "new", 3: "same", 5: "new"}
    feed.load([up(4, at(3), "new")], "LOAD00000003.parquet")  # DMS was still writing.
    assert not feed.ingest()["reloaded"]
    assert feed.values() == {1: "new", 3: "same", 4: "new", 5: "new"}


def test_versions_instants_and_state_stay_bounded(feed):
    feed.ingest(up(0, at(1), "never touched"), up(1, at(2), "moves on"))
    for n in range(70):
        feed.ingest(up(1, at(3), str(n)))
    assert feed.values() == {0: "never touched", 1: "69"}
    assert Counter(file.parent.name for file in data_files(feed.bronze)) == {"day=1": 1, "day=3": 3}
    assert not (feed.bronze / "year=2025/month=2/day=2").exists()
    assert 20 <= len(list(feed.bronze.glob(".hoodie/*.commit"))) <= 30
    assert len([path for path in feed.bronze.glob(".hoodie/.*/**/*") if path.is_file()]) <= 5
    assert feed.ingest()["files"] == []
    assert len(feed.run("status")["files"]) == 71


def test_superseded_files_can_be_kept_for_a_while(lakehand):
    feed = Feed(lakehand, keep_superseded="1h", bronze={"keep-versions": 1})
    for n in range(3):
        feed.ingest(up(1, at(1), str(n)))
    assert len(data_files(feed.bronze)) == 3
    feed.configure(bronze={"keep-versions": 1})
    assert feed.ingest()["files_cleaned"] == 2


def test_small_files_are_filled_and_large_ones_split(lakehand):
    feed = Feed(lakehand, bronze={"keep-versions": 1})
    for n in range(12):
        feed.ingest(*(up(key, at(1), os.urandom(16).hex()) for key in range(n * 3000, (n + 1) * 3000)))
    [file] = data_files(feed.bronze)
    assert pq.ParquetFile(file).num_row_groups <= 4
    rows = feed.rows()

    feed.configure(bronze={"keep-versions": 1}, file_size="256KB")
    feed.ingest(delete(0))
    assert len(data_files(feed.bronze)) > 1
    del rows[0]
    assert feed.rows() == rows


@pytest.mark.parametrize(("setting", "codec"), [("zstd", "ZSTD"), ("gzip", "GZIP")])
def test_compression_encodings_and_padding(lakehand, setting, codec):
    feed = Feed(lakehand, compression=setting, encodings="plain", pad_partitions=True)
    feed.ingest(*(up(key, at(1), f"some text {key}") for key in range(2000)))
    [file] = feed.bronze.glob("year=2025/month=02/day=01/*.parquet")
    group = pq.ParquetFile(file).metadata.row_group(0)
    chunks = [group.column(i) for i in range(group.num_columns)]
    assert {chunk.compression for chunk in chunks} - {"UNCOMPRESSED"} == {codec}
    assert not any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)


def test_another_writers_pending_instant_blocks_until_it_is_declared_dead(feed):
    feed.ingest(up(1, at(1), "a"))
    dead = "20200101000000000"
    (feed.bronze / f".hoodie/{dead}.commit.requested").touch()
    [file] = data_files(feed.bronze)
    stray = shutil.copy(file, file.with_name(f"other-0_0-0-0_{dead}.parquet"))
    feed.write([up(2, at(1), "b")])
    assert f"--roll-back {dead}" in feed.lakehand("cdc", "ingest", "orders", code=5).stderr
    feed.run("ingest", "--roll-back", dead)
    assert not stray.exists()
    assert len(list(feed.bronze.glob(".hoodie/*.rollback"))) == 1
    assert feed.values() == {1: "a", 2: "b"}


def test_an_undone_commit_is_noticed(feed):
    feed.ingest(up(1, at(1)))
    instant = feed.ingest(up(2, at(2)))["instant"]
    for path in list(feed.bronze.glob(f".hoodie/{instant}.*")) + list(
        feed.bronze.glob(f"year*/**/*_{instant}.parquet")
    ):
        path.unlink()
    assert "has been undone" in feed.lakehand("cdc", "ingest", "orders", code=1).stderr
    feed.run("adopt", "--applied-before", "none")
    feed.ingest()
    assert set(feed.rows()) == {1, 2}


def test_lost_spark_options_are_put_back(feed):
    feed.ingest(up(1, at(1)))
    path = feed.bronze / ".hoodie/hoodie.properties"
    whole = path.read_text()
    path.write_text(whole.replace("hoodie.index.type=GLOBAL_SIMPLE\n", ""))
    assert "put back" in feed.lakehand("cdc", "ingest", "orders").stderr
    assert path.read_text() == whole


def test_verify_finds_missing_damaged_and_stray_files(feed):
    feed.ingest(*(up(day, at(day)) for day in (1, 2, 3)))
    missing, damaged, sound = sorted(data_files(feed.bronze))
    missing.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-9])
    shutil.copy(sound, sound.with_name("old-0_0-0-0_20200101000000000.parquet"))  # Readers take it for data.
    shutil.copy(sound, sound.with_name("new-0_0-0-0_29990101000000000.parquet"))
    findings = feed.run("verify", code=4)["verify"]["findings"]
    assert sorted(finding["kind"] for finding in findings) == ["damaged", "duplicate_keys", "missing", "stray"]


def rewrite_column(table, name, change):
    """Gives the table's only file other values in one column, as another writer might have."""
    (file,) = data_files(table)
    rows = pq.ParquetFile(file).read()
    size = file.stat().st_size
    pq.write_table(rows.set_column(rows.column_names.index(name), name, change(rows[name])), file)
    for commit in (table / ".hoodie").glob("*.commit"):
        commit.write_text(re.sub(rf"(?<=[: ]){size}\b", str(file.stat().st_size), commit.read_text()))
    shutil.rmtree(table / ".hoodie/.lakehand/keys", ignore_errors=True)


def test_verify_goes_by_the_stored_record_keys(feed):
    feed.ingest(up(1, at(1)), up(2, at(1)))
    rewrite_column(feed.bronze, "_hoodie_record_key", lambda keys: keys.take([0, 0]))
    findings = feed.run("verify", code=4)["verify"]["findings"]
    assert [finding["kind"] for finding in findings] == ["duplicate_keys"]


def test_a_key_that_is_stored_as_a_short_is_found(feed):
    feed.ingest(up(1, at(1)), up(2, at(1)))
    rewrite_column(feed.bronze, "id", lambda ids: ids.cast("int16"))
    feed.ingest(delete(1, at(2)))
    assert set(feed.rows()) == {2}


def test_settings_are_checked_against_spelling_and_the_table(feed, lakehand):
    feed.ingest(up(1, at(1)))
    before = fingerprint(feed.bronze)
    for settings, words in [
        ({"bronze": {"keep-version": 2}}, "keep-versions"),
        ({"key": ["v"]}, "the table's key is [id]"),
        ({"order_by": ["ts", "v"]}, "is ordered by [ts]"),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"silver": {"location": "./bronze/silver"}}, "lies inside bronze.location"),
    ]:
        feed.configure(**settings)
        assert words in lakehand("cdc", "ingest", "orders", code=2).stderr
    assert "Did you mean 'orders'" in lakehand("cdc", "ingest", "ordres", code=2).stderr
    assert fingerprint(feed.bronze) == before


def test_one_bad_pipeline_does_not_stop_the_others(feed, lakehand):
    defaults = {"source": {"location": "./raw/{name}", "format": "dms"}, "key": "id", "event-time": "ts"}
    defaults["bronze"] = {"location": "./bronze/{name}"}
    lakehand.configure(json.dumps({"pipeline-defaults": defaults, "pipelines": {"a": {"key": "nope"}, "b": {}}}))
    for name in "ab":
        feed.write([up(1, at(1))], name=f"{name}/1.parquet")
    result = lakehand.json("cdc", "run", "*", code=3)
    assert [(pipeline["name"], pipeline["status"]) for pipeline in result["pipelines"]] == [
        ("a", "failed"),
        ("b", "ok"),
    ]
    assert len(hudi_rs(feed.bronze / "b")) == 1


@pytest.fixture
def loaded(lakehand):
    feed = Feed(lakehand, source={"on-reload": "replace"})
    for key in (1, 2):
        os.utime(feed.load([up(key, at(1), "old")], f"LOAD0000000{key}.parquet"), (1000, 1000))
    feed.ingest()
    return feed


def test_a_reload_keeps_a_file_that_an_earlier_run_saw_rewritten_unchanged(loaded):
    loaded.load([up(1, at(1), "old")])
    assert loaded.ingest()["files"] == []
    loaded.load([up(2, at(2), "new")], "LOAD00000002.parquet")
    loaded.ingest()
    assert loaded.values() == {1: "old", 2: "new"}


def test_moving_the_source_does_not_bring_back_a_load_file_that_a_reload_left(loaded):
    os.utime(loaded.load([up(1, at(2), "new")]), (2000, 2000))
    loaded.ingest()
    shutil.copytree(loaded.raw, loaded.raw.with_name("moved"), copy_function=shutil.copyfile)
    loaded.configure(source={"location": "./moved", "on-reload": "replace"})
    assert loaded.ingest()["files"] == loaded.ingest()["files"] == []
    assert loaded.values() == {1: "new"}


def test_a_reload_that_shows_late_keeps_the_changes_made_since(loaded):
    loaded.ingest(up(1, at(3), "changed"))
    os.utime(loaded.load([up(1, at(2), "new")]), (2000, 2000))
    assert loaded.ingest()["reloaded"]
    assert loaded.values() == {1: "changed"}


def test_a_reload_into_an_emptied_folder_keeps_its_unchanged_first_file(loaded):
    (loaded.raw / "LOAD00000002.parquet").unlink()
    loaded.load([up(1, at(1), "old")])
    assert loaded.ingest()["files"] == []
    loaded.load([up(2, at(2), "new")], "LOAD00000002.parquet")
    assert loaded.ingest()["reloaded"]
    assert loaded.values() == {1: "old", 2: "new"}


def test_no_file_of_a_reload_can_be_skipped(loaded):
    (loaded.raw / "LOAD00000001.parquet").write_bytes(b"PAR1 cut short")
    loaded.load([up(3, at(2), "new")], "LOAD00000002.parquet")
    run = loaded.lakehand("cdc", "ingest", "orders", "--skip-file", "LOAD00000001.parquet", code=1)
    assert "part of a reload" in run.stderr
    loaded.load([up(1, at(2), "new")])
    assert loaded.ingest()["reloaded"]
    assert loaded.values() == {1: "new", 3: "new"}


def test_a_renamed_file_is_not_applied_again_but_a_later_one_like_it_is(feed):
    changes = [up(1, at(1), "old"), up(2, at(1), "old")]
    first = feed.write(changes)
    os.utime(first, (1000, 1000))
    feed.ingest(up(1, at(1), "new"), delete(2))
    os.renames(first, feed.raw / "done/first.parquet")
    assert feed.ingest()["files"] == []
    assert feed.values() == {1: "new"}
    assert feed.run("status")["files"][0]["path"] == "done/first.parquet"
    shutil.rmtree(feed.raw / "done")
    feed.ingest(*changes)
    assert feed.values() == {1: "old", 2: "old"}


def test_a_skipped_file_is_read_again_under_a_new_name(lakehand):
    feed = Feed(lakehand, source={"format": "plain", "on-bad-file": "skip"})
    (feed.raw / "a.csv").write_text("id,ts,v\n1,02/03/2025,a\n")
    assert feed.ingest()["files_skipped"] == 1
    feed.configure(source={"format": "plain", "csv": {"date-order": "dmy"}})
    (feed.raw / "a.csv").rename(feed.raw / "b.csv")
    feed.ingest()
    assert feed.values() == {1: "a"}


def test_a_misspelt_table_uses_up_no_file(lakehand):
    feed = Feed(lakehand, source={"format": "debezium", "table": "order"})
    event = {"op": "c", "after": {"id": 1, "ts": str(at(1)), "v": "a"}, "source": {"table": "orders", "lsn": 1}}
    (feed.raw / "a.json").write_text(json.dumps(event))
    assert "source.table" in lakehand("cdc", "ingest", "orders").stderr
    feed.configure(source={"format": "debezium", "table": "orders"})
    feed.ingest()
    assert feed.values() == {1: "a"}
