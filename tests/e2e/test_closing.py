"""The evidence on which a date is published."""

import time

import pytest

from connect import record
from database import Server
from days import date, day_at, instant
from program import DONE, NOT_YET, PATIENCE, USAGE


def today():
    return day_at(time.time_ns() // 1_000_000)


def run_until(rig, day, expect=DONE):
    return rig.call("run", "--until", date(day), expect=expect)


def test_a_witness_must_be_past_the_grace(rig):
    rig.set("calendar", "grace", "20m")
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    orders.on(1, "00:19").put(id=1, status="b")
    assert "shop" in run_until(rig, 0, NOT_YET).text
    assert rig.out().days() == []
    assert "shop" in rig.table_status()["waiting_for"]

    orders.on(1, "00:21").put(id=1, status="c")
    run_until(rig, 0)
    rig.out().assert_mirrors(orders, through=0)


def test_a_witness_that_has_not_settled_is_not_called_missing(rig):
    rig.set("calendar", "settle", "1d")
    orders = rig.table()
    orders.on(0).put(id=1)
    with rig.broker.withholding() as witness:
        orders.on(1).put(id=2)
    rig.broker.send(*witness, at=int(time.time() - 3600) * 1000)
    said = run_until(rig, 0, NOT_YET).text
    assert "calendar.settle" in said
    assert "idle" not in said
    assert rig.out().days() == []

    rig.set("calendar", "settle", "30m")
    run_until(rig, 0)
    rig.out().assert_mirrors(orders, through=0)


def test_the_dates_that_can_close_do(rig):
    orders = rig.table()
    for day in range(3):
        orders.on(day).put(id=day)
    run_until(rig, 5, NOT_YET)
    rig.out().assert_mirrors(orders, through=1)


def test_nothing_past_the_date_asked_for_is_published(rig):
    orders = rig.table()
    for day in range(5):
        orders.on(day).put(id=1, status=str(day))
    run_until(rig, 1)
    rig.out().assert_mirrors(orders, through=1)
    run_until(rig, 0)
    run_until(rig, 3)
    rig.out().assert_mirrors(orders, through=3)


def resent_late(rig, orders):
    rig.broker.send(rig.broker.sent[0], at=instant(2))


def from_a_fast_clock(rig, orders):
    orders.server.commit()
    orders.on(0, "23:00").emit("c", {"id": 2}, source={"ts_ms": instant(1, "09:00")})


def incremental_read(rig, orders):
    orders.on(2).incremental_snapshot()


def heartbeat(rig, orders):
    topic = rig.topic("__debezium-heartbeat.shop", into="orders")
    key = record("io.debezium.connector.common.ServerNameKey", {"serverName": "string"})
    value = record("io.debezium.connector.common.Heartbeat", {"ts_ms": "long"})
    topic.send((key, {"serverName": "shop"}), (value, {"ts_ms": instant(2)}), instant(2))


def another_source(rig, orders):
    rig.table("invoices", server=Server("billing")).on(2).put(id=1)


@pytest.mark.parametrize(
    "send", [resent_late, from_a_fast_clock, incremental_read, heartbeat, another_source]
)
def test_what_is_no_witness(rig, send):
    orders = rig.table()
    orders.on(0).put(id=1)
    send(rig, orders)
    run_until(rig, 0, NOT_YET)
    assert rig.out().days() == []


def test_a_busy_table_vouches_for_a_quiet_one(rig):
    countries, orders = rig.table("countries"), rig.table()
    countries.on(0).put(id=81, status="JP")
    orders.on(4).put(id=1)
    run_until(rig, 3)
    rig.out("countries").assert_mirrors(countries, through=3)


def test_each_sql_server_database_is_a_source_of_its_own(rig):
    server = Server(connector="sqlserver")
    orders, staff = rig.table(server=server), rig.table("staff", server=server)
    staff.db = "people"
    staff.on(0).put(id=1)
    orders.on(0).put(id=1)
    orders.on(1).put(id=2)
    assert "people" in run_until(rig, 0, NOT_YET).text
    assert (rig.out().days(), rig.out("staff").days()) == ([0], [])


@pytest.mark.parametrize(("setting", "value"), [("idle", "1s"), ("retired", "true")])
def test_a_silent_source_is_waited_for_until_a_setting_excuses_it(rig, setting, value):
    with_traffic = rig.table(server=Server("north"))
    silent = rig.table(server=Server("south"))
    silent.on(0).put(id=1)
    with_traffic.on(0).put(id=2)
    with_traffic.on(2).put(id=3)
    assert "south" in run_until(rig, 1, NOT_YET).text
    assert rig.out().days() == []

    rig.set("source south", setting, value)
    rig.serve()
    rig.await_day(1)
    rig.out().assert_mirrors(silent, with_traffic, through=1)


def test_an_empty_table_blocks_nothing(rig):
    rig.broker.create(rig.table("unused").topic.name)
    orders = rig.table()
    orders.on(0).put(id=1)
    orders.on(1).put(id=2)
    run_until(rig, 0)
    assert (rig.out().days(), rig.out("unused").days()) == ([0], [])


def test_a_date_in_the_future_cannot_be_asked_for(rig):
    rig.table().on(0).put(id=1)
    rig.publish(today() + 1, expect=USAGE)
    assert rig.out().days() == []


def test_a_record_from_the_future_proves_nothing(rig):
    orders = rig.table()
    orders.on(today() - 3).put(id=1)
    orders.on(today() + 700).fill(range(8), status="on every partition")
    assert "a later change" in rig.call("run", "--until", date(today() - 3), expect=NOT_YET).text
    orders.on(today() - 2).fill(range(8), status="the clock is right again")
    rig.call("run", "--until", date(today() - 3))
    assert rig.out().days() == [today() - 3]


def test_wait_needs_nothing_to_exist_and_gives_up(rig):
    orders = rig.table()
    early = rig.call("wait", "--date", date(0), "--timeout", "1s", expect=NOT_YET)
    assert "no service answers" in early.text
    waiting = rig.start("wait", "--date", date(0), "--timeout", PATIENCE)
    orders.on(0).put(id=1)
    rig.publish(0)
    waiting.finish(DONE)


def test_wait_is_for_every_table_unless_told_which(rig):
    orders, invoices = rig.table(), rig.table("invoices", server=Server("billing"))
    invoices.on(0).put(id=1)
    orders.on(0).put(id=1)
    orders.on(1).put(id=2)
    run_until(rig, 0, NOT_YET)
    wait = ("wait", "--date", date(0), "--timeout", "1s")
    rig.call(*wait, "--table", "orders")
    rig.call(*wait, "--table", "^ord.*")
    rig.call(*wait, "--table", "invoices", expect=NOT_YET)
    rig.call(*wait, expect=NOT_YET)
