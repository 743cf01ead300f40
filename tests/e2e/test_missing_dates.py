"""Dates that were published, and staged files, that something has removed."""

import shutil
import signal

import pytest

from days import date, instant
from program import FAILED, HELD, eventually
from s3_server import S3
from store_checks import download
from traffic import trade

LOG_DATES = "sh -c 'echo $ZIPCHAIN_DATE $ZIPCHAIN_REVISION >> log'"


def wait(rig, day, expect):
    return rig.call("wait", "--date", date(day), "--timeout", "0s", expect=expect)


@pytest.mark.parametrize("day", [0, 1, 2])
def test_every_reader_notices_a_missing_date(rig, day):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    trade(orders, range(4), statements=20, keys=10)
    rig.publish(2)
    shutil.move(rig.out().folder(day), rig.folder / "backup")
    way_on = f"zipchain replay --table orders --date {date(day)}"
    for status, *command in [
        (FAILED, "sql", "create"),
        (FAILED, "snapshot", "--table", "orders", "--date", date(2), "--out", "slice"),
        (FAILED, "history", "--table", "orders", "1"),
        (FAILED, "verify"),
        (HELD, "wait", "--date", date(2), "--timeout", "0s"),
        (HELD, "status"),
        (HELD, "restore"),
        (HELD, "run", "--until", date(3), "--assume-complete"),
        (HELD, "resolve", "--table", "orders", "retry"),
    ]:
        assert way_on in rig.call(*command, expect=status).text, command
    assert 3 not in rig.out().days()
    if day > 0:
        rig.await_day(day - 1)
    if day < 2:
        stateless = "-X", "state.dir=none", "--table", "orders"
        assert way_on in rig.call("sql", *stateless, "create", expect=FAILED).text
    if day == 0:
        assert way_on in rig.call("replay", "--date", date(2), expect=HELD).text

    shutil.move(rig.folder / "backup", rig.out().folder(day))
    rig.publish(3)
    rig.out().assert_mirrors(orders, through=3)
    assert rig.out().revisions() == [1] * 4


@pytest.mark.parametrize("source", [[], ["--from-state"]])
def test_a_folder_that_is_removed_under_the_service_is_held_until_a_replay(rig, source):
    rig.set("calendar", "settle", "0s")
    orders = rig.table()
    trade(orders, range(3), statements=20, keys=10)
    service = rig.serve()
    rig.await_report(1)
    shutil.rmtree(rig.folder / "out")
    orders.on(3).put(id=1000)
    rig.broker.flush()
    eventually(lambda: "orders is held (missing-output)" in service.text)
    wait(rig, 2, HELD)
    assert rig.out().days() == []
    assert "is in use" in rig.call("run", "-X", "state.dir=other", expect=FAILED).text

    rig.call("replay", "--date", date(0), *source)
    rig.await_day(2)
    rig.out().assert_mirrors(orders, through=2)
    rig.call("verify")


def test_a_new_date_whose_staged_folder_is_gone_is_not_published(rig):
    rig.set("output", "on_publish", LOG_DATES)
    orders = rig.table()
    trade(orders, range(2), statements=20, keys=10)
    obstacle = rig.out().path / ".facts.json"
    obstacle.mkdir(parents=True)
    rig.publish(1, expect=FAILED)
    obstacle.rmdir()
    shutil.rmtree(rig.out().path / f".staged-{date(0)}-1")

    assert "lost its staged files" in rig.publish(1, expect=HELD).text
    wait(rig, 0, HELD)
    assert not (rig.folder / "log").exists()
    rig.call("replay", "--date", date(0))
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


@pytest.mark.parametrize("lost", ["", "chain=opened"])
def test_a_revision_whose_staged_files_are_gone_is_not_announced(rig, lost):
    def kill(_):
        rig.processes[-1].child.kill()

    store = S3()
    store.configure(rig)
    rig.set("output", "on_publish", LOG_DATES)
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    with rig.broker.withholding() as late:
        orders.on(1).put(id=1, status="late")
    orders.on(2).put(id=1, status="c")
    rig.publish(2)
    rig.broker.send(*late, at=instant(3))
    store.once.append(("POST .*/dt=.*uploads", kill))
    rig.publish(2, expect=-signal.SIGKILL)
    shutil.rmtree(rig.folder / f"state/tables/orders/.staged-{date(1)}-2" / lost)
    announced = (rig.folder / "log").read_text()

    assert f"replay --table orders --date {date(1)}" in rig.publish(3, expect=HELD).text
    wait(rig, 2, HELD)
    assert (rig.folder / "log").read_text() == announced

    rig.call("replay", "--date", date(1), "--from-state")
    rig.publish(3)
    download(rig, store).assert_mirrors(orders, through=3)
    later = (rig.folder / "log").read_text().removeprefix(announced).splitlines()
    assert later == [f"{date(1)} 3", f"{date(2)} 3", f"{date(3)} 1"]
    rig.call("verify")
    store.close()
