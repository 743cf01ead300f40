"""Every hold, entered and left by each documented way, under a scheduler and as a service."""

import shutil

import pytest

import framing
from broker import PARTITIONS
from connect import TEXT, optional, record
from database import ORDER_COLUMNS, Server
from days import ZONE, date, instant
from program import DONE, FAILED, HELD, NOT_YET, USAGE

SURVIVORS = range(10, 10 + 2 * PARTITIONS)


@pytest.fixture
def orders(rig, operator):
    """Keys 0 to 7, published for day 0."""
    table = rig.table()
    table.on(0).fill(range(8), status="a")
    operator.publish(0)
    return table


def test_unreadable_ends_with_skip(rig, operator, orders):
    bad = orders.topic.send(b"\0", b"not avro", instant(1))
    orders.on(2).put(id=1, status="b")
    message = operator.hold(2, "unreadable")
    assert "resolve" in message
    assert rig.out().days() == [0]

    [line] = [line for line in rig.call("rejects").stdout.splitlines() if bad.topic in line]
    offset = sum(r.partition == bad.partition for r in rig.broker.sent[:8])
    assert str(offset) in line.replace(bad.topic, "")
    assert rig.table_status()["rejects"] == 1

    rig.resolve("skip")
    operator.publish(2)
    rig.out().assert_mirrors(orders, through=2)


def test_unreadable_ends_with_retry_even_after_kafka_dropped_the_record(rig, operator, orders):
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    rig.registry.hidden.add(rig.registry.register(orders.value_schema()).content_id)
    orders.on(1).put(id=1, note="kept whole")
    operator.hold(1, "unreadable")
    operator.pause()
    rig.broker.expire(orders.topic.name)

    rig.registry.hidden.clear()
    rig.resolve("retry")
    operator.hold(2, "gap")  # the markers that pushed the record out were never read
    rig.resolve("skip")
    operator.publish(2)
    rig.out().assert_mirrors(orders, through=2)


def test_unreadable_lasts_until_a_retry_succeeds(rig, operator, orders):
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    rig.registry.hidden.add(rig.registry.register(orders.value_schema()).content_id)
    orders.on(1).put(id=1, note="x")
    operator.hold(1, "unreadable")
    rig.start("resolve", "--table", "orders", "retry").finish(DONE, HELD)
    operator.hold(1, "unreadable")

    rig.registry.hidden.clear()
    rig.resolve("retry")
    operator.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    assert rig.table_status()["rejects"] == 0


def test_other_key_fields_are_unreadable_until_key_is_set(rig, operator, orders):
    orders.key_of = lambda row: (record("Key", ORDER_COLUMNS), row)
    orders.on(1).put(id=1, status="b")
    assert "key" in operator.hold(1, "unreadable")
    operator.pause()
    rig.set("table orders", "key", "id")
    rig.resolve("retry")
    operator.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def survive(orders):
    """A record on each partition shows where its gap ends. Without one only the wall clock can,
    and no snapshot in these tests is that recent."""
    orders.fill(SURVIVORS, status="a")


def lose_changes(rig, operator, orders):
    """Retention takes day 1 while zipchain is down."""
    operator.pause()
    orders.on(1).put(id=0, status="lost")
    orders.delete(1)
    rig.broker.expire(orders.topic.name)
    orders.on(2).put(id=2, status="b")
    survive(orders)
    message = operator.hold(2, "gap")
    assert orders.topic.name in message
    assert rig.out().days() == [0]


def test_gap_ends_with_skip(rig, operator, orders):
    lose_changes(rig, operator, orders)
    rig.resolve("skip")
    operator.publish(2)
    history = rig.out().history("status")
    assert (history[0], history[2]) == ([(0, None, "a")], [(0, 2, "a"), (2, None, "b")])
    assert not rig.out().manifest(0).get("incomplete")
    assert rig.out().manifest(1)["incomplete"] is True


def test_a_record_after_a_restart_still_shows_where_a_gap_ends(rig):
    orders = rig.table()
    orders.on(0).fill(range(8), status="a")
    rig.publish(0)
    orders.on(1).put(id=0, status="lost")
    rig.broker.expire(orders.topic.name)
    assert "gap" in rig.publish(1, expect=HELD).text
    survive(orders.on(2))
    rig.resolve("skip")
    rig.publish(3)
    assert [bool(rig.out().manifest(day).get("incomplete")) for day in range(4)] == [0, 1, 1, 0]


