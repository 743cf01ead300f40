"""Which business date a change belongs to."""

import datetime as dt

import pytest

from connect import TEXT, debezium, optional
from database import ORDER_COLUMNS, Server
from days import date, day_of, instant
from program import HELD


def utc_ms(text):
    return int(dt.datetime.fromisoformat(f"{text}Z").timestamp()) * 1000


@pytest.mark.parametrize(
    ("zone", "day_start", "business_date", "begins"),
    [
        ("UTC", "00:00", "2024-02-29", "2024-02-29 00:00"),
        ("Asia/Kolkata", "06:30", "2025-01-01", "2025-01-01 01:00"),
        ("Pacific/Kiritimati", "00:00", "2025-01-01", "2024-12-31 10:00"),
        ("Europe/Berlin", "02:30", "2025-03-30", "2025-03-30 01:00"),  # 02:30 is skipped
        ("Europe/Berlin", "02:30", "2024-10-27", "2024-10-27 00:30"),  # 02:30 comes twice
        ("America/Santiago", "00:00", "2024-09-08", "2024-09-08 04:00"),  # midnight is skipped
    ],
)
def test_a_date_begins_at_one_millisecond(rig, zone, day_start, business_date, begins):
    rig.set("calendar", "timezone", zone)
    rig.set("calendar", "day_start", day_start)
    orders = rig.table()
    for key, offset_ms in enumerate((-1, 0, 45 * 60_000)):
        orders.at(utc_ms(begins) + offset_ms).put(id=key)
    day = day_of(business_date)
    rig.publish(day)
    assert rig.out().history() == {0: [(day - 1, None)], 1: [(day, None)], 2: [(day, None)]}


def test_the_time_falls_back_from_the_source_to_the_envelope_to_the_record(rig):
    orders = rig.table()
    cases = [(instant(0), instant(1)), (0, instant(1)), (instant(4), instant(1)), (0, None)]
    for key, (source_ms, envelope_ms) in enumerate(cases):
        orders.server.commit()
        times = {"source": {"ts_ms": source_ms}, "envelope": {"ts_ms": envelope_ms}}
        orders.on(2).emit("c", {"id": key}, **times)
    rig.publish(2)
    assert rig.out().history() == {0: [(0, None)], 1: [(1, None)], 2: [(1, None)], 3: [(2, None)]}


def test_oracle_is_dated_by_the_commit(rig):
    orders = rig.table(server=Server(connector="oracle"))
    orders.on(0).put(id=1)
    orders.server.commit()
    times = {"ts_ms": instant(0, "23:50"), "commit_ts_ms": instant(1, "00:10")}
    orders.on(1, "00:10").emit("c", {"id": 2}, source=times)
    rig.publish(1)
    assert rig.out().history() == {1: [(0, None)], 2: [(1, None)]}


@pytest.mark.parametrize(
    ("kind", "last_of_day_0", "first_of_day_1"),
    [
        (debezium("time.Date", "int"), 20150, 20151),
        (
            debezium("time.Timestamp", "long"),
            utc_ms("2025-03-03 23:59:59"),
            utc_ms("2025-03-04 00:00"),
        ),
        (
            debezium("time.ZonedTimestamp", "string"),
            "2025-03-03T14:59:59.999Z",
            "2025-03-03T15:00:00Z",
        ),
        ("string", "2025-03-03 23:59:59", "2025-03-04 00:00:00"),
    ],
    ids=["date", "local", "zoned", "text"],
)
def test_a_table_dated_by_its_own_column(rig, kind, last_of_day_0, first_of_day_1):
    orders = rig.table(columns=ORDER_COLUMNS | {"edited": optional(kind)})
    rig.set("table orders", "time", "edited")
    orders.on(2).put(id=1, edited=last_of_day_0)
    orders.put(id=2, edited=first_of_day_1)
    orders.put(id=3, edited=None)
    orders.on(3).delete(1)
    rig.publish(3)
    assert rig.out().history() == {1: [(0, 3)], 2: [(1, None)], 3: [(2, None)]}


def test_first_date_gathers_earlier_changes_or_adds_empty_dates(rig):
    orders, users = rig.table(), rig.table("users")
    rig.set("calendar", "first_date", date(2))
    rig.set("table users", "first_date", date(-1))
    for day, status in enumerate("abcd"):
        for table in (orders, users):
            table.on(day).put(id=day % 2, status=status)
    rig.publish(3)
    rig.out().assert_mirrors(orders, since=2, through=3)
    rig.out("users").assert_mirrors(users, since=-1, through=3)


def test_a_time_column_may_hold_digits_but_no_guess_is_made(rig):
    orders = rig.table(columns=ORDER_COLUMNS | {"edited": TEXT})
    rig.set("table orders", "time", "edited")
    last_ms = instant(1, "00:00") - 1
    spellings = (date(0).replace("-", ""), last_ms // 1000, last_ms, last_ms * 10**6, last_ms + 1)
    for key, spelling in enumerate(spellings):
        orders.on(2).put(id=key, edited=str(spelling))
    for nonsense in ("20250230", "12345", "yesterday"):
        orders.on(3).put(id=9, edited=nonsense)
    rig.publish(3, expect=HELD)
    assert rig.call("rejects").stdout.count("its time is no date") == 3
    rig.resolve("skip")
    rig.publish(3)
    assert rig.out().history() == {key: [(0, None)] for key in range(4)} | {4: [(1, None)]}
