"""The program that is run after each publication."""

import signal

import pytest

from days import date, instant
from program import DONE, FAILED, NOT_YET, eventually

RECORD = """#!/bin/sh
test -e "$ZIPCHAIN_PATH/_SUCCESS" || exit 9
test -e refuse && exit 7
test -e hang && exec sleep 600
echo "$ZIPCHAIN_TABLE $ZIPCHAIN_DATE $ZIPCHAIN_REVISION $ZIPCHAIN_PATH $# $*" >>calls
"""


@pytest.fixture
def calls(rig):
    """Installs a hook, and returns a function that lists its successful calls."""
    hook, log = rig.folder / "hook", rig.folder / "calls"
    hook.write_text(RECORD)
    hook.chmod(0o755)
    log.touch()
    rig.set("output", "on_publish", hook)
    return lambda: [line.split() for line in log.read_text().splitlines()]


def test_it_is_told_of_each_date_and_revision_in_order(rig, calls):
    orders = rig.table()
    orders.on(0).put(id=1)
    with rig.broker.withholding() as late:
        orders.on(1).put(id=2)
    rig.publish(2)
    rig.broker.send(*late, at=instant(3))
    rig.publish(3)
    assert [call[:4] for call in calls()] == [
        ["orders", date(day), str(revision), str(rig.out().folder(day))]
        for day, revision in ((0, 1), (1, 1), (2, 1), (1, 2), (3, 1))
    ]


def test_inherited_signal_settings_do_not_reach_it(rig):
    rig.set("output", "on_publish", "grep -q ^SigBlk:.0*$ /proc/self/status")
    rig.set("output", "on_publish_timeout", "10s")
    rig.set("source", "timeout", "1s")
    rig.table().on(0).put(id=1)
    handler = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGCHLD})
    try:
        run = rig.start("run", "--until", date(0), "--assume-complete")
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGCHLD, handler)
    run.finish(DONE)
    assert rig.table_status()["announced"] == date(0)


def test_its_arguments_pass_through_no_shell(rig, calls):
    rig.set("output", "on_publish", f"{rig.folder}/hook * $HOME >stolen")
    rig.table().on(0).put(id=1)
    rig.publish(0)
    assert [call[4:] for call in calls()] == [["3", "*", "$HOME", ">stolen"]]
    assert not (rig.folder / "stolen").exists()


def test_a_batch_run_fails_with_it_and_the_next_run_catches_up(rig, calls):
    rig.set("source", "timeout", "1s")
    rig.table().on(0).put(id=1)
    (rig.folder / "refuse").touch()
    assert "on_publish" in rig.publish(1, expect=FAILED).text
    rig.call("wait", "--date", date(0), "--timeout", "1s", expect=NOT_YET)

    (rig.folder / "refuse").unlink()
    rig.publish(1)
    assert [call[1] for call in calls()] == [date(0), date(1)]
    assert rig.out().revisions() == [1, 1]


@pytest.mark.parametrize("trouble", ["refuse", "hang"])
def test_the_service_shows_its_failure_and_tries_again(rig, calls, trouble):
    rig.set("output", "on_publish_timeout", "2s")
    (rig.folder / trouble).touch()
    orders = rig.table()
    orders.on(0).put(id=1)
    orders.on(2).put(id=2)
    service = rig.serve()
    eventually(lambda: rig.table_status().get("hook_error"))
    assert calls() == []

    (rig.folder / trouble).unlink()
    rig.await_day(1)
    assert [call[1] for call in calls()] == [date(0), date(1)]
    eventually(lambda: not rig.table_status()["hook_error"])
    service.stop()


def test_it_runs_again_after_a_crash_in_the_middle_of_it(rig, calls):
    hook = rig.folder / "hook"
    hook.write_text('#!/bin/sh\nkill -9 "$PPID"\n')
    rig.table().on(0).put(id=1)
    rig.publish(0, expect=-9)
    hook.write_text(RECORD)
    rig.publish(0)
    assert [call[1:3] for call in calls()] == [[date(0), "1"]]


def test_a_program_that_is_missing_counts_as_a_failure(rig, calls):
    rig.set("source", "timeout", "0s")
    rig.table().on(0).put(id=1)
    (rig.folder / "hook").unlink()
    assert f"cannot start {rig.folder}/hook: No such file" in rig.publish(0, expect=FAILED).text
    rig.call("wait", "--date", date(0), "--timeout", "0s", expect=NOT_YET)
