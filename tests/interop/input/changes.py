"""Random changes to rows.

A block is the statements that one connection sends as a whole, and the seconds that it pauses
between them. A script is one connection's blocks, and an act is scripts that run at once.
"""

from collections.abc import Sequence
from itertools import count
from random import Random

from dialects import Column, Dialect, Table

Block = Sequence[str | float]
Script = list[Block]
Act = list[Script]

# So few that the connections meet.
IDS = range(1, 25)
# No random change reaches this key, so the workload can count on its row.
ANCHOR = 0
# Some logs have their times in whole seconds.
LOCK_SECONDS = 1.1


class Changes:
    def __init__(self, random: Random, dialect: Dialect) -> None:
        self.random, self.dialect = random, dialect
        #: No two writes have the same value, so a wrong row shows which statement it is from.
        self.serial = count(1)

    def value(self, column: Column) -> str:
        number = next(self.serial)
        if column.name != "n" and not column.default and self.random.random() < 0.15:
            return "NULL"
        if column.type == "text":
            return f"repeat('{number:08}', 300)"
        return str(number) if column.type.endswith("int") else f"'v{number}'"

    def row(self, table: Table, id_: int) -> list[str]:
        key = {"id": str(id_), "region": "'east'" if id_ % 3 else "'west'"}
        return [key.get(column.name) or self.value(column) for column in table.columns]

    def rows(self, table: Table, most: int) -> list[list[str]]:
        ids = self.random.sample(IDS, self.random.randint(1, most))
        return [self.row(table, id_) for id_ in ids]

    def span(self) -> tuple[int, int]:
        low = self.random.choice(IDS)
        return low, min(low + self.random.randrange(6), IDS[-1])

    def touch(self, table: Table) -> Block:
        return self.dialect.upsert(table, [self.row(table, ANCHOR)])

    def update_range(self, table: Table, low: int, high: int) -> str:
        column = self.random.choice([each for each in table.columns if each.name not in table.key])
        change = f"{column.name} = {self.value(column)}"
        return f"UPDATE {table.name} SET {change} WHERE id BETWEEN {low} AND {high}"

    def update(self, table: Table) -> list[str]:
        return [self.update_range(table, *self.span())]

    def upsert(self, table: Table) -> list[str]:
        return self.dialect.upsert(table, self.rows(table, 5))

    def replace(self, table: Table) -> list[str]:
        return self.dialect.replace(table, self.rows(table, 3))

    def delete(self, table: Table) -> list[str]:
        low, high = self.span()
        return [f"DELETE FROM {table.name} WHERE id IN ({low}, {high})"]

    def insert_and_delete(self, table: Table) -> list[str]:
        rows = self.rows(table, 3)
        delete = f"DELETE FROM {table.name} WHERE id IN ({', '.join(row[0] for row in rows)})"
        return [delete, table.insert(rows), delete]

    def change_key(self, table: Table) -> list[str]:
        old, new = self.random.sample(IDS, 2)
        return [
            f"DELETE FROM {table.name} WHERE id = {new}",
            f"UPDATE {table.name} SET id = {new} WHERE id = {old}",
        ]

    def shift_keys(self, table: Table) -> list[str]:
        low, high = self.span()
        make_room = f"DELETE FROM {table.name} WHERE id = {high + 1}"
        return [make_room, *self.dialect.shift(table, low, high)]

    def swap_keys(self, table: Table) -> list[str]:
        return self.dialect.swap(table, *self.random.sample(IDS, 2))

    def undone(self, table: Table) -> list[str]:
        return ["SAVEPOINT undone", *self.update(table), "ROLLBACK TO SAVEPOINT undone"]

    def statements(self, table: Table, keys_move: bool) -> list[str]:
        weights = {
            self.update: 6,
            self.upsert: 4,
            self.replace: 1,
            self.delete: 1,
            self.insert_and_delete: 1,
            self.change_key: int(keys_move),
            self.shift_keys: int(keys_move),
            self.swap_keys: int(keys_move),
            self.undone: 1,
        }
        return self.random.choices(list(weights), list(weights.values()))[0](table)

    def transaction(self, tables: list[Table], fixed_keys: Sequence[Table]) -> Block:
        used = self.random.sample(tables, self.random.randint(1, len(tables)))
        turns = self.random.choices(used, k=self.random.choice([1, 1, 2, 4, 10]))
        body = [sql for table in turns for sql in self.statements(table, table not in fixed_keys)]
        return ["BEGIN", *body, "ROLLBACK" if self.random.random() < 0.1 else "COMMIT"]

    def traffic(self, tables: list[Table], seconds: float, fixed_keys: Sequence[Table] = ()) -> Act:
        """Two connections' transactions, spread over about that long."""
        return [
            [
                [self.random.uniform(0, seconds / 2), *self.transaction(tables, fixed_keys)]
                for _ in range(3)
            ]
            for _ in range(2)
        ]

    def behind_lock(self, table: Table, low: int, high: int, statement: str) -> Act:
        """The statement starts before, and is logged after, another one that changes these keys."""
        lock = self.dialect.upsert(table, [self.row(table, low)])
        holder: Block = ["BEGIN", *lock, LOCK_SECONDS, self.update_range(table, low, high)]
        return [[[*holder, "COMMIT"]], [[0.1, statement]]]

    def lock_wait(self, table: Table) -> Act:
        low, high = self.span()
        return self.behind_lock(table, low, low, self.update_range(table, low, high))
