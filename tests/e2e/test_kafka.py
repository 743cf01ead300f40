"""Topics, partitions, transactions, compression, and a broker that goes away."""

import time

import pytest

from broker import FETCH, PARTITIONS, TOPIC_FORBIDDEN
from connect import record
from days import date, instant
from program import DONE, FAILED, USAGE, eventually
from traffic import trade


def test_a_pattern_makes_a_table_of_each_topic(rig):
    rig.set("source", "topics", r"^shop\.main\.[^x].*")
    tables = {name: rig.table(name, into=None) for name in ("orders", "Order-Lines", "xmas")}
    for key, table in enumerate(tables.values()):
        table.on(0).put(id=key)
    rig.publish(0)
    names = sorted(path.name for path in (rig.folder / "out").glob("[!.]*"))
    assert names == ["shop_main_order_lines", "shop_main_orders"]
    rig.out("shop_main_order_lines").assert_mirrors(tables["Order-Lines"], through=0)


def test_a_table_section_takes_its_topic_out_of_a_list(rig):
    orders, users = rig.table(), rig.table("users", into=None)
    rig.set("source", "topics", f"{orders.topic.name}, {users.topic.name}")
    orders.on(0).put(id=1)
    users.on(0).put(id=2)
    rig.publish(0)
    assert [entry["table"] for entry in rig.status()["tables"]] == ["orders", "shop_main_users"]


def test_the_connectors_other_topics_match_a_wide_pattern_harmlessly(rig):
    rig.set("source", "topics", "^.*shop.*")
    orders = rig.table(into=None)
    orders.on(0).put(id=1)
    others = {
        "shop": "mysql.SchemaChangeValue",
        "shop.transaction": "common.TransactionMetadataValue",
        "shop.message": "postgresql.MessageValue",
        "__debezium-heartbeat.shop": "common.Heartbeat",
    }
    for topic, name in others.items():
        schema = record(f"io.debezium.connector.{name}", {"ts_ms": "long"})
        rig.topic(topic).send(None, (schema, {"ts_ms": instant(0)}), instant(0))
    rig.publish(0)
    published = {path.parent.name for path in (rig.folder / "out").glob("*/dt=*")}
    assert published == {"shop_main_orders"}
    assert not rig.table_status("shop")
    rig.call("wait", "--date", date(0), "--timeout", "1s")


def test_a_pattern_skips_shadow_tables_unless_they_are_named(rig):
    shadows = ["_t_gho", "_t_ghc", "_t_ghk", "_t_20240102030405_del", "__t_new", "_t_old"]
    for key, name in enumerate(["t", *shadows, "t_old", "_u_new"]):
        rig.table(name, into=None).on(0).put(id=key)
    rig.set("source", "topics", r"^shop\., shop.main._u_new")
    rig.set("table t", "topics", r"^shop\.main\._*t(_gho|_new)?$")
    rig.publish(0)
    names = [entry["table"] for entry in rig.status()["tables"]]
    assert names == ["shop_main__u_new", "shop_main_t_old", "t"]
    assert rig.out("t").history() == {0: [(0, None)]}


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"security.protocol": "ssl", "ssl.ca.location": "absent.pem"}, "ssl.ca.location"),
        ({"security.protocol": "sasl_plaintext", "sasl.mechanism": "PLAIN"}, "sasl.password"),
    ],
)
def test_settings_that_librdkafka_refuses_only_when_it_starts(rig, settings, word):
    rig.table()
    rig.settings["kafka"] |= settings
    rig.variables["LSAN_OPTIONS"] = "detect_leaks=0"  # librdkafka 2.14 leaks when it refuses
    assert word in rig.publish(0, expect=USAGE).text
    assert word in rig.start("doctor").finish(FAILED, USAGE).text


def test_a_batch_with_a_wrong_checksum_is_not_read(rig):
    orders = rig.table()
    orders.on(0).put(id=1)
    rig.broker.append_damaged(orders.topic.name, 0)
    rig.set("kafka", "check.crcs", "false")
    rig.set("source", "timeout", "1s")
    assert "CRC" in rig.publish(0, expect=FAILED).text
    assert rig.out().days() == []


def test_the_service_stops_though_its_last_commit_is_never_answered(rig):
    rig.table().on(0).put(id=1)
    service = rig.serve()
    eventually(lambda: rig.table_status().get("lag") == 0)
    rig.broker.delay(600_000)
    service.child.terminate()
    time.sleep(1)  # for the commit to be sent
    rig.broker.set_up(False)
    service.finish(DONE)


