"""Large values that PostgreSQL leaves out of an update because they did not change."""

import base64
import json
import shutil
from dataclasses import replace

import pytest

from connect import TEXT, array, debezium, mapping, optional
from database import ORDER_COLUMNS, PLACEHOLDER, Server, Shown, Unchanged
from days import date, instant
from program import HELD

JSON = debezium("data.Json", "string")
AS_BYTES = PLACEHOLDER.encode()
AN_ID = "11111111-2222-3333-4444-555555555555"
# Each column's schema, a value, and its placeholder.
KINDS = {
    "text": ("string", "long", PLACEHOLDER),
    "json": (JSON, "[1]", PLACEHOLDER),
    "bytea": ("bytes", Shown(b"\1", "01"), AS_BYTES),
    "texts": (array("string"), Shown(["a"], '["a"]'), [PLACEHOLDER]),
    "jsons": (array(["null", JSON]), Shown([None], "[null]"), [PLACEHOLDER]),
    "byteas": (array("bytes"), Shown([b"\1"], '["01"]'), [AS_BYTES]),
    "ints": (array(["null", "int"]), Shown([1], "[1]"), list(AS_BYTES)),
    "bigints": (array("long"), Shown([2], "[2]"), list(AS_BYTES)),
    "dates": (array(debezium("time.Date", "int")), Shown([0], '["1970-01-01"]'), list(AS_BYTES)),
    "uuids": (
        array(debezium("data.Uuid", "string")),
        Shown([AN_ID], f'["{AN_ID}"]'),
        ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"],
    ),
    "hstore": (JSON, '{"k":"v"}', json.dumps({PLACEHOLDER: PLACEHOLDER}, separators=(",", ":"))),
    "hstore_map": (mapping("string"), Shown({"k": "v"}, '{"k":"v"}'), {PLACEHOLDER: PLACEHOLDER}),
}


@pytest.fixture
def pages(rig):
    columns = ORDER_COLUMNS | {"body": TEXT}
    return rig.table(columns=columns, server=Server(connector="postgresql"))


def test_a_placeholder_of_each_type(rig, pages):
    pages.alter(ORDER_COLUMNS | {name: optional(kind[0]) for name, kind in KINDS.items()})
    unchanged = {name: Unchanged(kind[2]) for name, kind in KINDS.items()}
    pages.on(0).put(id=1, status="a", **{name: kind[1] for name, kind in KINDS.items()})
    rig.publish(0)
    pages.on(1).put(id=1, **unchanged)
    pages.on(2).put(id=1, status="b", **unchanged)
    rig.publish(2)
    rig.out().assert_mirrors(pages, through=2)
    assert not rig.out().manifest(2).get("unavailable")


@pytest.mark.parametrize("raw", [AS_BYTES, b"\xfb\xff<same>"], ids=["default", "hex-setting"])
def test_a_placeholder_in_each_binary_handling_mode(rig, pages, raw):
    if raw != AS_BYTES:
        rig.set("source", "placeholder", "hex:" + raw.hex().upper())
    forms = {
        "text": raw.decode(errors="replace"),
        "hex": raw.hex(),
        "base64": base64.b64encode(raw).decode(),
        "url_safe": base64.urlsafe_b64encode(raw).decode(),
    }
    lists = {f"{name}_list": [form] for name, form in forms.items()}
    pages.alter(
        ORDER_COLUMNS
        | dict.fromkeys(forms, TEXT)
        | dict.fromkeys(lists, array("string"))
        | {"bytes": "bytes"}
    )
    alike = {name: form[1:] + form[0] for name, form in forms.items()}
    pages.on(0).put(
        id=1, bytes=Shown(b"\1", "01"), **alike, **dict.fromkeys(lists, Shown(["a"], '["a"]'))
    )
    sent = forms | lists | {"bytes": raw}
    pages.on(1).put(id=1, status="b", **{name: Unchanged(form) for name, form in sent.items()})
    rig.publish(1)
    rig.out().assert_mirrors(pages, through=1)


def test_the_latest_real_value_of_the_same_day_serves(rig, pages):
    pages.on(0).fill(range(2), body="draft")
    for key, body in enumerate(["final", None]):
        pages.on(1).put(id=key, body=body)
        pages.put(id=key, status="a", body=Unchanged())
        pages.put(id=key, status="b", body=Unchanged())
    rig.publish(1)
    rig.out().assert_mirrors(pages, through=1)


@pytest.mark.parametrize("header_form", ["json", "struct", "avro"])
def test_a_value_follows_its_row_through_key_changes(rig, pages, header_form):
    pages.header_form = header_form
    pages.on(0).put(id=9, body="ninth")
    pages.put(id=2, body="second")
    rig.publish(0)
    for old, new in ((9, 5), (2, 9), (5, 2)):
        pages.on(1).change_key(old, id=new, body=Unchanged())
    pages.on(2).change_key(2, id=1, body=Unchanged())
    rig.publish(2)
    rig.out().assert_mirrors(pages, through=2)


@pytest.mark.parametrize("header_form", ["json", "struct"])
def test_a_header_of_text_names_an_old_key_of_two_columns(rig, pages, header_form):
    pages.header_form = header_form
    pages.key = ("id", "status")
    for status in ("a", "a,b={c}"):
        pages.on(0).put(id=2, status=status, body=f"of {status}")
    pages.on(1).change_key((2, "a,b={c}"), id=3, body=Unchanged())
    rig.publish(1)
    assert [(row["id"], row["body"]) for row in rig.out().opened(1)] == [(3, "of a,b={c}")]


