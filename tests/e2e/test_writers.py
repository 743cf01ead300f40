"""One writer at a time for an output, whatever the store and the state."""

import json
import re
import shutil
import signal
import threading

import pytest

from days import date, instant
from hdfs_server import Hdfs
from program import FAILED, PATIENCE_S, eventually
from s3_server import S3, Minio, Oss
from store_checks import download, torn_folders

OTHER = "-X", "state.dir=other"
LEASES = ".zipchain-leases/"


class Disk:
    def configure(self, rig):
        self.folder = rig.folder / "out"

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def close(self):
        pass


@pytest.fixture
def store(request, rig):
    store = request.param()
    store.configure(rig)
    rig.variables["no_proxy"] = "*"
    rig.set("calendar", "settle", "0s")
    rig.set("output", "compression", "none")
    yield store
    store.close()


def on(*stores):
    return pytest.mark.parametrize("store", stores, indirect=True)


def tables_in(store):
    return {name: data for name, data in store.files().items() if not name.startswith(LEASES)}


def serve_day_0(rig):
    orders = rig.table()
    orders.topic.partition = 0
    orders.on(0).put(id=1, status="private")
    orders.on(1).put(id=2)
    service = rig.serve()
    rig.await_report(0)
    return orders, service


def move_to_another_machine(store, **changes):
    """Rewrites the only lease, and returns its name and content."""
    [(name, data)] = [item for item in store.files().items() if item[0].startswith(LEASES)]
    lease = json.loads(data) | changes
    lease["process"] |= {"host": "far", "pid_namespace": "far"}
    store.damage(name, json.dumps(lease).encode())
    return name, lease


@on(Disk, S3, Hdfs)
def test_another_state_cannot_write_beside_the_service(rig, store):
    orders, service = serve_day_0(rig)
    (rig.folder / "rows.csv").write_text("id,status\n1,imported\n")
    before = tables_in(store)
    for command, *arguments in [
        ["run"],
        ["restore"],
        ["erase", "--table", "orders", "1"],
        ["import", "--table", "orders", "--date", date(0), "rows.csv"],
        ["replay", "--date", date(0)],
        ["resolve", "--table", "orders", "skip"],
    ]:
        text = rig.call(command, *OTHER, *arguments, expect=FAILED).text
        assert f"process {service.child.pid} on" in text
        assert str(rig.folder / "state") in text
    rig.call("replay", "-X", "state.dir=none", "--date", date(0), "--out", "aside")
    assert tables_in(store) == before

    rig.call("erase", "--table", "orders", "1")
    orders.on(2).put(id=3)
    rig.await_day(1)
    service.stop()
    assert store.files() == tables_in(store)
    assert not any(b"private" in data for data in store.files().values())


@on(Disk)
def test_a_copy_of_the_state_is_another_state_even_beside_a_frozen_service(rig, store):
    _, service = serve_day_0(rig)
    service.child.send_signal(signal.SIGSTOP)
    sockets = shutil.ignore_patterns("*.sock")
    shutil.copytree(rig.folder / "state", rig.folder / "other", ignore=sockets)
    assert "is in use" in rig.call("run", *OTHER, expect=FAILED).text


@on(Disk, S3, Hdfs)
def test_a_killed_service_keeps_nobody_waiting(rig, store):
    orders, service = serve_day_0(rig)
    service.kill()
    orders.on(2).put(id=3)
    service = rig.serve()
    rig.await_day(1)
    service.kill()
    shutil.rmtree(rig.folder / "state")
    assert f"restored through {date(1)}" in rig.call("restore").text
    assert not [process for process in rig.processes if "waiting up to" in process.text]
    assert store.files() == tables_in(store)


@on(S3)
def test_a_lease_from_another_machine_lasts_while_it_is_renewed(rig, store):
    _, service = serve_day_0(rig)
    service.kill()
    name, lease = move_to_another_machine(store, timeout_ms=PATIENCE_S * 1000)
    assert "waiting up to" not in rig.call("restore").text, "that is its own state's lease"

    rival = rig.start("restore", *OTHER)
    eventually(lambda: "waiting up to" in rival.text)
    store.damage(name, json.dumps(lease | {"renewed_ms": lease["renewed_ms"] + 1}).encode())
    assert "on far" in rival.finish(FAILED).text

    move_to_another_machine(store, renewed_ms=lease["renewed_ms"] - 3_600_000)
    assert "waiting up to" not in rig.call("restore", *OTHER).text


def change_late(rig, orders, status):
    with rig.broker.withholding() as late:
        orders.on(0, "13:00").put(id=1, status=status)
    rig.broker.send(*late, at=instant(1))
    rig.broker.flush()


@on(Minio, Oss, Hdfs)
def test_a_service_that_was_replaced_while_frozen_writes_nothing_and_exits(rig, store):
    caught, resumed = threading.Event(), threading.Event()

    def delay(carry_out):
        caught.set()
        resumed.wait(PATIENCE_S)
        return carry_out()

    orders, former = serve_day_0(rig)
    store.once.append((r"POST .*/chain=opened/.*uploadId|PUT .*/dt=.*RENAME", delay))
    change_late(rig, orders, "stale")
    assert caught.wait(PATIENCE_S)
    former.child.send_signal(signal.SIGSTOP)
    move_to_another_machine(store, timeout_ms=0)

    change_late(rig, orders, "newest")
    rig.call("replay", *OTHER, "--date", date(0))
    rig.call("run", *OTHER, "--until", date(0))
    successor = rig.start("run", *OTHER)
    eventually(lambda: store.files() != tables_in(store))
    before = tables_in(store)
    assert b"newest" in before[f"orders/dt={date(0)}/chain=opened/part-00000.parquet"]

    resumed.set()
    former.child.send_signal(signal.SIGCONT)
    assert re.search(f"in use by process {successor.child.pid} ", former.finish(FAILED).text)
    assert tables_in(store) == before
    assert torn_folders(before) == []


@on(Minio)
def test_uploads_that_a_kill_left_are_aborted_though_the_store_does_not_list_them(rig, store):
    def kill(_):
        rig.processes[-1].child.kill()

    rig.table().on(0).put(id=1, status="a")
    store.once.append(("POST .*/part-.*uploadId", kill))
    rig.publish(0, expect=-signal.SIGKILL)
    assert store.unfinished()
    rig.publish(0)
    assert download(rig, store).history("status") == {1: [(0, None, "a")]}
