"""Runs, late changes, imports, replays, restores, erasures and kills, in a seeded order."""

import itertools
import os
import random
import shutil
import signal
import time

import pytest

from days import date, instant
from program import DONE, HELD

KEYS = range(12)
SEEDS = range(int(os.environ.get("ZIPCHAIN_SEEDS", "3")))


class Model:
    """Every change with its time, of which a key's latest counts. Restate is 2 days."""

    def __init__(self, rig, seed):
        self.rig, self.chance = rig, random.Random(seed)
        rig.set("calendar", "restate", "2d")
        self.orders = rig.table()
        rig.set("table orders", "always_skip", "partial, diverged")  # some changes never come
        self.changes, self.erased, self.held_back = [], set(), []
        self.serial = itertools.count()
        self.last = -1

    def command(self, *arguments):
        """Half of the commands are killed first. Doing one twice must do no harm."""
        if self.chance.random() < 0.5:
            process = self.rig.start(*arguments)
            time.sleep(self.chance.random() * 0.4)
            process.kill()
            process.finish(DONE, -signal.SIGKILL)
        self.rig.call(*arguments)

    def status(self):
        return self.chance.choice("abc")

    def run(self):
        self.last += 1
        for minute in sorted(self.chance.sample(range(600), 8)):
            time_ms, key = instant(self.last, "01:00") + minute * 60_000, self.chance.choice(KEYS)
            deletes = (key,) in self.orders.rows and self.chance.random() < 0.25
            change = (time_ms, 0, key, None if deletes else self.status())
            with self.rig.broker.withholding() as records:
                if deletes:
                    self.orders.at(time_ms).delete(key)
                else:
                    self.orders.at(time_ms).put(id=key, status=change[3])
            if self.last and self.chance.random() < 0.2:
                self.held_back.append((self.last, change, records))
            else:
                self.rig.broker.send(*records)
                self.changes.append(change)
        self.command("run", "--until", date(self.last), "--assume-complete")

    def deliver_late(self):
        for day, change, records in self.held_back:
            if day >= self.last - 2:
                self.rig.broker.send(*records, at=instant(self.last + 1, "00:30"))
                self.changes.append(change)
        self.held_back = []
        self.command("run", "--until", date(self.last), "--assume-complete")

    def load(self):
        day, full = self.chance.randint(0, self.last), self.chance.random() < 0.3
        rows = {key: self.status() for key in self.chance.sample(KEYS, 8 if full else 2)}
        end_ms, serial = instant(day + 1, "00:00") - 1, next(self.serial)
        self.changes += [(end_ms, serial, key, rows.get(key)) for key in (KEYS if full else rows)]
        text = "id,status\n" + "".join(f"{key},{status}\n" for key, status in rows.items())
        (self.rig.folder / "rows.csv").write_text(text)
        options = ["--full", "--as-of", "end"] * full
        self.command("import", "--table", "orders", "--date", date(day), *options, "rows.csv")

    def replay(self):
        day = self.chance.randint(0, self.last)
        options = ["--from-state"] * (day >= self.last - 2 and self.chance.random() < 0.5)
        revisions = self.rig.out().revisions()
        self.command("replay", "--date", date(day), *options)
        assert self.rig.out().revisions() == revisions

    def restore(self):
        shutil.rmtree(self.rig.folder / "state")
        if self.chance.random() < 0.3:
            self.rig.publish(self.last, expect=HELD)
        self.command("restore")

    def erase(self):
        key = self.chance.choice(KEYS)
        self.erased.add(key)
        self.command("erase", "--table", "orders", str(key))

    def chain(self):
        versions = {}
        for key, day in itertools.product(set(KEYS) - self.erased, range(self.last + 1)):
            end_ms = instant(day + 1, "00:00")
            changes = [change for change in self.changes if change[2] == key and change[0] < end_ms]
            status = max(changes, key=lambda change: change[:2])[3] if changes else None
            own = versions.setdefault(key, [])
            is_open = own and own[-1][1] is None
            if is_open and own[-1][2] != status:
                own[-1] = (own[-1][0], day, own[-1][2])
            if status and not (is_open and own[-1][1] is None):
                own.append((day, None, status))
        return {key: own for key, own in versions.items() if own}


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_ends_at_the_naive_models_chain(rig, seed):
    model = Model(rig, seed)
    steps = [model.run] * 7 + [model.deliver_late, model.load] * 3
    steps += [model.replay, model.restore] * 2 + [model.erase]
    model.chance.shuffle(steps)
    for step in [model.run, *steps, model.run]:
        step()
    assert rig.out().history("status") == model.chain()
    rig.call("verify")
