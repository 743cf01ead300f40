"""What the service does while its batches fill their share of state.memory."""

import threading
from contextlib import closing
from itertools import count

from program import PATIENCE_S, eventually
from s3_server import S3
from store_checks import download


def test_reading_pauses_while_a_worker_is_slow_and_the_service_goes_on(rig):
    stuck, freed = threading.Event(), threading.Event()
    keys = count(1000)

    def delay(carry_out):
        stuck.set()
        freed.wait(PATIENCE_S)
        return carry_out()

    def lag_after_one_more_change():
        orders.on(1, "12:00").put(id=next(keys), status="b")
        rig.broker.flush()
        return rig.table_status()["lag"] or 0

    with closing(S3()) as s3:
        s3.configure(rig)
        rig.variables["no_proxy"] = "*"
        rig.set("state", "memory", "1M")
        rig.set("calendar", "settle", "0s")
        orders = rig.table()
        orders.on(0).put(id=1, status="a")
        orders.on(1, "00:30").put(id=2, status="a")
        s3.always = "PUT .*dt=", delay
        service = rig.serve()
        assert stuck.wait(PATIENCE_S)

        orders.on(1, "06:00").fill(range(200), status="more than the memory holds " * 200)
        eventually(lambda: lag_after_one_more_change() > 0)
        lag = lag_after_one_more_change()
        eventually(lambda: lag_after_one_more_change() > lag)

        freed.set()
        orders.on(2, "00:30").put(id=1, status="c")
        rig.broker.flush()
        rig.await_day(1)
        service.stop()
        download(rig, s3).assert_mirrors(orders, through=1)
