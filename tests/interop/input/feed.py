"""One connector of a random run: its settings, its snapshots, and how far it has come."""

import json
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import TopicPartition

from broker import Broker
from connect import Worker, converter_settings
from database import Database
from schedule import Connector
from workload import Workload

STALL_SECONDS = 75


class StallError(Exception):
    """The connector says that it is running, but sends nothing."""


class Feed:
    def __init__(
        self,
        prefix: str,
        connector: Connector,
        workloads: list[Workload],
        database: Database,
        worker: Worker,
        broker: Broker,
    ) -> None:
        self.name, self.connector = f"{prefix}_{connector.name}", connector
        self.workloads = [each for each in workloads if each.connector == connector]
        self.database, self.worker, self.broker = database, worker, broker
        self.signals = f"control.signals_{connector.name}"
        # Each snapshot includes `marks`, whose one row shows that the snapshot has come so far.
        self.beats, self.marks = f"{self.name}.control.beats", f"{self.name}.control.marks"
        self.received: list[Any] = []
        self.snapshots = 1
        self.consumer = broker.consumer()

    def set_up(self) -> None:
        columns = "id varchar(64) PRIMARY KEY, type varchar(32), data text"
        self.database.execute(f"CREATE TABLE {self.signals} ({columns})")
        topics = {
            self.topic(each, table): count
            for each in self.workloads
            for table, count in each.partitions.items()
        }
        self.broker.create_topics(topics | {self.beats: 1, self.marks: 1})
        self.consumer.assign([TopicPartition(topic, 0, 0) for topic in (self.beats, self.marks)])

    def topic(self, workload: Workload, table: str) -> str:
        return f"{self.name}.{workload.schema}.{table}"

    def configure(self, registry: str, server_id: int) -> None:
        schemas = "|".join(["control", *(each.schema for each in self.workloads)])
        left_out = [f"{each.schema}.{table}" for each in self.workloads for table in each.left_out]
        # Under another name, the capture leaves the connector's private topic out.
        settings = self.database.connector_settings(f"private_{self.name}", self.broker.address) | {
            "topic.prefix": self.name,
            "database.server.id": str(server_id),
            "table.include.list": rf"({schemas})\..*",
            "snapshot.include.collection.list": f"(?!({'|'.join(left_out)})$).*",
            "snapshot.max.threads": str(self.connector.snapshot_threads),
            "signal.data.collection": self.signals,
            "incremental.snapshot.chunk.size": "8",
            "poll.interval.ms": "50",
        }
        if self.connector.sends_truncates:
            settings["skipped.operations"] = "none"
        self.worker.configure(settings | converter_settings(registry), self.name)

    def repartition(self, day: int) -> None:
        topics = [
            self.topic(each, table)
            for each in self.workloads
            for table in each.days[day].repartitioned
        ]
        self.broker.add_partition(topics)

    def begin_snapshot(self, day: int) -> None:
        tables = [
            f"{each.schema}.{table}" for each in self.workloads for table in each.days[day].snapshot
        ]
        if not tables:
            return
        kind = "blocking" if day in self.connector.blocking_days else "incremental"
        data = json.dumps({"type": kind, "data-collections": [*tables, "control.marks"]})
        self.database.execute(
            f"INSERT INTO {self.signals} VALUES ('{day}', 'execute-snapshot', '{data}')"
        )
        self.snapshots += 1

    def keys(self, topic: str) -> list[bytes]:
        self.received += [each for each in self.consumer.consume(1000, 0) if not each.error()]
        return [message.key() for message in self.received if message.topic() == topic]

    def wait_for(self, what: str, happened: Callable[[], bool]) -> None:
        deadline = time.monotonic() + STALL_SECONDS
        self.worker.wait_for_events(
            f"{what} of {self.name}", lambda: happened() or time.monotonic() > deadline, self.name
        )
        if not happened():
            self.worker.log_threads()
            raise StallError(f"{self.name} did not send {what}")

    def wait_for_snapshot(self) -> None:
        self.wait_for("the snapshot", lambda: len(self.keys(self.marks)) >= self.snapshots)

    def wait_for_beats(self, count: int) -> None:
        self.wait_for(f"beat {count}", lambda: len(set(self.keys(self.beats))) >= count)

    def count_redelivered_beats(self) -> int:
        keys = self.keys(self.beats)
        return len(keys) - len(set(keys))
