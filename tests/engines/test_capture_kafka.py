"""Capture from a real broker: offsets, transactions, gaps, logins and kills. Messages are plain JSON rows."""

import json
import random
import select
import signal
import socket
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

import peers
from peers.process import write_certificate
from support import kills
from support.loopback import tcp_server
from support.many_tables import Tables, results_of
from support.topics import WAIT_SECONDS, Topics, answers, encoded, wait_until

PARTIAL = 3


def upserts(ids, state):
    return [({"id": id}, {"id": id, "state": state}) for id in ids]


def tombstones(ids):
    return [({"id": id}, None) for id in ids]


def states(tables, name):
    rows = tables.rows(name)
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row["state"] for row in rows}


def next_offsets(tables, topic):
    return next(entry["next"] for entry in tables.checkpoint()["state"]["topics"] if entry["name"] == topic)


def consumer_of(topics, group, **config):
    return closing(Consumer({"bootstrap.servers": topics.broker.bootstrap, "group.id": group, "log_level": 0} | config))


def group_offsets(topics, group, name, partitions=1):
    with consumer_of(topics, group) as consumer:
        places = [TopicPartition(topics.full(name), n) for n in range(partitions)]
        return [place.offset for place in consumer.committed(places, WAIT_SECONDS)]


def remove_messages(topics, name, before):
    answers(topics.admin.delete_records([TopicPartition(topics.full(name), 0, before)]))


def secure_source(topics, **properties):
    """`_` in a keyword stands for `.`."""
    properties = {name.replace("_", "."): value for name, value in properties.items()}
    return topics.source(kafka=topics.broker.secure_bootstrap, properties=topics.broker.secure_properties | properties)


def allow(topics, kind, name, operation):
    """Once a topic or a group has an ACL, the user may do nothing else with it."""
    acl = (kind, name, ResourcePatternType.LITERAL, "User:test", "*", operation, AclPermissionType.ALLOW)
    answers(topics.admin.create_acls([AclBinding(*acl)]))
    wait_until(lambda: topics.admin.describe_acls(AclBindingFilter(*acl)).result(WAIT_SECONDS))


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
def test_each_topic_is_a_table_and_new_partitions_and_topics_join_in(lakehand, topics, target):
    topics.create("orders", partitions=3)
    topics.send("orders", upserts(range(20), "new") + upserts(range(5), "paid") + tombstones([19]))
    topics.send("audit", upserts([1], "new"))
    source = topics.source(exclude_tables=["*.audit"], properties={"group.id": topics.prefix})
    tables = Tables(lakehand, source, target)

    first = tables.run("ingest")

    assert (set(first), first["shop"]["capture"]["rows"], tables.warnings) == ({"shop", "orders"}, 26, "")
    expected = dict.fromkeys(range(19), "new") | dict.fromkeys(range(5), "paid")
    assert states(tables, "orders") == expected
    assert next_offsets(tables, topics.full("orders")) == topics.ends("orders")
    assert group_offsets(topics, topics.prefix, "orders", 3) == topics.ends("orders")

    checkpoint = tables.checkpoint()
    assert tables.run("ingest")["shop"]["capture"]["rows"] == 0
    assert tables.checkpoint() == checkpoint

    topics.grow("orders", 4)
    topics.send("orders", upserts([0, 20], "moved"), partition=3)
    topics.send("customers", upserts([7], "new"))
    assert tables.run("status")["shop"]["capture"]["waiting_messages"] == 3

    second = tables.run("ingest")["shop"]["capture"]

    assert (second["rows"], second["waiting_messages"], tables.warnings) == (3, 0, "")
    assert states(tables, "orders") == expected | {0: "moved", 20: "moved"}
    assert states(tables, "customers") == {7: "new"}