def test_gap_ends_with_a_snapshot(rig, operator, orders):
    lose_changes(rig, operator, orders)
    orders.on(3).put(id=1, status="back")
    orders.on(3, "13:00").snapshot()
    operator.publish(4)
    history = rig.out().history("status")
    assert history[0] == [(0, 3, "a"), (3, None, "lost")]
    assert [bool(rig.out().manifest(day).get("incomplete")) for day in (0, 1, 4)] == [0, 1, 0]


@pytest.mark.parametrize("way", ["skip", "snapshot"])
def test_a_new_table_whose_topic_lost_its_beginning(rig, operator, way):
    orders = rig.table()
    orders.on(-9).put(id=1, status="forgotten")
    rig.broker.expire(orders.topic.name)
    survive(orders.on(0))
    operator.hold(0, "gap")
    assert rig.out().days() == []
    if way == "skip":
        rig.resolve("skip")
    else:
        orders.on(1).snapshot()
    operator.publish(1)
    assert set(rig.out().history()) == {*SURVIVORS} | ({1} if way == "snapshot" else set())


def test_a_topic_that_was_made_again_is_a_gap(rig):
    orders = rig.table()
    orders.on(0).fill(range(4 * PARTITIONS), status="a")
    rig.publish(0)
    rig.replace_broker()
    orders.on(1).put(id=1, status="b")
    assert "gap" in rig.publish(1, expect=HELD).text
    assert rig.out().days() == [0]


@pytest.mark.parametrize(("decision", "end"), [("full", 1), ("skip", None)])
def test_resnapshot(rig, operator, orders, decision, end):
    with rig.broker.withholding():
        orders.on(1, "06:00").delete(5)
        orders.put(id=6, status="b")
    orders.on(1, "07:00").snapshot()
    message = operator.hold(2, "resnapshot")
    assert "full" in message
    assert "skip" in message
    assert rig.out().days() == [0]

    rig.resolve(decision)
    operator.publish(2)
    history = rig.out().history("status")
    assert history[4] == [(0, None, "a")]
    assert history[5] == [(0, end, "a")]
    assert history[6] == [(0, 1, "a"), (1, None, "b")]


def test_a_decision_is_repeated_when_its_date_is_restated(rig):
    orders = rig.table()
    orders.on(0).fill(range(4), status="a")
    with rig.broker.withholding() as late:
        orders.on(0, "13:00").put(id=0, status="late")
    with rig.broker.withholding():
        orders.on(1, "06:00").delete(3)
    orders.on(1, "07:00").snapshot()
    rig.publish(1, expect=HELD)
    rig.resolve("full")
    rig.publish(1)
    rig.broker.send(*late, at=instant(2))
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)


def test_too_late_ends_with_skip(rig, operator):
    rig.set("calendar", "restate", "2d")
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    with rig.broker.withholding() as late:
        orders.on(1).put(id=1, status="too late")
    operator.publish(6)
    rig.broker.send(*late, at=instant(7))
    orders.on(7).put(id=2, status="a")
    assert "skip" in operator.hold(7, "too-late")
    assert rig.out().days()[-1] == 6

    rig.resolve("skip")
    operator.publish(7)
    assert rig.out().history("status") == {1: [(0, None, "a")], 2: [(7, None, "a")]}


def overlap(rig, operator):
    north, south = (rig.table(server=Server(name)) for name in ("north", "south"))
    north.on(0).put(id=1, status="from north")
    south.on(0).put(id=2, status="from south")
    operator.publish(0)
    south.on(1).put(id=1, status="from south")
    message = operator.hold(1, "overlap")
    assert "origin_column" in message
    assert "retired" in message
    assert rig.out().days() == [0]


def test_overlap_ends_with_an_origin_column(rig, operator):
    overlap(rig, operator)
    rig.set("table orders", "origin_column", "shard")
    operator.publish(1)
    rows = [row for day in (0, 1) for row in rig.out().opened(day)]
    assert sorted((row["start_date"], row["id"], row["shard"]) for row in rows) == [
        (date(0), 1, "north.main.orders"),
        (date(0), 2, "south.main.orders"),
        (date(1), 1, "south.main.orders"),
    ]
    assert rig.out().closed(1) == []


