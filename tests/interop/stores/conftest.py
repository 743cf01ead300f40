import pytest

pytest.register_assert_rewrite("program", "published", "rig", "store_checks")

from servers import Hdfs, Minio, Seaweed  # noqa: E402

from rig import Rig  # noqa: E402

SERVERS = {
    "s3": Seaweed,
    "minio": Minio,
    "hdfs": lambda folder: Hdfs(folder, secure=False),
    "kerberos": lambda folder: Hdfs(folder, secure=True),
}


@pytest.fixture(scope="session", params=SERVERS)
def server(request, tmp_path_factory):
    """One server ends before the next starts."""
    server = SERVERS[request.param](tmp_path_factory.mktemp(request.param))
    yield server
    server.close()


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    rig.variables["no_proxy"] = "*"
    yield rig
    rig.close()
    assert not [p.text for p in rig.processes if "hush" in p.text or "delegation=" in p.text]


@pytest.fixture
def store(rig, server):
    server.clear()
    server.configure(rig)
    return server


def pytest_collection_modifyitems(items):
    """Spark's own login to Kerberos is not zipchain's to check, and one S3 is enough for it."""
    skipped = {f"test_spark_queries_in_place[{server}]" for server in ("kerberos", "minio")}
    items[:] = [item for item in items if item.name not in skipped]
