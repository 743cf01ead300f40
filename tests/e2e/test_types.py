"""Each source type, its Hive type, and what becomes of its ordinary and extreme values."""

import struct

import pytest

from avro import Raw, sized
from connect import (
    TEXT,
    VARIABLE_DECIMAL,
    array,
    debezium,
    decimal,
    logical,
    mapping,
    optional,
    record,
    unscaled,
)

INF = float("inf")
FIRST_SECOND, LAST_SECOND = -62135596800, 253402300799
BEGINNING, END = "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"
ZONED = debezium("time.ZonedTimestamp", "string")
WKB = struct.pack("<BIdd", 1, 1, 1.5, 2.5)
GEOMETRY = {"wkb": "bytes", "srid": optional("int")}


def same(*values):
    return [(value, value) for value in values]


def digits(*pairs):
    return [(unscaled(number), text) for number, text in pairs]


def present(data):
    """Encoded bytes in the second branch of a union."""
    return Raw(b"\2" + data)


def with_parameter(name, value):
    return {"type": "long", "connect.parameters": {name: value}}


# Each group maps a column to its schema, its Hive type, and pairs of sent and published values.
NUMBERS = {
    "bool": ("boolean", "boolean", same(True, False)),
    "int8": ({"type": "int", "connect.type": "int8"}, "tinyint", same(-128, 127)),
    "int16": ({"type": "int", "connect.type": "int16"}, "smallint", same(-32768, 32767)),
    "int32": ("int", "int", same(-(2**31), 0, 2**31 - 1)),
    "int64": ("long", "bigint", same(-(2**63), -1, 2**63 - 1)),
    "year": (debezium("time.Year", "int"), "int", same(1901, 2155)),
    "single": ("float", "float", [(0.1, "0.1"), (-INF, "-Infinity"), (INF - INF, "NaN")]),
    "double": (
        "double",
        "double",
        [(0.1 + 0.2, "0.30000000000000004"), (INF, "Infinity"), (INF - INF, "NaN")],
    ),
    "unsigned": (
        with_parameter("__debezium.source.column.type", "BIGINT UNSIGNED"),
        "decimal(20,0)",
        [(-1, "18446744073709551615"), (-(2**63), "9223372036854775808"), (7, "7")],
    ),
    "tidb_unsigned": (
        with_parameter("tidb_type", "BIGINT UNSIGNED"),
        "decimal(20,0)",
        [(-2, "18446744073709551614")],
    ),
}
DECIMALS = {
    "money": (decimal(9, 2), "decimal(9,2)", digits((1250, "12.50"), (-1, "-0.01"), (0, "0.00"))),
    "widest": (
        decimal(38, 38),
        "decimal(38,38)",
        digits((10**38 - 1, "0." + "9" * 38), (1 - 10**38, "-0." + "9" * 38)),
    ),
    "precise": (decimal(20, 0), "decimal(20,0)", digits((2**64 - 1, "18446744073709551615"))),
    "hundreds": (decimal(3, -2), "decimal(5,0)", digits((-999, "-99900"), (0, "0"))),
    "tiny": (decimal(2, 5), "decimal(5,5)", digits((42, "0.00042"))),
    "beyond": (decimal(39, 1), "string", digits((1 - 10**39, "-" + "9" * 38 + ".9"))),
    "unknown": (decimal(64, 4), "string", digits((15000, "1.5000"))),
    "variable": (
        VARIABLE_DECIMAL,
        "string",
        [
            ({"scale": 4, "value": unscaled(-25)}, "-0.0025"),
            ({"scale": -3, "value": unscaled(6)}, "6000"),
            ({"scale": 1, "value": unscaled(10**200)}, f"{10**199}.0"),
        ],
    ),
}
DATES = {
    "date": (
        debezium("time.Date", "int"),
        "date",
        [
            (19782, "2024-02-29"),
            (-141428, "1582-10-14"),
            (-719162, "0001-01-01"),
            (2932896, "9999-12-31"),
            # PostgreSQL's infinities, from the log and then from a snapshot.
            (-2147472692, "9999-12-31"),
            (-2147472691, "0001-01-01"),
            (-622191234, "9999-12-31"),
            (-625821272, "0001-01-01"),
        ],
    ),
    "connect_date": (logical("Date", "int", "date"), "date", [(-1, "1969-12-31")]),
    "iso_date": (debezium("time.IsoDate", "string"), "date", [("2024-02-29Z", "2024-02-29")]),
    "millis": (
        debezium("time.Timestamp", "long"),
        "timestamp",
        [
            (-500, "1969-12-31 23:59:59.5"),
            (FIRST_SECOND * 1000, BEGINNING),
            (LAST_SECOND * 1000 + 999, "9999-12-31 23:59:59.999"),
            (9223372036825200, END),
            (-9223372036832400, BEGINNING),
        ],
    ),
    "micros": (
        debezium("time.MicroTimestamp", "long"),
        "timestamp",
        [
            (1_000_001, "1970-01-01 00:00:01.000001"),
            (9223372036825200000, END),
            (-9223372036832400000, BEGINNING),
        ],
    ),
    "nanos": (
        debezium("time.NanoTimestamp", "long"),
        "timestamp",
        [(-1, "1969-12-31 23:59:59.999999999"), (2**63 - 1, END), (-(2**63), BEGINNING)],
    ),
    "connect_timestamp": (
        logical("Timestamp", "long", "timestamp-millis"),
        "timestamp",
        [(86_400_000, "1970-01-02 00:00:00")],
    ),
    "iso_timestamp": (
        debezium("time.IsoTimestamp", "string"),
        "timestamp",
        [("2024-06-30T23:00:00.25Z", "2024-06-30 23:00:00.25")],
    ),
    "zoned": (
        ZONED,
        "timestamp",
        [
            ("2024-01-01T03:00:00+05:45", "2023-12-31 21:15:00"),
            ("2024-01-01T00:00:00.123456789Z", "2024-01-01 00:00:00.123456789"),
            ("2024-01-01T20:00:00.10-08:00", "2024-01-02 04:00:00.1"),
            ("infinity", END),
            ("-infinity", BEGINNING),
        ],
    ),
}
SPANS = {
    "time": (debezium("time.Time", "int"), "string", [(0, "00:00:00"), (45296500, "12:34:56.5")]),
    "connect_time": (logical("Time", "int", "time-millis"), "string", [(1, "00:00:00.001")]),
    "micro_time": (
        debezium("time.MicroTime", "long"),
        "string",
        [(86_400_000_000, "24:00:00"), (-3_020_399_000_000, "-838:59:59")],
    ),
    "nano_time": (debezium("time.NanoTime", "long"), "string", [(1, "00:00:00.000000001")]),
    "zoned_time": (debezium("time.ZonedTime", "string"), "string", same("10:15:30.5+01:00")),
    "iso_time": (debezium("time.IsoTime", "string"), "string", same("10:15:30Z")),
    "interval": (debezium("time.Interval", "string"), "string", same("P1Y2M3DT4H5M6.78S")),
    "micro_span": (debezium("time.MicroDuration", "long"), "string", [(90_250_000, "PT90.25S")]),
    "period": (
        {"type": "fixed", "name": "Period", "size": 12, "logicalType": "duration"},
        "string",
        [(struct.pack("<III", 14, 3, 90_050), "P14M3DT90.050S")],
    ),
    "nano_span": (debezium("time.NanoDuration", "long"), "string", [(0, "PT0S")]),
}
TEXTS = {
    "text": ("string", "string", same("", " ", "\\N", "a\0b\1c\r\nd\\", "雪🙂", "x" * 70_000)),
    "broken": (
        "string",
        "string",
        [
            (present(sized(b"caf\xe9 \xc3\xa9")), "caf\\xe9 é"),
            (present(sized(b"\xed\xa0\x80\xe9\x9b")), "\\xed\\xa0\\x80\\xe9\\x9b"),
        ],
    ),
    "binary": ("bytes", "binary", [(b"", ""), (bytes(range(256)), bytes(range(256)).hex())]),
    "fixed": ({"type": "fixed", "name": "Pair", "size": 2}, "binary", [(b"\xab\0", "ab00")]),
    "fixed_uuid": (
        {"type": "fixed", "name": "Uuid", "size": 16, "logicalType": "uuid"},
        "string",
        [(bytes(range(16)), "00010203-0405-0607-0809-0a0b0c0d0e0f")],
    ),
    "bits": (
        debezium("data.Bits", "bytes", length="10"),
        "string",
        [(b"\x01\x02", "1000000001"), (b"\x06", "0000000110")],
    ),
    "symbol": ({"type": "enum", "name": "Size", "symbols": ["S", "M"]}, "string", same("M", "S")),
    "enum": (debezium("data.Enum", "string", allowed="S,M"), "string", same("M", "")),
    "set": (debezium("data.EnumSet", "string", allowed="a,b"), "string", same("a,b")),
    "json": (debezium("data.Json", "string"), "string", same('{"b": 1.0,  "a": []}')),
    "uuid": (debezium("data.Uuid", "string"), "string", same("0" * 8 + "-0000" * 4 + "0" * 8)),
    "xml": (debezium("data.Xml", "string"), "string", same("<a b='c'/>")),
    "ltree": (debezium("data.Ltree", "string"), "string", same("top.science")),
    "tsvector": (debezium("data.Tsvector", "string"), "string", same("'cat':3 'sat':4")),
    "订单状态": ("string", "string", same("已付款")),
}
NESTED = {
    "list": (
        array(["null", "string"]),
        "string",
        [([], "[]"), (['q"\\', None, "é\n"], '["q\\"\\\\",null,"é\\n"]')],
    ),
    "grid": (array(array("long")), "string", [([[2**63 - 1], []], "[[9223372036854775807],[]]")]),
    "blocks": (array("int"), "string", [(present(b"\3\4\2\4" + b"\2\6" + b"\0"), "[1,2,3]")]),
    "dates": (array(debezium("time.Date", "int")), "string", [([1], '["1970-01-02"]')]),
    "hstore": (mapping(["null", "string"]), "string", [({"a": None}, '{"a":null}'), ({}, "{}")]),
    "address": (
        record("app.Address", {"city": TEXT, "photo": "bytes", "main": "boolean"}),
        "string",
        [({"photo": b"\xca\xfe", "main": True}, '{"city":null,"photo":"cafe","main":true}')],
    ),
    "vector": (debezium("data.FloatVector", array("float")), "string", [([0.5], "[0.5]")]),
    "doubles": (debezium("data.DoubleVector", array("double")), "string", [([-0.1], "[-0.1]")]),
    "sparse": (
        record(
            "io.debezium.data.SparseDoubleVector",
            {
                "dimensions": "int",
                "vector": array(record("Entry", {"key": "int", "value": "double"})),
            },
        ),
        "string",
        [
            (
                {"dimensions": 9, "vector": [{"key": 2, "value": 1.5}]},
                '{"dimensions":9,"vector":[{"key":2,"value":1.5}]}',
            )
        ],
    ),
    "shape": (
        record("io.debezium.data.geometry.Geometry", GEOMETRY),
        "string",
        [({"wkb": WKB, "srid": 4326}, f'{{"wkb":"{WKB.hex()}","srid":4326}}')],
    ),
    "point": (
        record("io.debezium.data.geometry.Point", {"x": "double", "y": "double"} | GEOMETRY),
        "string",
        [
            (
                {"x": 1.5, "y": 2.5, "wkb": WKB},
                f'{{"x":1.5,"y":2.5,"wkb":"{WKB.hex()}","srid":null}}',
            )
        ],
    ),
}
GROUPS = {
    "numbers": NUMBERS,
    "decimals": DECIMALS,
    "dates": DATES,
    "spans": SPANS,
    "texts": TEXTS,
    "nested": NESTED,
}


