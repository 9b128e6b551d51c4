"""A throwaway PostgreSQL cluster. `python -m tests.support.postgresql COMMAND…` runs a command against one."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

MISSING = "PostgreSQL is missing: `apt-get install postgresql` or `brew install postgresql`, or put initdb on PATH"


def programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    def __init__(self, folder, durable):
        self.folder, self.port, self.durable = folder, free_port(), durable
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def run(self, program, *arguments, check=True):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={'on' if self.durable else 'off'}"
        self.run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self, mode="fast", check=True):
        self.run("pg_ctl", "stop", "--wait", "--mode", mode, check=check)


@contextmanager
def cluster(durable=False):
    with tempfile.TemporaryDirectory(prefix="studyplatform-postgresql-") as folder:
        started = Cluster(Path(folder), durable)
        started.start()
        try:
            yield started
        finally:
            started.stop("immediate", check=False)


if __name__ == "__main__":
    if not programs():
        print(f"SKIPPED the database tests on PostgreSQL. {MISSING}")
        sys.exit(1 if os.environ.get("STUDYPLATFORM_NO_SKIPS") else 0)
    with cluster() as running:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": running.url}))
