"""What `health` counts, ranks and advises. tests/engines/test_health_page.py looks at its page in a browser."""

import json
import re
import shlex

import pytest

from support import fingerprint
from support.assembled_table import POSITIONS, rows_with
from support.catalogs import ROW, Lake, configure
from support.iceberg_files import local
from support.pager import webhook
from support.terminal import on_terminal
from support.untidy_lake import ID, assembled, leave_file, listing_a_file_twice, partitioned

EXPIRE_ALL = {"tables": "lake:*.*", "expire-older-than": "0s"}


def health_of(lakehand, table, *words, code=0):
    [found] = lakehand.json("health", table, *words, code=code)["tables"]
    return found


def run_advice(lakehand, health):
    [result] = lakehand.json(*shlex.split(health["command"])[1:])["tables"]
    return result


def add_vector(table, data_file, name):
    path = table.folder / name
    path.write_bytes(b"health reads no vector")
    place = {"content_offset": 4, "content_size_in_bytes": 10, "referenced_data_file": str(data_file)}
    table.add_file(path, content=POSITIONS, record_count=1, **place)


def test_the_figures_are_pyicebergs_and_come_from_metadata_alone(lakehand, lake):
    table = partitioned(lake, "sales.orders", a=2, b=6, c=1)
    files = [task.file for task in table.scan().plan_files()]
    for file in files:
        local(file.file_path).unlink()
    before = fingerprint(lakehand.folder)
    health = health_of(lakehand, "lake:sales.orders")
    assert fingerprint(lakehand.folder) == before

    size = sum(file.file_size_in_bytes for file in files)
    assert [health[key] for key in ("data_files", "small_files", "rows", "data_bytes")] == [9, 9, 9, size]
    assert health["file_sizes"] == [{"from_bytes": 0, "below_bytes": 65536, "files": 9, "bytes": size}]
    worst = [(part["partition"], part["small_files"]) for part in health["worst_partitions"]]
    assert (health["partitions"], worst) == (3, [("note=b", 6), ("note=a", 2), ("note=c", 1)])
    assert (health["manifest_files"], health["snapshots"]) == (len(table.current_snapshot().manifests(table.io)), 6)
    assert (health["snapshot_id"], health["orphans"]) == (str(table.current_snapshot().snapshot_id), None)

    text = lakehand("health", "lake:sales.orders").stdout
    assert re.search(r"^note=b +\S+ KB +6 +6 +0 +0%$", text, re.MULTILINE)
    assert "\nlakehand maintain lake:sales.orders\n1 table: 1 to maintain. Maintenance would merge " in text


def test_the_share_of_deleted_rows_counts_every_kind_of_delete(lakehand, lake):
    table = assembled(lake)
    first, second = (table.add(rows_with((ID, range(start, start + 10)))) for start in (0, 10))
    table.delete_positions([(first, 0), (first, 1)])
    add_vector(table, second, "deletes.puffin")
    table.delete_equal([1], rows_with((ID, [5, 15])))
    lake.point("sales.orders", table.commit())
    health = health_of(lakehand, "lake:sales.orders")
    assert [health[f"{kind}_files"] for kind in ("position_delete", "vector", "equality_delete")] == [1, 1, 1]
    assert (health["deleted_positions"], health["deleted_keys"], health["deleted_share"]) == (3, 2, 0.25)


def test_the_command_compacts_what_health_said_and_leaves_the_table_tidy(lakehand, lake):
    lake.create("sales.orders", appends=6)
    health = health_of(lakehand, "lake:sales.orders")
    done = run_advice(lakehand, health)["compact"]
    assert health["compact"]["rewritten_files"] == done["rewritten_files"] == 6
    assert health["compact"]["rewritten_bytes"] == done["rewritten_bytes"]
    after = health_of(lakehand, "lake:sales.orders")
    assert (after["condition"], after["command"], after["data_files"]) == ("tidy", None, 1)
    assert after["history_bytes"] > health["data_bytes"]


