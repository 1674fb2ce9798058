"""`maintain` as a command: its flags and rules, runs over many tables, and what it reports."""

import csv
import json
import re
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import lakehand as api
from lakehand.spark import driver, run
from lakehand.spark.executor import work
from support import BINARY, fingerprint
from support.catalogs import ROW, Lake, configure
from support.iceberg_files import local
from support.pager import webhook
from support.untidy_lake import leave_file

ORDERS = "lake:sales.orders"
AT_ONCE = ("--expire-older-than", "0s")
STEPS = ("compact", "manifests", "expire", "orphans")


def maintain(lakehand, *flags, pattern="lake:sales.*", code=0):
    """Each table's result, by the last part of its name."""
    tables = lakehand.json("maintain", pattern, *flags, code=code)["tables"]
    return {table["table"].rpartition(".")[2]: table for table in tables}


def steps_of(table):
    return [step for step in STEPS if table[step] is not None]


def files_of(lake):
    return {path for path in (lake.folder / "warehouse").rglob("*") if path.is_file()}


@pytest.fixture
def in_python(lakehand, monkeypatch):
    for name, value in (lakehand.env | {"LAKEHAND_BINARY": str(BINARY)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(lakehand.folder)


def test_a_run_compacts_and_expires_and_the_next_does_nothing(lakehand, lake):
    stray = leave_file(lake.create("sales.orders", appends=5), "stray.parquet", days_old=10)
    text = lakehand("maintain", ORDERS, *AT_ONCE).stdout
    assert re.search(r"lake:sales.orders +compact +5 files \(.*\) into 1 file \(.*\), in 1 partition\n", text)
    assert re.search(r"\n1 of 1 table done: 5 files compacted into 1, \d snapshots expired, .* deleted\.\n$", text)
    assert (lake.rows("sales.orders"), len(lake.load("sales.orders").snapshots())) == (ROW.to_pylist() * 5, 1)
    assert stray.exists()

    before = fingerprint(lakehand.folder)
    assert lakehand("maintain", ORDERS, *AT_ONCE).stdout == "1 of 1 table done: nothing to do.\n"
    assert fingerprint(lakehand.folder) == before


def test_orphans_are_removed_only_on_request(lakehand, lake):
    lake.create("sales.orders")
    for flags, steps in [
        ((), STEPS[:3]),
        (("--orphans-older-than", "3d"), STEPS),
        (("--only", "orphans,compact"), ("compact", "orphans")),
        (("--only", "expire", "--only", "Manifests"), ("manifests", "expire")),
    ]:
        assert steps_of(maintain(lakehand, *flags)["orders"]) == list(steps)


def test_a_flag_beats_the_first_matching_rule_which_beats_the_table(lakehand, lake):
    rules = [{"tables": "lake:sales.ruled", "keep-last": 3}, {"tables": "lake:*.r*", "only": ["compact"]}]
    configure(lakehand, lake, maintenance=rules)
    for name in ("ruled", "rest", "plain"):
        lake.create(f"sales.{name}", appends=4, **{"history.expire.min-snapshots-to-keep": "2"})

    def kept(*flags):
        tables = maintain(lakehand, "--dry-run", "--only", "expire", *AT_ONCE, *flags)
        return {name: table["expire"]["kept_snapshots"] for name, table in tables.items()}

    assert kept() == {"plain": 2, "rest": 2, "ruled": 3}
    assert kept("--keep-last", 1) == {"plain": 1, "rest": 1, "ruled": 1}
    tables = maintain(lakehand, "--dry-run", "--orphans-older-than", "3d")
    assert [table["rule"] for table in tables.values()] == [None, "lake:*.r*", "lake:sales.ruled"]
    assert [steps_of(table) for table in tables.values()] == [list(STEPS), ["compact"], list(STEPS)]


def test_a_rule_with_a_short_age_for_orphans_needs_the_word_of_each_run(lakehand, lake):
    configure(lakehand, lake, maintenance=[{"tables": "lake:*.*", "orphans-older-than": "1h"}])
    stray = leave_file(lake.create("sales.orders"), "stray.parquet", days_old=0.5)
    assert "--no-writers" in maintain(lakehand, code=2)["orders"]["error"]["hint"]
    assert stray.exists()
    maintain(lakehand, "--no-writers")
    assert not stray.exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--only compact,vacuum", "--only: 'vacuum' is not one of: compact, manifests, expire, orphans"),
        ("--only compact --keep-last 3", "--keep-last: it has no effect, since the chosen steps leave out expire"),
        ("--only expire --rewrite-all", "--rewrite-all: it has no effect"),
        ("--only expire --orphans-older-than 3d", "--orphans-older-than: it has no effect"),
        ("--only manifests --file-list a.csv", "leave out expire and orphans"),
        ("--keep-last 0", "--keep-last: '0' is not a whole number of 1 or more"),
        ("--max-delete many", "--max-delete: 'many' is not a whole number"),
        ("--file-size 256", "--file-size: '256' is less than"),
        ("--expire-older-than 7", "--expire-older-than: '7' is not a duration"),
        ("--expire-older-than 6m", "--expire-older-than: '6m' may mean minutes or months"),
        ("--orphans-older-than 1h", "under a day"),
        ("--ignore-catalog laek", "did you mean 'lake'?"),
    ],
)
def test_wrong_flags_are_refused_before_any_table_is_looked_for(lakehand, lake, flags, message):
    assert message in lakehand.json("maintain", ORDERS, *flags.split(), code=2)["error"]["message"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"keep-lats": 3}, "maintenance[0].keep-lats: unknown setting; did you mean 'keep-last'?"),
        ({"keep-last": None}, "maintenance[0].keep-last: a value is required"),
        ({"expire-older-than": "soon"}, "maintenance[0].expire-older-than: 'soon' is not a duration"),
        ({"expire-older-than": "6 M"}, "maintenance[0].expire-older-than: '6 M' may mean minutes or months"),
        ({"no-writers": True}, "maintenance[0].no-writers: this is for one run"),
        ({"rewrite-all": True}, "maintenance[0].rewrite-all: this is for one run"),
        ({"only": []}, "maintenance[0].only: expected some of"),
        ({"only": "compact", "orphans-older-than": "3d"}, "orphans-older-than: it has no effect"),
        ({"tables": "laek:*.*"}, "maintenance[0].tables: there is no catalog named 'laek'"),
        ({"tables": "lake:sales"}, "needs both a namespace and a table"),
        ({"tables": ["lake:a.*", "lake:b.*"]}, "maintenance[0].tables: a rule takes one pattern"),
        ({"tables": "lake:a.*, b.*"}, "maintenance[0].tables: a rule takes one pattern"),
        ({"tables": "lake:a.* lake:b.*"}, "maintenance[0].tables: a rule takes one pattern"),
    ],
)
def test_a_wrong_rule_stops_the_run_and_doctor_finds_it(lakehand, lake, rule, message):
    configure(lakehand, lake, maintenance=[{"tables": "lake:*.*"} | rule])
    for words in (("maintain", ORDERS), ("doctor", "--policy")):
        assert message in lakehand.json(*words, code=2)["error"]["message"]