def test_overlap_ends_when_a_source_is_retired(rig, operator):
    overlap(rig, operator)
    rig.set("source north", "retired", "true")
    operator.publish(1)
    assert rig.out().history("status")[1] == [(0, 1, "from north"), (1, None, "from south")]


def test_type_ends_with_a_type_for_the_column(rig, operator):
    orders = rig.table(columns={"id": "long", "zip": "int"})
    orders.on(0).fill(range(2), zip=1010)
    operator.publish(0)
    orders.alter({"id": "long", "zip": "string"})
    orders.on(1).put(id=0, zip="1010")
    orders.put(id=1, zip="SW1A")
    assert "type.zip" in operator.hold(1, "type")
    assert rig.out().days() == [0]

    rig.set("table orders", "type.zip", "string")
    operator.publish(1)
    assert rig.out().history("zip") == {
        0: [(0, None, "1010")],
        1: [(0, 1, "1010"), (1, None, "SW1A")],
    }
    assert rig.out().revisions() == [2, 1]


def rename_status(operator, orders):
    orders.alter({"id": "long", "phase": TEXT})
    orders.on(1).put(id=0, phase="a")
    orders.put(id=1, phase="b")
    assert "rename.phase" in operator.hold(1, "rename")


def test_rename_ends_with_the_old_name(rig, operator, orders):
    rename_status(operator, orders)
    rig.set("table orders", "rename.phase", "status")
    operator.publish(1)
    assert rig.out().opened(1) == [
        {"start_date": date(1), "end_date": "3000-12-31", "id": 1, "status": "b"}
    ]


def test_rename_ends_with_skip_as_a_drop_and_an_addition(rig, operator, orders):
    rename_status(operator, orders)
    rig.resolve("skip")
    operator.publish(1)
    assert rig.out().history("status", "phase")[0] == [(0, 1, "a", None), (1, None, None, "a")]


@pytest.mark.parametrize("name", ["ID", "start_date", "End_Date", "dt", "chain", "a.b", "a b"])
def test_a_name_that_collides_or_that_hive_refuses(rig, name):
    rig.table(columns={"id": "long", name: "int"}).on(0).put(**{"id": 1, name: 5})
    assert "rename" in rig.publish(0, expect=HELD).text
    assert rig.out().days() == []
    rig.set("table orders", f"rename.{name}", "other")
    rig.publish(0)
    assert rig.out().history("other") == {1: [(0, None, 5)]}


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("calendar", "timezone", "Asia/Dubai"),
        ("calendar", "day_start", "05:00"),
        ("calendar", "first_date", date(-3)),
        ("table orders", "key", "status"),
        ("table orders", "exclude", "status"),
        ("table orders", "ignore", "status"),
        ("table orders", "time", "status"),
        ("table orders", "rename.status", "phase"),
        ("table orders", "type.id", "string"),
        ("chain", "interval", "closed"),
        ("chain", "open_end", "9999-12-31"),
        ("chain", "start_column", "valid_from"),
        ("output", "format", "text"),
        ("output", "instants", "local"),
    ],
)
def test_settings_ends_when_the_setting_is_changed_back(rig, section, name, value):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    rig.publish(0)
    orders.on(1).put(id=1, status="b")
    rig.set(section, name, value)
    printed = rig.publish(1, expect=HELD).text
    assert "settings" in printed
    assert name in printed
    assert rig.out().days() == [0]

    rig.unset(section, name)
    rig.settings["calendar"].setdefault("timezone", ZONE)
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    assert rig.out().revisions() == [1, 1]


def test_settings_ends_with_a_new_table_name(rig, operator, orders):
    rig.set("table orders", "exclude", "status")
    orders.on(1).put(id=1, status="b")
    assert "column status was added to `exclude`" in operator.hold(1, "settings")
    rig.settings["table orders_v2"] = rig.settings.pop("table orders")
    operator.publish(1, "orders_v2")
    assert rig.out("orders_v2").history("status") == {key: [(0, None, None)] for key in range(8)}
    assert rig.out().days() == [0]


