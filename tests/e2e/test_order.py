"""Which of two changes wins, for each connector's position, and in each release's envelope."""

import shutil
from dataclasses import replace

import pytest

from connectors import CONNECTORS, Position
from database import PLACEHOLDER, Server
from days import date, instant
from traffic import trade

# Rising pairs that a comparison of text, or of too few parts, would get wrong.
RISING = [
    (Position(9, 9), Position(10, 10)),
    (Position(0x9F, 0x9F), Position(0xA0, 0xA0)),
    (Position(999, 999), Position(1000, 1000)),
    (Position(2000, 1999), Position(2001, 1500)),  # began first, committed last
    (Position(3000, 2999), Position(3000, 10000)),  # within a transaction
    (Position(999_999_999, 999_999_999), Position(10**9, 10**9)),  # a seventh digit in the file
    (Position(2**40, 2**40), Position(2**40 + 1, 2**40 + 1)),
]


def race(table, day, first, second):
    """Two changes of one instant, and then the first again: only the position can tell."""
    table.server.position = first
    loser = table.on(day).emit("u" if day else "c", {"id": 1, "status": f"lost {day}"})
    table.server.position = second
    table.emit("u", {"id": 1, "status": f"won {day}"})
    table.topic.broker.send(loser, at=instant(day, "13:00"))


@pytest.mark.parametrize("connector", CONNECTORS)
def test_the_higher_position_wins(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    for day, pair in enumerate(RISING):
        race(orders, day, *pair)
    rig.publish(len(RISING) - 1)
    statuses = [status for _, _, status in rig.out().history("status")[1]]
    assert statuses == [f"won {day}" for day in range(len(RISING))]


@pytest.mark.parametrize("connector", ["mysql", "mariadb", "sqlserver", "oracle"])
def test_rows_of_one_log_entry_are_ordered(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    race(orders, 0, Position(50, 50, serial=8), Position(50, 50, serial=10))
    rig.publish(0)
    assert rig.out().history("status") == {1: [(0, None, "won 0")]}


def test_postgresql_before_sequence_existed_is_ordered_by_lsn(rig):
    orders = rig.table(server=Server(connector="postgresql", release=(1, 2)))
    race(orders, 0, Position(99, 99), Position(100, 100))
    rig.publish(0)
    assert rig.out().history("status") == {1: [(0, None, "won 0")]}


@pytest.mark.parametrize("connector", CONNECTORS)
def test_a_connector_upgraded_from_release_to_release(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    releases = [(1, 9), (2, 5), (2, 6), (2, 7), (3, 1), (3, 6)]
    for day, release in enumerate(releases):
        orders.server.release = release
        trade(orders, range(day, day + 1), statements=20, keys=8)
    rig.publish(len(releases) - 1)
    rig.out().assert_mirrors(orders, through=len(releases) - 1)


def test_fields_are_found_by_name(rig):
    orders = rig.table()
    orders.schema = orders.value_schema()
    before, after, source, *rest = orders.schema["fields"]
    source["type"]["fields"].reverse()
    after["type"], before["type"] = before["type"], after["type"]
    extra = {"name": "routed_by", "type": ["null", "string"]}
    orders.schema["fields"] = [*reversed(rest), extra, source, after, before]
    trade(orders, range(2), statements=30, keys=8)
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


@pytest.mark.parametrize("connector", CONNECTORS)
def test_a_connector_that_crashes_and_repeats_itself(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    trade(orders, range(2), statements=60, keys=15)
    rig.publish(1)
    rig.broker.send(*rig.broker.sent[30:], at=instant(2, "00:10"))
    trade(orders, range(2, 3), statements=60, keys=15)
    rig.broker.send(*rig.broker.sent[-70:-20], at=instant(3, "00:01"))
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)
    assert rig.out().revisions() == [1, 1, 1, 1]


def test_a_repeated_insert_does_not_undo_a_delete(rig):
    orders = rig.table()
    insert = orders.on(0).put(id=1, status="a")
    orders.on(0, "12:01").delete(1)
    rig.publish(0)
    rig.broker.send(insert, at=instant(1))
    rig.publish(1)
    assert rig.out().history() == {}


def test_a_promoted_replica_starts_from_a_lower_position(rig):
    orders = rig.table()
    orders.on(0).fill(range(8), status="primary")
    rig.publish(0)
    orders.on(1, "08:00").fill(range(8), status="last words")
    orders.server.position = Position(1, 1)
    orders.on(1, "08:01").fill(range(4), status="replica")
    orders.on(2).delete(0)
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)


def test_commit_order_beats_the_time_a_statement_began(rig):
    orders = rig.table(server=Server(connector="mariadb"))
    orders.on(0, "15:00:30").put(id=1, status="held the lock")
    orders.on(0, "15:00:00").put(id=1, status="queued behind it")
    rig.publish(0)
    assert rig.out().history("status") == {1: [(0, None, "queued behind it")]}


def test_a_key_that_moves_to_another_partition(rig):
    orders = rig.table()
    for minute, partition in enumerate((3, 0, 2, 1)):
        orders.topic.partition = partition
        orders.on(0, f"10:0{minute}").put(id=1, status=f"in {partition}")
    rig.broker.send(replace(rig.broker.sent[0], partition=1), at=instant(0, "11:00"))
    rig.publish(0)
    assert rig.out().history("status") == {1: [(0, None, "in 1")]}


def test_rows_start_again_with_each_statement_of_a_transaction(rig):
    orders = rig.table(server=Server(connector="mariadb"))
    with orders.on(0).server.transaction():
        for row, status in ((3, "first"), (0, "second"), (1, "third"), (0, "last")):
            orders.server.overrides = {"row": row}
            orders.put(id=1, status=status)
    rig.broker.send(*rig.broker.sent)
    orders.put(id=2, status="a")
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)


@pytest.mark.parametrize("day", [1, 2])
def test_a_truncate_that_waited_on_a_lock_takes_what_was_logged_before_it(rig, day):
    orders = rig.table()
    orders.on(0).fill(range(8), status="old")
    orders.on(day, "23:00" if day == 1 else "00:01").fill(range(16), status="logged before it")
    orders.on(1, "22:00").truncate()
    orders.on(2, "00:02").fill(range(4), status="logged after it")
    rig.publish(2)
    assert rig.out().history("status") == {
        key: [(0, 1, "old"), *[(2, None, "logged after it")] * (key < 4)] for key in range(8)
    }


def test_a_lock_wait_wins_after_partitions_were_added(rig):
    orders = rig.table()
    for partition, time in ((0, "12:00:05"), (3, "12:00:03"), (1, "11:00")):
        orders.topic.partition = partition
        orders.on(0, time).put(id=1, status=time)
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)


