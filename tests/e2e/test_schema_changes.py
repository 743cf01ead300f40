"""Columns that are added, dropped, reordered, renamed and widened."""

import shutil

import pytest

from connect import TEXT, Default, array, debezium, decimal, mapping, optional, record, unscaled
from database import ORDER_COLUMNS, Unchanged
from days import instant
from program import HELD


def column_names(out, day):
    return [column["name"] for column in out.manifest(day)["columns"]][2:]


@pytest.fixture
def orders(rig):
    """Keys 0 to 2, published for day 0."""
    table = rig.table()
    table.on(0).fill(range(3), status="a")
    rig.publish(0)
    return table


def test_an_added_column_is_appended_from_its_date_on(rig, orders):
    orders.alter({"Coupon": TEXT} | ORDER_COLUMNS)
    orders.on(2).put(id=0)
    orders.put(id=1, Coupon="SPRING")
    rig.publish(3)
    out = rig.out()
    out.assert_mirrors(orders, through=3)
    assert column_names(out, 1) == ["id", "status"]
    assert column_names(out, 2) == column_names(out, 3) == ["id", "status", "coupon"]
    assert out.revisions() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("field", "default", "shown", "other"),
    [
        (Default("string", "web"), "web", "web", "shop"),
        (optional("long", 10), 10, 10, None),
        (Default(decimal(5, 2), "\u0000ú"), unscaled(250), "2.50", unscaled(0)),
    ],
    ids=["required", "optional", "decimal"],
)
def test_old_rows_have_an_added_columns_default(rig, orders, field, default, shown, other):
    orders.alter(ORDER_COLUMNS | {"extra": field})
    orders.on(1).put(id=0, extra=default)
    orders.put(id=1, extra=other)
    rig.publish(1)
    assert [(row["id"], row["extra"]) for row in rig.out().closed(1)] == [(1, shown)]
    assert [row["id"] for row in rig.out().opened(1)] == [1]
    assert rig.out().revisions() == [1, 1]


def test_the_default_setting_overrides_the_schema(rig, orders):
    rig.set("table orders", "default.channel", "phone")
    orders.alter(ORDER_COLUMNS | {"channel": Default("string", "web")})
    orders.on(1).put(id=0, channel="phone")
    orders.put(id=1, channel="web")
    rig.publish(1)
    assert [(row["id"], row["channel"]) for row in rig.out().closed(1)] == [(1, "phone")]


def test_a_later_default_does_not_reach_old_rows(rig, orders):
    for day, default in ((1, 1), (2, 2)):
        orders.alter(ORDER_COLUMNS | {"rank": Default("int", default)})
        orders.on(day).put(id=10 + day, rank=default)
    orders.on(3).put(id=0, status="b", rank=1)
    rig.publish(3)
    assert [(row["id"], row["rank"]) for row in rig.out().closed(3)] == [(0, 1)]


def test_a_dropped_column_stays(rig, orders):
    orders.alter({"id": "long"})
    orders.on(1).put(id=0)
    orders.put(id=3)
    rig.publish(1)
    history = rig.out().history("status")
    assert (history[0], history[3]) == ([(0, None, "a")], [(1, None, None)])
    assert column_names(rig.out(), 1) == ["id", "status"]


def test_reordering_and_a_change_of_case_change_nothing(rig, orders):
    orders.alter({"STATUS": TEXT, "id": "long"})
    orders.on(1).put(id=0, STATUS="a")
    orders.put(id=1, STATUS="b")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    assert column_names(rig.out(), 1) == ["id", "status"]


def test_a_column_of_another_type_in_the_same_place_is_no_rename(rig, orders):
    orders.alter({"id": "long", "weight": optional("double")})
    orders.on(1).put(id=0, weight=1.5)
    rig.publish(1)
    assert rig.out().history("status", "weight")[0] == [(0, 1, "a", None), (1, None, None, "1.5")]


