"""The jobs on a real Spark cluster, with the files on S3."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

import peers
from lakehand.errors import LakehandError
from lakehand.spark import driver, run
from support import BINARY, CHECKOUT, Lakehand
from support.catalogs import ROW
from support.cdc import Feed, at, by_key, model, random_changes, up
from support.s3_feed import LEASE, FeedOnS3
from support.s3_front import front_of

EXECUTOR_KEY = "executor-key"
ENV = {"LAKEHAND_BINARY": str(BINARY), "PYTHONPATH": str(CHECKOUT / "python")}
# Only a task that is held up is run a second time.
SPECULATION = {
    "": "true",
    ".interval": "100ms",
    ".quantile": "0.1",
    ".minTaskRuntime": "3s",
    ".efficiency.enabled": "false",
}


@pytest.fixture(scope="module")
def cluster():
    with peers.spark_cluster(
        ENV | {"AWS_ACCESS_KEY_ID": EXECUTOR_KEY, "AWS_ENDPOINT_URL": "http://no server"}
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def spark(cluster):
    conf = cluster.conf | {f"spark.speculation{name}": value for name, value in SPECULATION.items()}
    with peers.spark(iceberg=False, conf=conf) as spark:
        yield spark


@pytest.fixture
def front(lakehand, s3, monkeypatch):
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)
    with front_of(s3) as front:
        yield front


@pytest.fixture
def feed(lakehand, bucket, front):
    feed = FeedOnS3(lakehand, bucket)
    settings = json.loads((lakehand.folder / "lakehand.yaml").read_text())
    lakehand.configure(json.dumps(settings | {"storage": {"s3://lake": {"endpoint": front.endpoint}}}))
    return feed


def on_spark(spark, feed, *words):
    return run(spark, ["cdc", *words, "orders", "--config", feed.lakehand.folder / "lakehand.yaml"])


def stages_a_base_file(request):
    return request.method == "PUT" and "/staging/" in request.path and request.body.startswith(b"PAR1")


def assert_tidy(feed):
    """A speculative attempt can land at any time, and only the run after that deletes it."""
    assert any(feed.ingest() and not feed.bucket.files("bronze/.hoodie/.lakehand/staging") for _ in range(10))
    assert feed.run("verify")["verify"]["findings"] == []


def comparable(result):
    """Without what follows from the clock."""
    if isinstance(result, dict):
        return {
            name: comparable(value) for name, value in result.items() if "instant" not in name and "bytes" not in name
        }
    return [comparable(item) for item in result] if isinstance(result, list) else result


def test_the_pipeline_gives_the_results_of_a_single_process(spark, feed, front, tmp_path_factory):
    alone = Feed(
        Lakehand(tmp_path_factory.mktemp("alone"), tmp_path_factory.mktemp("home")), bronze={"keep-versions": 1}
    )
    changes = random_changes(5, 160, nested=False)
    for start, words in [(0, ["ingest"]), (80, ["run", "--date", "2025-02-11"])]:
        for each in (feed, alone):
            each.write(changes[start : start + 40])
            each.write(changes[start + 40 : start + 80])
        assert comparable(on_spark(spark, feed, *words)) == comparable(alone.lakehand.json("cdc", *words, "orders"))
    assert feed.rows() == alone.rows() == model(changes)
    assert by_key(feed.read("silver")) == model(changes, before=at(11))
    assert on_spark(spark, feed, "snapshot")["pipelines"][0]["snapshots"][0]["rows"] == len(model(changes))

    by_executors = [
        r for r in front.requests if r.signer[0] == EXECUTOR_KEY and r.method != "GET" and r.method != "HEAD"
    ]
    copies = [request for request in front.requests if "x-amz-copy-source" in request.headers]
    assert {request.signer[0] for request in copies} == {EXECUTOR_KEY}
    for request in by_executors:
        assert request in copies or "/.hoodie/.lakehand/staging/" in request.path or ".marker." in request.path
    assert_tidy(feed)


def test_a_copy_and_its_check_use_the_executors_credentials(spark, cluster, lakehand, bucket, front, monkeypatch):
    lake = {"uri": f"sqlite:///{lakehand.folder}/c.db", "warehouse": bucket.uri("lake")}
    catalog = SqlCatalog("lake", **lake, **bucket.properties)
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", ROW.schema)
    for _ in range(3):
        table.append(ROW)
    secret = "planted-driver-secret"
    lake |= bucket.properties | {"s3.endpoint": front.endpoint, "s3.secret-access-key": secret}
    lakehand.configure(json.dumps({"catalog": {"lake": lake}}))
    sent, run_round = [], driver.run_round
    monkeypatch.setattr(driver, "run_round", lambda *parts: sent.append(repr(parts)) or run_round(*parts))
    config = ["--config", lakehand.folder / "lakehand.yaml"]

    copied = run(spark, ["copy", "lake:sales.orders", "lake:backup.orders", *config])
    assert StaticTable.from_metadata(copied["metadata_location"], bucket.properties).scan().to_arrow().num_rows == 3
    check = ["verify", "lake:backup.orders", "--read-data", *config]
    assert run(spark, check) == lakehand.json(*check)
    assert {r.signer[0] for r in front.requests if r.method == "PUT" and "/data/" in r.path} == {EXECUTOR_KEY}
    logs = [path.read_bytes() for path in cluster.home.rglob("*") if path.is_file()]
    assert len(sent) == 4
    assert secret not in str(sent)
    assert not any(secret.encode() in log for log in logs)


def test_executors_compact_and_the_driver_commits_and_deletes(spark, lakehand, bucket, front):
    lake = {"uri": f"sqlite:///{lakehand.folder}/c.db", "warehouse": bucket.uri("lake")} | bucket.properties
    catalog = SqlCatalog("lake", **lake)
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", ROW.schema, bucket.uri("orders"))
    table.update_spec().add_identity("note").commit()
    for number in range(5):
        table.append(pa.table({"id": [number] * 3, "note": ["a", "b", "c"]}))
    lakehand.configure(json.dumps({"catalog": {"lake": lake | {"s3.endpoint": front.endpoint}}}))

    words = ["maintain", "lake:sales.orders", "--expire-older-than", "0s"]
    [result] = run(spark, [*words, "--config", lakehand.folder / "lakehand.yaml"])["tables"]
    assert (result["compact"]["rewritten_files"], result["compact"]["written_files"]) == (15, 3)
    rows = sorted((row["id"], row["note"]) for row in table.refresh().scan().to_arrow().to_pylist())
    assert (rows, len(table.snapshots())) == ([(number, note) for number in range(5) for note in "abc"], 1)
    for request in front.requests:
        if request.deletes or request.method == "PUT":
            writes_data = request.method == "PUT" and "/data/" in request.path
            assert (request.signer[0] == EXECUTOR_KEY) == writes_data, request.path


def test_a_tasks_error_is_lakehands_own(spark, feed):
    feed.bucket.put("raw/bad.parquet", b"PAR1, and then nothing of the kind")
    with pytest.raises(LakehandError) as raised:
        on_spark(spark, feed, "ingest")
    assert raised.value.result == feed.lakehand.json("cdc", "ingest", "orders", code=1)
    assert "bad.parquet" in raised.value.result["error"]["message"]


def test_a_speculative_attempt_wins_and_the_held_one_never_shows(spark, feed, front):
    feed.write([up(key, at(key), "a") for key in (1, 2, 3)])
    held, released, landed, forward = threading.Lock(), threading.Event(), threading.Event(), front.forward

    def hold_the_first(request):
        if not (stages_a_base_file(request) and held.acquire(blocking=False)):
            return forward(request)
        released.wait()
        try:
            return forward(request)
        finally:
            landed.set()

    front.forward = hold_the_first
    try:
        on_spark(spark, feed, "ingest")
    finally:
        released.set()
    assert landed.wait(60)
    assert feed.bucket.files("bronze/.hoodie/.lakehand/staging"), "the loser's file lands after the commit"
    assert feed.values() == {1: "a", 2: "a", 3: "a"}
    assert_tidy(feed)


def executors_at_work(cluster):
    """The JVMs of this cluster that have our program below them."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "exe").resolve() != BINARY.resolve() or not (process / "cwd").resolve().is_relative_to(
                cluster.home
            ):
                continue
            while b"CoarseGrainedExecutorBackend" not in (process / "cmdline").read_bytes():
                process = Path("/proc", (process / "stat").read_text().rpartition(")")[2].split()[1])
            yield int(process.name)