@pytest.mark.parametrize(
    ("first", "second", "is_hidden"),
    [
        ("lake:*.*", "lake:sales.orders", True),
        ("lake:sales.*", "lake:sales.*", True),
        ("lake:s*.*", "lake:sales.o?d*", True),
        ("lake:sales.orders", "lake:*.*", False),
        ("lake:sales.o?", "lake:sales.o*", False),
        ("lake:*.*", "lake:sales.eu.*", False),
        ("local:*.*", "lake:*.*", False),
    ],
)
def test_a_rule_that_an_earlier_one_hides_is_refused(lakehand, lake, first, second, is_hidden):
    configure(lakehand, lake, maintenance=[{"tables": first}, {"tables": second, "expire-older-than": "90d"}])
    said = lakehand("maintain", ORDERS, "--allow-empty", code=2 if is_hidden else 0).stderr
    assert (f"maintenance[1].tables: this rule would never apply, since '{first}' comes first" in said) == is_hidden


def test_a_rule_that_matches_no_table_is_a_warning(lakehand, lake):
    patterns = ("lake:sales.order", "lake:sales.o*", "lake:later.*")
    configure(lakehand, lake, maintenance=[{"tables": pattern} for pattern in patterns])
    lake.create("sales.orders")
    [warning] = lakehand.json("maintain", "lake:sales.*", "--dry-run")["warnings"]
    assert warning == "the rule for 'lake:sales.order' applies to no table of this run"
    assert lakehand.json("maintain", ORDERS)["warnings"] == []
    checks = [check for check in lakehand.json("doctor")["checks"] if check["kind"] == "rule"]
    assert [(check["status"], check["detail"]) for check in checks[:2]] == [
        ("warning", "no table matches 'lake:sales.order'; did you mean 'lake:sales.orders'?"),
        ("ok", "matches 1 table"),
    ]
    assert checks[2]["status"] == "warning"


