"""One run's folder: the files that zipchain published, beside the database's own dumps."""

import json
import shutil
from pathlib import Path

from database import Row, Truth
from process import ROOT, run
from service import BUILD

# Every other table's key is `id`.
KEYS = {"carts": ["customer", "item"], "coupons": ["code"], "days": ["day"]}


def read_rows(folder: Path, chain: str) -> list[Row]:
    lines = run([BUILD / "zipchain-dump", folder, chain]).split("\n")[:-1]
    return [json.loads(line) for line in lines]


def read_default(column: Row) -> object:
    text = column.get("default")
    is_literal = column["type"] == "boolean" or column["type"].endswith("int")
    return json.loads(text) if text is not None and is_literal else text


def read_defaults(folder: Path) -> Row:
    """What rows from before a column was added read as."""
    columns = json.loads((folder / "_manifest.json").read_bytes())["columns"]
    return {column["name"]: read_default(column) for column in columns}


def read_chain(table: Path, key: list[str]) -> list[Row]:
    """The whole chain is every closed row, and the opened rows that no closed row matches."""
    folders = sorted(table.glob("dt=*"))
    chain = {
        (row["start_date"], *(row[column] for column in key)): row
        for side in ("opened", "closed")
        for folder in folders
        for row in read_rows(folder, side)
    }
    defaults = read_defaults(folders[-1])
    return [defaults | row for row in chain.values()]


def select_as_of(chain: list[Row], day: str) -> list[Row]:
    return [row for row in chain if row["start_date"] <= day < row["end_date"]]


def spell(rows: list[Row], columns: list[str], key: list[str]) -> list[Row]:
    """In key order, and as JSON text, in which true is not 1."""
    ordered = sorted(rows, key=lambda row: [row[column] for column in key])
    return [{column: json.dumps(row[column]) for column in columns} for row in ordered]


class Outcome:
    def __init__(self, name: str) -> None:
        self.folder = ROOT / "build/interop/real" / name
        self.out = self.folder / "out"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    def save(self, truth: Truth) -> None:
        for (table, day), rows in truth.items():
            file = self.folder / "truth" / table / f"{day}.jsonl"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def assert_equals(self, truth: Truth) -> None:
        self.save(truth)
        differences = self.differences(truth)
        assert not differences, "\n".join([f"{len(differences)} differences:", *differences[:60]])

    def differences(self, truth: Truth) -> list[str]:
        """Compares the columns that the source had on each date."""
        found = []
        for (table, day), dumped in truth.items():
            if not (self.out / table / f"dt={day}/_SUCCESS").exists():
                found.append(f"{table} {day}: not published")
                continue
            key = KEYS.get(table, ["id"])
            columns = list(dumped[0]) if dumped else key
            expected = spell(dumped, columns, key)
            actual = spell(select_as_of(read_chain(self.out / table, key), str(day)), columns, key)
            found += [f"{table} {day}: {text}" for text in compare(expected, actual, key)]
        return found


def compare(expected: list[Row], actual: list[Row], key: list[str]) -> list[str]:
    keys = [
        [", ".join(row[column] for column in key) for row in rows] for rows in (expected, actual)
    ]
    if keys[0] != keys[1]:
        odd = sorted(set(keys[0]) ^ set(keys[1]))
        return [f"{len(actual)} rows for {len(expected)}; keys on one side only: {odd}"]
    return [
        f"key {name}: {column} is {row[column]:.80}, and in the source {value:.80}"
        for name, dumped, row in zip(keys[0], expected, actual, strict=True)
        for column, value in dumped.items()
        if row[column] != value
    ]