def test_the_service_picks_up_a_new_topic(rig):
    rig.set("source", "topics", r"^shop\..*")
    rig.set("kafka", "topic.metadata.refresh.interval.ms", 300)
    orders, users = rig.table(into=None), rig.table("users", into=None)
    orders.on(0).put(id=1)
    orders.on(1).put(id=2)
    service = rig.serve()
    rig.await_day(0, "shop_main_orders")

    users.on(1, "13:00").fill(range(8), status="a")
    users.on(2).put(id=1, status="b")
    rig.await_day(1, "shop_main_users")
    service.stop()
    rig.out("shop_main_users").assert_mirrors(users, since=1, through=1)


def test_partitions_that_are_added(rig):
    orders = rig.table()
    orders.on(0).fill(range(8), status="a")
    rig.publish(0)

    # The mock cannot grow a topic, so a larger copy takes its place.
    log = rig.broker.sent
    rig.replace_broker()
    rig.broker.create(orders.topic.name, PARTITIONS + 2)
    rig.broker.send(*log)
    orders.topic.partition = PARTITIONS + 1
    orders.on(1).fill(range(4), status="b")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_transaction_markers_are_no_gap_and_no_reason_to_wait(rig, operator):
    orders = rig.table()
    for day in range(2):
        for _ in range(2):
            orders.on(day).fill(range(6), status=str(day))
            for partition in range(PARTITIONS):
                rig.broker.commit_marker(orders.topic.name, partition)
        operator.publish(day)
    rig.out().assert_mirrors(orders, through=1)


def test_retention_that_takes_only_what_was_read_is_no_gap(rig):
    orders = rig.table()
    orders.topic.partition = 0
    orders.sends_before = False
    orders.on(0).put(id=1, status="a" * 3_000_000)
    rig.broker.flush()
    orders.put(id=1, status="a")
    rig.publish(0)
    orders.on(1).put(id=2, status="b" * 3_000_000)  # pushes the first record out
    rig.publish(1)
    assert rig.out().history() == {1: [(0, None)], 2: [(1, None)]}


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_topics(rig, codec):
    rig.broker.use_producer(compression_type=codec)
    orders = rig.table()
    trade(orders, range(1), statements=200, keys=50)
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)


def test_a_batch_run_gives_up_on_a_broker_that_is_down(rig):
    rig.table().on(0).put(id=1)
    rig.broker.set_up(False)
    rig.set("source", "timeout", "2s")
    assert rig.broker.address in rig.publish(0, expect=FAILED).text
    assert rig.out().days() == []


def test_the_service_sits_out_a_broker_that_is_down(rig):
    rig.set("kafka", "reconnect.backoff.max.ms", 200)
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    orders.on(1).put(id=1, status="b")
    service = rig.serve()
    rig.await_report(0)

    rig.broker.set_up(False)
    eventually(lambda: rig.status()["outage"])
    assert rig.table_status()["published"] == date(0)
    rig.broker.set_up(True)
    orders.on(2).put(id=1, status="c")
    rig.await_day(1)
    eventually(lambda: rig.status()["outage"] is None)
    service.stop()
    rig.out().assert_mirrors(orders, through=1)


def test_no_topic_feeds_two_tables_and_no_two_share_a_name_by_chance(rig):
    for name in ("a.b", "a_b"):
        rig.table(name, into=None).on(0).put(id=1)
    rig.set("source", "topics", "^shop.*")
    printed = rig.publish(0, expect=USAGE).text
    assert "both give this name" in printed
    assert all(table.topic.name in printed for table in rig.tables)
    for table in ("one", "two"):
        rig.set(f"table {table}", "topics", "^shop.*")
    assert "is in both [table one] and [table two]" in rig.publish(0, expect=USAGE).text
    assert not list(rig.folder.glob("out/*/dt=*"))


def test_a_partition_that_fails_is_read_again_from_where_it_stopped(rig):
    orders = rig.table()
    trade(orders, range(2), statements=40, keys=30)
    rig.publish(0)
    trade(orders, range(2, 3), statements=40, keys=30)
    rig.broker.flush()
    rig.broker.refuse(FETCH, TOPIC_FORBIDDEN, 1)
    assert f"cannot read {orders.topic.name} partition" in rig.publish(2).text
    rig.out().assert_mirrors(orders, through=2)