def test_a_backlog_larger_than_a_batch_and_the_prefetch_is_captured_once(lakehand, topics):
    topics.create("orders", partitions=2)
    topics.send("orders", [({"id": n % 5000}, {"id": n % 5000, "state": f"v{n}"}) for n in range(20_000)])
    tables = Tables(lakehand, topics.source())

    assert tables.run("ingest", "--memory", "128MB")["shop"]["capture"]["rows"] == 20_000

    assert states(tables, "orders") == {n % 5000: f"v{n}" for n in range(15_000, 20_000)}


def test_compressed_batches_large_messages_and_empty_topics(lakehand, topics):
    topics.create("unused", partitions=2)
    topics.create("orders", max_message_bytes=8_000_000)
    expected = {}
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        producer = topics.producer(compression_type=codec, message_max_bytes=8_000_000)
        for state in (codec * 100, codec * 1_000_000):
            id = len(expected)
            expected[id] = state
            producer.produce(topics.full("orders"), encoded({"id": id, "state": state}), encoded({"id": id}))
        assert producer.flush(WAIT_SECONDS) == 0
    tables = Tables(lakehand, topics.source())

    assert set(tables.run("ingest", "--memory", "128MB")) == {"shop", "orders"}

    assert (states(tables, "orders"), tables.warnings) == (expected, "")


def test_markers_and_aborted_messages_are_stepped_over_and_an_open_transaction_waits(lakehand, topics):
    topics.create("orders")
    producer = topics.producer(transactional_id=topics.prefix)
    producer.init_transactions(WAIT_SECONDS)

    def begin(messages):
        producer.begin_transaction()
        for key, value in messages:
            producer.produce(topics.full("orders"), encoded(value), encoded(key))
        assert producer.flush(WAIT_SECONDS) == 0

    def end(way):
        way(WAIT_SECONDS)
        wait_until(lambda: topics.ends("orders", committed=True) == topics.ends("orders"))

    begin(upserts([1, 2], "committed"))
    end(producer.commit_transaction)
    begin(upserts([2, 3], "aborted"))
    end(producer.abort_transaction)
    begin(upserts([4], "open"))
    topics.send("orders", upserts([5], "behind it"))
    tables = Tables(lakehand, topics.source())

    tables.run("ingest", timeout=30)

    assert states(tables, "orders") == {1: "committed", 2: "committed"}
    assert next_offsets(tables, topics.full("orders")) == [6]

    end(producer.commit_transaction)
    tables.run("ingest", timeout=30)

    assert states(tables, "orders") == {1: "committed", 2: "committed", 4: "open", 5: "behind it"}
    assert next_offsets(tables, topics.full("orders")) == [9]

    # All that retention then removes was captured, or was a marker.
    remove_messages(topics, "orders", before=9)
    begin(upserts([6], "aborted"))
    end(producer.abort_transaction)

    assert tables.run("ingest", timeout=30)["shop"]["capture"]["rows"] == 0
    assert (next_offsets(tables, topics.full("orders")), tables.warnings) == ([11], "")


def test_offsets_that_compaction_has_emptied_are_no_gap(lakehand, topics):
    topics.create("orders", cleanup_policy="compact", segment_ms=1, min_cleanable_dirty_ratio=0)
    topics.send("orders", upserts([1, 2], "first"))
    tables = Tables(lakehand, topics.source())
    tables.run("ingest")
    topics.send("orders", upserts([1], "second"))

    def is_compacted():
        topics.send("orders", upserts([1], "third"))  # Only a later message closes a segment.
        with consumer_of(topics, "reader", **{"enable.auto.commit": False}) as consumer:
            consumer.assign([TopicPartition(topics.full("orders"), 0, 2)])
            return consumer.poll(WAIT_SECONDS).offset() > 2

    wait_until(is_compacted)
    tables.run("ingest", timeout=30)

    assert (states(tables, "orders"), tables.warnings) == ({1: "third", 2: "first"}, "")


