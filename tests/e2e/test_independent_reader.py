"""DuckDB reads the published Parquet. The other tests read it with zipchain's own reader."""

import json
import subprocess
from pathlib import Path

import pytest

from connect import TEXT, debezium, decimal, optional, unscaled
from days import date

PYTHON = Path(__file__).parents[2] / "build/venv/bin/python"
QUERY = """
import duckdb, json, sys
rows = duckdb.read_parquet(sys.argv[1], hive_partitioning=False)
texts = rows.project("columns(*)::varchar").fetchall()
print(json.dumps([dict(zip(rows.columns, map(str, rows.types))), texts]))
"""
# Each column's schema, a value that is sent, and the type and text that DuckDB must find.
COLUMNS = {
    "flag": ("boolean", True, "BOOLEAN", "true"),
    "tiny": ({"type": "int", "connect.type": "int8"}, -128, "TINYINT", "-128"),
    "whole": ("int", -(2**31), "INTEGER", "-2147483648"),
    "single": ("float", 1.5, "FLOAT", "1.5"),
    "ratio": ("double", 0.1 + 0.2, "DOUBLE", "0.30000000000000004"),
    "money": (decimal(9, 2), unscaled(-1250), "DECIMAL(9,2)", "-12.50"),
    "wide": (decimal(38, 0), unscaled(1 - 10**38), "DECIMAL(38,0)", "-" + "9" * 38),
    "day": (debezium("time.Date", "int"), 19782, "DATE", "2024-02-29"),
    "at": (debezium("time.MicroTimestamp", "long"), -1, "TIMESTAMP", "1969-12-31 23:59:59.999999"),
    "words": ("string", "雪\n\\N", "VARCHAR", "雪\n\\N"),
    "raw": ("bytes", b"\xff\0", "BLOB", "\\xFF\\x00"),
}


def read(folder):
    assert PYTHON.exists(), "DuckDB is missing; ./dev setup installs it"
    return json.loads(subprocess.check_output([PYTHON, "-c", QUERY, folder / "*.parquet"]))


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd"])
def test_duckdb_finds_what_was_sent(rig, codec):
    rig.set("output", "compression", codec)
    schemas = {name: optional(column[0]) for name, column in COLUMNS.items()}
    table = rig.table(columns={"id": "long", "status": TEXT} | schemas)
    sent = {name: column[1] for name, column in COLUMNS.items()}
    for key in range(300):
        table.on(0).put(id=key, status=f"s{key % 7}", **(sent if key % 3 else {}))
    table.on(1).delete(1)
    rig.publish(1)

    def row(key, end):
        values = [column[3] if key % 3 else None for column in COLUMNS.values()]
        return [date(0), end, str(key), f"s{key % 7}", *values]

    types = {"start_date": "DATE", "end_date": "DATE", "id": "BIGINT", "status": "VARCHAR"}
    types |= {name: column[2] for name, column in COLUMNS.items()}
    first, second = rig.out().folder(0), rig.out().folder(1)
    assert read(first / "chain=opened") == [types, [row(key, "3000-12-31") for key in range(300)]]
    assert read(second / "chain=closed") == [types, [row(1, date(1))]]
    assert read(second / "chain=opened") == [types, []]