def test_minutes_that_are_spelt_out_are_an_age(lakehand, lake):
    lake.create("sales.orders", appends=2)
    assert maintain(lakehand, "--expire-older-than", "6min")["orders"]["expire"]["snapshots"] == []


def test_a_location_is_no_pattern(lakehand):
    for command in ("health", "maintain"):
        assert "goes through the table's catalog" in lakehand(command, "./sales/orders", code=2).stderr


def test_a_catalog_with_wrong_settings_stops_deleting_unless_it_is_ignored(lakehand, lake):
    lake.create("sales.orders", appends=2)
    lakehand.configure(json.dumps({"catalog": {"lake": lake.settings, "odd": {"type": "gleu"}}}))
    assert "--ignore-catalog odd" in lakehand("maintain", ORDERS, *AT_ONCE, code=2).stderr
    maintain(lakehand, "--only", "compact,manifests")
    assert len(lake.load("sales.orders").snapshots()) > 1
    maintain(lakehand, *AT_ONCE, "--ignore-catalog", "odd")
    assert len(lake.load("sales.orders").snapshots()) == 1


def test_a_failed_step_ends_its_table_only_and_what_was_done_is_reported(lakehand, lake):
    lake.create("sales.busy", appends=5)
    lake.create("sales.idle")
    lake.point("sales.lost", lake.folder / "gone.metadata.json")
    with webhook() as slack:
        configure(lakehand, lake, alerts={"slack-webhook": slack.url})
        tables = maintain(lakehand, *AT_ONCE, "--orphans-older-than", "3d", "--max-delete", 1, code=3)
    assert [table["status"] for table in tables.values()] == ["failed", "ok", "failed"]
    assert [steps_of(table) for table in tables.values()] == [list(STEPS[:3]), list(STEPS), []]
    assert (tables["busy"]["compact"]["rewritten_files"], tables["busy"]["expire"]["snapshots"]) == (5, [])
    [alert] = slack.messages
    assert ("lake:sales.busy: expire: " in alert, "lake:sales.lost: " in alert) == (True, True)


def test_idle_tables_end_before_those_that_need_a_thread_begin(lakehand, lake):
    for name, appends in (("a", 5), ("b", 1), ("c", 5), ("d", 0)):
        lake.create(f"sales.{name}", appends=appends)
    done = lakehand("maintain", "lake:sales.*", "--threads", 1, "--json")
    assert re.findall(r"(\w+) tables: \d of (\d): lake:sales.(\w) maintained", done.stderr) == [
        ("Compacting", "2", "a"),
        ("Compacting", "2", "c"),
    ]
    assert [table["compact"]["rewritten_files"] for table in done.json["tables"]] == [5, 0, 5, 0]
    assert (done.json["totals"]["rewritten_files"], done.json["totals"]["written_files"]) == (10, 2)


def test_a_dry_run_lists_the_data_files_that_compaction_and_expiry_then_delete(lakehand, lake):
    stray = leave_file(lake.create("sales.orders", appends=5), "stray.parquet", days_old=10)
    flags, before, files = (*AT_ONCE, "--orphans-older-than", "3d"), fingerprint(lakehand.folder), files_of(lake)
    plan = maintain(lakehand, *flags, "--dry-run")["orders"]
    text = lakehand("maintain", ORDERS, *flags, "--dry-run").stdout
    assert fingerprint(lakehand.folder) == before
    listed = [file["path"] for step in ("expire", "orphans") for file in plan[step]["files"]]
    assert [line[2:] for line in text.splitlines() if line.startswith("  ")] == listed
    assert [(local(file["path"]), file["bytes"]) for file in plan["orphans"]["files"]] == [(stray, 1000)]

    assert "files" not in maintain(lakehand, *flags)["orders"]["expire"]
    gone = {path for path in files - files_of(lake) if path.suffix == ".parquet"}
    assert (len(gone), gone) == (6, {local(path) for path in listed if path.endswith(".parquet")})


def test_the_file_list_has_each_deleted_file_in_one_cell(lakehand, lake, tmp_path):
    leave_file(lake.create("sales.orders", appends=2), 'x",\n=1+1', days_old=10)
    flags, before = ("--only", "expire,orphans", *AT_ONCE), files_of(lake)

    def listed(*more):
        [table] = maintain(lakehand, *flags, "--file-list", "gone.csv", *more).values()
        assert "files" not in table["orphans"]
        with (tmp_path / "gone.csv").open(newline="") as file:
            return sorted(tuple(row.values()) for row in csv.DictReader(file))

    planned, deleted = listed("--dry-run"), listed()
    assert planned == deleted
    assert {local(path) for _, _, path, _ in deleted} == before - files_of(lake)
    assert {(table, step) for table, step, _, _ in deleted} == {(ORDERS, step) for step in STEPS[2:]}
    assert listed() == []


