"""Keys that are sent in unusual forms, or whose columns cannot serve."""

import json

import pytest

from connect import TEXT, Default, decimal, record, unscaled
from database import Server
from days import instant
from program import HELD

ACCOUNT = {
    "id": "long",
    "login": "string",
    "balance": decimal(9, 2),
    "plan": Default("string", "free"),
}


def test_what_postgresql_puts_in_place_of_an_old_row_is_no_key(rig):
    """Without REPLICA IDENTITY FULL, the columns outside the primary key are zero or a default."""
    accounts = rig.table(columns=ACCOUNT, server=Server(connector="postgresql"))
    rig.set("table orders", "key", "login")
    accounts.on(0).put(id=1, login="", balance=unscaled(5), plan="free")
    accounts.put(id=2, login="ann", balance=unscaled(5), plan="free")
    accounts.on(1).delete(1)  # its old row is whole, so the empty login is real
    accounts.on(2).put(id=3, login="", balance=unscaled(5), plan="free")
    accounts.server.commit()
    filler = {"id": 2, "login": "", "balance": unscaled(0), "plan": "free"}
    accounts.on(3).emit("d", None, before=filler)
    assert "REPLICA IDENTITY FULL" in rig.publish(3, expect=HELD).text
    rig.resolve("skip")
    rig.publish(3)
    assert rig.out().history("id", key="login") == {
        "": [(0, 1, 1), (2, None, 3)],
        "ann": [(0, None, 2)],
    }


def test_a_tombstone_finds_its_row_by_a_key_that_is_no_avro_record(rig):
    forms = {
        "bare_avro": ("long", 1),
        "with_schema": json.dumps({"schema": {"type": "struct"}, "payload": {"id": 1}}).encode(),
    }
    row = record("flat.Value", {"id": "long"})
    for name, key in forms.items():
        topic = rig.topic(name, into=name)
        rig.set(f"table {name}", "key", "id")
        topic.partition = 0
        topic.send(key, (row, {"id": 1}), instant(0))
        topic.send(None, (row, {"id": 2}), instant(0))
        topic.send(key, None, instant(1))
    rig.publish(1)
    for name in forms:
        assert rig.out(name).history() == {1: [(0, 1)], 2: [(0, None)]}


def test_a_key_column_that_is_renamed_or_has_a_taken_name_waits_for_a_setting(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    orders.alter({"order_id": "long", "status": TEXT})
    orders.key = ("order_id",)
    orders.on(1).put(order_id=1, status="b")
    rates = rig.table("rates", columns={"start_date": "string"})
    rates.key = ("start_date",)
    rates.on(0).put(start_date="spring")

    printed = rig.publish(1, expect=HELD).text
    assert "Set `rename.NEW_NAME = id` in [table orders]" in printed
    assert "Set `rename.start_date = NAME` in [table rates]" in printed
    rig.set("table orders", "rename.order_id", "id")
    rig.set("table rates", "rename.start_date", "season")
    rig.publish(1)
    assert rig.out().history("status") == {1: [(0, 1, "a"), (1, None, "b")]}
    assert rig.out("rates").history(key="season") == {"spring": [(0, None)]}


@pytest.fixture
def accounts(rig):
    """On PostgreSQL with its default replica identity, so an update has no old row."""
    table = rig.table(
        columns={"id": "long", "login": "string", "status": TEXT},
        server=Server(connector="postgresql"),
    )
    table.on(0).put(id=1, login="ann", status="a")
    return table


@pytest.mark.parametrize("key", ["login", "id, login"])
def test_a_change_to_the_key_without_an_old_row_holds(rig, accounts, key):
    rig.set("table orders", "key", key)
    accounts.on(1).put(id=1, status="b")
    rig.publish(1)
    accounts.on(2).put(id=1, login="anna")
    assert "REPLICA IDENTITY FULL" in rig.publish(2, expect=HELD).text
    assert rig.out().days() == [0, 1]


@pytest.mark.parametrize("keyed", [True, False], ids=["primary-key", "none"])
def test_a_change_to_the_key_with_an_old_row_closes_the_old_key(rig, accounts, keyed):
    rig.set("table orders", "key", "login")
    accounts.sends_before, accounts.keyed = True, keyed
    accounts.on(1).put(id=1, login="anna")
    rig.publish(1)
    assert rig.out().history(key="login") == {"ann": [(0, 1)], "anna": [(1, None)]}


def test_a_key_that_names_the_primary_key_needs_no_old_row(rig, accounts):
    rig.set("table orders", "key", "id")
    accounts.on(1).put(id=1, login="anna")
    accounts.server.commit()
    accounts.on(2).emit("d", None, before={"id": 1, "login": "", "status": None})
    rig.publish(2)
    assert rig.out().history("login") == {1: [(0, 1, "ann"), (1, 2, "anna")]}
