"""Debezium's other connectors: each gives a true chain, or a hold that says why it cannot."""

import pytest

from connect import TEXT, optional, record
from connectors import envelope_schema
from database import ORDER_COLUMNS
from days import instant
from program import HELD

KEY = record("other.Key", {"id": "long"})


def send(rig, connector, day, op, row, topic="orders", columns=ORDER_COLUMNS, **source):
    """Each further argument is a field of the source block."""
    source = {"connector": connector, "name": "shop", "db": "", "table": "orders"} | source
    source = {name: value for name, value in source.items() if value is not None}
    block = record("other.Source", dict.fromkeys(source, TEXT) | {"ts_ms": "long"})
    value = {"before" if op == "d" else "after": row, "op": op}
    value["source"] = source | {"ts_ms": instant(day)}
    schema = envelope_schema("other", columns, block, (3, 2))
    rig.topic(topic, into="orders").send((KEY, {"id": 1}), (schema, value), instant(day))


def order(status):
    return {"id": 1, "status": status}


@pytest.mark.parametrize("connector", ["db2", "informix"])
def test_the_time_of_reading_dates_changes_only_on_request(rig, connector):
    for day, op in enumerate("cu"):
        send(rig, connector, day, op, order(op), commit_lsn=f"{day + 9}", change_lsn="1")
    assert "`time = source.ts_ms`" in rig.publish(1, expect=HELD).text
    rig.set("table orders", "time", "source.ts_ms")
    rig.resolve("retry")
    rig.publish(1)
    assert rig.out().history("status") == {1: [(0, 1, "c"), (1, None, "u")]}


def test_vitess_has_an_origin_for_each_keyspace_whatever_its_shards(rig):
    rig.set("table orders", "origin_column", "origin")
    for keyspace in ("east", "west"):
        send(rig, "vitess", 0, "c", order(keyspace), keyspace=keyspace, shard="0")
    send(rig, "vitess", 1, "d", order("east"), keyspace="east", shard="-80")
    rig.publish(1)
    assert rig.out().history("status", key="origin") == {
        "shop.east.orders": [(0, 1, "east")],
        "shop.west.orders": [(0, None, "west")],
    }


def test_an_origin_that_was_stored_without_its_keyspace_goes_on(rig):
    send(rig, "vitess", 0, "c", order("a"))
    rig.publish(0)
    send(rig, "vitess", 1, "d", order("a"), keyspace="east")
    rig.publish(1)
    assert rig.out().history() == {1: [(0, 1)]}


def test_ibm_i_names_no_table_so_each_topic_is_an_origin(rig):
    for topic in ("east", "west"):
        send(rig, "ibmi", 0, "c", order(topic), topic, table=None, sequence="7")
    assert "overlap" in rig.publish(0, expect=HELD).text


def test_spanners_sequence_is_no_log_position_and_its_rows_must_be_whole(rig):
    send(rig, "spanner", 0, "c", order("a"), sequence="00000005", value_capture_type="NEW_ROW")
    send(rig, "spanner", 0, "u", order("b"), sequence="00000000", value_capture_type="NEW_ROW")
    rig.publish(0)
    assert rig.out().history("status") == {1: [(0, None, "b")]}
    send(rig, "spanner", 1, "u", order(None), value_capture_type="OLD_AND_NEW_VALUES")
    assert "value_capture_type is NEW_ROW" in rig.publish(1, expect=HELD).text


@pytest.mark.parametrize("connector", ["cassandra", "yugabytedb"])
def test_a_connector_that_sends_only_changed_columns_is_refused(rig, connector):
    send(rig, connector, 0, "c", order("a"))
    assert "only the columns that changed" in rig.publish(0, expect=HELD).text


def test_columns_that_are_wrapped_in_cells_are_refused(rig):
    columns = {"id": optional(record("other.id", {"value": "long", "set": "boolean"}))}
    send(rig, "postgresql", 0, "c", {"id": {"value": 1, "set": True}}, columns=columns)
    assert "plugin.name=pgoutput" in rig.publish(0, expect=HELD).text
