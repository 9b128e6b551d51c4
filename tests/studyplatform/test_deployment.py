"""Several nodes on PostgreSQL and S3, and the settings and proxy of docker-compose.yml without containers."""

import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import httpx
import psycopg
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.installation import Installation
from tests.support.load import STUDY, under_load
from tests.support.postgresql import free_port, programs
from tests.support.visitor import Visitor

ROOT = Path(__file__).parent.parent.parent


def program(name, package):
    return shutil.which(name) or pytest.skip(
        f"{name} is missing: install {package} from conda-forge, and put it on PATH"
    )


@contextmanager
def running(command, log, **options):
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, process_group=0, **options) as process,
    ):
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def eventually(attempt, *errors):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(*errors):
            return attempt()
        time.sleep(0.2)
    return attempt()


@pytest.fixture
def s3(tmp_path):
    """The variables that point an installation at an empty bucket."""
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": secrets.token_hex()}
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    (folder := tmp_path / "s3").mkdir()
    command = [program("weed", "seaweedfs"), "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += [
        "-master.volumeSizeLimitMB=16",
        "-master.raftHashicorp",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
    ]
    with running(
        [*command, *(f"-{name}={port}" for name, port in ports.items())],
        tmp_path / "s3.log",
        env=os.environ | keys,
        cwd=folder,
    ):
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        given = {name.lower(): value for name, value in keys.items()}
        client = boto3.client(
            "s3", "us-east-1", endpoint_url=endpoint, config=Config(proxies={}, retries={"max_attempts": 0}), **given
        )
        eventually(lambda: client.create_bucket(Bucket="studies"), BotoCoreError, ClientError)
        eventually(lambda: client.put_object(Bucket="studies", Key="ready", Body=b"x"), BotoCoreError, ClientError)
        own = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        yield keys | own | {"STUDYPLATFORM_S3_BUCKET": "studies"}


VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 20_000


@pytest.mark.long
def test_two_nodes_share_a_database_and_a_bucket(cluster, s3, tmp_path):
    one = Installation(tmp_path / "one", cluster.url, STUDYPLATFORM_SECRET_KEY=secrets.token_hex(), **s3)
    other = Installation(tmp_path / "other")
    other.env = one.env | {"STUDYPLATFORM_HOME": str(other.home)}
    (one.folder / "clip.mp4").write_bytes(VIDEO)
    with ThreadPoolExecutor() as pool:
        # Both find the database empty.
        researcher = pool.submit(other.add_researcher)
        one.publish(STUDY.replace("text: Terms", "show: [{video: clip.mp4}]"))
    with one.serving("--no-jobs") as first, other.serving() as second, second.client() as client:
        with under_load(first, second) as load:
            assert one.download("load", "json") == "ready"
        address = Visitor("load", "", client).soup.video["src"]
        assert client.get(address).content == VIDEO
        assert client.get(address, headers={"Range": "bytes=5000000-5000099"}).content == VIDEO[5_000_000:5_000_100]
        opening = client.get(address, headers={"Range": "bytes=0-"})
        assert (
            opening.headers["Content-Range"] == f"bytes 0-3999999/{len(VIDEO)}" and opening.content == VIDEO[:4_000_000]
        )

        client.get(f"{first.url}/admin/login/")
        login = dict(zip(("username", "password"), researcher.result(), strict=True))
        client.post("/admin/login/", data=login | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})
        assert client.get(f"{first.url}/admin/studies/load/results/1/").json()
    load.check(other)
    assert not (one.home / "files").exists() and not (other.home / "files").exists()
    other.run("backup", "all.zip")
    local = Installation(tmp_path / "local")
    local.run("restore", other.folder / "all.zip")
    assert [file.read_bytes() for file in local.home.glob("files/assets/*/*")] == [VIDEO]