def test_with_no_earlier_value_it_holds_and_a_skip_makes_it_null(rig, pages):
    with rig.broker.withholding():
        pages.on(-1).fill(range(2), body="never sent")
    pages.on(0).fill(range(2), status="a", body=Unchanged())
    assert "partial" in rig.publish(0, expect=HELD).text
    rig.resolve("skip")
    rig.publish(0)
    assert rig.out().history("body") == {0: [(0, None, None)], 1: [(0, None, None)]}
    assert rig.out().manifest(0)["unavailable"] == 2


def test_a_late_value_reaches_the_placeholders_after_it(rig, pages):
    pages.on(0).put(id=1, body="old")
    with rig.broker.withholding() as late:
        pages.on(1).put(id=1, body="new")
    pages.on(2).put(id=1, status="b", body=Unchanged())
    rig.publish(2)
    rig.broker.send(*late, at=instant(3))
    rig.publish(2)
    rig.out().assert_mirrors(pages, through=2)


def test_an_ignored_column_is_filled_from_a_change_that_opened_nothing(rig, pages):
    rig.set("table orders", "ignore", "body")
    pages.on(0).put(id=1, status="a", body="first")
    pages.on(1).put(id=1, body="second")
    pages.on(2).put(id=1, status="b", body=Unchanged())
    rig.publish(2)
    assert rig.out().history("body") == {1: [(0, 2, "first"), (2, None, "second")]}


def test_text_that_merely_resembles_the_placeholder_is_kept(rig, pages):
    for day, body in enumerate(["a", f" {PLACEHOLDER}", PLACEHOLDER[:-1], PLACEHOLDER * 2]):
        pages.on(day).put(id=1, body=body)
    rig.publish(3)
    rig.out().assert_mirrors(pages, through=3)


def test_no_value_is_taken_from_a_row_that_was_deleted_or_truncated_that_day(rig):
    orders = rig.table(
        columns=ORDER_COLUMNS | {"body": TEXT}, server=Server(connector="postgresql")
    )
    orders.on(0).fill(range(2), body="of the former row")
    orders.on(1).delete(0)
    orders.put(id=0, body=Unchanged())
    orders.on(2).put(id=1, body="of the former row, edited")
    orders.truncate()
    orders.put(id=1, body=Unchanged())
    rig.set("table orders", "always_skip", "partial")
    rig.publish(2)
    assert rig.out().history("body") == {
        0: [(0, 1, "of the former row"), (1, 2, None)],
        1: [(0, 2, "of the former row"), (2, None, None)],
    }


def test_a_row_that_is_dated_backwards_takes_what_a_later_date_wrote(rig):
    columns = ORDER_COLUMNS | {"body": TEXT, "edited": TEXT}
    pages = rig.table(columns=columns, server=Server(connector="postgresql"))
    rig.set("table orders", "time", "edited")
    pages.on(0).put(id=1, body="first", edited=date(0))
    pages.on(2).put(id=1, body="second", edited=date(2))
    pages.on(3).put(id=1, status="backdated", body=Unchanged(), edited=date(1))
    rig.publish(3)
    for _ in ("published", "restored"):
        assert rig.out().history("body") == {1: [(0, 1, "first"), (1, None, "second")]}
        shutil.rmtree(rig.folder / "state")
        rig.call("restore")
        rig.call("replay", "--date", date(0), "--from-state")


@pytest.mark.parametrize("restate", ["1d", "30d"])
def test_a_row_that_moved_from_an_erased_key_keeps_its_values(rig, restate):
    rig.set("calendar", "restate", restate)
    pages = rig.table(columns=ORDER_COLUMNS | {"body": TEXT}, server=Server(connector="postgresql"))
    pages.on(0).put(id=1, body="text")
    pages.on(1).change_key(1, id=2, body=Unchanged())
    pages.change_key(2, id=3, body=Unchanged())
    pages.put(id=3, status="edited", body=Unchanged())
    rig.publish(4)
    rig.call("erase", "--table", "orders", "1")
    for _ in range(2):
        rig.call("replay", "--date", date(0))
        assert rig.out().history("status", "body") == {3: [(1, None, "edited", "text")]}


def test_a_move_from_before_a_snapshot_does_not_take_the_row_that_was_read_in_its_place(rig):
    pages = rig.table(columns=ORDER_COLUMNS | {"body": TEXT}, server=Server(connector="postgresql"))
    pages.on(0).put(id=1, body="moves")
    with rig.broker.withholding() as backlog:
        pages.on(1, "10:00:01").change_key(1, id=2, body=Unchanged())
        pages.put(id=1, body="takes its place")
    pages.on(1, "10:00:02").snapshot()
    rig.broker.send(*backlog, at=instant(1, "10:00:03"))
    rig.publish(1)
    rig.out().assert_mirrors(pages, through=1)


def test_a_copy_in_an_added_partition_is_filled_like_its_original(rig):
    pages = rig.table(columns=ORDER_COLUMNS | {"body": TEXT}, server=Server(connector="postgresql"))
    pages.topic.partition = 0
    pages.on(0).put(id=1, body="text")
    original = pages.on(1).put(id=1, status="edited", body=Unchanged())
    for status in ("again", "and again"):
        pages.on(2).put(id=1, status=status, body=Unchanged())
    rig.publish(2)
    # An incremental read brings the new partition's date forward, but not its position.
    with rig.broker.withholding():
        pages.on(0).put(id=2, body="other")
    pages.topic.partition = 2
    pages.on(3).emit("r", pages.rows[(2,)], snapshot="incremental")
    rig.broker.send(replace(original, partition=2), at=instant(3, "13:00"))
    rig.publish(3)
    assert rig.out().history("status", "body")[1] == [
        (0, 1, None, "text"),
        (1, 2, "edited", "text"),
        (2, None, "and again", "text"),
    ]
