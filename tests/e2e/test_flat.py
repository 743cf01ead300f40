"""Formats other than Debezium's envelope."""

import pytest

from connect import LONG, TEXT, array, mapping, optional, record
from database import ORDER_COLUMNS
from days import date, instant
from program import HELD, NOT_YET

KEY = record("flat.Key", {"id": "long"})
LIFE = {1: [(0, 1, "a"), (1, 2, "b")], 2: [(0, None, "a")]}


class Feed:
    """Sends rows with metadata. All records are stamped on day 3, unless told otherwise."""

    def __init__(self, rig, fields):
        self.topic = rig.topic("flat.orders", into="orders")
        self.schema = record("flat.Value", fields)

    def send(self, key, values, at=None):
        value = None if values is None else (self.schema, {"id": key} | values)
        kafka_key = None if key is None else (KEY, {"id": key})
        return self.topic.send(kafka_key, value, at or instant(3))


def assert_life(rig):
    rig.publish(3)
    assert rig.out().history("status") == LIFE
    assert list(rig.out().opened(0)[0]) == ["start_date", "end_date", "id", "status"]


def test_bare_rows_are_dated_by_their_records_and_deleted_by_tombstones(rig):
    feed = Feed(rig, ORDER_COLUMNS)
    feed.send(1, {"status": "a"}, at=instant(0))
    feed.send(2, {"status": "a"}, at=instant(0))
    feed.send(1, {"status": "b"}, at=instant(1))
    rig.publish(1)
    feed.send(1, None, at=instant(2))
    assert_life(rig)


def test_unwrapped_events_with_added_fields_and_rewritten_deletes(rig):
    metadata = {"__op": TEXT, "__source_ts_ms": LONG, "__ts_ms": LONG, "__lsn": LONG}
    feed = Feed(rig, ORDER_COLUMNS | metadata | {"__deleted": TEXT})

    def change(key, status, day, lsn, op):
        times = {"__source_ts_ms": instant(day), "__ts_ms": instant(3), "__lsn": lsn}
        deleted = "true" if op == "d" else "false"
        return feed.send(key, {"status": status, "__op": op, "__deleted": deleted} | times)

    change(1, "a", 0, 97, "c")
    change(2, "a", 0, 98, "c")
    superseded = change(1, "x", 1, 99, "u")
    change(1, "b", 1, 100, "u")
    rig.broker.send(superseded)
    change(1, None, 2, 101, "d")
    feed.send(1, None)
    assert_life(rig)


def test_the_deleted_flag_alone_marks_a_delete(rig):
    feed = Feed(rig, ORDER_COLUMNS | {"__deleted": TEXT})
    for key, status, day in ((1, "a", 0), (2, "a", 0), (1, "b", 1), (1, "b", 2)):
        feed.send(key, {"status": status, "__deleted": str(day == 2).lower()}, at=instant(day))
    assert_life(rig)


def test_ticdc(rig):
    extension = {"_tidb_op": "string", "_tidb_commit_ts": "long"}
    feed = Feed(rig, ORDER_COLUMNS | extension | {"_tidb_commit_physical_time": "long"})

    def change(key, status, day, logical):
        commit = {"_tidb_commit_ts": instant(day) << 18 | logical, "_tidb_op": "u" if day else "c"}
        values = commit | {"status": status, "_tidb_commit_physical_time": instant(day)}
        return feed.send(key, values, at=instant(day + 1, "01:00"))

    change(1, "a", 0, 0)
    change(2, "a", 0, 1)
    superseded = change(1, "x", 1, 0)
    change(1, "b", 1, 1)
    rig.broker.send(superseded)
    feed.send(1, None, at=instant(2))
    assert_life(rig)


@pytest.mark.parametrize("key", [None, "id"])
def test_ticdc_with_old_values(rig, key):
    """With avro-include-before-value a delete has a value, also without the TiDB extension."""
    before = optional(record("flat.Before", ORDER_COLUMNS))
    feed = Feed(rig, ORDER_COLUMNS | {"_ticdc_before": before, "_tidb_op": "string"})
    if key:
        rig.set("table orders", "key", key)

    def change(op, day, key, status, old=None):
        old_row = old and {"id": key, "status": old}
        feed.send(key, {"status": status, "_tidb_op": op, "_ticdc_before": old_row}, instant(day))

    change("c", 0, 1, "a")
    change("c", 0, 2, "a")
    change("u", 1, 1, "b", old="a")
    change("d", 2, 1, "b", old="b")
    assert_life(rig)


GOLDENGATE = dict.fromkeys(("table", "op_type", "op_ts", "current_ts", "pos"), "string") | {
    "primary_keys": array("string"),
    "tokens": mapping("string"),
}