def test_a_file_list_that_cannot_be_made_stops_the_run_first(lakehand, lake):
    lake.create("sales.orders", appends=2)
    for path in ("lakehand.yaml/a", lake.folder):
        assert "--file-list" in lakehand("maintain", ORDERS, *AT_ONCE, "--file-list", path, code=1).stderr
    assert len(lake.load("sales.orders").snapshots()) == 2


def test_the_report_says_that_a_mirror_needs_its_sync(lakehand, lake):
    configure(lakehand, lake, Lake(lakehand.folder, "other"))
    lake.create("sales.orders", appends=2)
    lakehand("sync", ORDERS, "other:sales.orders")
    assert "`lakehand sync` must follow, for other:sales.orders" in lakehand("maintain", ORDERS, *AT_ONCE).stdout
    lakehand("sync", ORDERS, "other:sales.orders")
    assert "sync" not in lakehand("maintain", ORDERS, *AT_ONCE).stdout


def test_the_policy_lets_maintenance_read_every_catalog_and_commit_to_its_own(lakehand):
    names = {"ruled": "111111111111", "other": "222222222222"}
    catalogs = {name: {"type": "glue", "glue.id": account} for name, account in names.items()}
    pipeline = {"source": {"location": "s3://raw/a"}, "key": ["id"]}
    pipeline |= {"bronze": {"location": "s3://lake/b", "table": "ruled:bronze.a"}}
    pipeline |= {"silver": {"location": "s3://lake/s", "table": "other:silver.a"}}
    rules = [{"tables": "ruled:sales.*"}]
    lakehand.configure(json.dumps({"catalog": catalogs, "pipelines": {"a": pipeline}, "maintenance": rules}))
    result = lakehand.json("doctor", "--policy", env={"AWS_REGION": "us-east-1"})
    accounts = {s["Sid"]: {arn.split(":")[4] for arn in s["Resource"]} for s in result["policy"]["Statement"]}
    assert (accounts["ReadIcebergEntries"], accounts["WriteIcebergEntries"]) == (set(names.values()), {names["ruled"]})
    assert any(note.startswith("`maintain` needs") for note in result["notes"])


@pytest.mark.usefixtures("in_python")
def test_the_function_takes_lists_and_durations(lake):
    lake.create("sales.orders", appends=3)
    result = api.maintain("lake:sales.*", only=["compact", "expire"], expire_older_than=timedelta(0), keep_last=2)
    assert (steps_of(result["tables"][0]), result["totals"]["expired_snapshots"]) == (["compact", "expire"], 1)


@pytest.mark.usefixtures("in_python")
def test_an_empty_list_of_steps_does_not_mean_the_default_ones(lake):
    lake.create("sales.orders", appends=2)
    with pytest.raises(api.UsageError, match="--only"):
        api.maintain("lake:sales.*", only=[], expire_older_than="0s")
    assert len(lake.load("sales.orders").snapshots()) == 2


@pytest.mark.usefixtures("in_python")
def test_compaction_runs_on_a_cluster(lake, monkeypatch):
    spark, rounds = MagicMock(), []
    spark.sparkContext.defaultParallelism = 2

    def run_round(_, request, batches):
        rounds.append(request)
        return [b"", *(work(SimpleNamespace(value=request), batch) for batch in batches)]

    monkeypatch.setattr(driver, "run_round", run_round)
    for name in "ab":
        lake.create(f"sales.{name}", appends=5)
    result = run(spark, ["maintain", "lake:sales.*", *AT_ONCE])
    assert (result["totals"]["written_files"], len(rounds)) == (2, 2)
    assert [lake.rows(f"sales.{name}") for name in "ab"] == [ROW.to_pylist() * 5] * 2


def test_a_wrong_retention_property_is_refused_before_compaction_writes(lakehand, lake):
    lake.create("sales.orders", appends=5, **{"history.expire.max-snapshot-age-ms": "a week"})
    pointer = lake.pointer("sales.orders")
    assert "history.expire.max-snapshot-age-ms" in lakehand("maintain", ORDERS, code=1).stderr
    assert lake.pointer("sales.orders") == pointer
