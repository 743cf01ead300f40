"""One seed's week: its tables, what happens to them each day, and what that earns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from changes import ANCHOR, IDS, Act, Block, Changes
from dialects import Column, Dialect, Table
from expectation import Expectation
from schedule import DAYS, REDELIVERED_DAYS, connector_of, date_of, schema_of


@dataclass
class Day:
    """The connector catches up after each of the three parts, unless it is down."""

    #: Changes to rows, and truncates. On the first day, the initial snapshot runs meanwhile.
    morning: list[Act] = field(default_factory=list)
    #: DDL, and more of the same.
    afternoon: list[Act] = field(default_factory=list)
    #: Changes to rows, while the day's snapshot runs.
    evening: list[Act] = field(default_factory=list)
    #: The tables in that snapshot.
    snapshot: list[str] = field(default_factory=list)
    #: The tables whose topics gain partitions in the morning.
    repartitioned: list[str] = field(default_factory=list)
    #: Each chain, and the query for its dump; None if it must be empty.
    dumps: list[tuple[Expectation, str | None]] = field(default_factory=list)


@dataclass
class Tracked:
    """A table, and the chain that it feeds."""

    table: Table
    chain: Expectation
    #: The day of the blocking snapshot that makes up for the last change that had no events.
    mended_on: int = 0


def first_tables() -> list[Table]:
    def columns(*more: Column) -> list[Column]:
        plain = Column("n", "int"), Column("a", "int"), Column("b", "varchar(20)")
        return [Column("id", "int"), *more, *plain]

    region, body = Column("region", "varchar(8)"), Column("body", "text")
    return [
        Table("orders", ["id"], columns()),
        Table("carts", ["id", "region"], columns(region), is_deferrable=True),
        Table("documents", ["id"], columns(body), is_partitioned=True),
    ]


class Workload:
    """The statements depend on the seed and the database alone. How they interleave does not."""

    def __init__(self, seed: int, dialect: Dialect, can_repeat_ddl: bool) -> None:
        self.seed, self.dialect, self.can_repeat_ddl = seed, dialect, can_repeat_ddl
        self.schema, self.connector = schema_of(seed), connector_of(seed)
        self.random = Random(seed)
        self.changes = Changes(self.random, dialect)
        self.chains: list[Expectation] = []
        self.emptied: list[Expectation] = []
        self.tracked = [Tracked(table, self.new_chain(table)) for table in first_tables()]
        self.today, self.day = DAYS[0], Day()
        self.partitions = {each.table.name: self.random.randint(1, 3) for each in self.tracked}
        self.setup: Block = [sql for each in self.tracked for sql in self.fill(each.table)]
        #: The tables that the initial snapshot leaves out.
        self.left_out: list[str] = []
        self.days = {day: self.plan(day) for day in DAYS}

    def new_chain(self, table: Table) -> Expectation:
        self.chains.append(Expectation(self.seed, table.name, table.key))
        return self.chains[-1]

    def fill(self, table: Table) -> list[str | float]:
        """A table with rows has the anchor. If it were empty by the time that a snapshot reads it,
        nothing would show that snapshot, and its rows' deletes would earn `partial`."""
        size = self.random.choice([0, 1, 12, 20, 20])
        ids = [ANCHOR, *self.random.sample(IDS, size)][:size]
        rows = [table.insert([self.changes.row(table, id_) for id_ in ids])] if ids else []
        return [*self.dialect.create(table), *rows]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def plan(self, today: int) -> Day:
        self.today = today
        self.day = day = Day()
        if today == DAYS[0]:
            self.begin(day)
        else:
            day.repartitioned = [each.table.name for each in self.tracked if self.chance(0.1)]
            day.morning = self.busy_spell()
        for each in self.tracked:
            day.afternoon += self.alterations(each)
        day.afternoon += self.busy_spell()
        self.plan_snapshot(day)
        day.dumps = [(each.chain, dump_query(each.table)) for each in self.tracked]
        day.dumps += [(chain, None) for chain in self.emptied]
        return day

    def tables(self) -> list[Table]:
        return [each.table for each in self.tracked]

    def begin(self, day: Day) -> None:
        day.morning = [self.traffic_in_snapshot(4, self.tables())]
        for each in self.tracked:
            # A column that no event has had yet could not keep its name through a rename.
            day.morning.append([[self.changes.touch(each.table)]])
            if self.chance(0.05):
                self.left_out.append(each.table.name)
                self.lose_events(each)
                day.afternoon.append([[self.update_all(each.table)]])

    def busy_spell(self) -> list[Act]:
        acts = [self.changes.traffic(self.tables(), 0.3)] if self.chance(0.7) else []
        each = self.random.choice(self.tracked)
        if self.chance(0.25):
            acts.append(self.changes.lock_wait(each.table))
        elif self.chance(0.25) and self.is_sound(each):
            acts += self.truncate(each)
        return acts

    def plan_snapshot(self, day: Day) -> None:
        if self.today not in self.connector.blocking_days + self.connector.incremental_days:
            return
        for each in self.tracked:
            if each.mended_on == self.today or (self.is_sound(each) and self.chance(0.3)):
                day.snapshot.append(each.table.name)
            if each.mended_on == self.today:
                # The snapshot of an empty table sends nothing.
                day.afternoon.append([[self.changes.touch(each.table)]])
        mended = [each.table for each in self.tracked if each.mended_on == self.today]
        day.evening = [self.traffic_in_snapshot(2, mended)]

    def traffic_in_snapshot(self, seconds: float, unknown: list[Table]) -> Act:
        """Only this snapshot brings the rows of the `unknown` tables. On PostgreSQL its threads
        read at different moments, so if a row moves from one's keys to another's, none may read
        it. Its long values would then never reach Kafka."""
        is_torn = self.dialect.sends_placeholders and self.connector.snapshot_threads > 1
        fixed_keys = [table for table in unknown if is_torn and table.long_columns()]
        return self.changes.traffic(self.tables(), seconds, fixed_keys)

    # Changes that no event shows.

    def is_sound(self, each: Tracked) -> bool:
        return each.mended_on < self.today

    def can_be_mended(self) -> bool:
        return self.connector.next_blocking_day(self.today) is not None

    def lose_events(self, each: Tracked) -> None:
        day = self.connector.next_blocking_day(self.today)
        assert day
        each.mended_on = day
        each.chain.losses.append((date_of(self.today), date_of(day)))

    def update_all(self, table: Table) -> Block:
        """This shows any row that the chain lacks."""
        return [f"UPDATE {table.name} SET n = {next(self.changes.serial)}"]

    def truncate(self, each: Tracked) -> list[Act]:
        statement = f"TRUNCATE TABLE {each.table.name}"
        act: Act = [[[statement]]]
        if self.chance(0.5):
            act = self.changes.behind_lock(each.table, *self.changes.span(), statement)
        if self.connector.sends_truncates:
            return [act]
        if self.chance(0.5) or not self.can_be_mended():
            return []
        # Only the insert of a key that was live shows it.
        self.lose_events(each)
        return [[[self.changes.touch(each.table)]], act, [[self.changes.touch(each.table)]]]

    # DDL. Each function returns nothing if it does not suit the table.

    def alterations(self, each: Tracked) -> list[Act]:
        """The connector for PostgreSQL takes keys and defaults from the catalog as it is when it
        reads a change. So there a table is altered at most once after it has caught up."""
        if self.today in REDELIVERED_DAYS and not self.can_repeat_ddl:
            return []
        weights: dict[Callable[[Tracked], list[Act]], int] = {
            self.add_column: 3,
            self.drop_column: 3,
            self.add_column_again: 5,
            self.drop_and_add_column: 1,
            self.rename_column: 2,
            self.widen_column: 1,
            self.recreate: 1,
            self.change_online: 2,
            self.rename_within_chain: 2,
            self.rename_away: 1,
            self.truncate_partition: 1,
        }
        most = 2 if self.dialect.sends_ddl else 1
        acts = []
        for _ in range(most):
            if self.is_sound(each) and self.chance(0.5 / most):
                acts += self.random.choices(list(weights), list(weights.values()))[0](each)
        return acts

    def altered(self, table: Table, *statements: str) -> list[Act]:
        """Only a change to a row shows a table's new columns."""
        return [[[statements, self.changes.touch(table)]]]

    def new_column(self, name: str | None = None, type_: str | None = None) -> Column:
        number = next(self.changes.serial)
        type_ = type_ or self.random.choice(["int", "varchar(20)"])
        default = str(number) if type_.endswith("int") else f"'d{number}'"
        return Column(name or f"c{number}", type_, default if self.chance(0.5) else None)

    def any_column(self, table: Table) -> Column | None:
        columns = [each for each in table.columns if each.name not in [*table.key, "n", "body"]]
        return self.random.choice(columns) if columns else None

    def add(self, table: Table, column: Column) -> str:
        table.columns.append(column)
        place = " AFTER id" if self.dialect.sends_ddl and self.chance(0.3) else ""
        return f"ADD COLUMN {column}{place}"

    def add_column(self, each: Tracked) -> list[Act]:
        table = each.table
        return self.altered(table, f"ALTER TABLE {table.name} {self.add(table, self.new_column())}")

    def drop_column(self, each: Tracked) -> list[Act]:
        table = each.table
        if not (column := self.any_column(table)):
            return []
        table.columns.remove(column)
        if not column.renamed_from:
            table.dropped.append(column)
        return self.altered(table, f"ALTER TABLE {table.name} DROP COLUMN {column.name}")

    def add_column_again(self, each: Tracked) -> list[Act]:
        table = each.table
        if not table.dropped:
            return []
        old = table.dropped.pop()
        add = self.add(table, self.new_column(old.name, old.type))
        return self.altered(table, f"ALTER TABLE {table.name} {add}")

    def drop_and_add_column(self, each: Tracked) -> list[Act]:
        """With no change to a row between the two, only the DDL shows it."""
        table = each.table
        old = self.any_column(table)
        if not old or old.renamed_from or not self.dialect.sends_ddl:
            return []
        table.columns.remove(old)
        clauses = f"DROP COLUMN {old.name}", self.add(table, self.new_column(old.name, old.type))
        return self.altered(table, *(f"ALTER TABLE {table.name} {clause}" for clause in clauses))

    def rename_column(self, each: Tracked) -> list[Act]:
        table = each.table
        if not (column := self.any_column(table)):
            return []
        old, column.renamed_from = column.name, column.published
        column.name = f"c{next(self.changes.serial)}"
        clause = f"RENAME COLUMN {old} TO {column.name}"
        if not self.dialect.sends_ddl:
            each.chain.renames.append(f"rename.{column.name} = {column.published}")
        elif self.chance(0.5):
            clause = f"CHANGE {old} {column}"
        return self.altered(table, f"ALTER TABLE {table.name} {clause}")

    def widen_column(self, each: Tracked) -> list[Act]:
        column = self.any_column(each.table)
        if not column or column.type != "int":
            return []
        column.type = "bigint"
        return self.altered(each.table, self.dialect.widen(each.table, column))

    def recreate(self, each: Tracked) -> list[Act]:
        act: Act = [[[f"DROP TABLE {each.table.name}", *self.fill(each.table)]]]
        if self.dialect.sends_ddl:
            return [act]
        if not self.can_be_mended():
            return []
        self.lose_events(each)
        self.day.morning.append([[self.changes.touch(each.table)]])
        return [act, [[self.changes.touch(each.table)]]]

    def change_online(self, each: Tracked) -> list[Act]:
        """Adds a column the way that gh-ost or pt-online-schema-change does."""
        table = each.table
        suffixes = self.random.choice([("gho", "del"), ("new", "old")])
        new, old = (f"_{table.name}_{suffix}" for suffix in suffixes)
        create = self.dialect.create(replace(table, name=new))
        copy = f"INSERT INTO {new} ({table.names()}) SELECT {table.names()} FROM {table.name}"
        alter = f"ALTER TABLE {new} {self.add(table, self.new_column())}"
        swap = self.dialect.rename((table.name, old), (new, table.name))
        return self.altered(table, *create, alter, copy, *swap, f"DROP TABLE {old}")

    def rename_within_chain(self, each: Tracked) -> list[Act]:
        """The chain's pattern matches both names."""
        if not self.dialect.sends_ddl:
            return []
        old, each.table.name = each.table.name, f"{each.chain.table}_{next(self.changes.serial)}"
        if self.chance(0.5):
            return [[[[f"ALTER TABLE {old} RENAME TO {each.table.name}"]]]]
        return [[[self.dialect.rename((old, each.table.name))]]]

    def rename_away(self, each: Tracked) -> list[Act]:
        """The new name has a chain of its own. Without DDL, nothing can close the old one."""
        if not self.can_be_mended():
            return []
        table = each.table
        if self.dialect.sends_ddl:
            self.emptied.append(each.chain)
        old, table.name = table.name, f"moved{next(self.changes.serial)}"
        table.columns = [replace(column, renamed_from=None) for column in table.columns]
        each.chain = self.new_chain(table)
        self.lose_events(each)
        return [[[self.dialect.rename((old, table.name)), self.update_all(table)]]]

    def truncate_partition(self, each: Tracked) -> list[Act]:
        table = each.table
        if not (table.is_partitioned and self.dialect.sends_ddl and self.can_be_mended()):
            return []
        self.lose_events(each)
        return self.altered(table, f"ALTER TABLE {table.name} TRUNCATE PARTITION p1")


def dump_query(table: Table) -> str:
    columns = ", ".join(f"{column.name} AS {column.published}" for column in table.columns)
    return f"SELECT {columns} FROM {table.name}"
