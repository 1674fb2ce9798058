"""A real Debezium in Kafka Connect, a real broker, and PostgreSQL or MySQL. The connector and lakehand are killed."""

import random
import signal
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

import peers
from support import Lakehand, kills
from support.debezium.capture import writes
from support.debezium.databases import DATABASES
from support.debezium.expected import GAPS, WARNINGS, Case
from support.debezium.forms import FORMS, manual
from support.debezium.judge import differences
from support.debezium.values import as_sent
from support.many_tables import Tables
from support.topics import Topics

pytestmark = pytest.mark.long

PARTIAL = 3
# Flattened, with nothing but tombstones for deletes. Its key changes lose large values, so few tables are compared.
TOMBSTONES = "flat-no-deletes"
FLAT_TABLES = ("accounts", "sales", "versions", "marks")


class Lakes:
    """One pipeline for each table format, both fed by the same topics."""

    def __init__(self, lakehand, topics, db, case):
        self.topics, self.db, self.case = topics, db, case
        self.rng = random.Random(f"{db.name} {case.form}")
        names = [f"{db.schema}.{table}" for table in FLAT_TABLES] if case.form.flat else ["*"]
        # The topic that is called like the prefix has MySQL's changes of schema.
        patterns = [topics.prefix, *map(topics.full, names)]
        source = topics.source(topics=patterns, format="debezium", on_truncate="apply", on_reload="replace")
        self.pipelines, self.killed = [], 0
        for target in ("iceberg", "hudi"):
            (lakehand.folder / target).mkdir()
            self.pipelines.append(Tables(Lakehand(lakehand.folder / target, lakehand.env["HOME"]), source, target))

    def table_of(self, name):
        """A flattened message names no table, so the table is called like the last part of its topic."""
        return name if self.case.form.flat else f"{self.db.schema}.{name}"

    def kill_some_runs(self):
        for tables in self.pipelines:
            chore = SimpleNamespace(lakehand=tables.lakehand, words=("cdc", "ingest", "shop"))
            codes = [kills.on_disk(chore, signal.SIGKILL, self.rng.randint(1, most))[1] for most in (1, 20, 60, 200)]
            self.killed += codes.count(-signal.SIGKILL)

    def wait_for(self, connect, phase):
        """Returns once the connector has sent all that the database has done."""
        self.db.run(f"insert into marks values ('{phase}')")
        topic = self.topics.full(f"{self.db.schema}.marks")
        connect.wait_until(lambda: topic in self.topics.admin.list_topics(timeout=60).topics)
        with closing(Consumer({"bootstrap.servers": self.topics.broker.bootstrap, "group.id": "marks"})) as consumer:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(2)])
            mark = f'"{phase}"}}'.encode()
            connect.wait_until(lambda: any(mark in (one.key() or b"") for one in consumer.consume(100, 0.1)))
        time.sleep(1)  # Other partitions may be a moment behind, and so may the connector's offsets.

    def check(self, phase):
        truths = self.db.tables()
        names = FLAT_TABLES if self.case.form.flat else [name for name in truths if name != "signals"]
        for tables in self.pipelines:
            results = tables.run("ingest")
            assert set(results) == {"shop", *map(self.table_of, names)}
            faults = [fault for name in names for fault in self.faults(tables, name, truths[name], phase)]
            assert not faults, f"{tables.target}, after {phase}:\n" + "\n".join(faults)

    def faults(self, tables, name, truth, phase):
        case = self.case if tables.target == "hudi" else replace(self.case, target="copy-on-write")
        losses = [] if case.form.flat else WARNINGS + GAPS
        losses = [loss for loss in losses if loss.pipeline == name and loss.when(case) and loss.lasts(phase)]
        excused = {part for loss in losses for part in loss.parts}
        kinds = {column: as_sent(kind, case.settings) for column, kind in truth["columns"].items()}
        rows = tables.rows(self.table_of(name))
        found = differences(truth, kinds, truth["key"], rows)
        return [f"{name}: {part} {how}" for part, how in found.items() if part not in excused]

    def mend_changed_type(self):
        name = f"{self.db.schema}.ddl_text"
        for tables in self.pipelines:
            results = tables.run("ingest", code=PARTIAL)
            assert [table for table, result in results.items() if result.get("error")] == [name]
            assert "cdc reload" in results[name]["error"]["hint"]
            tables.configure(tables={name: {"source": {"columns": [{"name": "n", "type": "string"}]}}})
            tables.run("reload", table=name)


@pytest.mark.parametrize("form", ["envelope", TOMBSTONES])
@pytest.mark.parametrize("database", DATABASES)
def test_every_table_equals_its_database_in_both_formats(lakehand, kafka, database, form):
    topics, connect_to = Topics(kafka), DATABASES[database]
    case = Case(database, FORMS[form], manual(database)[0], "hudi")
    settings = case.settings | case.form.settings(database) | {"topic.prefix": topics.prefix}
    del settings["format"]
    if case.form.flat:
        settings |= {"key.converter": settings["value.converter"], "key.converter.schemas.enable": "false"}
    with (
        connect_to.server() as uri,
        closing(connect_to(uri)) as db,
        peers.kafka_connect(kafka.bootstrap, uri, settings) as connect,
    ):
        lakes = Lakes(lakehand, topics, db, case)
        db.play("tables")
        with writes(connect_to, uri):
            connect.start()
            lakes.kill_some_runs()
        lakes.wait_for(connect, "load")
        lakes.check("load")

        connect.kill()
        connect.start(stores_offsets=False)
        with writes(connect_to, uri):
            db.play("changes")
        lakes.wait_for(connect, "changes")
        lakes.kill_some_runs()
        lakes.check("changes")

        # The connector now sends those changes again, behind their own tombstones.
        connect.kill()
        connect.start()
        lakes.wait_for(connect, "replay")
        lakes.check("changes")
        with writes(connect_to, uri):
            lakes.kill_some_runs()
            connect.kill()
            connect.start()
        lakes.wait_for(connect, "crash")
        lakes.check("crash")

        db.play("ddl")
        lakes.wait_for(connect, "ddl")
        if not case.form.flat:
            lakes.mend_changed_type()
        lakes.check("ddl")

        connect.kill()
        connect.lose_offsets()
        db.play("gap")
        db.forget_reader()
        with writes(connect_to, uri):
            connect.start()
        lakes.wait_for(connect, "second-snapshot")
        lakes.kill_some_runs()
        lakes.check("second-snapshot")
    assert lakes.killed >= 8
