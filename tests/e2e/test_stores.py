"""Output to simulated S3 and HDFS servers, and all that can go wrong with them."""

import re
import shutil
import signal
import threading
from urllib.parse import quote

import pytest

import store_checks
from days import date, instant
from hdfs_server import ABSENT, Hdfs, exception
from program import DONE, FAILED, NOT_YET, PATIENCE_S, USAGE, eventually
from s3_server import S3, error
from store_checks import download, local_parts, write_large_import
from store_server import PROXY_404, PROXY_PAGE, Reply, answer, cut_short, lose_reply


def served(rig, store):
    store.configure(rig)
    rig.variables["no_proxy"] = "*"
    yield store
    assert not [process.text for process in rig.processes if "hush" in process.text]
    store.close()


@pytest.fixture
def s3(rig):
    yield from served(rig, S3())


@pytest.fixture
def hdfs(rig):
    yield from served(rig, Hdfs())


@pytest.fixture(params=["s3", "hdfs"])
def store(request):
    return request.getfixturevalue(request.param)


def test_publishing_and_reading(rig, store):
    store_checks.check_publishing_and_reading(rig, store)


def test_repairs(rig, store):
    store_checks.check_repairs(rig, store)


def load_and_verify(rig, store, opening):
    """`opening` is the request from which zipchain learns a file's version."""

    def replace_afterwards(carry_out):
        reply, name = carry_out(), f"orders/dt={date(0)}/chain=opened/part-00000.parquet"
        store.damage(name, store.files()[name][::-1])
        return reply

    rig.table().on(1).put(id=1, status="a")
    rig.call(*write_large_import(rig, 9))
    assert download(rig, store).manifest(0)["opened"] == 900
    store.requests.clear()
    store.once += [("GET[^?]*opened/part", cut_short), ("GET[^?]*_manifest", PROXY_PAGE)]
    rig.call("verify")
    assert len(store.requests) < 120, "small reads must share requests"
    store.once.append((opening, replace_afterwards))
    assert "replaced while it was read" in rig.call("verify", expect=FAILED).text


def test_s3_troubles_that_pass(rig, s3):
    def redirect(_):
        target = quote(s3.requests[-1].replace("PUT ", "/lake"))
        return Reply(307, headers={"Location": f"http://{s3.other_address}{target}"})

    rig.set("s3", "endpoint", f"http://{s3.address.replace('127.0.0.1', 'localhost')}")
    rig.set("s3", "addressing", "virtual")
    s3.once += [
        ("list-type", answer(error(503, "SlowDown"))),
        ("list-type", PROXY_PAGE),
        ("PUT.*/claims/", redirect),
        ("POST.*uploads", lose_reply),
        ("POST.*uploads", lose_reply),
        ("POST.*closed/part.*uploadId", lose_reply),
        ("partNumber=1", answer(error(400, "RequestTimeout"))),
        ("partNumber=2", answer(None)),
        ("POST.*uploadId", answer(error(200, "InternalError"))),
        ("PUT.*_manifest", answer(error(200, "SlowDown", ETag='"0"'))),
        ("PUT.*_SUCCESS", answer(Reply(429))),
    ]
    load_and_verify(rig, s3, "GET[^?]*opened/part")


def test_hdfs_troubles_that_pass(rig, hdfs):
    def fail_over(carry_out):
        hdfs.active = 1 - hdfs.active
        return carry_out()

    hdfs.once += [
        ("LISTSTATUS", PROXY_PAGE),
        ("LISTSTATUS", answer(exception("RetriableException", "NameNode still not started"))),
        ("/file.op=CREATE", answer(exception("SafeModeException"))),
        ("opened.*CREATE.*delegation", answer(exception("IOException", "no room"))),
        ("closed.*CREATE.*delegation", lose_reply),
        ("_SUCCESS.*CREATE", fail_over),
        ("/new.op=RENAME", lose_reply),
    ]
    load_and_verify(rig, hdfs, "opened/part.*GETFILESTATUS")


def kill_at(rig, store, pattern, *command):
    """The request takes effect, and the process does not live to hear it."""

    def kill(carry_out):
        carry_out()
        rig.processes[-1].child.kill()

    store.once.append((pattern, kill))
    rig.start(*command).finish(-signal.SIGKILL)