def test_an_executor_is_killed_in_the_middle_of_a_round(spark, cluster, feed, front):
    feed.ingest(up(1, at(1), "a"), up(2, at(2), "a"))
    feed.write([up(1, at(3), "b"), up(3, at(4), "b")])
    killed = []

    def kill_once(request):
        if stages_a_base_file(request) and not killed:
            killed.append(next(executors_at_work(cluster)))
            os.kill(killed[0], signal.SIGKILL)

    front.rule = kill_once
    on_spark(spark, feed, "ingest")
    assert killed
    assert feed.values() == {1: "b", 2: "a", 3: "b"}
    assert_tidy(feed)


def test_the_driver_is_killed_and_the_job_is_run_again(cluster, feed, front, bucket):
    feed.ingest(up(1, at(1), "a"))
    feed.write([up(1, at(2), "b"), up(2, at(3), "b")])
    conf = [
        word
        for name, value in (cluster.conf | {"spark.cores.max": "1"}).items()
        for word in ("--conf", f"{name}={value}")
    ]
    words = ["cdc", "ingest", "orders"]
    env = os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(cluster.spark_home),
    }
    env["JAVA_TOOL_OPTIONS"] = cluster.conf["spark.executor.extraJavaOptions"]
    options = {"cwd": feed.lakehand.folder, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    def kill_while_files_are_moved(request):
        if "x-amz-copy-source" in request.headers:
            with suppress(ProcessLookupError):
                os.killpg(submitted.pid, signal.SIGKILL)

    with front.lock:
        front.rule = kill_while_files_are_moved
        script = CHECKOUT / "python/lakehand/spark/__main__.py"
        command = [cluster.spark_home / "bin/spark-submit", *conf, script, *words]
        submitted = subprocess.Popen(command, env=env, start_new_session=True, **options)
    submitted.communicate(timeout=600)
    assert submitted.returncode == -signal.SIGKILL
    front.rule = lambda request: None
    assert feed.values() == {1: "a"}

    lease = json.loads(bucket.get(LEASE))
    bucket.put(LEASE, json.dumps(lease | {"expires_at_ms": 0}))
    env["PYSPARK_SUBMIT_ARGS"] = "--master local[1] --conf spark.ui.enabled=false pyspark-shell"
    again = subprocess.run(
        [sys.executable, "-m", "lakehand.spark", *words], env=env, timeout=600, check=True, **options
    )
    assert "rolled back" in json.loads(again.stdout)["warnings"][0]
    assert feed.values() == {1: "b", 2: "b"}
    assert_tidy(feed)
