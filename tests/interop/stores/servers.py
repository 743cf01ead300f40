"""Real S3 servers and a real HDFS on loopback, each with a client that is not zipchain's."""

# Only `run` puts boto3 and the end-to-end tests' modules on the path.
# mypy: disable-error-code="import-not-found"

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from program import eventually
from rig import Rig
from store_checks import PREFIX

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[2] / "build/interop/stores"
BUCKET, ACCESS_KEY, SECRET_KEY = "lake", "zipchain", "hush/secret+key"
PASSWORD = "only-for-tests"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [probe.getsockname()[1] for probe in probes]


def make_certificate(folder: Path) -> None:
    """Leaves key.pem, certificate.pem, and both in keys.p12."""
    for command in (
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -days 2"
        " -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1",
        f"pkcs12 -export -inkey key.pem -in certificate.pem -out keys.p12 -passout pass:{PASSWORD}",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, capture_output=True, check=True)


class S3:
    """What its servers share."""

    url = f"s3://{BUCKET}/{PREFIX}"
    server: subprocess.Popen[bytes]

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        self.endpoint = f"http://127.0.0.1:{port}"
        self.client: Any = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            config=Config(s3={"addressing_style": "path"}, proxies={}),
        )

    def _start(self, command: list[str], **variables: str) -> None:
        with (self.folder / "log").open("ab") as log:
            self.server = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | variables, stdout=log, stderr=log
            )
        eventually(self._takes_writes)

    def _takes_writes(self) -> bool:
        assert self.server.poll() is None, f"see {self.folder}/log"
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=BUCKET)
            self.client.put_object(Bucket=BUCKET, Key="ready", Body=bytes(1 << 16))
        except (BotoCoreError, ClientError):
            return False
        return True

    def suspend(self) -> None:
        self.server.kill()
        self.server.wait()

    close = suspend

    def _keys(self) -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET)
        keys = (entry["Key"] for page in pages for entry in page.get("Contents", []))
        return [key for key in keys if key != "ready" and not key.endswith("/")]

    def clear(self) -> None:
        for key in self._keys():
            self.client.delete_object(Bucket=BUCKET, Key=key)

    def files(self) -> dict[str, bytes]:
        files = {}
        for key in self._keys():
            with suppress(self.client.exceptions.NoSuchKey):  # a writer may be at work
                found = self.client.get_object(Bucket=BUCKET, Key=key)
                files[key.removeprefix(f"{PREFIX}/")] = found["Body"].read()
        return files

    def damage(self, name: str, data: bytes | None) -> None:
        if data is None:
            self.client.delete_object(Bucket=BUCKET, Key=f"{PREFIX}/{name}")
        else:
            self.client.put_object(Bucket=BUCKET, Key=f"{PREFIX}/{name}", Body=data)

    def unfinished(self) -> list[str]:
        uploads = self.client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", [])
        return [upload["Key"] for upload in uploads]


class Seaweed(S3):
    """zipchain reaches it over TLS, and the other clients without."""

    def __init__(self, folder: Path) -> None:
        make_certificate(folder)
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        actions = ["Admin", "Read", "List", "Write"]
        identities = [{"name": "zipchain", "credentials": keys, "actions": actions}]
        (folder / "users.json").write_text(json.dumps({"identities": identities}))
        parts = ["master", "volume", "filer", "s3"]
        names = [*(f"{p}.port{end}" for p in parts for end in ("", ".grpc")), "s3.port.https"]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        super().__init__(folder, self.ports["s3.port"])
        self.resume()

    def resume(self) -> None:
        options = {
            **self.ports,
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.preStopSeconds": 0,
            "filer.localSocket": "filer.socket",
            "s3": "true",
            "s3.config": "users.json",
            "s3.cert.file": "certificate.pem",
            "s3.key.file": "key.pem",
            "s3.localSocket": "s3.socket",
            "s3.port.iceberg": 0,
        }
        command = [str(TOOLS / "seaweedfs/bin/weed"), "server"]
        self._start([*command, *(f"-{name}={value}" for name, value in options.items())])

    def configure(self, rig: Rig) -> None:
        rig.set("output", "dir", self.url)
        rig.settings["s3"] = {
            "endpoint": f"https://127.0.0.1:{self.ports['s3.port.https']}",
            "ca": self.folder / "certificate.pem",
            "access_key": ACCESS_KEY,
            "secret_key": SECRET_KEY,
        }