def test_kills_leave_nothing_behind(rig, store):
    rig.set("output", "part_size", "1K")
    orders = rig.table()
    orders.on(0).fill(range(3), status="a")
    orders.on(1, "10:00").put(id=1, status="b" * 2000)
    orders.put(id=2, status="b" * 2000)
    with rig.broker.withholding() as late:
        orders.on(1, "11:00").delete(1)
    run = "run", "--until", date(1), "--assume-complete"
    rig.publish(0)
    kill_at(rig, store, "POST.*opened/part.*uploadId|PUT.*opened/part.*delegation", *run)
    assert date(1) not in rig.call("sql", "create").stdout
    rig.call(*run)
    rig.broker.send(*late, at=instant(2))
    steps = {
        S3: ["DELETE.*_SUCCESS$", "POST.*closed/part.*uploadId", "POST.*_manifest.*uploadId"],
        Hdfs: ["_SUCCESS.*delegation", f"dt={date(1)}.op=RENAME", "/new.op=RENAME"],
    }
    for step in steps[type(store)]:
        kill_at(rig, store, step, *run)
        if step == steps[type(store)][1]:
            assert "cut short" in rig.call("verify").text
    rig.call(*run)
    out = download(rig, store)
    assert out.revisions() == [1, 2]
    assert out.parts() == local_parts(rig, 1)


def test_a_date_without_success_is_not_read(rig, s3):
    rig.table().on(0).put(id=1, status="a")
    rig.publish(1)
    s3.damage(f"orders/dt={date(0)}/_SUCCESS", None)
    s3.requests.clear()
    history = rig.start("history", "--table", "orders", "1")
    eventually(lambda: sum("_manifest" in request for request in s3.requests) > 2)
    assert not [request for request in s3.requests if "part-" in request.split("?")[0]]
    s3.damage(f"orders/dt={date(0)}/_SUCCESS", b"")
    history.finish(DONE)


def test_a_killed_upload_is_aborted(rig, s3):
    rig.table().on(1).put(id=1, status="a")
    kill_at(rig, s3, "partNumber=2", *write_large_import(rig, 9))
    assert s3.unfinished()
    rig.publish(1)
    assert download(rig, s3).revisions() == [1, 1]


def test_doubt_is_never_taken_for_damage(rig, store):
    rig.table().on(0).put(id=1, status="a")
    rig.publish(1)
    rig.set("source", "timeout", "0s")
    before = store.files()
    for command, rule in [
        (["replay", "--date", date(0), "--from-state"], ("GET[^?]*_manifest", PROXY_404)),
        (["replay", "--date", date(0), "--from-state"], ("GET[^?]*part-", PROXY_PAGE)),
        (["verify"], ("GET[^?]*trail", type(store).refusal)),
        (["restore"], ("GET[^?]*part-", type(store).refusal)),
        (["history", "--table", "orders", "1"], ("GET[^?]*part-", answer(None))),
        (["wait", "--date", date(1)], ("", type(store).refusal)),
    ]:
        store.always = rule
        text = rig.call(*command, expect=FAILED).text
        assert store.url in text
        assert not [word for word in ("damaged", "replay", "restore") if word in text]
    assert store.files() == before


def test_an_outage_stops_no_consumption(rig, s3):
    def hang(_):
        over.wait(PATIENCE_S)

    def await_status(**wanted):
        eventually(lambda: wanted.items() <= rig.table_status().items())

    def end_day(day):
        orders.on(day).put(id=day, status="a")
        orders.on(day + 1, "00:30").put(id=100, status=str(day))
        rig.broker.flush()

    over = threading.Event()
    rig.set("source", "timeout", "1s")
    rig.settings["state"] |= {"threads": 1, "memory": "1M"}
    rig.set("calendar", "settle", "0s")
    orders = rig.table()
    end_day(0)
    s3.always = "", answer(error(503, "ServiceUnavailable"))
    service = rig.serve()
    await_status(waiting_reason="store", lag=0)
    assert "503" in rig.status()["outage"]
    assert "503" in rig.call("wait", "--date", date(0), "--timeout", "0s", expect=NOT_YET).text
    s3.always = None
    rig.await_day(0)

    s3.always = "PUT", hang
    end_day(1)
    await_status(waiting_reason="store", published=date(0))
    orders.on(2).fill(range(200), status="more than the memory holds " * 200)
    end_day(2)
    await_status(lag=0)
    s3.always = None
    over.set()
    rig.await_day(2)
    eventually(lambda: not rig.status()["outage"])
    service.stop()
    assert "will be tried again" not in service.text, "the table was closed"
    download(rig, s3).assert_mirrors(orders, through=2)


