"""The service and the commands beside it, in a build with ThreadSanitizer."""

import re
import urllib.request
from pathlib import Path

import pytest

from connect import TEXT
from database import ORDER_COLUMNS
from days import date
from program import BUILD, DONE, SANITIZER_REPORT, eventually
from scenarios import fill_large_table
from traffic import trade

SUPPRESSIONS = Path(__file__).with_name("threads.supp")


@pytest.fixture(autouse=True)
def _sanitized(rig):
    assert b"__tsan_init" in (BUILD / "zipchain").read_bytes()
    rig.variables = {
        "LD_PRELOAD": str(BUILD / "c11-threads.so"),
        "TSAN_OPTIONS": f"exitcode={SANITIZER_REPORT}:suppressions='{SUPPRESSIONS}'",
    }


def scrape(service):
    port = eventually(lambda: re.search(r"/metrics on \S+ port (\d+)", service.text))[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/metrics") as reply:
        assert b"zipchain_outage" in reply.read()


def commands(day, rows):
    yield ("status",)
    yield ("verify",)
    yield ("restore",)
    yield ("rejects",)
    yield "replay", "--table", "orders", "--date", date(day - 2)
    yield "replay", "--table", "users", "--date", date(day), "--from-state"
    yield "import", "--table", "users", "--date", date(day), "--dry-run", str(rows)
    yield "erase", "--table", "items", str(5000 + day)
    yield "history", "--table", "orders", "1"
    yield "snapshot", "--table", "items", "--date", date(day), "--out", f"snapshot-{day}"


def test_the_service_and_concurrent_commands(rig, record_property):
    rig.set("state", "threads", 3)
    rig.set("metrics", "listen", 0)
    rig.set("output", "on_publish", "true")
    rig.set("kafka", "reconnect.backoff.max.ms", 200)
    tables = {name: rig.table(name) for name in ("orders", "users", "items")}
    rows = rig.folder / "rows.csv"
    rows.write_text("id,status\n1,a\n")
    service, running = rig.serve(), []
    for first in range(0, 12, 4):
        for seed, table in enumerate(tables.values()):
            if first:
                table.on(first - 2).put(id=1000 + first, status="late")
            trade(table, range(first, first + 4), statements=100, keys=200, seed=seed)
        for name in tables:
            scrape(service)
            rig.await_day(first + 2, name)
        for process in running:
            process.finish(DONE)
        rig.broker.set_up(False)
        eventually(lambda: rig.status()["outage"])
        rig.broker.set_up(True)
        tables["orders"].alter(ORDER_COLUMNS | {f"note_{n}": TEXT for n in range(first + 1)})
        running = [rig.start(*command) for command in commands(first + 2, rows)]
    for process in running:
        process.finish(DONE)
    service.stop()
    rig.publish(11)
    for name, table in tables.items():
        rig.out(name).assert_mirrors(table, through=11)
    record_property("processes under ThreadSanitizer", len(rig.processes))


def test_tables_that_are_large_enough_for_further_threads(rig, record_property):
    rig.set("state", "memory", "64M")
    rig.set("state", "threads", 4)
    tables = {name: fill_large_table(rig, name) for name in ("orders", "users")}
    rig.publish(1)
    rig.out().assert_mirrors(tables["orders"], through=1)
    lines = (f"{key},{f'{key:8}' * 100}\n" for key in range(40_000))
    (rig.folder / "rows.csv").write_text("id,status\n" + "".join(lines))
    rig.call("import", "--table", "users", "--date", date(0), "rows.csv")
    assert rig.out("users").manifest(0)["opened"] == 40_000
    rig.call("verify")
    record_property("processes under ThreadSanitizer", len(rig.processes))