def goldengate(op, day, offset):
    return {
        "table": "SHOP.ORDERS",
        "op_type": op,
        "op_ts": f"{date(day)} 20:30:00.000000",
        "current_ts": f"{date(3)}T12:00:00.{offset:06}",
        "pos": f"{3:010}{offset:010}",
        "primary_keys": ["id"],
        "tokens": {},
    }


def test_goldengate_row_format(rig):
    feed = Feed(rig, GOLDENGATE | {"id": LONG, "status": TEXT})
    feed.send(1, goldengate("I", 0, 10) | {"status": "a"})
    feed.send(2, goldengate("I", 0, 20) | {"status": "a"})
    superseded = feed.send(1, goldengate("U", 1, 30) | {"status": "x"})
    feed.send(1, goldengate("U", 1, 40) | {"status": "b"})
    rig.broker.send(superseded)
    feed.send(1, goldengate("D", 2, 50) | {"status": "b"})
    assert_life(rig)
    feed.send(None, goldengate("T", 4, 60), at=instant(5))
    rig.publish(4)
    assert rig.out().history()[2] == [(0, 4)]


def test_goldengate_op_format_with_missing_columns(rig):
    flags = {"id_isMissing": "boolean", "status_isMissing": "boolean"}
    columns = record("flat.columns", {"id": LONG, "status": TEXT} | flags)
    feed = Feed(rig, GOLDENGATE | {"before": optional(columns), "after": optional("columns")})

    def row(key, status):
        return {"id": key, "status": status, "id_isMissing": False, "status_isMissing": not status}

    feed.send(1, goldengate("I", 0, 10) | {"after": row(1, "a")})
    feed.send(2, goldengate("I", 0, 20) | {"after": row(2, "a")})
    feed.send(1, goldengate("U", 1, 30) | {"after": row(1, "b")})
    feed.send(2, goldengate("U", 1, 40) | {"after": row(2, None)})
    feed.send(1, goldengate("D", 2, 50) | {"before": row(1, None)})
    assert_life(rig)


@pytest.fixture
def mapped(rig):
    for setting, field in (("op", "action"), ("time", "happened"), ("position", "log, entry")):
        rig.set("table orders", setting, field)
    fields = {"action": "string", "happened": "long", "log": "int", "entry": "long"}
    feed = Feed(rig, fields | ORDER_COLUMNS)

    def change(action, key, status, day, position):
        metadata = dict(zip(fields, (action, instant(day), *position), strict=True))
        return feed.send(key, metadata | {"status": status})

    return change


def test_any_format_is_mapped_by_settings(rig, mapped):
    mapped("INSERT", 1, "a", 0, (1, 1))
    mapped("insert", 2, "a", 0, (1, 2))
    superseded = mapped("UPDATE", 1, "x", 1, (1, 900))
    mapped("UPDATE", 1, "b", 1, (2, 1))
    rig.broker.send(superseded)
    mapped("DELETE", 1, "b", 2, (2, 2))
    assert_life(rig)


def test_an_unknown_operation_is_not_guessed_at(rig, mapped):
    mapped("FROBNICATE", 1, "a", 0, (1, 1))
    assert "unreadable" in rig.publish(3, expect=HELD).text


def test_the_source_of_a_flat_format_is_its_topic(rig):
    feed = Feed(rig, ORDER_COLUMNS)
    feed.send(1, {"status": "a"}, at=instant(0))
    rig.table("users").on(1).put(id=1)
    assert "flat.orders" in rig.call("run", "--until", date(0), expect=NOT_YET).text
    feed.send(1, {"status": "b"}, at=instant(1))
    rig.call("run", "--until", date(0))
    assert rig.out().days() == [0]


def test_columns_named_before_and_after_make_no_envelope(rig):
    feed = Feed(rig, {"id": "long", "before": TEXT, "after": TEXT, "__deleted": "boolean"})
    for day in range(2):
        feed.send(1, {"before": "x", "after": "y", "__deleted": day == 1}, at=instant(day))
    rig.publish(1)
    assert rig.out().history("before", "after") == {1: [(0, 1, "x", "y")]}


def test_an_envelope_without_op_waits_to_be_told_the_nested_field(rig):
    images = {"before": optional(record("flat.Row", ORDER_COLUMNS)), "after": optional("Row")}
    feed = Feed(rig, images | {"meta": record("flat.Meta", {"action": "string"})})
    row = {"id": 1, "status": "a"}
    feed.send(1, {"after": row, "meta": {"action": "insert"}}, at=instant(0))
    feed.send(1, {"before": row, "meta": {"action": "delete"}}, at=instant(1))
    assert "no `op`; set op = FIELD" in rig.publish(1, expect=HELD).text
    rig.set("table orders", "op", "meta.action")
    rig.resolve("retry")
    rig.publish(1)
    assert rig.out().history("status") == {1: [(0, 1, "a")]}
