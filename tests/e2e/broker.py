"""librdkafka's mock broker on loopback, and a producer to it."""

import ctypes
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from confluent_kafka import Producer

from avro import sized, varint
from days import day_at

Headers = tuple[tuple[str, bytes], ...]
PARTITIONS = 4
FETCH, FIND_COORDINATOR = 1, 10
TOPIC_FORBIDDEN, GROUP_FORBIDDEN = 29, 30
RETAINED_BYTES = 5 << 20  # the mock keeps this much of a partition, and always its last batch

# The Python client has no way to create, or take down, the mock's topics and brokers.
LIBRARY = ctypes.CDLL("librdkafka.so.1")


def call(function: str, *arguments: Any, returns: Any = ctypes.c_int) -> Any:
    pointer = getattr(LIBRARY, f"rd_kafka_{function}")
    pointer.restype = returns
    result = pointer(*arguments)
    return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result


@dataclass(frozen=True)
class Record:
    topic: str
    partition: int
    key: bytes | None
    value: bytes | None
    timestamp: int
    headers: Headers = ()


class Broker:
    def __init__(self) -> None:
        conf = call("conf_new", returns=ctypes.c_void_p)
        for name, value in ((b"test.mock.num.brokers", b"1"), (b"log_level", b"0")):
            assert call("conf_set", conf, name, value, None, ctypes.c_size_t()) == 0
        self._host = call("new", 0, conf, None, ctypes.c_size_t(), returns=ctypes.c_void_p)
        self._cluster = call("handle_mock_cluster", self._host, returns=ctypes.c_void_p)
        address = call("mock_cluster_bootstraps", self._cluster, returns=ctypes.c_char_p)
        self.address: str = address.decode()
        self.sent: list[Record] = []
        self.is_followed = False  # by a service, which reads records as they are sent
        self._topics: set[str] = set()
        self._withheld: list[Record] | None = None
        self._failures: list[Any] = []
        self._producer: Any = None
        self.use_producer()

    def close(self) -> None:
        self._producer = None
        call("destroy", self._host, returns=None)

    def use_producer(self, **settings: str) -> None:
        """Underscores in the settings stand for dots."""
        self.flush()
        self._producer = Producer(
            {
                "bootstrap.servers": self.address,
                "log_level": 0,
                "linger.ms": 50,  # the mock serves one batch per fetch, so they should be few
                "message.max.bytes": 90 << 20,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._failures.append(error),
            }
            | {name.replace("_", "."): value for name, value in settings.items()}
        )

    def create(self, topic: str, partitions: int = PARTITIONS) -> None:
        if topic not in self._topics:
            assert call("mock_topic_create", self._cluster, topic.encode(), partitions, 1) == 0
            self._topics.add(topic)
            self._producer.list_topics(topic, 60)  # or it learns of the topic a second later

    def send(self, *records: Record, at: int | None = None) -> None:
        """`at` replaces the records' timestamps, as when they are sent late or again."""
        for original in records:
            record = replace(original, timestamp=at) if at else original
            if self._withheld is not None:
                self._withheld.append(record)
                continue
            self.create(record.topic)
            if self.is_followed:
                self._keep_days_apart(record)
            self.sent.append(record)
            self._producer.produce(
                *(record.topic, record.value, record.key, record.partition),
                timestamp=record.timestamp,
                headers=list(record.headers),
            )

    def _keep_days_apart(self, record: Record) -> None:
        """A producer keeps no order between partitions. Minutes lie between a date's changes and
        its witness, but a test sends both at once, and the witness must not arrive first."""
        if self.sent and day_at(self.sent[-1].timestamp) != day_at(record.timestamp):
            self.flush()

    @contextmanager
    def withholding(self) -> Iterator[list[Record]]:
        """What is sent inside the block goes to the list instead of Kafka."""
        self._withheld = []
        yield self._withheld
        self._withheld = None

    def flush(self) -> None:
        if self._producer is not None:
            assert self._producer.flush(60) == 0
            assert not self._failures, self._failures

    def set_up(self, up: bool) -> None:
        self.flush()
        assert call(f"mock_broker_set_{'up' if up else 'down'}", self._cluster, 1) == 0

    def delay(self, time_ms: int) -> None:
        """Holds back each answer for so long."""
        assert call("mock_broker_set_rtt", self._cluster, 1, time_ms) == 0

    def refuse(self, request: int, error: int, times: int) -> None:
        """Answers the next requests of a kind with an error. Both are the protocol's numbers."""
        errors = (ctypes.c_int * times)(*[error] * times)
        call(
            "mock_push_request_errors_array", self._cluster, request, ctypes.c_size_t(times), errors
        )

    def commit_marker(self, topic: str, partition: int) -> None:
        """Ends a transaction: this takes an offset, yet no consumer is given it."""
        self._append(topic, partition, _marker_batch())

    def leave_hole(self, topic: str, partition: int, offsets: int = 1) -> None:
        """Takes offsets that have neither a record nor a marker, as compaction leaves them."""
        self._append(topic, partition, _batch(0, offsets, b""))

    def hide(self, topic: str, hidden: bool = True) -> None:
        """As when the right to read it is lost."""
        self.flush()
        call("mock_topic_set_error", self._cluster, topic.encode(), hidden * TOPIC_FORBIDDEN)

    def append_damaged(self, topic: str, partition: int) -> None:
        """Adds a batch that does not match its checksum."""
        self._append(topic, partition, _marker_batch()[:-2] + b"\1\0")

    def expire(self, topic: str) -> None:
        """Drops all that the topic holds, as retention would."""
        for partition in range(PARTITIONS):
            self._append(topic, partition, _marker_batch(padding=RETAINED_BYTES))
            self.commit_marker(topic, partition)

    def _append(self, topic: str, partition: int, batch: bytes) -> None:
        """Sends a Produce request (version 3) by hand, since no client writes control batches."""
        self.create(topic)
        self.flush()
        name = topic.encode()
        request = struct.pack(">hhihhhi", 0, 3, 1, -1, -1, 1, 10000)
        request += struct.pack(f">ih{len(name)}s", 1, len(name), name)
        request += struct.pack(">iii", 1, partition, len(batch)) + batch
        host, port = self.address.split(":")
        with socket.create_connection((host, int(port)), timeout=60) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            with connection.makefile("rb") as stream:
                reply = stream.read(struct.unpack(">i", stream.read(4))[0])
        assert struct.unpack_from(">h", reply, 18 + len(name)) == (0,), "the broker refused it"


def _crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def _batch(attributes: int, offsets: int, records: bytes, padding: int = 0) -> bytes:
    """The mock goes by the count of records. Padding is not checksummed: it is never fetched."""
    checked = struct.pack(">hiqqqhii", attributes, offsets - 1, 0, 0, -1, -1, -1, offsets) + records
    rest = struct.pack(">ibI", 0, 2, _crc32c(checked)) + checked + bytes(padding)
    return struct.pack(">qi", 0, len(rest)) + rest


def _marker_batch(padding: int = 0) -> bytes:
    """A record batch of one commit marker."""
    transactional_control, commit = 0x30, struct.pack(">hh", 0, 1)
    marker = sized(bytes(3) + sized(commit) + sized(bytes(6)) + varint(0))
    return _batch(transactional_control, 1, marker, padding)
