"""Apache Kafka that restarts, stalls, and changes its topics under the service."""

import itertools
import signal
import time
from contextlib import nullcontext

import pytest

from broker import PARTITIONS, Record
from database import Server as Database
from days import date, instant
from kafka import RealBroker, Server
from program import BUILD, DONE, FAILED, HELD, eventually
from traffic import trade

LOST_KEY = 1000
BACKLOG = 120_000  # enough for a partition to be read in its own turn

pytestmark = pytest.mark.xdist_group("kafka")


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("kafka"))
    yield server
    server.stop(signal.SIGKILL)


@pytest.fixture
def orders(rig, kafka, record_property):
    """Two days of a table, on a topic of this test's own."""
    rig.broker.close()
    rig.broker = RealBroker(kafka)
    rig.set("kafka", "bootstrap.servers", kafka.address)
    orders = rig.table(server=Database(rig.folder.name))
    orders.on(0, "00:10").put(id=LOST_KEY, status="its delete may be lost")
    busy(orders, 0, 1)
    record_property("failures of Apache Kafka", 1)
    return orders


def busy(table, first, last):
    trade(table, range(first, last + 1), statements=200, keys=80)
    table.topic.broker.flush()


def serve_through(rig, day):
    service = rig.serve()
    rig.await_day(day)
    return service


def stop_when_read(rig, service, day):
    """The records are backdated, so a date may close on one partition and then be restated."""
    eventually(lambda: rig.table_status()["lag"] == 0)
    service.stop()
    rig.publish(day)


def check_through(rig, service, orders, day):
    rig.await_day(day)
    eventually(lambda: rig.status()["outage"] is None)
    stop_when_read(rig, service, day)
    rig.out().assert_mirrors(orders, through=day)


