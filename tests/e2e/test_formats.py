"""What earlier versions stored must open, and what later ones stored must be left untouched."""

import ctypes
import json
import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from days import date
from program import FAILED
from stored import ERASED, PUBLISHED, live_through_history

ARCHIVES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tar.gz"))
REFUSAL = "use a newer zipchain"


def unpack(rig, archive=ARCHIVES[-1]):
    with tarfile.open(archive) as tar:
        tar.extractall(rig.folder)
    return live_through_history(rig, lambda *_: None)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
@pytest.mark.parametrize("kept", ["state", "files"])
def test_an_earlier_versions_chain_goes_on(rig, archive, kept):
    orders = unpack(rig, archive)
    if kept == "files":
        shutil.rmtree(rig.folder / "state")
        rig.call("restore")
    rig.call("verify")
    orders.on(PUBLISHED).put(id=0, status="restated")
    orders.on(PUBLISHED + 2).fill(range(7), status="last")
    orders.emit("c", {"id": ERASED, "status": "back", "price": None, "note": None})
    rig.publish(PUBLISHED + 2)
    rig.out().assert_mirrors(orders, through=PUBLISHED + 2)


@contextmanager
def state_document(rig):
    """Yields the document, and stores it as it is left."""
    rocks, size, problem = ctypes.CDLL("librocksdb.so"), ctypes.c_size_t(), ctypes.c_char_p()

    def call(name, *arguments):
        function = getattr(rocks, f"rocksdb_{name}")
        function.restype = ctypes.c_void_p
        result = ctypes.c_void_p(function(*arguments, ctypes.byref(problem)))
        assert not problem.value
        return result

    db = call("open", call("options_create"), bytes(rig.folder / "state/tables/orders/db"))
    key = b"m", ctypes.c_size_t(1)
    found = call("get", db, call("readoptions_create"), *key, ctypes.byref(size))
    document = json.loads(ctypes.string_at(found, size.value))
    yield document
    text = json.dumps(document).encode()
    call("put", db, call("writeoptions_create"), *key, text, ctypes.c_size_t(len(text)))
    call("close", db)


def output_of(rig):
    """Without the claims, since a writer fences off former ones before it reads anything."""
    files = [path for path in rig.out().path.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if path.parent.name != "claims"}


def assert_refused(rig, *commands):
    before = output_of(rig)
    for command in commands:
        assert REFUSAL in rig.call(*command, expect=FAILED).text
        assert output_of(rig) == before


RUN = "run", "--until", date(PUBLISHED), "--assume-complete"
REPAIRS = [
    ("replay", "--date", date(PUBLISHED)),
    ("erase", "--table", "orders", "5"),
    ("restore",),
    ("verify",),
]


def test_a_newer_state_is_refused(rig):
    unpack(rig)
    with state_document(rig) as newer:
        newer["format"] += 1000
    assert_refused(rig, RUN, *REPAIRS)
    with state_document(rig) as found:
        assert found == newer
        found["format"] -= 1000
    rig.call("verify")


@pytest.mark.parametrize("name", ["_manifest.json", ".trail", "../.facts.json"])
def test_newer_output_is_refused(rig, name):
    orders = unpack(rig)
    file = rig.out().folder(PUBLISHED) / name
    content = file.read_bytes()
    if name == ".trail":
        file.write_bytes(content[:-1] + b"9")
    else:
        file.write_text(json.dumps(json.loads(content) | {"format": 1000}))
    assert_refused(rig, *REPAIRS)
    orders.on(PUBLISHED).put(id=0, status="restated")
    assert_refused(rig, RUN)
    shutil.rmtree(rig.folder / "state")
    assert_refused(rig, ("restore",), ("replay", "--date", date(0)))
