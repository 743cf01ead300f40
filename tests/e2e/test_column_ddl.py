"""What the statements on the schema-change topic say about columns."""

import shutil

import pytest

from connect import TEXT, Default, debezium
from database import ORDER_COLUMNS
from days import date
from program import HELD

EPOCH = Default(debezium("time.Timestamp", "long"), 0)


def alter(table, clauses, columns):
    table.ddl(f"ALTER TABLE {table.name} {clauses}")
    table.alter(columns)


@pytest.fixture
def orders(rig):
    """Keys 0 and 1, published for day 0."""
    table = rig.table()
    table.on(0).fill(range(2), status="a")
    rig.publish(0)
    return table


def test_renamed_columns_keep_their_names_through_a_restore(rig, orders):
    renamed = {"nr": "long", "state": TEXT, "status": TEXT}
    alter(orders.on(1), "CHANGE id nr INT, CHANGE status state TEXT, ADD status TEXT", renamed)
    orders.key = ("nr",)
    orders.put(nr=0, state="a", status=None)
    orders.put(nr=1, state="b", status="x")
    rig.publish(1)
    shutil.rmtree(rig.folder / "state")
    rig.call("restore", "--table", "orders")
    orders.on(2).delete(1)
    rig.publish(2)
    assert rig.out().history("status", "status_2") == {
        0: [(0, None, "a", None)],
        1: [(0, 1, "a", None), (1, 2, "b", "x")],
    }
    assert rig.out().revisions() == [1, 1, 1]
    rig.call("verify")


def test_a_renamed_table_goes_on_with_its_columns_names(rig, orders):
    sales = rig.table("sales", {"id": "long", "phase": TEXT}, into="orders")
    alter(orders.on(1), "RENAME COLUMN status TO state", {"id": "long", "state": TEXT})
    orders.rename_to(sales)
    alter(sales, "RENAME COLUMN state TO phase", sales.columns)
    sales.put(id=1, phase="b")
    rig.publish(1)
    assert rig.out().history("status") == {0: [(0, None, "a")], 1: [(0, 1, "a"), (1, None, "b")]}


def test_the_hold_for_a_default_ends_when_ddl_shows_a_constant(rig, orders):
    with rig.broker.withholding() as late:
        added = "ADD made DATETIME DEFAULT '1970-01-01'"
        alter(orders.on(1), added, ORDER_COLUMNS | {"made": EPOCH})
    orders.put(id=0, made=1000)
    assert "default.made" in rig.publish(1, expect=HELD).text
    rig.broker.send(*late)
    rig.publish(1)
    assert [row["made"] for row in rig.out().closed(1)] == ["1970-01-01 00:00:00"]


def test_a_default_that_ddl_shows_to_be_computed_is_a_hold(rig, orders):
    alter(orders.on(1), "ADD rank INT DEFAULT (id + 1)", ORDER_COLUMNS | {"rank": "int"})
    orders.put(id=0, rank=1)
    assert "default.rank" in rig.publish(1, expect=HELD).text


def test_an_import_has_the_names_that_the_source_has_on_its_date(rig, orders):
    renamed = {"nr": "long", "state": TEXT}
    alter(orders.on(1), "CHANGE id nr INT, CHANGE status state TEXT", renamed)
    orders.key = ("nr",)
    orders.put(nr=0, state="a")
    rig.publish(2)
    (rig.folder / "rows.csv").write_text("nr,state\n1,b\n")
    rig.call("import", "--table", "orders", "--date", date(2), "rows.csv")
    assert rig.out().history("status")[1] == [(0, 2, "a"), (2, None, "b")]