def test_settings_ends_with_retry_while_nothing_is_published(rig):
    orders = rig.table()
    orders.on(0, "03:00").put(id=1, status="a")
    rig.call("run", "--until", date(0), expect=NOT_YET)
    rig.set("calendar", "day_start", "04:00")
    assert "retry" in rig.publish(0, expect=HELD).text
    rig.resolve("retry")
    rig.publish(0)
    assert rig.out().history() == {1: [(-1, None)]}


def test_settings_that_leave_history_alone_hold_nothing(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    rig.publish(0)
    rig.set("calendar", "grace", "1h")
    rig.set("calendar", "restate", "7d")
    rig.set("table orders", "key", "id")
    rig.set("table orders", "default.rank", "3")
    orders.alter(ORDER_COLUMNS | {"rank": optional("int")})
    orders.on(1).put(id=1, rank=3)
    rig.publish(1)
    rig.set("output", "compression", "zstd")
    rig.publish(2)
    assert rig.out().history() == {1: [(0, None)]}
    assert rig.out().revisions() == [1, 1, 1]


def test_files_that_the_state_does_not_know_are_left_alone(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    rig.publish(0)
    published = rig.out().parts()
    shutil.rmtree(rig.folder / "state")
    del rig.settings["table orders"]  # now only the output knows of the table
    assert "zipchain restore --table orders" in rig.call("status", expect=HELD).stdout
    rig.set("table orders", "topics", orders.topic.name)
    orders.on(0, "13:00").put(id=1, status="b")
    assert "unknown-output" in rig.publish(1, expect=HELD).text
    assert rig.out().parts() == published


def test_one_command_ends_the_holds_of_many_tables(rig, operator):
    tables = [rig.table(name) for name in ("orders", "orders_old", "users", "healthy")]
    for table in tables:
        table.on(0).put(id=1, status="a")
    operator.publish(0)
    for table in tables[:3]:
        table.topic.send(None, b"?", instant(1))
    operator.hold(1, "unreadable")
    rig.await_day(1, "healthy")
    rig.await_holds("orders", "orders_old", "users")
    assert "users" not in rig.call("rejects", "--table", "^orders.*").stdout

    rig.resolve("skip", table="^orders.*")
    rig.await_holds("users")
    assert "unreadable" in rig.call("status", expect=HELD).stdout
    rig.resolve("skip", table="users")
    for table in tables:
        operator.publish(1, table.name)
    rig.call("status")


def test_a_decision_that_does_not_fit_the_hold_changes_nothing(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    orders.topic.send(None, b"?", instant(0))
    rig.publish(0, expect=HELD)
    rig.start("resolve", "--table", "orders", "full").finish(FAILED, USAGE, HELD)
    assert "ordres" in rig.start("resolve", "--table", "ordres", "skip").finish(FAILED, USAGE).text
    assert rig.table_status()["hold"]["code"] == "unreadable"


def test_retried_records_keep_their_headers_and_their_place_in_the_order(rig):
    """There are so many, for the memory, that a retry has to merge the runs that it writes."""
    rig.set("state", "memory", "64K")
    orders = rig.table(columns=ORDER_COLUMNS | {"note": TEXT})
    orders.topic.framing = framing.id_header
    rig.registry.hidden.add(rig.registry.register(orders.value_schema()).content_id)
    orders.on(0, "12:00:05").fill(range(110), status="a", note="x" * 9000)
    orders.alter(orders.columns | {"more": TEXT})
    orders.on(0, "12:00:00").put(id=1, status="began earlier, and committed later")
    rig.publish(0, expect=HELD)
    rig.start("resolve", "--table", "orders", "retry").finish(DONE, HELD)
    assert rig.table_status()["rejects"] == 110

    rig.registry.hidden.clear()
    rig.resolve("retry")
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)


def test_a_change_from_decades_ago_holds_a_new_table_and_wait_says_so(rig):
    orders = rig.table()
    orders.on(-8000).put(id=1, status="a")
    orders.on(1).put(id=2, status="a")
    rig.publish(1, expect=HELD)
    printed = rig.call("wait", "--date", date(1), "--timeout", "0s", expect=HELD).text
    assert f"orders is held (settings): its earliest change is dated {date(-8000)}" in printed
    assert "`first_date = DATE` in [table orders]" in printed
    rig.set("table orders", "first_date", date(0))
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