def test_retention_that_has_passed_us_stops_that_table_until_the_gap_is_skipped(lakehand, topics):
    topics.create("orders", partitions=2)
    topics.send("orders", upserts([1], "new"), partition=0)
    topics.send("orders", upserts([10], "new"), partition=1)
    tables = Tables(lakehand, topics.source())
    tables.run("ingest")
    topics.send("orders", upserts([2, 3, 4], "new"), partition=0)
    remove_messages(topics, "orders", before=3)
    topics.send("customers", upserts([7], "new"))

    assert "--skip-gap" in tables.run("status", code=None)["shop"]["error"]["hint"]
    error = tables.run("ingest", code=PARTIAL)["orders"]["error"]

    assert "removed messages before they were captured, from offset 1 of partition 0" in error["message"]
    assert "`lakehand cdc ingest shop/orders --skip-gap`" in error["hint"]
    assert not error["retryable"]
    assert (states(tables, "orders"), states(tables, "customers")) == ({1: "new", 10: "new"}, {7: "new"})

    tables.run("ingest", "--skip-gap", table="customers")
    assert next_offsets(tables, topics.full("orders")) == [1, 1]

    assert tables.run("ingest", "--skip-gap", table="orders")["shop"]["capture"]["rows"] == 1
    assert "The gap is skipped" in tables.warnings
    assert states(tables, "orders") == {1: "new", 4: "new", 10: "new"}
    tables.run("ingest")
    assert tables.warnings == ""


def test_a_topic_without_its_first_messages_or_that_is_gone_is_a_warning(lakehand, topics):
    tables = Tables(lakehand, topics.source())
    tables.run("ingest")
    assert "no topic matches" in tables.warnings

    topics.send("orders", upserts([1, 2], "new"))
    remove_messages(topics, "orders", before=1)
    tables.run("ingest")
    assert f"the topic {topics.full('orders')} no longer has its first messages" in tables.warnings

    topics.delete("orders")
    tables.run("ingest")
    assert f"the topic {topics.full('orders')} is gone" in tables.warnings
    assert states(tables, "orders") == {2: "new"}
    assert topics.full("orders") not in topics.admin.list_topics(timeout=WAIT_SECONDS).topics


def test_a_topic_that_is_made_again_with_more_messages_stops_a_watch_until_the_gap_is_skipped(lakehand, topics):
    topics.send("orders", upserts([1, 2], "old"))
    tables = Tables(lakehand, topics.source())

    with tables.watch() as watch:
        assert states(tables, "orders") == {1: "old", 2: "old"}
        topics.delete("orders")
        topics.send("orders", upserts([2, 3, 4, 5], "new"))

        assert "was deleted and made again" in results_of(watch.settle())["orders"]["error"]["message"]
        assert states(tables, "orders") == {1: "old", 2: "old"}

        # Beside a watch, either process may lose the race for the checkpoint or the table.
        wait_until(lambda: lakehand("cdc", "ingest", "shop/orders", "--skip-gap", code=None).code == 0)
        topics.send("orders", upserts([6], "new"))

        assert watch.settle()["status"] == "ok"
    assert states(tables, "orders") == {1: "old"} | dict.fromkeys([2, 3, 4, 5, 6], "new")


def test_a_topic_that_ends_before_our_offset_stays_stopped_when_it_grows_past_it(lakehand, topics):
    topics.send("orders", upserts([1], "new"))
    tables = Tables(lakehand, topics.source())
    tables.run("ingest")
    checkpoint = tables.checkpoint()
    checkpoint["state"]["topics"][0]["next"] = [3]  # as if a new leader had lost two messages
    (tables.raw / "_lakehand/checkpoint.json").write_text(json.dumps(checkpoint))

    assert "has lost messages" in tables.run("ingest", code=PARTIAL)["orders"]["error"]["message"]
    topics.send("orders", upserts([2, 3, 4], "new"))
    assert "has lost messages" in tables.run("ingest", code=PARTIAL)["orders"]["error"]["message"]

    tables.run("ingest", "--skip-gap")
    assert states(tables, "orders") == dict.fromkeys([1, 2, 3, 4], "new")


