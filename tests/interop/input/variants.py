"""The databases of the random check, each with the options that shape its log."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from database import Database
from dialects import Dialect, MySQLDialect, PostgresDialect
from mysql import BINLOG, COMPRESSION, GTIDS, MariaDB, MariaDB11, MySQL
from postgres import Postgres, Postgres18

# No server is killed, so none needs to sync. A snapshot's global lock can close a circle of waits
# that only a timeout ends.
INNODB = (
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-lock-wait-timeout=2",
    "--performance-schema=OFF",
    # So small that the log goes on in a new file several times a week.
    "--max-binlog-size=512K",
)
POSTGRES = ("--fsync=off", "--deadlock_timeout=100ms")


@dataclass(frozen=True)
class Variant:
    server: Callable[[Path, Path, Mapping[str, str], Sequence[str]], Database]
    options: Sequence[str]
    dialect: Dialect
    #: Whether the connector can read changes again that lie before DDL which it has seen. Without
    #: GTIDs it restores the latest columns, and fails. On PostgreSQL it asks the catalog.
    can_repeat_ddl: bool = False


VARIANTS = {
    "mariadb-10.11": Variant(MariaDB, INNODB + BINLOG, MySQLDialect(), True),
    "mariadb-11.8": Variant(MariaDB11, INNODB + BINLOG, MySQLDialect(), True),
    "mysql": Variant(MySQL, INNODB, MySQLDialect()),
    "mysql-gtids": Variant(MySQL, INNODB + GTIDS, MySQLDialect(), True),
    "mysql-compression": Variant(MySQL, INNODB + COMPRESSION, MySQLDialect()),
    "mysql-gtids-compression": Variant(MySQL, INNODB + GTIDS + COMPRESSION, MySQLDialect(), True),
    "postgres-15": Variant(Postgres, POSTGRES, PostgresDialect()),
    "postgres-18": Variant(Postgres18, POSTGRES, PostgresDialect()),
}
