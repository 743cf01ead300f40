"""Output to SeaweedFS, to MinIO, to HDFS, and to HDFS behind Kerberos and TLS."""

import os
import random
import signal
import time

import pytest
from engines import Spark
from servers import ACCESS_KEY, S3, SECRET_KEY, TOOLS

import store_checks
from days import date, instant
from instances import SHARES, Instances, topic_of
from program import DONE, FAILED, eventually
from store_checks import download, local_parts, torn_folders, write_large_import
from traffic import trade

LAST = 7


def test_publishing_and_reading(rig, store):
    store_checks.check_publishing_and_reading(rig, store)


def test_repairs(rig, store):
    store_checks.check_repairs(rig, store)


def kill_until_done(rig, store, day):
    """Kills each run at a random moment after it has staged a date, later from run to run."""
    chance, staging = random.Random(1), rig.folder / "state/tables/orders"
    for kills in range(100):
        process = rig.start("run", "--until", date(day), "--assume-complete")
        while process.child.poll() is None and not list(staging.glob(".staged-*/_SUCCESS")):
            time.sleep(0.001)
        time.sleep(chance.uniform(0.02, 0.04) * 1.4**kills)
        process.kill()
        if process.finish(DONE, -signal.SIGKILL).child.returncode == DONE:
            return kills
        time.sleep(0.2)  # for the server to finish what it was sent
        assert torn_folders(store.files()) == []
    raise AssertionError("no run got through")


def test_kills_while_publishing_and_restating(rig, store):
    orders = rig.table()
    trade(orders, range(LAST + 1), statements=100, keys=200)
    with rig.broker.withholding() as late:
        for day in range(1, LAST + 1):
            orders.on(day).put(id=1000, status=str(day))
    assert kill_until_done(rig, store, LAST) > 0
    rig.broker.send(*late, at=instant(LAST + 1))
    assert kill_until_done(rig, store, LAST) > 0
    out = download(rig, store)
    assert out.revisions() == [1] + [2] * LAST
    assert out.parts() == local_parts(rig, LAST)


def test_a_kill_during_a_large_upload(rig, store):
    rig.table().on(1).put(id=1, status="a")
    process = rig.start(*write_large_import(rig, 100))
    eventually(lambda: list((rig.folder / "state").glob("tables/*/claim")))
    while not store.unfinished() and not any("/new/" in name for name in store.files()):
        assert process.child.poll() is None, "the upload was never seen"
    process.kill()
    rig.publish(1)
    assert download(rig, store).manifest(0)["opened"] == 10_000
    rig.call("verify")
    assert date(1) in rig.call("history", "--table", "orders", "1").stdout


def test_an_outage_delays_publication(rig, store):
    """An S3 server is killed; HDFS has two standbys, and then fails over."""
    orders = rig.table()
    rig.set("calendar", "settle", "0s")
    service = rig.serve()
    store.suspend()
    try:
        trade(orders, range(3), statements=50, keys=30)
        orders.on(3).put(id=1000)
        rig.broker.flush()
        waiting = {"waiting_reason": "store", "lag": 0}
        eventually(lambda: waiting.items() <= rig.table_status().items())
        gave_up = rig.call("sql", "-X", "source.timeout=1s", "create", expect=FAILED).text
        assert store.url in gave_up
    finally:
        store.resume()
    rig.await_day(2)
    service.stop()
    download(rig, store).assert_mirrors(orders, through=2)


def test_a_takeover_from_a_paused_owner(rig, store):
    orders = rig.table()
    orders.on(0).fill(range(100, 3000))
    trade(orders, range(3), statements=50, keys=30)
    rig.broker.create(topic_of("fleet"), SHARES)
    fleet = Instances(rig, session_ms=3000)
    former = fleet.start("a")
    rig.await_day(1)
    former.child.send_signal(signal.SIGSTOP)
    with rig.broker.withholding() as late:
        orders.on(1).put(id=5000, status="late")
    rig.broker.send(*late, at=instant(3))
    orders.on(3).put(id=5001)
    successor = fleet.start("b")
    rig.await_day(2)
    former.child.terminate()
    former.child.send_signal(signal.SIGCONT)
    former.finish(DONE)
    successor.stop()
    assert "no checkpoint" not in successor.text
    assert "instance b owns" in rig.call("verify", *fleet.at("a"), expect=FAILED).text
    rig.call("verify", *fleet.at("b"))
    rig.call("replay", *fleet.at("b"), "--date", date(2))
    download(rig, store).assert_mirrors(orders, through=2)


