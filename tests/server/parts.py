"""Real outside parts, on loopback: a PostgreSQL server of someone else's, an S3 store and nginx."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from citedrag.postgres import programs
from tests.support import REPOSITORY
from tests.support.stack import free_port, wait_for

# The package that brings our PostgreSQL 18 also has 16, the oldest at hand with a recent pgvector.
POSTGRESQL_16 = Path(programs.program("postgres")).parents[2] / "pginstall" / "bin"
DATABASE_PASSWORD = "p@ss word"


@contextmanager
def running(command, port, log, stop=signal.SIGKILL):
    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("ab") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=log.parent)
    try:
        wait_for(listening, f"{command[0]} to listen")
        yield process
    finally:
        process.send_signal(stop)
        process.wait()


def certificate(folder):
    key, public = folder / "key.pem", folder / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(["openssl", *options.split(), "-keyout", key, "-out", public], check=True, capture_output=True)
    return public, key


class ExternalPostgres:
    def __init__(self, port):
        self.port = port
        self.databases = 0

    def as_superuser(self, statement, database="postgres"):
        with psycopg.connect(
            host="127.0.0.1", port=self.port, user="boss", dbname=database, autocommit=True
        ) as session:
            session.execute(statement)

    def new_database(self, pgvector=True):
        """The URL of an empty database, for an owner with a password and no special rights."""
        self.databases += 1
        name = f"papers{self.databases}"
        self.as_superuser(f"CREATE DATABASE {name} OWNER lab")
        if pgvector:
            self.as_superuser("CREATE EXTENSION vector", name)
        return f"postgresql://lab:p%40ss%20word@127.0.0.1:{self.port}/{name}"


@contextmanager
def external_postgres(folder, binaries=POSTGRESQL_16, tls=False):
    prefix, data, port = programs.account().prefix, folder / "data", free_port()
    initdb = [*prefix, binaries / "initdb", "--no-sync", "--auth=trust", "-Uboss", "-EUTF8", "--locale=C", data]
    subprocess.run(initdb, check=True, capture_output=True)
    kind = "hostssl" if tls else "host"
    (data / "pg_hba.conf").write_text(f"host all boss 127.0.0.1/32 trust\n{kind} all lab 127.0.0.1/32 scram-sha-256\n")
    options = ["-D", data, "-p", port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off", "-c", "max_connections=200"]
    if tls:
        public, key = certificate(folder)
        os.chown(key, programs.account().uid, -1)
        options += ["-l", "-c", f"ssl_cert_file={public}", "-c", f"ssl_key_file={key}"]
    server = ExternalPostgres(port)

    def add_owner():
        with suppress(psycopg.OperationalError):
            server.as_superuser(f"CREATE ROLE lab LOGIN PASSWORD '{DATABASE_PASSWORD}'")
            return True

    with running([*prefix, binaries / "postgres", *options], port, folder / "log", signal.SIGQUIT):
        wait_for(add_owner, "PostgreSQL to accept connections")
        yield server


@contextmanager
def seaweedfs(folder):
    """Gives the environment under which citedrag keeps its files there."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    identity = {"name": "lab", "credentials": [{"accessKey": "lab", "secretKey": "secret"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    options += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-dir=."]
    options += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    options += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="lab", aws_secret_access_key="secret")

    def takes_files():
        with suppress(BotoCoreError, ClientError):
            s3.create_bucket(Bucket="library")
        with suppress(BotoCoreError, ClientError):
            return s3.put_object(Bucket="library", Key="ready", Body=b".")

    with running([shutil.which("weed"), "server", *options], ports["s3.port"], folder / "log"):
        wait_for(takes_files, "SeaweedFS to take files")
        yield {
            "CITEDRAG_S3_BUCKET": "library",
            "CITEDRAG_S3_ENDPOINT": endpoint,
            "CITEDRAG_S3_PREFIX": "citedrag",
            "AWS_ACCESS_KEY_ID": "lab",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextmanager
def nginx(folder, port, web_ports):
    """The documented settings, with only addresses and paths changed. Gives the certificate to trust."""
    public, key = certificate(folder)
    site = (REPOSITORY / "docs/deploy/nginx.conf").read_text()
    for documented, ours in {
        "server 127.0.0.1:8000 fail_timeout=3s;": " ".join(f"server 127.0.0.1:{n} fail_timeout=3s;" for n in web_ports),
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443 ": f"listen 127.0.0.1:{port} ",
        "papers.example.org": "localhost",
        "/etc/ssl/certs/citedrag.pem": str(public),
        "/etc/ssl/private/citedrag.key": str(key),
    }.items():
        assert documented in site
        site = site.replace(documented, ours)
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch}\n{site} }}")
    with running([shutil.which("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port, folder / "log"):
        yield public
