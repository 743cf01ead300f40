"""Changes that arrive after their date was published."""

import random

from days import date, instant
from program import HELD
from traffic import trade


def test_a_late_change_republishes_the_dates_that_it_alters(rig, operator):
    orders = rig.table()
    orders.on(0).fill(range(2), status="a")
    with rig.broker.withholding() as late:
        orders.on(1).put(id=0, status="b")
    orders.on(2).put(id=1, status="b")
    orders.on(3).delete(0)
    operator.publish(3)
    untouched = rig.out().folder(2).stat().st_ino

    rig.broker.send(*late, at=instant(4))
    operator.publish(4)
    rig.out().assert_mirrors(orders, through=4)
    assert rig.out().revisions() == [1, 2, 1, 2, 1]
    assert rig.out().folder(2).stat().st_ino == untouched
    assert rig.table_status()["restatements"] >= 1


def test_a_late_delete_and_a_late_insert(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    with rig.broker.withholding() as late:
        orders.on(1).delete(1)
        orders.put(id=2, status="a")
    orders.on(2).put(id=1, status="a")
    orders.put(id=2, status="a")
    rig.publish(2, expect=HELD)
    assert rig.out().history() == {1: [(0, None)]}

    rig.broker.send(*late, at=instant(3))
    rig.publish(2)
    assert rig.out().history() == {1: [(0, 1), (2, None)], 2: [(1, None)]}


def test_a_late_change_that_was_overwritten_the_same_day_raises_no_revision(rig):
    orders = rig.table()
    orders.on(0, "08:00").put(id=1, status="dawn")
    with rig.broker.withholding() as late:
        orders.on(0, "09:00").put(id=1, status="morning")
    orders.on(0, "18:00").put(id=1, status="evening")
    rig.publish(1)
    rig.broker.send(*late, at=instant(2))
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)
    assert rig.out().revisions() == [1, 1, 1]


def test_a_late_truncate(rig):
    orders = rig.table()
    orders.on(0).fill(range(8), status="a")
    with rig.broker.withholding() as late:
        orders.on(1).truncate()
    orders.on(2).fill(range(8, 12), status="a")
    rig.publish(2)
    rig.broker.send(*late, at=instant(3))
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)


def test_restated_files_equal_those_of_one_pass(rig):
    orders = rig.table()
    with rig.broker.withholding() as records:
        trade(orders, range(5), statements=100, keys=40)
    rig.set("table orders", "always_skip", "partial, diverged")
    chance = random.Random(3)
    waves = [[], [], []]
    for record in records:
        chance.choices(waves, weights=(8, 1, 1))[0].append(record)
    for wave in waves:
        rig.broker.send(*wave, at=instant(5))
        rig.publish(4)
    rig.out().assert_mirrors(orders, through=4)
    restated = rig.out().parts()

    rig.set("state", "dir", "state-2")
    rig.set("output", "dir", "out-2")
    rig.publish(4)
    assert rig.out().parts() == restated


def test_an_old_change_that_is_superseded_is_counted_and_skipped(rig):
    rig.set("calendar", "restate", "1d")
    orders = rig.table()
    first = orders.on(0).put(id=1, status="a")
    second = orders.on(1).put(id=1, status="b")
    rig.publish(5)
    rig.broker.send(first, second, at=instant(6))
    rig.publish(6)
    rig.out().assert_mirrors(orders, through=6)
    assert rig.table_status()["skipped_late"] == 2


def test_an_old_change_is_superseded_by_a_truncate_of_its_own_origin_only(rig):
    rig.set("calendar", "restate", "1d")
    east, west = (rig.table(name, into="orders") for name in ("east", "west"))
    east.on(0).put(id=1, status="a")
    west.put(id=2, status="a")
    with rig.broker.withholding() as late:
        east.on(1).put(id=3, status="truncated anyway")
        west.put(id=4, status="would be lost")
    east.on(2).truncate()
    rig.publish(5)
    rig.broker.send(*late, at=instant(6))
    assert f"1 change(s) arrived for {date(1)}," in rig.publish(6, expect=HELD).text
