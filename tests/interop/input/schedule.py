"""What all the seeds of a random run share: the days, the connectors, and when those do what."""

from dataclasses import dataclass

from week import Calendar

CALENDAR = Calendar("Asia/Shanghai")
DAYS = range(1, 8)
# The connectors save their positions before the first of these days and are killed on the last.
# They return on the next day, and send these days again.
REDELIVERED_DAYS = (4, 5)


@dataclass(frozen=True)
class Connector:
    name: str
    sends_truncates: bool
    snapshot_threads: int
    blocking_days: tuple[int, ...]
    incremental_days: tuple[int, ...]

    def next_blocking_day(self, today: int) -> int | None:
        return next((day for day in self.blocking_days if day >= today), None)


CONNECTORS = (
    Connector("tuned", True, 4, blocking_days=(2, 6), incremental_days=(3, 7)),
    Connector("default", False, 1, blocking_days=(3, 7), incremental_days=(2, 6)),
)


def connector_of(seed: int) -> Connector:
    return CONNECTORS[seed % len(CONNECTORS)]


def schema_of(seed: int) -> str:
    return f"s{seed}"


def date_of(day: int) -> str:
    return str(CALENDAR.date(day))
