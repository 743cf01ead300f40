"""Initial, restarted, later and incremental snapshots, and truncates."""

import pytest

from connectors import CONNECTORS, Position
from database import Server
from days import date, instant
from program import HELD, NOT_YET


def existing(rig, connector="mysql", name="orders", server=None):
    """A table that had ten rows before there was a connector."""
    table = rig.table(name, server=server or Server(connector=connector))
    with rig.broker.withholding():
        table.on(-30).fill(range(10), status="old")
    return table


@pytest.mark.parametrize("connector", CONNECTORS)
def test_streaming_follows_a_snapshot_even_with_earlier_times(rig, connector):
    orders = existing(rig, connector)
    orders.on(0, "10:00").snapshot()
    orders.on(0, "09:58").put(id=3, status="changed while it was read")
    orders.delete(4)
    orders.on(1).put(id=5, status="new")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_a_snapshot_is_dated_by_its_last_read(rig):
    orders = existing(rig)
    for key, row in enumerate(orders.rows.values()):
        orders.at(instant(0, "23:56") + key * 60_000)
        orders.emit("r", row, snapshot="last" if key == 9 else "true")
    rig.publish(1)
    rig.out().assert_mirrors(orders, since=1, through=1)


def test_no_date_closes_in_the_middle_of_a_snapshot(rig):
    orders = existing(rig)
    with rig.broker.withholding() as reads:
        orders.on(0).snapshot()
    rig.broker.send(*reads[:4], at=instant(2))
    rig.call("run", "--until", date(0), expect=NOT_YET)
    assert rig.out().days() == []

    rig.broker.send(*reads[4:], at=instant(2))
    orders.on(2).put(id=0, status="new")
    rig.call("run", "--until", date(1))
    rig.out().assert_mirrors(orders, through=1)


@pytest.mark.parametrize("connector", CONNECTORS)
def test_a_snapshot_that_starts_over_replaces_the_unfinished_one(rig, connector):
    orders = existing(rig, connector)
    orders.on(0, "22:00").snapshot(stop_after=6)
    with rig.broker.withholding():
        orders.on(1, "01:00").delete(2)
        orders.put(id=3, status="new")
    orders.on(1, "02:00").snapshot()
    rig.publish(2)
    rig.out().assert_mirrors(orders, since=1, through=2)


@pytest.mark.parametrize("last", ["last_in_data_collection", "true"])
def test_a_snapshot_of_several_tables(rig, last):
    """Older releases mark only the last read of the last table."""
    orders, users = (existing(rig, name=name, server=rig.server) for name in ("orders", "users"))
    orders.on(0).snapshot(last=last)
    users.snapshot()
    users.on(1).put(id=1, status="new")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    rig.out("users").assert_mirrors(users, through=1)


def test_a_later_snapshot_that_reads_every_key_is_no_hold(rig, operator):
    orders = existing(rig)
    orders.on(0).snapshot()
    orders.on(1).put(id=1, status="streamed")
    operator.publish(1)
    with rig.broker.withholding():
        orders.on(2, "08:00").put(id=2, status="missed")
        orders.put(id=20, status="missed")
    orders.on(2, "09:00").snapshot()
    operator.publish(3)
    rig.out().assert_mirrors(orders, through=3)


@pytest.mark.parametrize("connector", CONNECTORS)
def test_incremental_reads_mingle_with_the_stream(rig, connector):
    orders = existing(rig, connector)
    orders.on(0, "08:00").put(id=0, status="before the reads")
    orders.on(0, "09:00").incremental_snapshot()
    orders.on(0, "08:59").put(id=1, status="after the reads")
    orders.on(1).delete(2)
    orders.on(2).emit("r", orders.rows[(3,)], snapshot="incremental")
    assert "partial" in rig.publish(2, expect=HELD).text  # nothing marks the end of the reads
    rig.resolve("skip")
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)


@pytest.mark.parametrize("connector", ["mysql", "postgresql", "oracle"])
def test_a_truncate_parts_before_from_after_on_every_partition(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    orders.on(0).fill(range(12), status="a")
    rig.publish(0)
    orders.on(1).fill(range(8, 16), status="b")
    orders.truncate()
    orders.fill(range(4), status="a")
    orders.fill(range(6, 10), status="c")
    orders.on(2).truncate()
    orders.on(3).truncate()
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)


def test_repeats_around_a_truncate_change_nothing(rig):
    orders = rig.table()
    orders.on(0).fill(range(4), status="a")
    orders.on(1, "10:00").truncate()
    orders.on(1, "11:00").fill(range(2, 6), status="b")
    rig.publish(1)
    rig.broker.send(*rig.broker.sent[:5], at=instant(2))
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)
    assert rig.out().revisions() == [1, 1, 1]


def test_a_change_from_before_a_truncate_that_arrives_after_it(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    with rig.broker.withholding() as late:
        orders.on(1, "10:00").put(id=2, status="a")
    orders.on(1, "11:00").truncate()
    rig.publish(1)
    rig.broker.send(*late, at=instant(2))
    rig.publish(2)
    assert rig.out().history() == {1: [(0, 1)]}


@pytest.mark.parametrize("first", [0, 3])
def test_the_threads_of_one_snapshot_report_two_positions(rig, first):
    orders = existing(rig)
    positions = orders.server.position, Position(9000, 9000)
    for key, row in enumerate(orders.rows.values()):
        orders.server.position = positions[key < 3]
        flag = "first" if key == first else "last" if key == 9 else "true"
        orders.at(instant(0) + key).emit("r", row, snapshot=flag)
    orders.server.position = positions[True]
    orders.on(1).put(id=9, status="new")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