def test_a_rule_decides_what_expiry_would_free_and_the_command_names_its_file(lakehand, lake):
    lake.create("sales.orders", appends=2).overwrite(ROW)
    young = health_of(lakehand, "lake:sales.orders")
    assert (young["expire"]["expired_snapshots"], young["expire"]["deleted_bytes"]) == (0, 0)

    configure(lakehand, lake, maintenance=[EXPIRE_ALL | {"only": "expire"}])
    (lakehand.folder / "lakehand.yaml").rename(lakehand.folder / "other one.yaml")
    health = health_of(lakehand, "lake:sales.orders", "--config", "other one.yaml")
    assert (health["compact"], health["expire"]["deleted_bytes"]) == (None, young["history_bytes"])
    done = run_advice(lakehand, health)["expire"]
    assert health["expire"]["expired_snapshots"] == len(done["snapshots"]) > 0
    assert [health["expire"][key] - done[key] for key in ("deleted_files", "deleted_bytes")] == [0, 0]


def test_orphans_are_counted_on_request_and_the_command_removes_them(lakehand, lake):
    table = lake.create("sales.orders")
    old, young = leave_file(table, "old.parquet", 4), leave_file(table, "young.parquet", 2)
    assert health_of(lakehand, "lake:sales.orders")["condition"] == "tidy"
    health = health_of(lakehand, "lake:sales.orders", "--orphans")
    assert [health["orphans"][key] for key in ("deleted_files", "deleted_bytes", "recent_files")] == [1, 1000, 1]
    assert old.exists()
    run_advice(lakehand, health)
    assert (old.exists(), young.exists()) == (False, True)


def test_no_orphans_are_offered_where_a_rule_leaves_the_step_out(lakehand, lake):
    configure(lakehand, lake, maintenance=[{"tables": "lake:*.*", "only": ["compact", "manifests"]}])
    leave_file(lake.create("sales.orders", appends=5, **{"gc.enabled": "false"}), "shared.parquet", 4)
    health = health_of(lakehand, "lake:sales.orders", "--orphans")
    assert (health["orphans"], health["command"]) == (None, "lakehand maintain lake:sales.orders")


def test_a_rule_with_a_short_age_for_orphans_is_a_refusal(lakehand, lake):
    configure(lakehand, lake, maintenance=[{"tables": "lake:*.*", "orphans-older-than": "1h"}])
    lake.create("sales.orders", appends=5)
    assert "under a day" in health_of(lakehand, "lake:sales.orders")["refusal"]["message"]


def test_tables_are_ranked_by_their_gain_and_a_bad_one_stops_no_other(lakehand, lake):
    lake.create("sales.a_broken")
    next(lake.metadata_file("sales.a_broken").parent.glob("*-m0.avro")).unlink()
    for name, appends in {"b_empty": 0, "c_some": 5, "d_many": 8}.items():
        lake.create(f"sales.{name}", appends)
    tables = lakehand.json("health", "lake:sales.*", code=3)["tables"]
    assert [(table["table"].partition(".")[2], table.get("condition", table["status"])) for table in tables] == [
        ("d_many", "needs_maintenance"),
        ("c_some", "needs_maintenance"),
        ("b_empty", "tidy"),
        ("a_broken", "failed"),
    ]
    assert "-m0.avro" in tables[-1]["error"]["message"]

    *lines, summary = on_terminal(lakehand, 80, "health", "lake:sales.*", "--exclude", "lake:*.a_*").splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["TABLE", *(table["table"] for table in tables[:3])]
    assert lines[4:] == ["", *(table["command"] for table in tables[:2])]
    assert max(map(len, lines)) <= 80
    assert summary.startswith("3 tables: 2 to maintain, 1 tidy. Maintenance would merge ")