def test_a_state_lost_during_an_outage_replaces_nothing(rig, s3):
    rig.table().on(0).put(id=1, status="a")
    rig.publish(0)
    before = s3.files()
    shutil.rmtree(rig.folder / "state")
    s3.always = "", S3.refusal
    service = rig.serve()
    eventually(lambda: "InvalidToken" in str(rig.status()["outage"]))
    s3.always = None
    rig.await_holds("orders")
    service.stop()
    assert rig.table_status()["hold"]["code"] == "unknown-output"
    assert s3.files() == before


def test_mistakes_in_the_settings_are_named(rig, s3):
    def complaint(setting, expect=USAGE):
        return rig.call("sql", "-X", setting, "--table", "orders", "create", expect=expect).text

    assert "webhdfs://" in complaint("output.dir=hdfs://127.0.0.1/data")
    assert "credentials go in" in complaint("output.dir=s3://key:hush@lake/data")
    assert "is . or .." in complaint("output.dir=s3://lake/../data")
    assert "s3.endpoint must be" in complaint(f"s3.endpoint=http://key:hush@{s3.address}")
    assert "s3.secret_key" in complaint("s3.access_key=alone")
    assert "NoSuchBucket" in complaint("output.dir=s3://pond", FAILED)
    s3.always = "", answer(error(301, "PermanentRedirect", **{"x-amz-bucket-region": "ap-east-1"}))
    rig.table().on(0).put(id=1)
    assert "the bucket is in ap-east-1; set s3.region" in rig.call("doctor", expect=FAILED).text
    s3.always = None
    aside = "--table", "orders", "--date", date(0), "--out", s3.url
    assert "on this machine" in rig.call("snapshot", *aside, expect=USAGE).text


def test_a_listing_that_cannot_go_on_is_not_taken_for_the_whole(rig, store):
    def endless(carry_out):
        reply = carry_out()
        reply.body = reply.body.replace(b'"remainingEntries": 0', b'"remainingEntries": 1')
        reply.body = re.sub(rb"<NextContinuationToken>.*</NextContinuationToken>", b"", reply.body)
        return reply

    rig.table().on(0).put(id=1, status="a")
    rig.publish(4)
    store.always = "list-type|LISTSTATUS", endless
    assert "listing" in rig.call("sql", "create", expect=FAILED).text


def test_s3_may_answer_a_range_with_the_whole_object(rig, s3):
    def whole(carry_out):
        reply = carry_out()
        return Reply(200, reply.body, {"ETag": reply.headers["ETag"]})

    rig.table().on(0).put(id=1, status="found")
    rig.publish(0)
    s3.always = "GET[^?]*(part-|_manifest)", whole
    assert "found" in rig.call("history", "--table", "orders", "1").stdout


def test_hdfs_publishes_nothing_that_it_refuses(rig, hdfs):
    rig.set("source", "timeout", "0s")
    rig.table().on(0).put(id=1, status="a")
    for rule, named in [
        (("", answer(Reply(401))), "`auth = kerberos` in [hdfs]"),
        (("op=CREATE", answer(Reply(307))), "a redirect that leads nowhere"),
        (("/new.op=RENAME", answer(ABSENT)), "did not rename"),
    ]:
        hdfs.always = rule
        assert named in rig.publish(0, expect=FAILED).text
    hdfs.always = None
    rig.unset("source", "timeout")
    rig.publish(0)
    assert download(rig, hdfs).history("status") == {1: [(0, None, "a")]}