def test_a_second_writer_is_refused_until_the_first_is_killed(rig, store):
    orders = rig.table()
    trade(orders, range(3), statements=20, keys=10)
    rig.set("calendar", "settle", "0s")
    service = rig.serve()
    rig.await_report(1)
    other = "-X", "state.dir=other"
    assert f"process {service.child.pid}" in rig.call("restore", *other, expect=FAILED).text
    service.kill()
    rig.call("restore", *other)
    rig.call("run", *other, "--until", date(2), "--assume-complete")
    download(rig, store).assert_mirrors(orders, through=2)


def test_a_writer_that_was_replaced_while_it_uploaded_changes_nothing(rig, store):
    def tables():
        return {name: data for name, data in store.files().items() if "/desks/" not in name}

    rig.table().on(0).put(id=1, status="a")
    former = rig.start(*write_large_import(rig, 50))
    eventually(lambda: list((rig.folder / "state").glob("tables/*/claim")))
    former.child.send_signal(signal.SIGSTOP)
    [lease] = [name for name in store.files() if "leases/" in name]
    store.damage(lease, None)
    rig.call("restore", "-X", "state.dir=other")
    rig.call("run", "-X", "state.dir=other", "--until", date(0), "--assume-complete")
    before = tables()
    former.child.send_signal(signal.SIGCONT)
    assert "owns the table" in former.finish(FAILED).text
    assert tables() == before


def test_wrong_credentials_are_refused(rig, store):
    rig.table().on(0).put(id=1)
    if isinstance(store, S3):
        rig.set("s3", "secret_key", "hush-wrong")
    elif store.secure:
        del rig.variables["KRB5_CLIENT_KTNAME"]
    else:
        rig.set("hdfs", "user", "stranger")
    text = rig.publish(0, expect=FAILED).text
    assert any(w in text for w in ("SignatureDoesNotMatch", "kinit", "Permission denied")), text
    assert not store.files()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    jars = (TOOLS / "s3a.classpath").read_text()
    os.environ["PYSPARK_SUBMIT_ARGS"] = f"--driver-class-path {jars} pyspark-shell"
    engine = Spark(tmp_path_factory.mktemp("spark"))
    yield engine
    engine.close()


def test_spark_queries_in_place(rig, store, spark):
    if isinstance(store, S3):
        folder = "s3://lake/warehouse"
        for name, value in {
            "endpoint": store.endpoint,
            "endpoint.region": "us-east-1",
            "path.style.access": "true",
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key": ACCESS_KEY,
            "secret.key": SECRET_KEY,
        }.items():
            spark.session.sparkContext._jsc.hadoopConfiguration().set(f"fs.s3a.{name}", value)
    else:
        folder = f"webhdfs://{store.namenodes[store.active]}/data/warehouse"
        rig.unset("hdfs", "namenodes")
    rig.set("output", "dir", folder)
    database = "--dialect", "spark", "--database", folder.partition(":")[0]

    def assert_true(job, *arguments):
        spark.run(rig.call("sql", job, *database, *arguments).stdout)
        for day in range(4):
            rows = spark.run(
                f"SELECT id, status FROM {database[-1]}.orders"
                f" WHERE start_date <= DATE '{date(day)}' AND DATE '{date(day)}' < end_date"
            )
            truth = orders.rows_at_end_of(day).values()
            assert dict(rows) == {str(row["id"]): row["status"] for row in truth}
            assert len(rows) == len(truth)

    orders = rig.table()
    trade(orders, range(4), statements=60, keys=40)
    rig.publish(3)
    assert_true("create")
    orders.on(1).put(id=1000, status="late")
    rig.publish(3)
    assert_true("load", "--date", date(1))