@pytest.mark.parametrize("file_format", ["parquet", "text"])
@pytest.mark.parametrize("group", GROUPS)
def test_values_are_published_and_come_back_from_the_state(rig, group, file_format):
    """Each value gets a row, in which the other columns are NULL."""
    rig.set("output", "format", file_format)
    cases = GROUPS[group]
    table = rig.table(columns={"id": "long"} | {name: optional(cases[name][0]) for name in cases})
    values = [(name, *pair) for name in cases for pair in cases[name][2]]
    for key, (name, sent, _) in enumerate(values):
        table.on(0).put(id=key, **{name: sent})
    rig.publish(0)
    for key in range(len(values)):
        table.on(1).put(id=key)
        table.on(2).delete(key)
    rig.publish(2)

    out = rig.out()
    types = {column["name"]: column["type"] for column in out.manifest(0)["columns"][3:]}
    assert types == {name: cases[name][1] for name in cases}
    assert (out.closed(1), out.opened(1)) == ([], [])
    for rows in (out.opened(0), out.closed(2)):
        rows.sort(key=lambda row: row["id"])
        found = [{name: row[name] for name in cases if row[name] is not None} for row in rows]
        assert found == [{name: shown} for name, _, shown in values]


def test_instants_in_the_zone_of_the_calendar(rig):
    rig.set("calendar", "timezone", "Europe/Lisbon")
    rig.set("output", "instants", "local")
    table = rig.table(
        columns={"id": "long", "at": ZONED, "wall": debezium("time.Timestamp", "long")}
    )
    summer_ms = 1719792000000
    for key, sent in enumerate(["2024-01-15T12:00:00Z", "2024-07-15T12:00:00Z", "infinity"]):
        table.on(0).put(id=key, at=sent, wall=summer_ms)
    rig.publish(0)
    rows = sorted(rig.out().opened(0), key=lambda row: row["id"])
    assert [row["at"] for row in rows] == ["2024-01-15 12:00:00", "2024-07-15 13:00:00", END]
    assert {row["wall"] for row in rows} == {"2024-07-01 00:00:00"}


def test_one_instant_in_two_offsets_is_no_change(rig):
    table = rig.table(columns={"id": "long", "at": ZONED})
    table.on(0).put(id=1, at="2024-01-01T09:00:00.000+09:00")
    table.on(1).put(id=1, at="2024-01-01T00:00:00Z")
    rig.publish(1)
    assert rig.out().history() == {1: [(0, None)]}
