"""One test's topics on a broker that many share."""

import json
import time
import uuid

from confluent_kafka import IsolationLevel, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

WAIT_SECONDS = 60


def encoded(part):
    """Bytes and None go as they are, text as UTF-8, and anything else as JSON."""
    if part is None or isinstance(part, bytes):
        return part
    return (part if isinstance(part, str) else json.dumps(part)).encode()


def answers(futures):
    """The results of a call of the admin client."""
    return [future.result(WAIT_SECONDS) for future in futures.values()]


def wait_until(condition):
    """A broker answers some requests before it has carried them out, and refuses others until it has."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            if condition():
                return
        except KafkaException:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() <= deadline, "waited in vain"
        time.sleep(0.02)


class Topics:
    """The topics `<prefix>.<name>`. The methods take the name alone."""

    def __init__(self, broker):
        self.broker, self.prefix = broker, f"t{uuid.uuid4().hex[:8]}"
        # A client that may make topics would bring a deleted one back.
        self._config = {"bootstrap.servers": broker.bootstrap, "allow.auto.create.topics": False, "log_level": 0}
        self.admin = AdminClient(self._config)
        self._partitions, self._producer = {}, None

    def full(self, name):
        return f"{self.prefix}.{name}"

    def source(self, **more):
        """A pipeline's `source` for all of these topics. `_` in a keyword stands for `-`."""
        more = {name.replace("_", "-"): value for name, value in more.items()}
        return {"kafka": self.broker.bootstrap, "topics": [self.full("*")]} | more

    def producer(self, **config):
        """A new producer. `_` in a keyword stands for `.`."""
        return Producer(self._config | _dotted(config))

    def create(self, name, partitions=1, **config):
        """`_` in a keyword stands for `.`."""
        config = {key: str(value) for key, value in _dotted(config).items()}
        answers(self.admin.create_topics([NewTopic(self.full(name), partitions, 1, config=config)]))
        self._wait_for_leaders(name, partitions)

    def grow(self, name, partitions):
        answers(self.admin.create_partitions([NewPartitions(self.full(name), partitions)]))
        self._producer = None
        self._wait_for_leaders(name, partitions)

    def delete(self, name):
        answers(self.admin.delete_topics([self.full(name)]))
        del self._partitions[name]
        self._producer = None
        wait_until(lambda: self.full(name) not in self.admin.list_topics(timeout=WAIT_SECONDS).topics)

    def send(self, name, messages, partition=None):
        """Returns once the broker has each (key, value), in order. It makes the topic if need be."""
        if name not in self._partitions:
            self.create(name)
        if self._producer is None:
            self._producer = self.producer(max_in_flight=1, queue_buffering_max_messages=0)
        place = {} if partition is None else {"partition": partition}
        errors = []

        def note(error, _):
            errors.append(error)

        for key, value in messages:
            self._producer.produce(self.full(name), encoded(value), encoded(key), on_delivery=note, **place)
        assert self._producer.flush(WAIT_SECONDS) == 0
        assert set(errors) <= {None}

    def ends(self, name, committed=False):
        """Each partition's next offset. With `committed`, it stops at the first open transaction."""
        asked = {TopicPartition(self.full(name), n): OffsetSpec.latest() for n in range(self._partitions[name])}
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        futures = self.admin.list_offsets(asked, isolation_level=level, request_timeout=2)
        found = {place.partition: future.result(WAIT_SECONDS).offset for place, future in futures.items()}
        return [found[n] for n in sorted(found)]

    def _wait_for_leaders(self, name, partitions):
        self._partitions[name] = partitions

        def is_listed():
            topic = self.admin.list_topics(timeout=WAIT_SECONDS).topics.get(self.full(name))
            return topic is not None and len(topic.partitions) == partitions

        wait_until(lambda: is_listed() and min(self.ends(name)) >= 0)


def _dotted(config):
    return {name.replace("_", "."): value for name, value in config.items()}