INT16 = {"type": "int", "connect.type": "int16"}
DATE, MILLIS = debezium("time.Date", "int"), debezium("time.Timestamp", "long")
MICROS = debezium("time.MicroTimestamp", "long")
# The schema and one value before, the same after, and then the Hive type and the published value.
WIDENINGS = {
    "small": (INT16, -5, "int", -5, "int", -5),
    "count": ("int", 5, "long", 5, "bigint", 5),
    "narrowed": ("long", 5, "int", 5, "bigint", 5),
    "ratio": ("float", 0.25, "double", 0.25, "double", "0.25"),
    "price": (decimal(5, 1), unscaled(15), decimal(9, 3), unscaled(1500), "decimal(9,3)", "1.500"),
    "total": ("int", 7, decimal(14, 2), unscaled(700), "decimal(14,2)", "7.00"),
    "due": (DATE, 1, MILLIS, 86_400_000, "timestamp", "1970-01-02 00:00:00"),
    "seen": (MILLIS, 1500, MICROS, 1_500_000, "timestamp", "1970-01-01 00:00:01.5"),
    "nullable": ("string", "x", TEXT, "x", "string", "x"),
}


def test_widening_keeps_the_values_and_opens_no_version(rig):
    old_types, old_row, new_types, new_row, hive_types, shown = (
        dict(zip(WIDENINGS, part, strict=True)) for part in zip(*WIDENINGS.values(), strict=True)
    )
    table = rig.table(columns={"id": "long"} | old_types)
    table.on(0).put(id=1, **old_row)
    rig.publish(0)
    table.alter({"id": "long"} | new_types)
    table.on(1).put(id=1, **new_row)
    table.on(2).delete(1)
    rig.publish(2)
    assert rig.out().history(*WIDENINGS) == {1: [(0, 2, *shown.values())]}
    assert {c["name"]: c["type"] for c in rig.out().manifest(2)["columns"][3:]} == hive_types


@pytest.mark.parametrize(
    ("old", "new", "value"),
    [("long", "double", 1.0), ("boolean", "int", 1), (decimal(38, 0), decimal(38, 2), unscaled(1))],
    ids=["long to double", "boolean to int", "past 38 digits"],
)
def test_what_could_lose_something_is_no_widening(rig, old, new, value):
    table = rig.table(columns={"id": "long", "amount": optional(old)})
    table.on(0).put(id=1)
    table.alter({"id": "long", "amount": optional(new)})
    table.on(1).put(id=1, amount=value)
    assert "type.amount" in rig.publish(1, expect=HELD).text
    assert rig.out().days() == [0]


@pytest.mark.parametrize(
    ("wider", "encode"), [("long", int), (decimal(20, 0), unscaled)], ids=["bigint", "decimal"]
)
def test_a_widened_key_still_finds_its_rows(rig, wider, encode):
    orders = rig.table(columns={"id": "int", "status": TEXT})
    orders.on(0).put(id=-7, status="a")
    rig.publish(0)
    orders.alter({"id": wider, "status": TEXT})
    orders.rows = {(encode(-7),): orders.rows[(-7,)]}
    orders.on(1).put(id=encode(-7), status="b")
    orders.put(id=encode(2**40), status="a")
    rig.publish(1)
    assert [(int(row["id"]), row["status"]) for row in rig.out().closed(1)] == [(-7, "a")]
    assert {int(row["id"]) for row in rig.out().opened(1)} == {-7, 2**40}


def test_a_renamed_key_column_still_finds_its_rows(rig, orders):
    rig.set("table orders", "rename.order_id", "id")
    orders.alter({"order_id": "long", "status": TEXT})
    orders.key = ("order_id",)
    orders.on(1).put(order_id=1, status="b")
    rig.publish(1)
    assert rig.out().history("status")[1] == [(0, 1, "a"), (1, None, "b")]


def test_a_late_change_brings_a_column_to_earlier_dates(rig, orders):
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    with rig.broker.withholding() as late:
        orders.on(1).put(id=0, note="early")
    orders.on(3).put(id=1, note="later")
    rig.publish(3)
    assert column_names(rig.out(), 2) == ["id", "status"]
    rig.broker.send(*late, at=instant(4))
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)
    assert column_names(rig.out(), 2) == ["id", "status", "note"]


