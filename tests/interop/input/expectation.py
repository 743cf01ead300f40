"""What a random run must leave in one chain, and which holds its workload has earned."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from database import Row
from outcome import compare, read_chain, select_as_of, spell


@dataclass
class Expectation:
    seed: int
    #: The source table's first name.
    table: str
    key: list[str]
    #: The database's dump for each date.
    dumps: dict[str, list[Row]] = field(default_factory=dict)
    #: The first date on which the source changed rows without an event, and the date of the
    #: snapshot that made up for it. That earns `partial` or `diverged`, and then `resnapshot`.
    losses: list[tuple[str, str]] = field(default_factory=list)
    #: The setting that answers each `rename` hold that was earned.
    renames: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"s{self.seed}_{self.table}"

    def has_earned(self, code: str, since: str) -> bool:
        if code in ("partial", "diverged", "resnapshot"):
            return any(lost <= since <= mended for lost, mended in self.losses)
        return code == "rename" and bool(self.renames)

    def differences(self, out: Path) -> Iterator[str]:
        folder = out / self.name
        published = sorted(path.parent.name[3:] for path in folder.glob("dt=*/_SUCCESS"))
        chain = read_chain(folder, self.key) if published else []
        for day, dumped in self.dumps.items():
            lacks_events = any(lost <= day < mended for lost, mended in self.losses)
            if day not in published:
                is_before_start = bool(published) and day < published[0]
                if not is_before_start or (dumped and not lacks_events):
                    yield f"{day}: not published"
                    return
                continue
            if json.loads((folder / f"dt={day}/_manifest.json").read_bytes()).get("incomplete"):
                if lacks_events:
                    continue
                if all(day != mended for _, mended in self.losses):
                    yield f"{day}: marked incomplete, though no event was lost"
            yield from (f"{day}: {text}" for text in self.compare(dumped, select_as_of(chain, day)))

    def compare(self, dumped: list[Row], rows: list[Row]) -> list[str]:
        columns = list(dumped[0]) if dumped else self.key
        if missing := {column for row in rows for column in columns if column not in row}:
            return [f"the chain lacks the columns {sorted(missing)}"]
        return compare(spell(dumped, columns, self.key), spell(rows, columns, self.key), self.key)