@pytest.mark.parametrize("words", [(), ("--orphans",)])
def test_a_table_that_maintain_refuses_has_its_figures_and_the_reason(lakehand, lake, words):
    configure(lakehand, lake, Lake(lakehand.folder, "other"))
    lake.create("sales.orders", appends=5)
    lake.create("sales.shared", appends=5, **{"gc.enabled": "false"})
    lakehand("sync", "lake:sales.orders", "other:sales.orders")
    lakehand("copy", "lake:sales.orders", "lake:backup.orders")
    reasons = {"other:sales.orders": "mirror", "lake:backup.orders": "copy", "lake:sales.shared": "gc.enabled"}
    for table, reason in reasons.items():
        health = health_of(lakehand, table, *words)
        assert [health[key] for key in ("condition", "command", "orphans", "small_files")] == ["refused", None, None, 5]
        assert reason in health["refusal"]["message"]
        [refused] = lakehand.json("maintain", table, "--dry-run", code=1)["tables"]
        assert refused["error"]["message"] == f"{table}: {health['refusal']['message']}"
    assert "would refuse other:sales.orders: it is a mirror" in lakehand("health", "other:*.*", *words).stdout


def test_an_idle_table_that_forbids_deleting_is_tidy_and_maintain_agrees(lakehand, lake):
    lake.create("sales.shared", **{"gc.enabled": "false"})
    assert health_of(lakehand, "lake:sales.shared")["condition"] == "tidy"
    lakehand("maintain", "lake:sales.shared")


def test_a_rule_that_allows_too_few_deletions_is_a_refusal(lakehand, lake):
    configure(lakehand, lake, maintenance=[EXPIRE_ALL | {"max-delete": 1}])
    lake.create("sales.orders", appends=3)
    assert "max-delete is 1" in health_of(lakehand, "lake:sales.orders")["refusal"]["message"]


def test_a_file_that_is_listed_twice_comes_first_and_sends_an_alert(lakehand, lake):
    lake.create("sales.a_small", appends=5)
    path = listing_a_file_twice(lake, "sales.orders")
    with webhook() as slack:
        configure(lakehand, lake, alerts={"slack-webhook": slack.url})
        result = lakehand.json("health", "lake:sales.*", code=4)
        [alert] = slack.take()
    assert result["problems"] == [f"lake:sales.orders has 1 file listed twice: {path}"]
    assert result["problems"][0] in alert
    damaged, other = result["tables"]
    assert [damaged[key] for key in ("status", "condition", "command")] == ["drift", "damaged", None]
    assert (damaged["listed_twice"], other["status"]) == ({"files": 1, "examples": [str(path)]}, "ok")


def test_two_vectors_for_one_file_are_a_problem_unless_one_replaces_the_other(lakehand, lake):
    table = assembled(lake)
    path = table.add(rows_with((ID, range(10))))
    add_vector(table, path, "first.puffin")
    add_vector(table, path, "second.puffin")
    lake.point("sales.orders", table.commit())
    assert f"has two deletion vectors for 1 file: {path}" in lakehand("health", "lake:sales.orders", code=4).stdout

    table.entries[1]["status"] = 2
    table.commit()
    health = health_of(lakehand, "lake:sales.orders")
    assert (health["vector_files"], health["with_two_vectors"]["files"]) == (1, 0)


def test_only_the_page_of_health_has_health_and_a_failure_to_write_it_keeps_the_result(lakehand, lake):
    def data(command):
        assert lakehand.json(command, "lake:sales.*", "--html", "page.html")["html"] == str(page)
        return json.loads(re.search(r'id="data">([^<]*)</script>', page.read_text())[1])

    page = lakehand.folder / "page.html"
    lake.create("sales.a", appends=1)
    lake.create("sales.b", appends=5)
    assert "health" not in data("inventory")
    shown = data("health")
    assert [table[1] for table in shown["tables"]] == ["a", "b"]
    assert [item["files"] for item in shown["health"]] == [1, 5]

    page.unlink()
    page.mkdir()
    result = lakehand.json("health", "lake:sales.*", "--html", "page.html", code=3)
    assert (result["html"], len(result["tables"])) == (None, 2)
    assert result["error"]["message"].startswith("--html: ")


def test_no_table_is_a_mistake_unless_it_is_allowed(lakehand, lake):
    lakehand("health", "lake:sales.*", code=2)
    assert lakehand("health", "lake:sales.*", "--allow-empty").stdout == "0 tables.\n"