class Minio(S3):
    """It ignores If-Match on a DELETE, and lists no uploads by their folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, *free_ports(1))
        self.resume()

    def resume(self) -> None:
        address = self.endpoint.removeprefix("http://")
        self._start(
            [str(TOOLS / "minio/bin/minio"), "server", "data", "--address", address],
            HOME=str(self.folder),
            MINIO_ROOT_USER=ACCESS_KEY,
            MINIO_ROOT_PASSWORD=SECRET_KEY,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
        )

    def configure(self, rig: Rig) -> None:
        rig.set("output", "dir", self.url)
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        rig.settings["s3"] = {"endpoint": self.endpoint, **keys}

    def unfinished(self) -> list[str]:
        """One that has no part yet is left for MinIO to expire."""
        uploads = self.client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", [])
        names = ({"Key": upload["Key"], "UploadId": upload["UploadId"]} for upload in uploads)
        return [name["Key"] for name in names if self._has_parts(name)]

    def _has_parts(self, name: dict[str, str]) -> bool:
        try:
            return "Parts" in self.client.list_parts(Bucket=BUCKET, **name)
        except ClientError:  # it has ended meanwhile
            return False


class Hdfs:
    """The second of its NameNodes starts as the active one."""

    ROOT = f"/data/{PREFIX}"

    def __init__(self, folder: Path, secure: bool) -> None:
        self.folder, self.secure = folder, secure
        self.url = f"{'s' * secure}webhdfs://cluster{self.ROOT}"
        self.active = 1
        if secure:
            self._prepare_tls()
        opened = ["java.base/java.lang", "java.security.jgss/sun.security.krb5"]
        command = [
            f"{os.environ['JAVA_HOME']}/bin/java",
            *("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
            *(f"--add-opens={package}=ALL-UNNAMED" for package in opened),
            f"-Djava.io.tmpdir={folder}",
            *("-cp", f"{folder}:{(TOOLS / 'hdfs.classpath').read_text()}"),
            str(HERE / "Hdfs.java"),
            "secure" if secure else "plain",
        ]
        (folder / "log4j.properties").write_text(
            "log4j.rootLogger=WARN,log\nlog4j.appender.log=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.log.Target=System.err\n"
            "log4j.appender.log.layout=org.apache.log4j.SimpleLayout\n"
        )
        with (folder / "log").open("w") as log:
            self.server = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        if secure:
            self._prepare_kerberos(self._hear())
        self.namenodes = [f"localhost:{self._hear()}" for _ in range(2)]

    def _prepare_tls(self) -> None:
        make_certificate(self.folder)
        values = {"location": self.folder / "keys.p12", "password": PASSWORD, "type": "pkcs12"}
        properties = "".join(
            f"<property><name>ssl.server.keystore.{name}</name><value>{value}</value></property>"
            for name, value in values.items()
        )
        (self.folder / "ssl-server.xml").write_text(f"<configuration>{properties}</configuration>")

    def _prepare_kerberos(self, port: str) -> None:
        (self.folder / "krb5.conf").write_text(
            "[libdefaults]\ndefault_realm = EXAMPLE.COM\nudp_preference_limit = 1\n"
            'dns_lookup_kdc = false\ndns_canonicalize_hostname = false\nqualify_shortname = ""\n'
            f"[realms]\nEXAMPLE.COM = {{\nkdc = 127.0.0.1:{port}\n}}\n"
        )

    def _hear(self) -> str:
        assert self.server.stdout
        line = self.server.stdout.readline()
        assert line, f"see {self.folder}/log"
        return str(line).strip()

    def _ask(self, *words: object) -> None:
        print(*words, sep="\t", file=self.server.stdin, flush=True)
        assert self._hear() == "done"

    def close(self) -> None:
        self.server.kill()
        self.server.wait()

    def suspend(self) -> None:
        self._ask("suspend")

    def resume(self) -> None:
        """The other NameNode takes over."""
        self._ask("resume")
        self.active = 1 - self.active

    def configure(self, rig: Rig) -> None:
        rig.set("output", "dir", self.url)
        rig.settings["hdfs"] = {"namenodes": ", ".join(self.namenodes), "user": "etl"}
        if self.secure:
            rig.set("hdfs", "auth", "kerberos")
            rig.set("hdfs", "ca", self.folder / "certificate.pem")
            rig.variables |= {
                "KRB5_CONFIG": str(self.folder / "krb5.conf"),
                "KRB5_CLIENT_KTNAME": str(self.folder / "user.keytab"),
                "KRB5CCNAME": "MEMORY:",
            }

    def clear(self) -> None:
        self._ask("remove", self.ROOT)

    def files(self) -> dict[str, bytes]:
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        self._ask("get", self.ROOT, copy)
        return {str(p.relative_to(copy)): p.read_bytes() for p in copy.rglob("*") if p.is_file()}

    def damage(self, name: str, data: bytes | None) -> None:
        if data is None:
            self._ask("remove", f"{self.ROOT}/{name}")
        else:
            (self.folder / "damage").write_bytes(data)
            self._ask("put", self.folder / "damage", f"{self.ROOT}/{name}")

    def unfinished(self) -> list[str]:
        """Whatever is unfinished here is among the files."""
        return []