def compose(**variables):
    command = [program("docker-compose", "docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True
    )


@pytest.mark.long
def test_compose_has_no_default_secret():
    assert "Set POSTGRES_PASSWORD" in compose(DOMAIN="study.example.org").stderr


def drop_a_download(port, trust, path, source):
    """Resets the connection in mid-reply, as a phone does that loses its network."""
    plain = socket.create_connection(("127.0.0.1", port), source_address=(source, 0))
    with trust.wrap_socket(plain, server_hostname="localhost") as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
        # Until the proxy's write blocks, since it is a failed write whose error has the address.
        time.sleep(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


@pytest.mark.long
def test_the_compose_files_commands_and_proxy(cluster, tmp_path):
    http, https = free_port(), free_port()
    whole = json.loads(compose(DOMAIN=f"localhost:{https}", POSTGRES_PASSWORD="x").stdout)
    services = whole["services"]
    assert all(service["healthcheck"] for service in services.values())
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    setup = [programs() / "psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", cluster.url]
    role, given = whole["configs"]["role"]["content"], services["web"]["environment"]
    subprocess.run(setup, input=role, text=True, env=services["database"]["environment"], check=True)
    database = given["DATABASE_URL"].replace("@database/", f"@127.0.0.1:{cluster.port}/")
    with psycopg.connect(database) as connection:
        assert connection.execute("SHOW is_superuser").fetchone() == ("off",)
    installation = Installation(tmp_path, DATABASE_URL=database, STUDYPLATFORM_URL=given["STUDYPLATFORM_URL"])
    # More than the kernel buffers.
    (tmp_path / "clip.mp4").write_bytes(VIDEO * 4)
    installation.publish(STUDY.replace("text: Terms", "show: [{video: clip.mp4}]"))
    assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout

    # Only so that a test opens no fixed port, and leaves the machine's trusted certificates alone.
    local = f"{{\n\tadmin off\n\tskip_install_trust\n\tdefault_bind 127.0.0.1\n\thttp_port {http}\n"
    (tmp_path / "Caddyfile").write_text((ROOT / "Caddyfile").read_text().replace("{\n", local, 1))
    _, serve, *flags = ["127.0.0.1" if part == "0.0.0.0" else part for part in services["web"]["command"]]
    jobs = [*installation.program, *services["jobs"]["command"][1:]]
    with (
        installation.serving(*flags, command=serve) as server,
        running(jobs, tmp_path / "jobs.log", env=installation.env),
    ):
        env = services["proxy"]["environment"] | {"UPSTREAM": f"127.0.0.1:{server.port}", "HOME": str(tmp_path)}
        with running([program("caddy", "caddy"), "run"], tmp_path / "proxy.log", env=env, cwd=tmp_path):
            authority = tmp_path / ".local/share/caddy/pki/authorities/local/root.crt"
            trust = eventually(lambda: ssl.create_default_context(cafile=authority), OSError)
            with httpx.Client(
                base_url=f"https://localhost:{https}", verify=trust, trust_env=False, timeout=60
            ) as client:
                visitor = eventually(lambda: Visitor("load", "", client), httpx.TransportError)
                video = visitor.soup.video["src"]
                style = client.get(visitor.soup.select_one("[rel=stylesheet]")["href"])
                assert (style.headers["Content-Encoding"], "immutable" in style.headers["Cache-Control"]) == (
                    "gzip",
                    True,
                )
                assert len(visitor.finish()) == 5 and "max-age" in visitor.headers["Strict-Transport-Security"]
                login = client.get("/admin/login/")
                assert login.status_code == 200 and "Secure" in login.headers["Set-Cookie"]
                assert client.get(f"http://127.0.0.1:{http}/api/v1/studies/").status_code == 403
                moved = client.get(f"http://127.0.0.1:{http}/s/load/?a=1")
                assert moved.headers["Location"] == f"https://localhost:{https}/s/load/?a=1"
                drop_a_download(https, trust, video, "127.0.0.77")
                assert installation.download("load", "csv") == "ready"
                installation.run(*services["jobs"]["healthcheck"]["test"][2:])
                server.kill()
                with pytest.raises(httpx.TimeoutException):
                    client.get(visitor.address, timeout=1)
    logs = (tmp_path / "proxy.log").read_text() + server.log.read_text()
    assert visitor.token not in logs and "127.0.0.77" not in logs
