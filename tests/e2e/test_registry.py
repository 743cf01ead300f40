"""Finding schemas: framings, APIs, references, credentials, TLS and outages."""

import base64
import ssl
import subprocess
import time

import pytest

import framing
from connect import TEXT, VARIABLE_DECIMAL, decimal, optional, unscaled
from database import ORDER_COLUMNS, Shown
from days import date
from program import FAILED, HELD, USAGE, eventually
from registry import Registry

V2, V3, COMPATIBLE = "/apis/registry/v2", "/apis/registry/v3", "/apis/ccompat/v7"
SHORTEST_REBUILD_S = 3  # the service trusts an answer for a moment
# The registry URL's path, the framing, and `registry_ids`.
WRITERS = [
    ("", framing.id_prefix, None),
    ("/", framing.guid_prefix, None),
    ("", framing.id_header, None),
    ("", framing.guid_header, None),
    (V2, framing.global_id_header, None),
    (V2, framing.content_id_header, None),
    (V2, framing.long_global_id_prefix, None),
    (V2, framing.global_id_prefix, None),
    (V2, framing.id_prefix, "content"),
    (V3, framing.id_prefix, None),
    (V3, framing.global_id_header, None),
    (V3, framing.content_id_header, None),
    (V3, framing.global_id_prefix, "global"),
    (COMPATIBLE, framing.id_prefix, None),
    (COMPATIBLE, framing.global_id_header, None),
]


def write_two_days(table):
    table.on(0).fill(range(2), status="a")
    table.alter(ORDER_COLUMNS | {"rate": optional(VARIABLE_DECIMAL)})
    table.on(1).put(id=0, rate=Shown({"scale": 1, "value": unscaled(15)}, "1.5"))
    table.delete(1)


@pytest.mark.parametrize("references", [False, True], ids=["inline", "references"])
@pytest.mark.parametrize(("path", "frame", "ids"), WRITERS)
def test_each_writer(rig, path, frame, ids, references):
    rig.registry.use_references = references
    rig.set("source", "registry", rig.registry.url + path)
    if ids:
        rig.set("source", "registry_ids", ids)
    orders = rig.table()
    orders.topic.framing = frame
    write_two_days(orders)
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_a_topic_that_moves_from_prefixes_to_headers(rig):
    orders = rig.table()
    for day, frame in enumerate([framing.id_prefix, framing.guid_header, framing.id_prefix]):
        orders.topic.framing = frame
        orders.on(day).put(id=0, status=str(day))  # zero begins like a prefix
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)


@pytest.mark.parametrize("frame", [framing.id_prefix, framing.single_object])
def test_a_folder_of_schemas(rig, frame):
    orders = rig.table()
    orders.topic.framing = frame
    write_two_days(orders)
    rig.set("source", "registry", rig.registry.export(rig.folder / "schemas"))
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    assert rig.registry.requests == []


def test_a_schema_missing_from_the_folder_can_be_added(rig):
    orders = rig.table()
    rig.set("source", "registry", rig.registry.export(rig.folder / "schemas"))
    write_two_days(orders)
    assert "unreadable" in rig.publish(1, expect=HELD).text
    rig.registry.export(rig.folder / "schemas")
    rig.resolve("retry")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_each_schema_is_fetched_once_and_outlives_the_registry(rig):
    orders, users = rig.table(), rig.table("users")
    orders.on(0).fill(range(50), status="a")
    users.fill(range(50), status="a")
    rig.publish(0)
    assert len(rig.registry.requests) == len(set(rig.registry.requests)) == 4

    rig.registry.failure = 503, {}
    orders.on(1).put(id=1, status="b")
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def priced(rig, name, scale):
    return rig.table(name, columns={"id": "long", "amount": decimal(12, scale)})


def amount(text):
    return Shown(unscaled(int(text.replace(".", ""))), text)