def test_a_process_that_was_overtaken_commits_nothing(lakehand, topics):
    topics.send("orders", upserts([1], "new"))
    has_connected, may_go_on = threading.Event(), threading.Event()

    def relay(client):
        has_connected.set()
        may_go_on.wait(WAIT_SECONDS)
        host, port = topics.broker.bootstrap.split(":")
        with socket.create_connection((host, int(port))) as broker:
            while data := (ready := select.select([client, broker], [], [])[0][0]).recv(1 << 16):
                (broker if ready is client else client).sendall(data)

    properties = {"group.id": topics.prefix, "socket.timeout.ms": "60000"}
    tables = Tables(lakehand, topics.source(properties=properties))
    with tcp_server(relay) as gate:
        tables.configure({"kafka": gate})
        with tables.start("ingest") as stale:
            try:
                assert has_connected.wait(WAIT_SECONDS)  # It has read the checkpoint by now.
                tables.configure()
                tables.run("ingest")
                checkpoint = tables.checkpoint()
                topics.send("orders", upserts([1], "paid"))
                may_go_on.set()
                stderr = stale.communicate(timeout=WAIT_SECONDS)[1].decode()
            finally:
                may_go_on.set()
                stale.kill()

    assert (stale.returncode, "another process" in stderr) == (5, True)
    assert tables.checkpoint() == checkpoint
    assert group_offsets(topics, topics.prefix, "orders") == [1]
    assert tables.run("ingest")["shop"]["capture"]["rows"] == 1
    assert states(tables, "orders") == {1: "paid"}


def test_another_hash_key_stops_the_table_until_a_reload_reads_the_topic_again(lakehand, topics):
    topics.send("orders", upserts([1, 2], "same"))
    tables = Tables(lakehand, topics.source(hash_columns=["state"], hash_key="the first dummy key"))
    tables.run("ingest")
    before, files = states(tables, "orders"), tables.files("orders")
    topics.send("orders", upserts([3], "same"))
    tables.configure({"hash-key": "the second dummy key"})

    assert "lakehand cdc reload shop/orders" in tables.run("ingest", code=PARTIAL)["orders"]["error"]["hint"]
    assert tables.files("orders") == files

    assert tables.run("reload", table="orders")["shop"]["capture"]["loaded"] == ["orders"]
    after = states(tables, "orders")
    assert set(after) == {1, 2, 3}
    assert after[1] == after[2] == after[3] not in (before[1], "same")


def test_sasl_over_tls_works_and_no_password_is_shown_or_stored(lakehand, topics, tmp_path_factory):
    topics.send("orders", upserts([1], "new"))
    wrong, right = "a-wrong-dummy-password", topics.broker.secure_properties["sasl.password"]
    tables = Tables(lakehand, secure_source(topics, sasl_password=wrong, debug="conf,security"))

    error = tables.run("ingest", "--verbose", code=1, timeout=30)["shop"]["error"]
    assert (error["kind"], error["retryable"], "refused the login" in error["message"]) == ("denied", False, True)
    assert "librdkafka:" in tables.stderr
    assert wrong not in tables.stderr + json.dumps(tables.printed)

    stranger = write_certificate(tmp_path_factory.mktemp("stranger"))
    tables.configure(secure_source(topics, ssl_ca_location=str(stranger)))
    assert "ssl.ca.location" in tables.run("ingest", code=1, timeout=30)["shop"]["error"]["hint"]

    source = secure_source(topics, debug="conf,security")
    system = {"SSL_CERT_FILE": source["properties"].pop("ssl.ca.location")}
    tables.configure(source)
    tables.run("ingest", "--verbose", env=system)
    assert states(tables, "orders") == {1: "new"}
    assert right not in tables.stderr + json.dumps(tables.printed)
    assert not [path for path in tables.raw.rglob("*") if path.is_file() and right.encode() in path.read_bytes()]


