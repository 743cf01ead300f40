"""Sends one seed's statements to the database, and notes what became of them."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from changes import Act, Block, Script
from database import Database, Row
from workload import Workload


@dataclass
class Client:
    database: Database
    workload: Workload
    log: Path

    def note(self, text: str) -> None:
        with self.log.open("a") as log:
            log.write(text + "\n")

    def set_up(self) -> None:
        self.run_script([self.workload.setup])

    def run(self, title: str, acts: Iterable[Act]) -> None:
        self.note(f"\n-- {title}")
        for act in acts:
            with ThreadPoolExecutor(len(act)) as pool:
                list(pool.map(self.run_script, act))

    def run_script(self, script: Script) -> None:
        with closing(self.database.connect(self.workload.schema)) as connection:
            for block in script:
                self.run_block(connection.cursor(), block)

    def run_block(self, cursor: Any, block: Block) -> None:
        """A transaction may lose against another. What the workload counts on is in none."""
        sent = []
        try:
            for step in block:
                if isinstance(step, str):
                    sent.append(f"{step};")
                    cursor.execute(step)
                else:
                    time.sleep(step)
        except Exception as error:
            sent.append(f"-- failed: {error!r}")
            if not self.database.is_conflict(error) or sent[0] != "BEGIN;":
                error.add_note(f"see {self.log}")
                raise
            cursor.execute("ROLLBACK")
        finally:
            self.note("\n".join(sent))

    def query(self, sql: str) -> list[Row]:
        with closing(self.database.connect(self.workload.schema)) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