def test_a_failover_to_a_server_whose_clock_is_behind(rig):
    orders = rig.table()
    orders.on(0, "12:00:28").truncate()
    orders.on(0, "12:00:30").fill(range(2), status="primary")
    orders.server.position, orders.server.overrides = Position(1, 1), {"server_id": 8}
    orders.on(0, "12:00:25").fill(range(16), status="replica")
    rig.broker.send(*rig.broker.sent[:3], at=instant(0, "12:01"))
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)


@pytest.mark.parametrize("moves", [{1: 2, 2: 3, 3: 4}, {1: 2, 2: 1}], ids=["shift", "swap"])
def test_keys_move_onto_each_other_in_one_statement(rig, moves):
    seats = rig.table(server=Server(connector="postgresql"))
    for key in (1, 2, 3):
        seats.on(0).put(id=key, status=f"was {key}")
    with seats.on(1).server.transaction():
        for old, new in moves.items():
            seats.server.commit()
            header = (("__debezium.newkey", b'{"id":%d}' % new),)
            seats.emit("d", None, before={"id": old, "status": None}, headers=header)
            header = (("__debezium.oldkey", b'{"id":%d}' % old),)
            seats.emit("c", {"id": new, "status": PLACEHOLDER}, headers=header)
    rig.broker.send(*rig.broker.sent[3:])
    rig.publish(1)
    expected = {3: "was 3"} | {new: f"was {old}" for old, new in moves.items()}
    for _ in ("published", "restored"):
        history = rig.out().history("status").items()
        assert {key: own[-1][2] for key, own in history if own[-1][1] is None} == expected
        shutil.rmtree(rig.folder / "state")
        rig.call("restore")
        rig.call("replay", "--date", date(1), "--from-state")


def test_a_row_that_lives_for_one_transaction_is_in_no_file(rig):
    outbox = rig.table(server=Server(connector="postgresql"))
    outbox.on(0).put(id=1, status="stays")
    for _ in range(2):
        with outbox.server.transaction():
            outbox.put(id=2, status="brief")
            outbox.delete(2)
    rig.publish(0)
    rig.out().assert_mirrors(outbox, through=0)