def test_tables_that_swap_ids_in_a_rebuilt_registry(rig):
    rates, prices = priced(rig, "rates", 4), priced(rig, "prices", 2)
    rates.on(0).put(id=1, amount=amount("1.0000"))
    prices.put(id=1, amount=amount("20.00"))
    rig.publish(0)
    rates.on(1).put(id=1, amount=amount("2.0000"))  # waits in Kafka under an old id
    rig.registry.rebuild()
    prices.on(2).put(id=1, amount=amount("30.00"))
    rates.put(id=1, amount=amount("3.0000"))
    rig.publish(2)
    rig.call("replay", "--date", date(0))
    rig.out("rates").assert_mirrors(rates, through=2)
    rig.out("prices").assert_mirrors(prices, through=2)


def test_an_id_that_comes_back_in_its_topic_is_told_by_what_fits(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    rig.publish(0)
    orders.on(1).put(id=1, status="b")
    rig.registry.rebuild()
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    orders.on(2).put(id=1, note="x")
    rig.publish(2)
    rig.out().assert_mirrors(orders, through=2)


@pytest.mark.parametrize("serving", [False, True], ids=["between-runs", "in-the-service"])
def test_a_record_that_fits_both_schemas_of_its_id_waits_for_a_retry(rig, serving):
    prices = priced(rig, "orders", 4)
    prices.on(0).put(id=1, amount=amount("20.0000"))
    prices.on(1).put(id=2, amount=amount("21.0000"))
    service = rig.serve() if serving else rig.publish(1)
    rig.await_day(0)
    if serving:
        time.sleep(SHORTEST_REBUILD_S)
    rig.registry.rebuild()
    prices.alter({"id": "long", "amount": decimal(12, 2)})
    for key in range(8, 0, -1):
        prices.on(2, f"12:0{9 - key}").put(id=key, amount=Shown(unscaled(3000), "30.0000"))
    if serving:
        rig.await_holds("orders")
        service.stop()
    assert "to another schema" in rig.publish(2, expect=HELD).text
    rig.resolve("retry")
    prices.on(3).put(id=1, amount=Shown(unscaled(4000), "40.0000"))
    rig.publish(3)
    rig.call("replay", "--date", date(0))
    rig.out().assert_mirrors(prices, through=3)


def test_an_id_of_another_context_is_found_by_its_subject(rig):
    rates, prices = priced(rig, "rates", 4), priced(rig, "prices", 2)
    context = prices.topic.registry = Registry()
    context.close()
    rig.registry.contexts = {f"{prices.topic.name}-{side}": context for side in ("key", "value")}
    rates.on(0).put(id=1, amount=amount("1.0000"))
    prices.put(id=1, amount=amount("20.00"))
    rig.publish(0)
    rig.out("rates").assert_mirrors(rates, through=0)
    rig.out("prices").assert_mirrors(prices, through=0)


@pytest.mark.parametrize("refusal", [(403, {}), (404, {"error_code": 40403})])
def test_an_id_that_is_refused_under_its_subject_is_asked_for_alone(rig, refusal):
    answer = rig.registry.answer
    rig.registry.answer = lambda target, who: refusal if "?" in target else answer(target, who)
    orders = rig.table()
    write_two_days(orders)
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def fails_as_an_outage(rig):
    """The command gives up, and no record is blamed."""
    rig.set("source", "timeout", "1s")
    printed = rig.publish(1, expect=FAILED).text
    assert "registry" in printed
    assert not rig.table_status().get("hold")
    assert rig.out().days() == []
    rig.unset("source", "timeout")
    return printed


@pytest.mark.parametrize(
    "failure",
    [
        (500, {"error_code": 50001, "message": "Error in the backend data store"}),
        (429, {}),
        (502, b"<html>Bad Gateway</html>"),
        (200, b"<html>Please sign in</html>"),
        (404, b"<html>No route</html>"),
        (404, {"error_code": 404, "message": "HTTP 404 Not Found"}),
    ],
    ids=["store", "throttled", "gateway", "portal", "proxy", "wrong-path"],
)
def test_a_batch_run_gives_up_on_an_outage_and_loses_nothing(rig, failure):
    orders = rig.table()
    write_two_days(orders)
    rig.registry.failure = failure
    fails_as_an_outage(rig)
    rig.registry.failure = None
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_the_service_shows_an_outage_and_sits_it_out(rig):
    orders = rig.table()
    orders.on(0).put(id=1, status="a")
    orders.on(1).put(id=1, status="b")
    service = rig.serve()
    rig.await_day(0)

    rig.registry.failure = 503, {}
    orders.alter(ORDER_COLUMNS | {"note": TEXT})
    orders.on(1, "18:00").put(id=1, note="x")
    orders.on(2).put(id=2)
    assert "registry" in eventually(lambda: rig.status()["outage"])
    assert rig.out().days() == [0]

    rig.registry.failure = None
    rig.await_day(1)
    eventually(lambda: rig.status()["outage"] is None)
    service.stop()
    rig.out().assert_mirrors(orders, through=1)


@pytest.mark.parametrize(
    ("setting", "header"),
    [
        ("registry_password", "Basic " + base64.b64encode(b"svc@corp:p:s/s#right").decode()),
        ("registry_token", "Bearer p:s/s#right"),
    ],
    ids=["basic", "bearer"],
)
def test_credentials_are_sent_and_never_printed(rig, setting, header):
    rig.registry.authorization = header
    orders = rig.table()
    write_two_days(orders)
    if setting == "registry_password":
        rig.set("source", "registry_user", "svc@corp")
    rig.set("source", setting, "${REGISTRY_SECRET}")
    rig.variables["REGISTRY_SECRET"] = "p:s/s#wrong"
    assert "401" in fails_as_an_outage(rig)

    rig.variables["REGISTRY_SECRET"] = "p:s/s#right"
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)
    assert not any("s/s#" in process.text for process in rig.processes)


