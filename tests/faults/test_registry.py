"""A registry that fails. The table that needs it waits and loses nothing; the others go on."""

import threading
import time

import pytest

from connect import TEXT
from database import ORDER_COLUMNS
from program import FAILED, eventually
from registry import Registry

ANSWERS = {
    "401": (401, {"error_code": 401, "message": "Unauthorized"}),
    "429": (429, {"error_code": 42901, "message": "Too many requests"}),
    "proxy": (404, b"<html>No route</html>"),
    "500": (500, b"Internal Server Error"),
    "html": (200, b"<html>Sign in to the proxy</html>"),
    "empty": (200, b""),
    "other-json": (200, [1, {"schema": 2}]),
    "cut-short": (200, b'{"schema": "{\\"type\\": \\"rec'),
}


class Unreliable(Registry):
    def __init__(self):
        super().__init__()
        self.delay_s, self.awake = 0, threading.Event()
        self.awake.set()

    def answer(self, target, authorization):
        time.sleep(self.delay_s)
        self.awake.wait()
        return super().answer(target, authorization)

    def fail(self, how):
        if how == "down":
            self.close()
        elif how == "hanging":
            self.awake.clear()
        else:
            self.failure = ANSWERS[how]

    def mend(self, how):
        self.failure = None
        self.awake.set()
        if how == "down":
            self.listen(int(self.url.rpartition(":")[2]))


@pytest.fixture
def registry(rig):
    rig.registry.close()
    rig.registry = Unreliable()
    rig.set("source", "registry", rig.registry.url)
    yield rig.registry
    rig.registry.awake.set()


def two_tables(rig):
    orders, users = rig.table(), rig.table("users")
    for day in range(2):
        for table in (orders, users):
            table.on(day).fill(range(16), status=str(day))
    return orders, users


def go_on_with_a_new_schema(orders, users):
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    for table in (orders, users):
        table.on(2).fill(range(16), status="2")


@pytest.mark.parametrize("how", ["down", "hanging", *ANSWERS])
def test_the_service_sits_it_out(rig, registry, how, record_property):
    orders, users = two_tables(rig)
    service = rig.serve()
    rig.await_day(0)
    rig.await_day(0, "users")
    registry.fail(how)
    go_on_with_a_new_schema(orders, users)
    rig.await_day(1, "users")
    eventually(lambda: "registry" in (rig.status()["outage"] or ""))
    assert not rig.table_status()["hold"]

    registry.mend(how)
    eventually(lambda: rig.status()["outage"] is None)
    service.stop()
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)
    record_property("registry failures", 1)


@pytest.mark.parametrize("how", ["down", "hanging", *ANSWERS])
def test_a_batch_run_gives_up_and_the_next_loses_nothing(rig, registry, how):
    orders, _ = two_tables(rig)
    rig.set("source", "timeout", "1s")
    registry.fail(how)
    assert registry.url in rig.publish(1, expect=FAILED).text
    assert rig.out().days() == []
    registry.mend(how)
    rig.unset("source", "timeout")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_a_slow_registry_is_waited_for(rig, registry, record_property):
    registry.delay_s = 2
    orders, users = two_tables(rig)
    service = rig.serve()
    rig.await_day(0)
    rig.await_day(0, "users")
    service.stop()
    rig.out().assert_mirrors(orders, through=0)
    rig.out("users").assert_mirrors(users, through=0)
    record_property("registry failures", 1)


def test_a_schema_that_is_nonsense_holds_the_table_until_it_is_mended(rig, record_property):
    orders = rig.table()
    orders.on(0).fill(range(4), status="a")
    rig.registry.failure = 200, {"schema": '{"type": "nonsense"}'}
    service = rig.serve()
    rig.await_holds("orders")
    rig.registry.failure = None
    rig.resolve("retry")
    service.stop()
    rig.publish(0)
    rig.out().assert_mirrors(orders, through=0)
    record_property("registry failures", 1)