def test_a_default_may_be_a_symbol_or_nested(rig, orders):
    size = {"type": "enum", "name": "Size", "symbols": ["S", "M"]}
    point = record("Point", {"x": "int", "label": TEXT})
    defaults = {
        "size": (size, "M", "M"),
        "tags": (array(["null", "string"]), [None], "[null]"),
        "counts": (mapping(["int", "string"]), {"a": 1, "b": 2}, '{"a":1,"b":2}'),
        "point": (point, {"x": 3, "label": None}, '{"x":3,"label":null}'),
    }
    orders.alter(ORDER_COLUMNS | {name: Default(*case[:2]) for name, case in defaults.items()})
    values = {name: case[1] for name, case in defaults.items()}
    orders.on(1).put(id=0, **values)
    orders.put(id=1, status="b", **values)
    rig.publish(1)
    [row] = rig.out().closed(1)
    assert [row[name] for name in ("id", *defaults)] == [1, *(c[2] for c in defaults.values())]


def test_a_default_that_does_not_fit_its_column_is_a_hold(rig, orders):
    rig.set("table orders", "type.rank", "tinyint")
    orders.alter(ORDER_COLUMNS | {"rank": Default("int", 1000)})
    orders.on(1).put(id=0, rank=1)
    assert "Set `default.rank = VALUE`" in rig.publish(1, expect=HELD).text
    rig.set("table orders", "default.rank", "high")
    assert "default.rank is not a value of the column's type" in rig.publish(1, expect=HELD).text
    rig.set("table orders", "default.rank", "9")
    rig.publish(1)
    assert [(row["id"], row["rank"]) for row in rig.out().closed(1)] == [(0, 9)]


def test_a_column_can_be_excluded_before_it_is_added(rig, orders):
    rig.set("table orders", "exclude", "pin")
    orders.alter(ORDER_COLUMNS | {"pin": TEXT})
    orders.on(1).put(id=0, status="b", pin="1234")
    rig.publish(1)
    assert column_names(rig.out(), 1) == ["id", "status"]


def test_a_column_that_comes_again_does_not_bring_its_values(rig, orders):
    orders.alter({"id": "long"})
    orders.on(1).put(id=0)
    orders.put(id=3)
    rig.publish(1)
    orders.alter({"id": "long", "status": optional("string", "new")})
    orders.on(2).put(id=1, status="a")
    orders.on(3).delete(2)
    rig.publish(3)
    history = {
        0: [(0, 2, "a"), (2, None, "new")],
        1: [(0, None, "a")],
        2: [(0, 2, "a"), (2, 3, "new")],
        3: [(1, 2, None), (2, None, "new")],
    }
    assert rig.out().history("status") == history
    rig.call("verify")
    shutil.rmtree(rig.folder / "state")
    rig.call("restore", "--table", "orders")
    orders.on(4).delete(0)
    rig.publish(4)
    assert rig.out().history("status") == history | {0: [(0, 2, "a"), (2, 4, "new")]}
    assert rig.out().revisions() == [1] * 5


def test_a_column_can_go_and_come_again_within_a_date_and_twice(rig, orders):
    for day in (1, 2):
        orders.on(day, "09:00").put(id=day, status="early")
        orders.alter({"id": "long"})
        orders.on(day, "10:00").put(id=9)
        orders.alter(ORDER_COLUMNS)
        orders.on(day, "11:00").put(id=0, status=f"day {day}")
    rig.publish(2)
    assert rig.out().history("status") == {
        0: [(0, 1, "a"), (1, 2, "day 1"), (2, None, "day 2")],
        1: [(0, 1, "a"), (1, None, None)],
        2: [(0, 1, "a"), (1, None, None)],
        9: [(1, None, None)],
    }


