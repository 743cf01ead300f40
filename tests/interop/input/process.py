"""Programs that the checks run, and servers that they start, wait for and stop."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
TOOLS = ROOT / "build/interop/input"
PATIENCE_SECONDS = 180

Command = Sequence[str | Path]


def run(command: Command, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Returns what the program prints, and fails with that if the program does."""
    done = subprocess.run(
        command,
        input=stdin,
        env=os.environ | dict(env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=5 * PATIENCE_SECONDS,
        check=False,
    )
    assert done.returncode == 0, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def free_port() -> int:
    """A closed connection keeps the kernel from giving the port out again for a minute, while a
    server that asks for it by number still gets it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        with socket.create_connection(probe.getsockname()):
            probe.accept()[0].close()
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Server:
    """A process that can be stopped and started again. All its output goes to one log."""

    command: Command
    log: Path
    env: Mapping[str, str] = field(default_factory=dict)
    user: str | None = None
    child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command,
                env=os.environ | dict(self.env),
                user=self.user,
                cwd="/",
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_for(self, what: str, happened: Callable[[], object]) -> None:
        assert self.child, f"not started: {self.log}"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not happened():
            assert self.child.poll() is None, f"ended before {what}: {self.log}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}: {self.log}"
            time.sleep(0.2)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int | None:
        """Returns the exit status, or None if it was not running."""
        child, self.child = self.child, None
        if child is None:
            return None
        child.send_signal(how)
        try:
            return child.wait(PATIENCE_SECONDS)
        finally:
            # Whatever it started in turn is in its process group.
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
