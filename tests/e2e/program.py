"""Runs the zipchain binary. ZIPCHAIN_BUILD names the folder with it and zipchain-dump."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

BUILD = Path(os.environ.get("ZIPCHAIN_BUILD", Path(__file__).parents[2] / "build/test")).resolve()

DONE, FAILED, USAGE, HELD, NOT_YET = range(5)
SANITIZER_REPORT = 99
ENVIRONMENT = os.environ | {
    "ASAN_OPTIONS": (
        f"exitcode={SANITIZER_REPORT}:quarantine_size_mb=32:detect_stack_use_after_return=1"
    ),
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_REPORT}:print_stacktrace=1",
    "TZ": "America/Anchorage",  # the machine's zone must never show
    "no_proxy": "127.0.0.1",
}

# Only ends a test that has hung. Nothing is expected to come near it.
PATIENCE_S = int(os.environ.get("ZIPCHAIN_PATIENCE", "120"))
PATIENCE = f"{PATIENCE_S - 2}s"  # for `wait --timeout`, whose own report is the more useful

T = TypeVar("T")


def eventually(probe: Callable[[], T | None]) -> T:
    """Polls until the result is true, and returns it."""
    deadline, pause_s = time.monotonic() + PATIENCE_S, 0.02
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.5)
    return result


class Process:
    def __init__(self, arguments: Sequence[str], folder: Path, variables: dict[str, str]) -> None:
        self.arguments = arguments
        logs = Path(tempfile.mkdtemp(prefix="process-", dir=folder))
        self._stdout, self._stderr = logs / "stdout", logs / "stderr"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.child = subprocess.Popen(
                [str(BUILD / "zipchain"), *arguments],
                cwd=folder,
                env=ENVIRONMENT | variables,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def text(self) -> str:
        """All that it printed, to either stream."""
        return self.stdout + self._stderr.read_text(errors="replace")

    def report(self) -> str:
        command = " ".join(self.arguments)
        return f"$ zipchain {command}\n{self.text[-6000:]}[exit {self.child.poll()}]"

    def finish(self, *statuses: int) -> "Process":
        assert self.child.wait(PATIENCE_S) in statuses, f"expected {statuses}\n{self.report()}"
        return self

    def stop(self) -> None:
        self.child.terminate()
        self.finish(DONE)

    def freeze(self) -> None:
        """Returns once all of its threads stand still."""
        self.child.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        self.child.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()
