"""A real Kafka broker, which is its own controller."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .process import HOST, JVM_FLAGS, classpath, free_ports, knock, log_file, scratch, server, write_certificate

CLUSTER_ID = "bGFrZWhhbmQtdGVzdGluZw"
USER, PASSWORD = "test", "dummy-kafka-password"
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.retention.ms": -1,  # Tests give messages old timestamps.
    "log.cleaner.backoff.ms": 100,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
}
SECURE_SETTINGS = {
    "sasl.enabled.mechanisms": "PLAIN",
    "listener.name.sasl_ssl.plain.sasl.jaas.config": (
        f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
    ),
    "ssl.keystore.type": "PEM",
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
    "super.users": "User:ANONYMOUS",
}


class Kafka:
    """`bootstrap` needs no login, and may do anything.

    A secure broker also has `secure_bootstrap`, where librdkafka's `secure_properties` log in as the user `test`. That
    user may do anything with a topic or a group that has no ACL.
    """

    def __init__(self, home: Path, secure: bool, jvm_flags: Sequence[str]) -> None:
        self._port, secure_port, controller_port = free_ports(3)
        self._home, self._running = home, ExitStack()
        self._java = ["java", *jvm_flags, "-Xmx512m", "-cp", classpath("kafka")]
        self.bootstrap = f"{HOST}:{self._port}"
        listeners = f"PLAINTEXT://{self.bootstrap}"
        settings = dict(SETTINGS)
        if secure:
            certificate, keys = write_certificate(home), home / "keys.pem"
            keys.write_text((home / "server.key").read_text() + certificate.read_text())
            self.secure_bootstrap = f"{HOST}:{secure_port}"
            self.secure_properties = {
                "security.protocol": "SASL_SSL",
                "sasl.mechanism": "PLAIN",
                "sasl.username": USER,
                "sasl.password": PASSWORD,
                "ssl.ca.location": str(certificate),
            }
            listeners += f",SASL_SSL://{self.secure_bootstrap}"
            settings |= SECURE_SETTINGS | {"ssl.keystore.location": keys}
        settings |= {
            "listeners": f"{listeners},CONTROLLER://{HOST}:{controller_port}",
            "advertised.listeners": listeners,
            "controller.quorum.voters": f"1@{HOST}:{controller_port}",
            "log.dirs": home / "data",
        }
        (home / "server.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        command = [*self._java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", "server.properties"]
        with log_file("kafka-format", home) as log:
            subprocess.run(command, cwd=home, stdout=log, stderr=log, check=True)

    def start(self) -> None:
        command = [*self._java, "kafka.Kafka", "server.properties"]
        self._running.enter_context(server("kafka", command, self._home, self._ask_coordinator))

    def close(self) -> None:
        """Stops the broker as a crash would."""
        self._running.close()

    def restart(self) -> None:
        self.close()
        self.start()

    def _ask_coordinator(self) -> None:
        """The broker makes the topic of the groups' offsets only when a group first needs it."""
        from confluent_kafka import Consumer, TopicPartition

        knock(self._port)
        with closing(Consumer({"bootstrap.servers": self.bootstrap, "group.id": "probe", "log_level": 0})) as consumer:
            consumer.committed([TopicPartition("__consumer_offsets", 0)], timeout=10)


@contextmanager
def kafka(secure: bool = False, jvm_flags: Sequence[str] = JVM_FLAGS) -> Iterator[Kafka]:
    """Kafka without topics. It makes one, with one partition, when a producer first writes to it."""
    with scratch() as home, log_file("kafka", home), closing(Kafka(home, secure, jvm_flags)) as broker:
        broker.start()
        yield broker
