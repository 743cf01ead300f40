"""A table of the random workload, and the SQL in which the two families of databases differ."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

# Keys pass through the range above this on their way to another key's place.
SPARE = 1000


@dataclass
class Column:
    name: str
    type: str
    default: str | None = None
    #: The name that the chain has for it, if the source has renamed it.
    renamed_from: str | None = None

    def __str__(self) -> str:
        """No nullable column has a default, which the converter would send in place of NULL."""
        rest = f" NOT NULL DEFAULT {self.default}" if self.default else ""
        return f"{self.name} {self.type}{rest}"

    @property
    def published(self) -> str:
        return self.renamed_from or self.name


@dataclass
class Table:
    name: str
    key: list[str]
    columns: list[Column]
    dropped: list[Column] = field(default_factory=list)
    #: On PostgreSQL.
    is_deferrable: bool = False
    #: On MySQL and MariaDB.
    is_partitioned: bool = False

    def long_columns(self) -> list[str]:
        return [column.name for column in self.columns if column.type == "text"]

    def definition(self) -> str:
        return f"{', '.join(map(str, self.columns))}, PRIMARY KEY ({', '.join(self.key)})"

    def names(self) -> str:
        return ", ".join(column.name for column in self.columns)

    def insert(self, rows: list[list[str]]) -> str:
        values = ", ".join(f"({', '.join(row)})" for row in rows)
        return f"INSERT INTO {self.name} ({self.names()}) VALUES {values}"


class Dialect(ABC):
    #: Whether the connector has a schema-change topic.
    sends_ddl: bool
    #: Whether it leaves out a long value that has not changed.
    sends_placeholders: bool

    @abstractmethod
    def create(self, table: Table) -> list[str]: ...

    @abstractmethod
    def upsert(self, table: Table, rows: list[list[str]]) -> list[str]:
        """Each row's first value is its `id`."""

    @abstractmethod
    def widen(self, table: Table, column: Column) -> str: ...

    @abstractmethod
    def rename(self, *pairs: tuple[str, str]) -> list[str]:
        """Renames the tables in one step."""

    def replace(self, table: Table, rows: list[list[str]]) -> list[str]:
        ids = ", ".join(row[0] for row in rows)
        return [f"DELETE FROM {table.name} WHERE id IN ({ids})", table.insert(rows)]

    def shift(self, table: Table, low: int, high: int) -> list[str]:
        """Adds 1 to these keys."""
        return [
            f"UPDATE {table.name} SET id = id + {SPARE} WHERE id BETWEEN {low} AND {high}",
            f"UPDATE {table.name} SET id = id - {SPARE - 1} WHERE id > {SPARE}",
        ]

    def swap(self, table: Table, one: int, other: int) -> list[str]:
        moves = (one, one + SPARE), (other, one), (one + SPARE, other)
        return [f"UPDATE {table.name} SET id = {new} WHERE id = {old}" for old, new in moves]


class MySQLDialect(Dialect):
    sends_ddl = True
    sends_placeholders = False

    def create(self, table: Table) -> list[str]:
        partitions = " PARTITION BY HASH (id) PARTITIONS 2" if table.is_partitioned else ""
        return [f"CREATE TABLE {table.name} ({table.definition()}){partitions}"]

    def upsert(self, table: Table, rows: list[list[str]]) -> list[str]:
        return [f"{table.insert(rows)} ON DUPLICATE KEY UPDATE n = VALUES(n)"]

    def widen(self, table: Table, column: Column) -> str:
        return f"ALTER TABLE {table.name} MODIFY {column}"

    def rename(self, *pairs: tuple[str, str]) -> list[str]:
        return ["RENAME TABLE " + ", ".join(f"{old} TO {new}" for old, new in pairs)]

    def replace(self, table: Table, rows: list[list[str]]) -> list[str]:
        return [table.insert(rows).replace("INSERT", "REPLACE", 1)]

    def shift(self, table: Table, low: int, high: int) -> list[str]:
        keys = f"id BETWEEN {low} AND {high}"
        return [f"UPDATE {table.name} SET id = id + 1 WHERE {keys} ORDER BY id DESC"]


class PostgresDialect(Dialect):
    sends_ddl = False
    sends_placeholders = True

    def create(self, table: Table) -> list[str]:
        alter = f"ALTER TABLE {table.name}"
        if table.is_deferrable:
            # A deferrable key cannot be the replica identity.
            create = f"CREATE TABLE {table.name} ({table.definition()} DEFERRABLE)"
            return [create, f"{alter} REPLICA IDENTITY FULL"]
        # Uncompressed, a long text is always TOASTed.
        texts = table.long_columns()
        create = f"CREATE TABLE {table.name} ({table.definition()})"
        return [create, *(f"{alter} ALTER {name} SET STORAGE EXTERNAL" for name in texts)]

    def upsert(self, table: Table, rows: list[list[str]]) -> list[str]:
        if table.is_deferrable:
            return self.replace(table, rows)
        key = ", ".join(table.key)
        return [f"{table.insert(rows)} ON CONFLICT ({key}) DO UPDATE SET n = excluded.n"]

    def widen(self, table: Table, column: Column) -> str:
        return f"ALTER TABLE {table.name} ALTER {column.name} TYPE {column.type}"

    def rename(self, *pairs: tuple[str, str]) -> list[str]:
        return ["BEGIN", *(f"ALTER TABLE {old} RENAME TO {new}" for old, new in pairs), "COMMIT"]

    def shift(self, table: Table, low: int, high: int) -> list[str]:
        if not table.is_deferrable:
            return super().shift(table, low, high)
        return [f"UPDATE {table.name} SET id = id + 1 WHERE id BETWEEN {low} AND {high}"]

    def swap(self, table: Table, one: int, other: int) -> list[str]:
        if not table.is_deferrable:
            return super().swap(table, one, other)
        return [f"UPDATE {table.name} SET id = {one + other} - id WHERE id IN ({one}, {other})"]
