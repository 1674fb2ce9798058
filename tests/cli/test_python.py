"""`import lakehand`, on the program in build/."""

import inspect
import json
import os
import pickle
import re
import signal
import socket
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

import lakehand as api
from lakehand.call import Options
from lakehand.errors import checked
from lakehand.program import Process, binary
from support import BINARY
from support.catalogs import ROW, Lake, configure
from support.cdc import Feed, at, up
from support.iceberg_cdc import IcebergFeed

# A function returns one JSON object, so it has no use for these.
NOT_IN_PYTHON = {"--json", "--help", "--version", "--watch", "--format"}
SHELL_COMMANDS = {"completions"}


@pytest.fixture(autouse=True)
def isolated(lakehand, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "PYICEBERG_"))]:
        monkeypatch.delenv(name)
    for name, value in (lakehand.env | {"LAKEHAND_BINARY": str(BINARY)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(lakehand.folder)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Replaces the program with a few lines of Python."""

    def replace(code):
        (path := tmp_path / "stand-in").write_text(f"#!{sys.executable} -S\nimport json, os, sys\n{code}\n")
        path.chmod(0o755)
        monkeypatch.setenv("LAKEHAND_BINARY", str(path))

    return replace


def functions():
    found = {name.replace("_", "-"): getattr(api, name) for name in api.__all__ if name != "version"}
    found |= {f"cdc {name}": value for name, value in vars(api.cdc).items() if name != "call"}
    return {name: value for name, value in found.items() if inspect.isfunction(value)}


def section(text, title):
    lines = text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+(?: [a-z]+(?=  ))?)", lines, flags=re.MULTILINE)


def options_in(text, title):
    return {term.split()[0] for term in section(text, title)} - NOT_IN_PYTHON


def option_of(name):
    return "--" + name.rstrip("_").replace("_", "-")


def spelt(names):
    return {option_of(name) for name in names}


def names_of(function, kind):
    return [name for name, parameter in inspect.signature(function).parameters.items() if parameter.kind == kind]


def test_every_command_has_a_function(lakehand):
    overview = lakehand("--help").stdout
    assert set(section(overview, "Commands")) - SHELL_COMMANDS == functions().keys()
    shared = Options.__annotations__.keys() - {"env", "cwd", "log"}
    assert options_in(overview, "Options of every command") == spelt(shared)


@pytest.mark.parametrize("command", functions())
def test_a_function_takes_and_passes_on_what_its_help_lists(lakehand, stand_in, command):
    text, function = lakehand(*command.split(), "--help").stdout, functions()[command]
    arguments = names_of(function, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    keywords = names_of(function, inspect.Parameter.KEYWORD_ONLY)
    flags = set(re.findall(r"^  (--\S+)  ", text, flags=re.MULTILINE))
    defaults = {name: inspect.signature(function).parameters[name].default for name in keywords}
    assert spelt(keywords) == options_in(text, "Options")
    assert spelt(name for name in keywords if defaults[name] is False) == flags & spelt(keywords)

    stand_in("print(json.dumps({'words': sys.argv[1:]}))")
    words = function(**{name: name for name in arguments + keywords})["words"]
    options = [f"{option_of(name)}={name}" for name in keywords]
    assert len(arguments) == len(section(text, "Arguments"))
    assert words == [*command.split(), "--json", *options, "--", *arguments]


def test_the_iceberg_jobs_return_their_results(lakehand):
    lake, mirror = Lake(lakehand.folder, "lake"), Lake(lakehand.folder, "mirror")
    configure(lakehand, lake, mirror)
    lake.create("sales.orders", appends=2)
    lake.create("sales.tmp")

    with pytest.raises(api.DriftError) as drift:
        api.sync("lake:sales.orders", "mirror:sales.orders", check=True)
    assert drift.value.result["tables"][0]["state"] == "missing"
    api.sync("lake:sales.*", into="mirror", exclude=["lake:*.tmp", "lake:*.other"])
    assert mirror.catalog.list_tables("sales") == [("sales", "orders")]

    found = api.inventory("lake:sales.orders", fail_if_stale=timedelta(days=1), threads=1)
    assert [(table["status"], table["snapshots"]) for table in found["tables"]] == [("ok", 2)]

    copied = api.copy("lake:sales.orders", Path("--copy"), snapshots="current")
    assert str(lakehand.folder / "--copy") in copied["metadata_location"]
    api.register(Path("--copy"), "lake:backup.orders")
    assert api.verify("lake:backup.orders", read_data=True)["findings"] == []
    assert lake.rows("backup.orders") == ROW.to_pylist() * 2


def test_a_copy_is_checked_repaired_and_set_back(lakehand):
    lake = Lake(lakehand.folder, "lake")
    configure(lakehand, lake)
    orders, pair = lake.create("sales.orders"), ("lake:sales.orders", "lake:dr.orders")
    earlier = orders.metadata_location
    api.copy(*pair)
    orders.append(ROW)
    with pytest.raises(api.DriftError):
        api.copy(*pair, check=True)
    assert len(lake.rows("dr.orders")) == 1
    api.copy(*pair)
    assert api.copy(*pair, check=True)["status"] == "ok"

    file = Path(next(iter(lake.load("dr.orders").scan().plan_files())).file.file_path.removeprefix("file://"))
    file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(api.DriftError, match=r"dr\.orders"):
        api.verify("lake:*.orders", read_data=True)
    assert len(api.verify("lake:*.orders", read_data=True, exclude="lake:dr.*")["tables"]) == 1
    assert api.verify("lake:dr.x*", allow_empty=True)["tables"] == []
    api.copy(*pair, repair=True)
    assert lake.rows("dr.orders") == ROW.to_pylist() * 2

    lake.point("sales.orders", earlier)
    with pytest.raises(api.LakehandError, match="--allow-rewind") as refusal:
        api.copy(*pair)
    assert not refusal.value.retryable
    api.copy(*pair, allow_rewind=True)
    assert lake.rows("dr.orders") == ROW.to_pylist()


def test_a_migration_is_saved_applied_and_partly_undone(lakehand):
    lake, mirror = Lake(lakehand.folder, "lake"), Lake(lakehand.folder, "mirror")
    configure(lakehand, lake, mirror)
    lake.create("sales.a")
    lake.create("sales.b")
    plan, receipt = Path("plan.json"), Path("receipt.json")
    api.migrate("lake:sales.*", into="mirror", drop_source=True, dry_run=True, save_plan=plan)
    lake.create("sales.later")

    api.migrate(plan=plan, receipt=receipt)
    assert mirror.catalog.list_tables("sales") == [("sales", "a"), ("sales", "b")]
    api.migrate("lake:sales.b*", undo=receipt)
    assert mirror.catalog.list_tables("sales") == [("sales", "a")]
    assert sorted(lake.catalog.list_tables("sales")) == [("sales", "b"), ("sales", "later")]


def test_a_pipeline_is_converted_and_goes_on(lakehand):
    feed = IcebergFeed(lakehand)
    configure(lakehand, feed.lake, pipelines={"old": Feed.pipeline(feed), "orders": feed.pipeline()})
    feed.write([up(1, at(1), "a")])
    api.cdc.ingest("old")
    assert api.cdc.convert("old", "orders")["pipelines"][0]["convert"]["ledger_files"] == 1
    feed.write([up(2, at(2), "b")])
    assert api.cdc.ingest("orders", assume_owner=True)["pipelines"][0]["ingest"]["files_applied"] == 1
    assert feed.values() == {1: "a", 2: "b"}


def test_a_pipeline_is_drafted_for_a_folder(lakehand):
    Feed(lakehand).write([up(1, at(1), "a")], "orders/20250212-000000001.parquet")
    draft = api.cdc.init(Path("raw"), into="local:bronze", name="shop")
    lakehand.configure(draft["configuration"].replace("# key: [id]", "key: [id]"))
    [result] = api.cdc.ingest("shop/orders")["pipelines"]
    assert (result["name"], result["ingest"]["inserted"]) == ("shop/orders", 1)


def test_a_time_stands_for_its_day_in_the_pipelines_zone(lakehand):
    feed = Feed(lakehand, timezone="Asia/Tokyo")
    feed.write([up(1, at(11, 14), "before midnight"), up(1, at(11, 16), "after")])
    api.cdc.ingest("orders")

    def day_of(moment):
        return api.cdc.snapshot(["orders"], date=moment)["pipelines"][0]["snapshots"][0]["date"]

    assert day_of(datetime(2025, 2, 11, 15, tzinfo=UTC)) == "2025-02-12"
    assert day_of("2025-02-12T23:59:59.999999+09:00") == day_of(date(2025, 2, 12)) == "2025-02-12"
    assert day_of("2025-02-12T07:00:00-08:00") == "2025-02-13"
    assert (feed.day(12)[1]["v"], feed.day(13)[1]["v"]) == ("before midnight", "after")
    with pytest.raises(api.UsageError, match="is not a time"):
        day_of("2025-02-12T25:00")
    with pytest.raises(ValueError, match="no time zone"):
        day_of(datetime(2025, 2, 12))


@pytest.mark.parametrize("name", ["--help", "--version", "--dry-run", "-h", "--", "help", "$(date) 'a'; b"])
def test_an_argument_stays_data(lakehand, name):
    Feed(lakehand)
    with pytest.raises(api.UsageError) as error:
        api.cdc.ingest(name)
    assert f"'{name}'" in error.value.result["error"]["message"]


@pytest.mark.parametrize("name", ["-h", "-c.yaml", "a=b c.yaml", "[a,b]", "help"])
def test_an_options_value_stays_data(name):
    Path(name).write_text("catalog: {mine: {type: sql, uri: 'sqlite:///none.db'}}")
    with pytest.raises(api.LakehandError, match=r"none\.db|mine:"):
        api.ls("mine:*.*", config=name)


def test_a_value_that_looks_like_an_option_is_refused():
    with pytest.raises(api.UsageError, match="--exclude needs a value"):
        api.ls("local:*.*", exclude="--allow-empty")


def test_wrong_keywords_and_types_are_type_errors():
    with pytest.raises(TypeError, match="'watch'"):
        api.sync("a:b.c", "d:e.f", watch="1s")
    with pytest.raises(TypeError, match="cannot be an argument"):
        api.ls(b"local:*.*")


@pytest.mark.parametrize(
    ("code", "kind", "retryable"),
    [
        (1, api.FailedError, True),
        (2, api.UsageError, False),
        (3, api.PartialError, True),
        (4, api.DriftError, False),
        (5, api.RetryError, True),
        (6, api.UnknownOutcomeError, True),
        (130, api.StoppedError, True),
        (143, api.StoppedError, True),
        (137, api.FailedError, True),
    ],
)
def test_each_exit_code_has_its_error(code, kind, retryable):
    result = {"tables": [{"error": None}, *({"error": {"message": f"fault {n}"}} for n in range(5))]}
    assert checked(0, result) is result
    with pytest.raises(api.LakehandError) as raised:
        checked(code, result)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), error.code, error.result, error.retryable) == (kind, code, result, retryable)
    assert str(error) == f"fault 0; fault 1; fault 2; and 2 more (exit {code})"


@pytest.mark.parametrize(
    ("ending", "code", "message"),
    [
        ("os.kill(os.getpid(), 9)", 137, "killed by signal 9"),
        ("sys.exit(127)", 127, "without printing a result"),
        ("print('[]')", 1, "without printing a result"),
    ],
)
def test_a_run_without_a_result_has_failed(stand_in, ending, code, message):
    stand_in(ending)
    with pytest.raises(api.FailedError, match=message) as error:
        api.version()
    assert (error.value.code, error.value.result["status"]) == (code, "failed")


def test_much_output_on_both_streams_does_not_block(stand_in):
    stand_in(
        "print(json.dumps({'a': 'x' * 10**6}), flush=True); os.write(2, b'\\xff\\n'); os.write(2, b'y\\n' * 10**5)"
    )
    lines = []
    assert len(api.version(log=lines.append)["a"]) == 10**6
    assert lines == ["\ufffd"] + ["y"] * 10**5


def test_env_and_cwd_reach_the_program(stand_in, tmp_path):
    stand_in("print(json.dumps({'env': dict(os.environ), 'cwd': os.getcwd()}))")
    seen = api.version(env={"NEW": "1", "TMPDIR": None}, cwd=tmp_path.parent)
    assert (seen["env"]["NEW"], "TMPDIR" in seen["env"], "HOME" in seen["env"]) == ("1", False, True)
    assert seen["cwd"] == str(tmp_path.parent)


def test_stopping_twice_is_still_a_clean_stop(lakehand):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        catalog = {"type": "rest", "uri": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        lakehand.configure(json.dumps({"catalog": {"silent": catalog}}))
        process = Process(["ls", "silent:*.*", "--json"])
        silent.settimeout(60)
        with silent.accept()[0], pytest.raises(api.StoppedError) as stopped:
            process.stop()
            process.stop()
            process.result()
    assert (stopped.value.code, stopped.value.result["status"]) == (128 + signal.SIGTERM, "interrupted")


def test_an_exception_in_the_caller_stops_the_program(stand_in, tmp_path):
    stand_in(
        "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, [15])\nprint('ready', file=sys.stderr, flush=True)\n"
        "signal.sigwait([15])\nopen('stopped', 'w')"
    )
    with pytest.raises(ZeroDivisionError):
        api.version(log=lambda line: 1 / 0)
    assert (tmp_path / "stopped").exists()


def test_what_a_stopping_program_writes_is_logged_and_does_not_block_it(stand_in):
    stand_in(
        "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, [15])\nprint('ready', file=sys.stderr, flush=True)\n"
        "signal.sigwait([15])\nsys.stderr.write('stopping\\n' * 10**5)"
    )
    lines = []

    def log(line):
        if line == "ready":
            raise SystemExit
        lines.append(line)

    with pytest.raises(SystemExit):
        api.version(log=log)
    assert lines == ["stopping"] * 10**5


def test_a_missing_program_is_named(monkeypatch):
    assert binary() == BINARY.absolute()
    monkeypatch.setenv("LAKEHAND_BINARY", "nowhere")
    with pytest.raises(FileNotFoundError, match="LAKEHAND_BINARY is nowhere"):
        api.version()
    monkeypatch.delenv("LAKEHAND_BINARY")
    with pytest.raises(FileNotFoundError, match="Install the wheel"):
        api.version()
