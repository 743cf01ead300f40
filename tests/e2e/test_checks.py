"""The holds `partial` and `diverged`: what raises them, what does not, and what ends them."""

import shutil

import pytest

from database import Server
from days import date, instant
from program import HELD, USAGE


def incomplete(rig):
    return [day for day in rig.out().days() if rig.out().manifest(day).get("incomplete")]


def load(rig, table, *options, expect=0):
    rows = "".join(f"{row['id']},{row['status']}\n" for row in table.rows.values())
    (rig.folder / "rows.csv").write_text("id,status\n" + rows)
    return rig.call("import", "--table", "orders", *options, "rows.csv", expect=expect)


@pytest.fixture
def unread(rig):
    """A table that had ten rows before there was a connector, which took no snapshot."""
    orders = rig.table()
    with rig.broker.withholding():
        orders.on(-30).fill(range(10), status="old")
    return orders


@pytest.fixture
def emptied(rig):
    """A table whose truncate on day 1 was lost, and whose key 2 then came again."""
    orders = rig.table()
    with rig.broker.withholding():
        orders.on(-30).fill(range(5), status="old")
    orders.on(0).snapshot()
    orders.on(1, "09:00").forget()
    orders.on(1, "10:00").put(id=2, status="new")
    orders.put(id=2, status="newer")
    return orders


def test_a_table_without_a_snapshot_is_held_until_it_has_one(rig, unread, operator):
    unread.on(0).put(id=3, status="new")
    assert "partition" in operator.hold(0, "partial")
    assert rig.out().days() == []
    unread.on(2).snapshot()
    operator.publish(2)
    assert incomplete(rig) == [0, 1]
    assert len(rig.out().history()) == 10


def test_a_delete_of_an_unknown_key_is_partial_too(rig, unread):
    unread.on(0).delete(3)
    assert "partial" in rig.publish(0, expect=HELD).text


def test_a_full_import_ends_partial_and_a_smaller_one_does_not(rig, unread):
    unread.on(0).put(id=3, status="new")
    rig.publish(0, expect=HELD)
    (rig.folder / "one.csv").write_text("id,status\n1,old\n")
    rig.call("import", "--table", "orders", "--date", date(0), "one.csv", expect=HELD)
    load(rig, unread, "--date", date(0), "--full")
    unread.on(1).put(id=4, status="new")
    rig.publish(1)
    rig.out().assert_mirrors(unread, through=1)
    assert incomplete(rig) == []


def test_a_lost_truncate_shows_in_a_table_that_was_imported(rig, unread):
    unread.on(0).put(id=3, status="new")
    load(rig, unread, "--date", date(0), "--full")
    unread.on(3).forget()
    unread.put(id=2, status="loaded again")
    assert "inserts a key that is live" in rig.publish(3, expect=HELD).text


def test_a_skip_covers_what_was_read_and_no_more(rig, unread):
    for day in range(2):
        unread.on(day).put(id=day, status="new")
    rig.publish(1, expect=HELD)
    rig.resolve("skip")
    rig.publish(2)
    unread.on(3).put(id=3, status="new")
    rig.publish(3, expect=HELD)
    rig.set("table orders", "always_skip", "partial")
    rig.publish(4)
    assert incomplete(rig) == [0, 1, 3]
    shutil.rmtree(rig.folder / "state")
    rig.call("restore")
    rig.call("replay", "--date", date(0))
    assert incomplete(rig) == [0, 1, 3]
    assert rig.out().revisions() == [1] * 5


def test_only_the_checks_can_always_be_skipped(rig):
    rig.table()
    rig.set("table orders", "always_skip", "gap")
    assert "partial and diverged" in rig.publish(0, expect=USAGE).text


def test_an_insert_of_a_live_key_is_held_until_the_table_is_loaded(rig, emptied, operator):
    assert "inserts a key that is live" in operator.hold(1, "diverged")
    assert rig.out().days() == [0]
    load(rig, emptied, "--as-of", f"{date(2)} 09:00", "--full")
    operator.publish(2)
    assert incomplete(rig) == [1]
    assert [key for key, own in rig.out().history().items() if own[-1][1] is None] == [2]


def test_a_hold_ends_when_the_lost_change_arrives(rig, operator):
    orders = rig.table()
    orders.on(0).fill(range(4), status="a")
    with rig.broker.withholding() as late:
        orders.on(1).truncate()
    orders.on(2).put(id=1, status="b")
    operator.hold(2, "diverged")
    rig.broker.send(*late, at=instant(3))
    operator.publish(3)
    rig.out().assert_mirrors(orders, through=3)
    assert incomplete(rig) == []


@pytest.mark.parametrize("then", ["update", "delete"])
def test_an_insert_in_the_middle_of_a_transaction_is_checked_too(rig, then):
    orders = rig.table(server=Server(connector="mariadb"))
    orders.topic.partition = 0
    orders.on(0).put(id=1, status="a")
    orders.forget()
    with orders.server.transaction():
        orders.put(id=2, status="b")
        orders.put(id=1, status="b")
        if then == "delete":
            orders.delete(1)
    if then == "update":
        orders.put(id=1, status="c")
    assert "diverged" in rig.publish(0, expect=HELD).text


def test_a_redelivery_does_not_hide_a_contradiction(rig, emptied):
    rig.broker.send(*rig.broker.sent[-2:], at=instant(1, "11:00"))
    assert "diverged" in rig.publish(1, expect=HELD).text