def test_a_late_change_shows_that_a_column_had_been_dropped(rig, orders):
    orders.alter({"id": "long"})
    with rig.broker.withholding() as late:
        orders.on(1).put(id=0)
    orders.alter(ORDER_COLUMNS)
    for day in (2, 3):
        orders.on(day).put(id=1, status=f"day {day}")
    rig.publish(3)
    rig.broker.send(*late, at=instant(4))
    rig.publish(3)
    assert rig.out().history("status")[2] == [(0, 2, "a"), (2, None, None)]


def test_a_placeholder_does_not_bring_back_a_dropped_value(rig, orders):
    orders.alter({"id": "long"})
    orders.on(1).put(id=0)
    orders.alter({"id": "long", "status": optional("string", "new")})
    for key in (0, 1):
        orders.put(id=key, status=Unchanged())
    rig.publish(1)
    assert [row["status"] for row in rig.out().opened(1)] == ["new"] * 3


def test_old_events_and_reads_without_a_column_do_not_drop_it(rig, orders):
    old = orders.on(1).put(id=0, status="b")
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    orders.put(id=1, note="kept")
    rig.broker.send(old, at=instant(2))
    orders.alter(ORDER_COLUMNS)
    orders.on(2).server.commit()
    orders.emit("r", orders.rows[(0,)], snapshot="incremental")
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    orders.on(3).put(id=2, note="new")
    rig.publish(3)
    assert rig.out().history("note")[1] == [(0, 1, None), (1, None, "kept")]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (Default(MILLIS, 0), 1500),
        (Default(debezium("data.Uuid", "string"), "00000000-0000-0000-0000-000000000000"), "f0"),
    ],
    ids=["epoch", "zero UUID"],
)
def test_a_default_that_may_stand_in_for_a_computed_one_is_a_hold(rig, orders, field, value):
    orders.alter(ORDER_COLUMNS | {"made": field})
    orders.on(1).put(id=0, made=value)
    assert "`default.made = null`" in rig.publish(1, expect=HELD).text
    rig.set("table orders", "default.made", "null")
    rig.publish(1)
    assert [(row["id"], row["made"]) for row in rig.out().closed(1)] == [(0, None)]


def test_such_a_default_is_no_hold_until_a_row_would_read_as_it(rig):
    columns = ORDER_COLUMNS | {"made": Default(MILLIS, 0)}
    orders = rig.table(columns=columns)
    orders.on(0).put(id=0, made=1500)
    orders.alter(ORDER_COLUMNS)
    orders.on(1).put(id=1)
    rig.publish(1)
    orders.alter(columns)
    orders.on(2).put(id=1, made=2000)
    assert "default.made" in rig.publish(2, expect=HELD).text
    rig.set("table orders", "default.made", "null")
    rig.publish(2)
    assert rig.out().history("made")[0] == [(0, 2, "1970-01-01 00:00:01.5"), (2, None, None)]


def test_a_boolean_is_a_smallint_in_a_snapshot(rig):
    users = rig.table(columns={"id": "long", "active": "boolean"})
    users.on(0).put(id=1, active=True)
    rig.publish(0)
    users.alter({"id": "long", "active": INT16})
    users.rows[(1,)]["active"] = 1
    users.on(1).snapshot()
    users.alter({"id": "long", "active": "boolean"})
    users.on(2).put(id=1, active=False)
    rig.publish(2)
    assert rig.out().opened(1) == []
    assert [row["active"] for row in rig.out().closed(2) + rig.out().opened(2)] == [1, 0]
    assert rig.out().manifest(2)["columns"][-1]["type"] == "smallint"
    rig.call("verify")


def test_only_json_is_compared_without_its_spacing(rig):
    docs = rig.table(columns={"id": "long", "body": debezium("data.Json", "string"), "text": TEXT})
    tight, spaced = '{"a":[1,"x y"]}', '{"a": [1, "x y"]}'
    docs.on(0).fill(range(3), body=tight, text=tight)
    docs.on(1).put(id=0, body=spaced)
    docs.put(id=1, text=spaced)
    docs.put(id=2, body='{"a":[1,"xy"]}')
    rig.publish(1)
    assert [row["id"] for row in rig.out().opened(1)] == [1, 2]