def heal_with_a_snapshot(rig, service, orders):
    """Day 1 was open when the records were lost, and nothing of it is published until now."""
    rig.await_holds("orders")
    assert rig.table_status()["hold"]["code"] == "gap"
    assert rig.out().days() == [0]
    with rig.broker.withholding():
        orders.on(4).delete(LOST_KEY)
    orders.snapshot()
    busy(orders, 5, 6)
    eventually(lambda: (rig.table_status()["hold"] or {}).get("code") == "resnapshot")
    rig.resolve("full")
    rig.await_day(5)
    stop_when_read(rig, service, 5)
    history = rig.out().history("status")
    live = {(key,): own[-1][2] for key, own in history.items() if own[-1][1] is None}
    assert live == {key: row["status"] for key, row in orders.rows_at_end_of(5).items()}
    assert rig.out().manifest(2)["incomplete"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_restart(rig, kafka, orders, how):
    service = serve_through(rig, 0)
    busy(orders, 2, 2)
    kafka.stop(how)
    eventually(lambda: rig.status()["outage"])
    kafka.start()
    busy(orders, 3, 4)
    check_through(rig, service, orders, 3)


def test_a_stall(rig, kafka, orders):
    service = serve_through(rig, 0)
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        elsewhere = ("-X", "state.dir=s", "-X", "output.dir=o", "-X", "source.timeout=2s")
        assert "Kafka" in rig.call("run", "--until", date(1), *elsewhere, expect=FAILED).text
        eventually(lambda: rig.status()["outage"])
        assert rig.out().days() == [0]
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    busy(orders, 2, 3)
    check_through(rig, service, orders, 2)


def test_added_partitions(rig, orders):
    service = serve_through(rig, 0)
    rig.broker.grow(orders.topic.name, PARTITIONS + 2)
    for day, partition in enumerate((PARTITIONS, PARTITIONS + 1, None), 2):
        orders.topic.partition = partition
        busy(orders, day, day)
    check_through(rig, service, orders, 3)


@pytest.mark.parametrize("records", ["fewer", "more"])
@pytest.mark.parametrize("meanwhile", ["running", "frozen", "stopped"])
def test_a_topic_that_is_made_anew(rig, orders, meanwhile, records):
    service = serve_through(rig, 0)
    if meanwhile == "stopped":
        service.stop()
    if meanwhile == "frozen":
        service.freeze()
        time.sleep(1)  # until the broker has answered the last fetch, so that none fails
    rig.broker.delete(orders.topic.name)
    with rig.broker.withholding():
        busy(orders, 2, 2)
    trade(orders, range(3, 4), statements=20 if records == "fewer" else 1000, keys=80)
    if meanwhile == "frozen":
        rig.broker.flush()
        service.thaw()
    heal_with_a_snapshot(rig, rig.serve() if meanwhile == "stopped" else service, orders)
    assert "made anew" in rig.call("replay", "--date", date(0), expect=FAILED).text


@pytest.mark.parametrize("remade", [False, True])
def test_a_pause_in_the_middle_of_a_backlog(rig, orders, remade):
    def flood(day):
        """Tombstones, which change nothing, in batches so small that reading takes a while."""
        rig.broker.create(name)
        rig.broker.use_producer(batch_num_messages="4", queue_buffering_max_messages="200000")
        rig.broker.send(*[Record(name, 0, b"key", None, instant(day))] * BACKLOG)
        rig.broker.flush()

    name = rig.topic(f"{orders.server.name}.flood", into="flood").name
    flood(0)
    rig.set("kafka", "max.partition.fetch.bytes", 1)
    service = rig.serve()
    eventually(lambda: 0 < (rig.table_status("flood").get("lag") or 0) < BACKLOG)
    service.freeze()
    time.sleep(1.5)  # until the broker has answered the last fetch, so that none fails
    if remade:
        rig.broker.delete(name)
        flood(1)
    service.thaw()
    eventually(lambda: rig.table_status("flood")["lag"] == 0 or rig.table_status("flood")["hold"])
    service.stop()
    assert bool(rig.table_status("flood")["hold"]) == remade


def test_a_topic_id_tells_what_no_record_can(rig, orders):
    """The new log begins and ends at the offset where the old one was left."""
    if b"rd_kafka_DescribeTopics" not in (BUILD / "zipchain").read_bytes():
        pytest.skip("it takes librdkafka 2.3")
    rig.publish(1)
    rig.broker.delete(orders.topic.name)
    rig.broker.send(*list(rig.broker.sent))
    rig.broker.expire(orders.topic.name)
    assert "made anew" in rig.publish(2, expect=HELD).text


def test_a_copy_of_a_topic_is_no_gap(rig, orders):
    rig.publish(1)
    rig.broker.delete(orders.topic.name)
    rig.broker.send(*list(rig.broker.sent))
    busy(orders, 2, 2)
    rig.publish(2)
    rig.call("replay", "--date", date(0))
    rig.out().assert_mirrors(orders, through=2)


def test_a_topic_that_is_deleted(rig, orders):
    service = serve_through(rig, 0)
    rig.broker.delete(orders.topic.name)
    rig.await_holds("orders")
    assert "no longer lists" in rig.table_status()["hold"]["message"]
    eventually(lambda: rig.status()["outage"] is None)
    busy(orders, 2, 3)
    eventually(lambda: "made anew" in (rig.table_status()["hold"] or {}).get("message", ""))
    heal_with_a_snapshot(rig, service, orders)


def transact(rig, orders, day):
    for number in range(6):
        with rig.broker.transaction(commit=True):
            trade(orders, range(day, day + 1), statements=10, keys=80)
        if number % 3 == 2:
            with rig.broker.transaction(commit=False):
                for key in range(8):
                    orders.emit("c", {"id": 2000 + key, "status": "aborted"})


@pytest.mark.parametrize("policy", ["delete", "compact"])
def test_transactions_are_no_gap(rig, orders, policy):
    rig.set("kafka", "isolation.level", "read_uncommitted")
    if policy == "compact":
        rig.broker.compact(orders.topic.name, at_once=False)
    transact(rig, orders, 2)
    service = serve_through(rig, 1)
    transact(rig, orders, 3)
    transact(rig, orders, 4)
    check_through(rig, service, orders, 3)
    rig.call("replay", "--date", date(0))


@pytest.mark.parametrize("producer", ["plain", "transactional"])
@pytest.mark.parametrize("lost", ["read", "unread"])
def test_compaction(rig, orders, lost, producer):
    """Only one record is removed, and the topic no longer says that it is compacted."""
    table = rig.table("thin", server=orders.server)
    topic = table.topic
    topic.partition = 0

    def put(day, key):
        with nullcontext() if producer == "plain" else rig.broker.transaction(commit=True):
            table.at(instant(day) + 1000 * key).put(id=key, status=str(day))  # time rolls segments

    rig.broker.create(topic.name)
    put(0, 1)
    put(0, 2)
    rig.publish(0)
    if lost == "unread":
        put(1, 3)
    doomed = rig.broker.offsets(topic.name, 0)[-1]
    put(2, 3 if lost == "unread" else 2)
    rig.broker.compact(topic.name)
    keys = itertools.count(10)

    def is_removed():
        put(2, next(keys))  # the segment that is being written to is never compacted
        return doomed not in rig.broker.offsets(topic.name, 0)

    eventually(is_removed)
    rig.broker.stop_compacting(topic.name)
    if lost == "unread":
        assert "compaction removed" in rig.publish(2, expect=HELD).text
        assert rig.out("thin").days() == [0]
    else:
        rig.publish(2)
        rig.out("thin").assert_mirrors(table, through=2)


def test_expired_offsets(rig, orders):
    serve_through(rig, 0).stop()
    busy(orders, 2, 2)
    rig.broker.expire(orders.topic.name)
    busy(orders, 3, 3)
    assert "no longer has offsets" in rig.publish(3, expect=HELD).text
    heal_with_a_snapshot(rig, rig.serve(), orders)


def damage(rig, day):
    (rig.out().folder(day) / "chain=opened/part-00000.parquet").write_bytes(b"damaged")


def test_replay_needs_only_the_offsets_from_its_date_on(rig, orders):
    rig.publish(1)
    rig.broker.expire(orders.topic.name)
    busy(orders, 2, 3)
    rig.publish(3)
    before = rig.out().parts()
    for day in (1, 2):
        damage(rig, day)
    refusal = rig.call("replay", "--date", date(1), expect=FAILED).text
    assert "no longer has offsets" in refusal
    assert "--from-state" in refusal
    assert rig.out().revisions() == [1, 1, 1, 1]
    rig.call("replay", "--date", date(2))
    assert rig.out().revisions() == [1, 1, 2, 1]
    rig.call("replay", "--date", date(1), "--from-state")
    assert rig.out().parts() == before
    rig.call("verify")


def test_replay_refuses_a_topic_that_compaction_has_thinned(rig, orders):
    rig.publish(1)
    before = rig.out().parts()
    rig.call("replay", "--date", date(0))
    rig.broker.compact(orders.topic.name)

    def refusal():
        busy(orders, 2, 2)  # the segment that is being written to is never compacted
        replay = rig.start("replay", "--date", date(0)).finish(DONE, FAILED)
        assert rig.out().parts() == before
        return replay.child.returncode == FAILED and replay.text

    assert "it is compacted" in eventually(refusal)