@pytest.mark.parametrize("before", ["deleted", "truncated", "never read"])
def test_an_update_of_a_key_that_is_not_live(rig, before):
    orders = rig.table()
    orders.on(0).fill(range(2), status="a")
    orders.snapshot()
    if before == "deleted":
        orders.on(1).delete(1)
    elif before == "truncated":
        orders.on(1).truncate()
    key = 9 if before == "never read" else 1
    with rig.broker.withholding():
        orders.on(2).put(id=key, status="lost")
    orders.put(id=key, status="b")
    assert "updates a key that is not live" in rig.publish(2, expect=HELD).text


def test_a_snapshot_shows_that_the_key_is_not_unique(rig):
    tags = rig.table()
    tags.keyed = False
    rig.set("table orders", "key", "id")
    tags.topic.partition = 0
    for status, flag in (("a", "first"), ("b", "last")):
        tags.on(0).emit("r", {"id": 1, "status": status}, snapshot=flag)
    assert "not unique" in rig.publish(0, expect=HELD).text


def test_the_order_of_the_log_counts_across_midnight(rig):
    orders = rig.table(server=Server(connector="mariadb"))
    orders.on(0).put(id=1, status="a")
    orders.on(1, "00:00:01").delete(1)
    orders.put(id=2, status="inserted")
    orders.on(0, "23:59:59").put(id=1, status="waited for the delete")
    orders.put(id=2, status="waited for the insert")
    rig.publish(1)
    assert incomplete(rig) == []


@pytest.mark.parametrize("source", ["snapshot", "import"])
def test_the_stream_may_repeat_what_a_snapshot_or_an_import_saw(rig, source):
    orders = rig.table(server=Server(connector="postgresql"))
    with rig.broker.withholding():
        orders.on(-1).fill(range(3), status="old")
    with rig.broker.withholding() as repeated:
        orders.on(0, "10:00:01").put(id=5, status="inserted")
        orders.put(id=1, status="updated")
        orders.delete(1)
    if source == "snapshot":
        orders.on(0, "10:00:02").snapshot()
    rig.broker.send(*repeated)
    if source == "import":
        load(rig, orders, "--as-of", f"{date(0)} 10:00", "--full")
    orders.on(0, "18:00").put(id=5, status="hours later")
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)
    assert incomplete(rig) == []


def test_changes_that_a_skip_dropped_raise_no_second_hold(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    with rig.broker.withholding() as lost:
        orders.on(1).put(id=2, status="a")
    orders.topic.send(orders.key_of({"id": 2}), b"damaged", lost[0].timestamp)
    orders.on(2).put(id=2, status="b")
    assert "unreadable" in rig.publish(2, expect=HELD).text
    rig.resolve("skip")
    rig.publish(2)


class TestTheTimeOfAnImport:
    @pytest.fixture
    def dumped(self, rig, unread):
        """Dumped at 10:00 on day 0, and changed afterwards."""
        unread.on(0, "08:00").put(id=3, status="before the dump")
        rows = "".join(f"{row['id']},{row['status']}\n" for row in unread.rows.values())
        (rig.folder / "dump.csv").write_text("id,status\n" + rows)
        unread.on(0, "15:00").put(id=1, status="after the dump")
        unread.delete(2)
        unread.put(id=20, status="after the dump")
        return unread

    def load(self, rig, *options, expect=0):
        return rig.call(
            "import", "--table", "orders", "--full", *options, "dump.csv", expect=expect
        )

    @pytest.mark.parametrize(
        "options",
        [(f"{date(0)} 10:00",), (f"{date(0)}T01:00:00Z",), ("10:00", "--date", date(0))],
    )
    def test_later_changes_win(self, rig, dumped, options):
        self.load(rig, "--as-of", *options)
        assert rig.out().days() == []
        rig.publish(1)
        rig.out().assert_mirrors(dumped, through=1)

    def test_a_date_alone_is_held_when_the_changes_come(self, rig, dumped):
        self.load(rig, "--date", date(0))
        assert "--as-of" in rig.publish(1, expect=HELD).text
        self.load(rig, "--as-of", f"{date(0)} 10:00")
        rig.publish(1)
        rig.out().assert_mirrors(dumped, through=1)

    def test_a_date_alone_is_refused_once_they_have_come(self, rig, dumped):
        rig.publish(0, expect=HELD)
        assert "--as-of" in self.load(rig, "--date", date(0), expect=HELD).text
        assert rig.out().days() == []
        self.load(rig, "--date", date(0), "--as-of", "end")
        assert rig.out().history("status")[1] == [(0, None, "old")]

    @pytest.mark.parametrize(
        "options",
        [
            ("noon",),
            ("10:00",),
            ("2999-01-01 10:00",),
            (f"{date(1)} 10:00", "--date", date(0)),
            (date(0),),
        ],
    )
    def test_a_time_that_cannot_be_right(self, rig, dumped, options):
        assert "--as-of" in self.load(rig, "--as-of", *options, expect=USAGE).text


def test_an_import_does_not_revive_the_row_of_a_truncated_shard(rig):
    east, west = (rig.table(name, into="orders") for name in ("east", "west"))
    east.on(0).put(id=1, status="x")
    east.on(1, "10:00").truncate()
    west.on(1, "11:00").put(id=1, status="y")
    rig.publish(1)
    load(rig, west, "--date", date(1))
    west.on(2).delete(1)
    rig.publish(2)
    assert rig.out().history("status") == {1: [(0, 1, "x"), (1, 2, "y")]}
