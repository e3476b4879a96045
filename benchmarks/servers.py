"""Real Redis and PostgreSQL servers on loopback, for the fleet's tests and its benchmark."""

import os
import pwd
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

Value = TypeVar("Value")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def wait_for(probe: Callable[[], Value], what: str, seconds: float = 240) -> Value:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.25)
    return value


class Server:
    """Runs while its context does, in a folder of its own. It may be killed and started again."""

    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="reprise-server-"))
        self.as_user: dict[str, Any] = {}
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[object]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            self.process = process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **self.as_user,
            )
        wait_for(lambda: process.poll() is not None or self.is_ready(), type(self).__name__)
        if process.returncode is not None:
            raise RuntimeError((self.folder / "log").read_text())

    def kill(self) -> None:
        """As a power cut would, with all of its children."""
        if self.process is None or self.process.poll() is not None:
            return
        pid = self.process.pid
        os.kill(pid, signal.SIGSTOP)
        listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True)
        children = [os.pidfd_open(int(child)) for child in listed.stdout.split()]
        for child in children:
            signal.pidfd_send_signal(child, signal.SIGKILL)
        # PostgreSQL will not start while a process of the last one lives.
        for child in children:
            select.select([child], [], [])
            os.close(child)
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)


class Redis(Server):
    """It saves nothing, so it starts empty every time."""

    password = "redis-password-of-the-test"

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"

    def command(self) -> list[object]:
        options = ["--bind", "127.0.0.1", "--save", "", "--requirepass", self.password]
        return ["redis-server", "--port", self.port, *options]

    def call(self, *words: str) -> str:
        command = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *words]
        variables = {**os.environ, "REDISCLI_AUTH": self.password}
        return subprocess.check_output(command, env=variables, text=True).strip()


class Postgres(Server):
    password = "database-password-of-the-test"

    def __init__(self, connections: int = 50) -> None:
        super().__init__()
        self.connections = connections
        versions = Path("/usr/lib/postgresql").glob("*/bin/postgres")
        self.programs = max(versions, key=lambda path: int(path.parts[-3])).parent
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            self.as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = ["-U", "reprise", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", "data", "--no-locale", "-E", "UTF8", *options],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self.as_user,
        )

    @property
    def url(self) -> str:
        return f"postgresql://reprise@127.0.0.1:{self.port}/postgres"

    def command(self) -> list[object]:
        settings = [
            f"--max_connections={self.connections}",
            "--unix_socket_directories=",
            # A server that is killed would leave its segments in /dev/shm.
            "--dynamic_shared_memory_type=mmap",
        ]
        address = ["-h", "127.0.0.1", "-p", self.port]
        return [self.programs / "postgres", "-D", "data", *address, *settings]

    def is_ready(self) -> bool:
        return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url]).returncode == 0

    def client(self, program: str, *words: str) -> str:
        variables = {**os.environ, "PGPASSWORD": self.password}
        command = [str(self.programs / program), "-d", self.url, *words]
        return subprocess.check_output(command, env=variables, text=True)

    def rows(self, query: str) -> list[str]:
        return self.client("psql", "-XAtc", query).splitlines()
