"""Large polls are decoded by several threads."""

import shutil

from connect import TEXT
from database import ORDER_COLUMNS, Server, Unchanged
from days import instant
from program import HELD


def test_the_number_of_threads_changes_no_byte_and_no_reject(rig):
    server = Server(connector="postgresql")
    tables = [rig.table(name, server=server) for name in ("orders", "users")]
    # Sent at once, they make batches that are worth sharing out.
    with rig.broker.withholding() as records:
        for day in range(4):
            for table in tables:
                table.alter(ORDER_COLUMNS | {f"note_{n}": TEXT for n in range(day // 2)})
                for key in range(day, 300):
                    table.on(day).put(id=key, status=f"{day} {key:4}" * 600)
                table.change_key(200 + day, id=1000 + day, status=Unchanged())
                table.delete(day)
        orders = tables[0]
        for key in range(0, 300, 30):
            orders.topic.send(orders.key_of({"id": key}), b"unreadable" * 4000, instant(3))
    rig.broker.send(*records)

    results = []
    for threads in (1, 5):
        rig.set("state", "threads", threads)
        rig.publish(3, expect=HELD)
        rejects = rig.call("rejects").stdout
        rig.call("resolve", "--table", "orders", "skip")
        rig.publish(3)
        for table in tables:
            rig.out(table.name).assert_mirrors(table, through=3)
        results.append((rejects, [rig.out(table.name).parts() for table in tables]))
        for folder in ("state", "out"):
            shutil.rmtree(rig.folder / folder)
    assert results[0] == results[1]
    assert results[0][0].count("names no Avro schema") == 10
