"""Which rows open and close, and what a key is."""

import pytest

from connect import TEXT, decimal, unscaled
from connectors import CONNECTORS
from database import ORDER_COLUMNS, Server, Shown
from program import HELD
from traffic import trade


def test_the_life_of_a_row(rig):
    orders = rig.table()
    orders.on(0).put(id=7, status="basket")
    orders.on(1).put(id=7, status="ordered")
    orders.on(3).delete(7)
    rig.publish(4)

    out = rig.out()
    assert out.days() == [0, 1, 2, 3, 4]
    assert [list(row.items()) for row in out.opened(0)] == [
        [("start_date", "2025-03-03"), ("end_date", "3000-12-31"), ("id", 7), ("status", "basket")]
    ]
    assert out.closed(3) == [
        {"start_date": "2025-03-04", "end_date": "2025-03-06", "id": 7, "status": "ordered"}
    ]
    assert out.history("status") == {7: [(0, 1, "basket"), (1, 3, "ordered")]}


def test_only_the_end_of_a_day_counts(rig):
    orders = rig.table()
    orders.on(0).fill(range(4), status="a")
    for status in "bcd":
        orders.on(1).put(id=0, status=status)
    for status in "ba":
        orders.put(id=1, status=status)
    orders.delete(2)
    orders.put(id=2, status="a")
    orders.put(id=3, status="a")
    orders.put(id=4, status="a")
    orders.delete(4)
    rig.publish(1)
    untouched = [(0, None, "a")]
    assert rig.out().history("status") == {
        0: [(0, 1, "a"), (1, None, "d")],
        **dict.fromkeys((1, 2, 3), untouched),
    }


def test_null_differs_from_empty_and_equals_null(rig):
    orders = rig.table()
    for day, status in enumerate([None, None, "", "", None]):
        orders.on(day).put(id=1, status=status)
    rig.publish(4)
    assert rig.out().history("status") == {1: [(0, 2, None), (2, 4, ""), (4, None, None)]}


def test_the_before_image_is_never_published(rig):
    orders = rig.table(server=Server(connector="postgresql"))
    orders.on(0).fill(range(2), status="stored")
    orders.snapshot()
    orders.server.commit()
    orders.on(1).emit("d", None, before={"id": 0, "status": "filler"})
    orders.emit("u", {"id": 1, "status": "next"}, before={"id": 1, "status": None})
    orders.emit("d", None, before={"id": 99, "status": "never seen"})
    rig.publish(1)
    assert rig.out().history("status") == {
        0: [(0, 1, "stored")],
        1: [(0, 1, "stored"), (1, None, "next")],
    }


def test_a_tombstone_beside_envelopes_deletes_nothing(rig):
    orders = rig.table()
    event = orders.on(0).put(id=1, status="a")
    orders.topic.send(event.key, None, event.timestamp + 1)
    orders.topic.send(None, None, event.timestamp + 2)
    rig.publish(1)
    assert rig.out().history() == {1: [(0, None)]}


def test_equal_values_in_other_bytes_are_no_change(rig):
    prices = rig.table(columns={"id": "long", "price": decimal(8, 2), "ratio": "double"})
    prices.on(0).put(id=1, price=unscaled(5), ratio=float("nan"))
    prices.on(1).put(id=1, price=bytes(3) + unscaled(5), ratio=float("nan"))
    rig.publish(1)
    assert rig.out().history("price", "ratio") == {1: [(0, None, "0.05", "NaN")]}


def test_keys_of_several_columns_stay_apart(rig):
    columns = {"region": "string", "code": "bytes", "line": "int", "status": TEXT}
    lines = rig.table(columns=columns)
    lines.key = ("region", "code", "line")
    parts = [("", b"x"), ("x", b""), ("x\0", b""), ("x", b"\0"), ("x", b"\0\1"), ("x", b"\xff")]
    for region, code in parts:
        for line in (-1, 0, 256):
            lines.on(0).put(region=region, code=Shown(code, code.hex()), line=line, status="a")
    lines.on(1).delete("x", Shown(b"", ""), 0)
    rig.publish(1)
    rig.out().assert_mirrors(lines, through=1)


@pytest.mark.parametrize("connector", CONNECTORS)
def test_random_statements_with_key_changes(rig, connector):
    orders = rig.table(server=Server(connector=connector))
    trade(orders, range(4), statements=300, keys=120)
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)


def test_ignored_columns_keep_the_values_they_opened_with(rig):
    orders = rig.table(columns=ORDER_COLUMNS | {"Touched": "int", "hits": "int"})
    rig.set("table orders", "ignore", "touched, hits")
    for day, status in enumerate("aabb"):
        orders.on(day).put(id=1, status=status, Touched=day, hits=10 * day)
    rig.publish(3)
    assert rig.out().history("status", "touched", "hits") == {
        1: [(0, 2, "a", 0, 0), (2, None, "b", 2, 20)]
    }


def test_an_excluded_column_is_stored_nowhere(rig):
    orders = rig.table(columns=ORDER_COLUMNS | {"pin": "string"})
    rig.set("table orders", "exclude", "pin")
    rig.set("output", "compression", "none")
    for day in range(3):
        orders.on(day).put(id=1, status="Zq8#kept", pin=f"Wx4#secret{day}")
    rig.publish(1)
    assert rig.out().history("status") == {1: [(0, None, "Zq8#kept")]}
    assert "pin" not in rig.out().opened(0)[0]
    stored = b"".join(file.read_bytes() for file in rig.folder.rglob("*") if file.is_file())
    assert b"Zq8#kept" in stored
    assert b"Wx4#secret" not in stored


def test_the_key_setting_serves_a_table_without_kafka_keys(rig, operator):
    orders = rig.table()
    orders.keyed = False
    orders.on(0).fill(range(3), status="a")
    orders.on(1).put(id=1, status="b")
    orders.delete(2)
    assert "key" in operator.hold(1, "unreadable")
    operator.pause()
    rig.set("table orders", "key", "id")
    rig.resolve("retry")
    operator.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_the_key_setting_serves_keys_that_are_plain_text(rig):
    orders = rig.table()
    orders.key_of = lambda row: row and f"order-{row['id']}".encode()
    rig.set("table orders", "key", "id")
    orders.on(0).fill(range(3), status="a")
    orders.on(1).delete(1)
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_an_update_of_the_configured_key_moves_the_row(rig):
    users = rig.table(columns={"id": "long", "login": "string"})
    rig.set("table orders", "key", "login")
    users.on(0).put(id=1, login="ann")
    users.on(1).put(id=1, login="anna")
    rig.publish(1)
    assert rig.out().history("id", key="login") == {"ann": [(0, 1, 1)], "anna": [(1, None, 1)]}


def test_a_key_column_that_does_not_exist_is_named(rig):
    rig.table().on(0).put(id=1, status="a")
    rig.set("table orders", "key", "order_no")
    assert "order_no" in rig.publish(0, expect=HELD).text
    assert rig.out().days() == []


def test_a_few_thousand_changes_among_many_more_heads(rig):
    """Their heads are looked up ahead of the fold, in batches that large rows cut short."""
    orders = rig.table()
    orders.on(0).fill(range(0, 12000, 2), status="a" * 300)
    orders.fill(range(1, 60, 2), status="b" * 100_000)
    orders.on(1).fill(range(2500), status="c")
    rig.publish(1)
    assert len(rig.out().opened(1)) == 2500
    closed = {row["id"]: row["status"] for row in rig.out().closed(1)}
    assert closed == dict.fromkeys(range(0, 2500, 2), "a" * 300) | dict.fromkeys(
        range(1, 60, 2), "b" * 100000
    )