def test_a_denied_topic_stops_only_itself_and_a_denied_group_is_a_warning(lakehand, topics):
    topics.send("orders", upserts([1], "new"))
    topics.send("salaries", upserts([2], "new"))
    allow(topics, ResourceType.TOPIC, topics.full("salaries"), AclOperation.DESCRIBE)
    allow(topics, ResourceType.GROUP, topics.prefix, AclOperation.DESCRIBE)
    tables = Tables(lakehand, secure_source(topics, group_id=topics.prefix))

    assert "Grant Read" in tables.run("ingest", code=PARTIAL, timeout=30)["salaries"]["error"]["hint"]
    assert f"cannot store offsets in the group {topics.prefix}" in tables.warnings
    assert states(tables, "orders") == {1: "new"}

    allow(topics, ResourceType.TOPIC, topics.full("salaries"), AclOperation.READ)
    tables.run("ingest")
    assert states(tables, "salaries") == {2: "new"}


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"isolation.level": "read_uncommitted"}, "sets the property 'isolation.level' itself"),
        ({"no.such.property": "1"}, "refuses the property 'no.such.property'"),
    ],
)
def test_properties_that_cannot_work_are_refused(lakehand, topics, properties, words):
    tables = Tables(lakehand, topics.source(properties=properties))

    tables.run("ingest", code=2)

    assert words in tables.printed["error"]["message"]


@pytest.mark.parametrize("step", ["status", "ingest"])
def test_a_broker_that_does_not_answer_is_waited_for_once_and_is_worth_a_retry(lakehand, step):
    with tcp_server(lambda client: None) as address:
        tables = Tables(lakehand, {"kafka": address, "topics": ["*"], "properties": {"socket.timeout.ms": "200"}})
        error = tables.run(step, "--verbose", code=None, timeout=30)["shop"]["error"]

    assert "capturing again" not in tables.stderr
    assert f"cannot reach Kafka at {address}" in error["message"]
    assert error["retryable"]


@pytest.mark.parametrize("target", ["iceberg", "hudi"])
@pytest.mark.parametrize("count", [4, pytest.param(60, marks=pytest.mark.long)])
def test_kills_lose_no_message(lakehand, topics, target, count):
    rng = random.Random(f"{target} {count}")
    model = {"orders": {}, "customers": {}}
    for name in model:
        topics.create(name, partitions=2)

    def change(state):
        for name, rows in model.items():
            changed, deleted = rng.sample(range(100), 20), rng.sample(range(100), 5)
            topics.send(name, upserts(changed, state) + tombstones(deleted))
            rows |= dict.fromkeys(changed, state)
            for id in deleted:
                rows.pop(id, None)

    tables = Tables(lakehand, topics.source(), target)
    chore = SimpleNamespace(lakehand=lakehand, words=("cdc", "ingest", "shop"))
    change("first")
    tables.run("ingest")
    change("second")
    total, code = kills.on_disk(chore)
    assert code == 0

    landed = 0
    for moment in kills.moments(total, count, rng):
        change(f"before moment {moment}")
        code = kills.on_disk(chore, signal.SIGKILL, moment)[1]
        assert code in (0, -signal.SIGKILL)
        landed += code != 0
        if landed == count:
            break
    tables.run("ingest")

    assert landed == count
    assert {name: states(tables, name) for name in model} == model


@pytest.mark.long
def test_a_watch_outlives_a_restart_of_the_broker(lakehand):
    with peers.kafka() as broker:
        topics = Topics(broker)
        topics.send("orders", upserts([1], "before"))
        tables = Tables(lakehand, topics.source(properties={"socket.timeout.ms": "2000"}))
        with tables.watch() as watch:
            broker.close()
            assert "cannot reach Kafka" in results_of(watch.settle())["shop"]["error"]["message"]

            broker.start()
            topics.send("orders", upserts([2], "after"))
            wait_until(lambda: watch.settle()["status"] == "ok")

    assert states(tables, "orders") == {1: "before", 2: "after"}
