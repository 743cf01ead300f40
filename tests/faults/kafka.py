"""Apache Kafka on loopback, in the place of the mock broker."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

from broker import PARTITIONS, Broker
from program import PATIENCE_S, eventually

SCRIPT = Path(__file__).parents[1] / "kafka/broker"
JAVA_OPTIONS = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _await(futures: dict[Any, Future[None]]) -> None:
    for future in futures.values():
        future.result(PATIENCE_S)


class Server:
    def __init__(self, folder: Path) -> None:
        port, controller = _free_port(), f"127.0.0.1:{_free_port()}"
        self.address, self._log = f"127.0.0.1:{port}", folder / "log"
        self._command = [
            *(str(SCRIPT), str(folder / "data"), str(port)),
            f"listeners=PLAINTEXT://{self.address},CONTROLLER://{controller}",
            f"controller.quorum.voters=1@{controller}",
            "auto.create.topics.enable=false",
            "log.retention.check.interval.ms=200",
            "log.cleaner.backoff.ms=200",
            "log.initial.task.delay.ms=0",
        ]
        self.start()

    def start(self) -> None:
        variables = os.environ | {"KAFKA_JAVA_OPTIONS": JAVA_OPTIONS}
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=variables)
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        eventually(self._answers)

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.wait(PATIENCE_S)

    def _answers(self) -> bool:
        assert self.process.poll() is None, self._log.read_text()
        try:
            return bool(self.admin.list_topics(timeout=1).brokers)
        except KafkaException:
            return False


class RealBroker(Broker):
    """Sends to a server that outlives it."""

    def __init__(self, server: Server) -> None:
        super().__init__()
        self.server, self.address = server, server.address
        self._is_transactional = False
        self.use_producer()

    def create(self, topic: str, partitions: int = PARTITIONS) -> None:
        if topic not in self._topics:
            _await(self.server.admin.create_topics([NewTopic(topic, partitions, 1)]))
            self._topics.add(topic)
            self._await_partitions(topic, partitions)

    def grow(self, topic: str, partitions: int) -> None:
        _await(self.server.admin.create_partitions([NewPartitions(topic, partitions)]))
        self._await_partitions(topic, partitions)

    def delete(self, topic: str) -> None:
        self.flush()
        _await(self.server.admin.delete_topics([topic]))
        self._topics.remove(topic)
        self._await_partitions(topic, 0)

    def expire(self, topic: str) -> None:
        self.flush()
        self._retain(topic, 1)
        settings = {"bootstrap.servers": self.address, "group.id": "faults", "log_level": 0}
        with closing(Consumer(settings)) as consumer:
            parts = [TopicPartition(topic, number) for number in range(PARTITIONS)]
            eventually(lambda: all(len({*consumer.get_watermark_offsets(p)}) == 1 for p in parts))
        self._retain(topic, -1)

    def compact(self, topic: str, at_once: bool = True) -> None:
        eager = {"segment.ms": 1, "min.cleanable.dirty.ratio": 0}
        idle = {"min.compaction.lag.ms": 1 << 50}
        settings = {"cleanup.policy": "compact"} | (eager if at_once else idle)
        _await(self.server.admin.alter_configs([ConfigResource("topic", topic, settings)]))

    def offsets(self, topic: str, partition: int) -> list[int]:
        """Those of the committed records that the partition has."""
        settings = {"bootstrap.servers": self.address, "group.id": "faults", "log_level": 0}
        self.flush()
        with closing(Consumer(settings | {"enable.partition.eof": True})) as consumer:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING)])
            found = []
            while not (message := consumer.poll(PATIENCE_S)).error():
                found.append(message.offset())
            return found

    @contextmanager
    def transaction(self, commit: bool) -> Iterator[None]:
        """What is sent inside the block is one transaction."""
        if not self._is_transactional:
            self.use_producer(transactional_id="faults")
            self._producer.init_transactions(PATIENCE_S)
            self._is_transactional = True
        self._producer.begin_transaction()
        yield
        self.flush()
        end = self._producer.commit_transaction if commit else self._producer.abort_transaction
        end(PATIENCE_S)

    def stop_compacting(self, topic: str) -> None:
        self._retain(topic, -1)  # which replaces all of its settings

    def _retain(self, topic: str, time_ms: int) -> None:
        resource = ConfigResource("topic", topic, {"retention.ms": time_ms})
        _await(self.server.admin.alter_configs([resource]))

    def _await_partitions(self, topic: str, count: int) -> None:
        def has_them() -> bool:
            found = self.server.admin.list_topics(timeout=PATIENCE_S).topics.get(topic)
            return len(found.partitions if found else ()) == count

        eventually(has_them)
        self.use_producer()  # the old one would go by what it knew of the topic
