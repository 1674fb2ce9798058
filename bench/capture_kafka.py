"""Debezium's messages from a topic into a new Iceberg table. The broker shares the cores."""

import json
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import debezium
import lake
import orders
import peers
import timing
from iceberg_pipeline import iceberg_rows
from peers.process import HOST, ROOT, classpath, free_ports, server
from timing import JVM_FLAGS, Lap, stopwatch
from workload import Workload, latest

ICEBERG_SINK = ROOT / "jars/iceberg-sink"
PARTITIONS = 4
MOST_SECONDS = 1800


class CaptureKafka:
    names: tuple[str, ...] = ("librdkafka", "iceberg-sink", "lakehand")

    def __init__(self, work: Path, rows: int, lakehand: Path, servers: ExitStack) -> None:
        from support.topics import Topics

        self.binary, self.count = lakehand, rows // 5
        changes = orders.write_changes(work / "input", self.count, self.count, spread=1.0)
        self.workload = Workload.of_dms(orders.write_load(work / "input", 1), changes)
        topics = Topics(servers.enter_context(peers.kafka(jvm_flags=JVM_FLAGS)))
        topics.create("orders", PARTITIONS)
        self.brokers, self.topic = topics.broker.bootstrap, topics.full("orders")
        file = debezium.deliver(self.workload).change_feed.file
        with file.open("rb") as lines:
            while batch := lines.readlines(32 << 20):
                topics.send("orders", [(_key_of(line), line.rstrip()) for line in batch])
        file.unlink()

    def run(self, name: str, home: Path) -> Lap:
        if name == "librdkafka":
            return timing.function(consume, home, self.brokers, self.topic, self.count)
        lake.in_pyiceberg(home).create_namespace("bronze")
        if name == "iceberg-sink":
            return timing.function(sink, home, self.brokers, self.topic, self.count)
        pipeline = {
            "source": {"kafka": self.brokers, "topics": [self.topic], "format": "debezium", "location": "./raw"},
            "table-format": "iceberg",
            "bronze": {"table": "lake:bronze.{table}"},
        }
        lap = lake.run_lakehand(self.binary, home, "cdc", "ingest", "shop", pipelines={"shop": pipeline})
        right = self.workload.digest(f"(FROM ({latest(repr(str(self.workload.changes)))}) WHERE Op <> 'D')")
        if (found := self.workload.digest(iceberg_rows(home))) != right:
            raise RuntimeError(f"wrong rows: (count, hash) is {found}, not {right}")
        return lap


def _key_of(line: bytes) -> dict[str, int]:
    message = json.loads(line)
    return {"id": (message["after"] or message["before"])["id"]}


def consume(brokers: str, topic: str, count: int) -> None:
    """Takes the messages and drops them."""
    from confluent_kafka import Consumer, TopicPartition

    config = {"bootstrap.servers": brokers, "group.id": "bare", "enable.auto.commit": False}
    with closing(Consumer(config | {"fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 10})) as consumer, stopwatch():
        consumer.assign([TopicPartition(topic, partition, 0) for partition in range(PARTITIONS)])
        while count > 0:
            if not (batch := consumer.consume(min(count, 10_000), timeout=60)):
                raise RuntimeError(f"{count} messages did not arrive")
            count -= len(batch)


def sink(brokers: str, topic: str, count: int) -> None:
    """Iceberg's sink in Kafka Connect. Its time runs from when its task runs until its table has every message."""
    home, name, [port] = Path.cwd(), f"sink-{uuid.uuid4().hex}", free_ports(1)
    worker = {
        "bootstrap.servers": brokers,
        "listeners": f"http://{HOST}:{port}",
        "offset.storage.file.filename": "offsets.dat",
        # An idle task takes part in a commit only when Connect wakes it for this, which by default is once a minute.
        "offset.flush.interval.ms": 1000,
        "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": "false",
        "consumer.max.poll.records": 10_000,
    }
    connector = {
        "name": name,
        "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
        "tasks.max": 1,
        "topics": topic,
        "transforms": "rows",
        "transforms.rows.type": "org.apache.iceberg.connect.transforms.DebeziumTransform",
        "iceberg.tables": "bronze.orders",
        "iceberg.tables.auto-create-enabled": "true",
        "iceberg.tables.auto-create-props.write.parquet.compression-codec": "snappy",
        "iceberg.control.topic": name,
        "iceberg.control.commit.interval-ms": 1000,
        "iceberg.kafka.bootstrap.servers": brokers,
        "iceberg.catalog": "lake",
        "iceberg.catalog.catalog-impl": "org.apache.iceberg.jdbc.JdbcCatalog",
        "iceberg.catalog.uri": f"jdbc:sqlite:{home}/catalog.db",
        "iceberg.catalog.warehouse": f"file://{home}/warehouse",
    }
    for file, properties in (("worker", worker), ("sink", connector)):
        (home / f"{file}.properties").write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    catalog = lake.in_pyiceberg(home)

    def check_task() -> None:
        with build_opener(ProxyHandler({})).open(f"http://{HOST}:{port}/connectors/{name}/tasks/0/status") as reply:
            if (status := json.load(reply))["state"] != "RUNNING":
                raise RuntimeError(f"the sink's task is not running: {status}")

    def stored_rows() -> int:
        snapshot = catalog.table_exists("bronze.orders") and catalog.load_table("bronze.orders").current_snapshot()
        return int(snapshot.summary["total-records"]) if snapshot else 0

    command = ["java", *JVM_FLAGS, "-Xmx4g", "-cp", classpath("iceberg-sink")]
    command += ["org.apache.kafka.connect.cli.ConnectStandalone", "worker.properties", "sink.properties"]
    with server("connect", command, home, check_task), stopwatch():
        deadline = time.monotonic() + MOST_SECONDS
        while stored_rows() < count:
            check_task()
            if time.monotonic() > deadline:
                raise RuntimeError("the sink has stalled")
            time.sleep(0.25)