def test_a_password_in_the_url_is_never_printed(rig):
    write_two_days(rig.table())
    rig.set("source", "registry", rig.registry.url.replace("//", "//svc:hunter2@"))
    rig.registry.failure = 503, {}
    assert "hunter2" not in fails_as_an_outage(rig)


def self_signed(folder, name, address="127.0.0.1"):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def serve_tls(rig, identity, client_certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*identity)
    if client_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(client_certificate)
    rig.registry.close()
    rig.registry = Registry(context)
    rig.set("source", "registry", rig.registry.url)


def test_tls_needs_a_trusted_server_and_can_prove_the_client(rig):
    server, client = (self_signed(rig.folder, name) for name in ("server", "client"))
    serve_tls(rig, server, client_certificate=client[0])
    orders = rig.table()
    write_two_days(orders)
    assert "certificate" in fails_as_an_outage(rig)
    rig.set("source", "registry_ca", server[0])
    fails_as_an_outage(rig)
    assert rig.registry.requests == []

    rig.set("source", "registry_cert", client[0])
    rig.set("source", "registry_key", client[1])
    rig.publish(1)
    rig.out().assert_mirrors(orders, through=1)


def test_tls_refuses_a_certificate_for_another_address(rig):
    server = self_signed(rig.folder, "server", address="127.0.0.2")
    serve_tls(rig, server)
    rig.set("source", "registry_ca", server[0])
    write_two_days(rig.table())
    fails_as_an_outage(rig)
    assert rig.registry.requests == []


def test_a_registry_folder_that_does_not_exist_is_bad_settings(rig):
    write_two_days(rig.table())
    rig.set("source", "registry", "no-such-folder")
    assert "source.registry" in rig.publish(1, expect=USAGE).text


def test_a_schema_that_is_not_avro_is_named(rig):
    rig.table().on(0).put(id=1)
    rig.registry.failure = 200, {"schemaType": "PROTOBUF", "schema": 'syntax = "proto3";'}
    assert "it is a PROTOBUF schema, not Avro" in rig.publish(0, expect=HELD).text
