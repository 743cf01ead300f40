"""The history behind the archives in tests/fixtures, each a state and an output as some version of
zipchain left them. Leave the history as it is, since old archives must go on matching it.

As a program, this makes the archive for today's formats: see tests/fixtures/make.
"""

import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from connect import TEXT, decimal, optional, unscaled
from database import ORDER_COLUMNS, Shown, Table, Unchanged
from days import date, instant
from rig import Rig

PUBLISHED = 3
ERASED = 7


def live_through_history(rig: Rig, call: Callable[..., object]) -> Table:
    """Sends the records, and hands zipchain's commands to `call`."""
    rig.set("calendar", "restate", "2d")
    columns = ORDER_COLUMNS | {"price": optional(decimal(9, 2))}
    orders = rig.table(columns=columns)
    orders.on(0).fill(range(7), status="new", price=Shown(unscaled(150), "1.50"))
    orders.emit("c", {"id": ERASED, "status": "private", "price": None})
    with rig.broker.withholding():
        orders.put(id=8, status="imported")
    orders.on(1).delete(1)
    orders.change_key(2, id=20, status=Unchanged())
    with rig.broker.withholding() as late:
        orders.put(id=3, status="late")
    orders.alter(columns | {"note": TEXT})
    orders.on(2).put(id=4, status="配達済み", note="added")
    orders.on(PUBLISHED).put(id=5, status="paid")
    until = "run", "--until", date(PUBLISHED), "--assume-complete"
    call(*until)
    rig.broker.send(*late, at=instant(PUBLISHED + 1))
    orders.on(PUBLISHED + 1).put(id=6, status="in the journal")
    call(*until)
    (rig.folder / "rows.csv").write_text("id,status,price\n8,imported,\n")
    call("import", "--table", "orders", "--date", date(0), "rows.csv")
    call("erase", "--table", "orders", str(ERASED))
    return orders


def _stored_only(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if "/LOG" in entry.name or entry.name == "state/schemas" else entry


def make(archive: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        live_through_history(rig, rig.call)
        rig.close()
        for claim in rig.folder.glob("out/*/.cluster/claims/*"):
            claim.write_text('{"instance":"fixture"}')  # in place of this machine's name and path
        with tarfile.open(archive, "w:gz") as tar:
            for name in ("state", "out"):
                tar.add(rig.folder / name, name, filter=_stored_only)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
