"""Runs a command, psql by default, against a local cluster: a proxy and its shards.

Each is a PostgreSQL server of its own, on a free port of 127.0.0.1, behind a random password. When
the command ends, the servers are stopped and their temporary folder is deleted. The command reaches
the proxy by default, and a shard as "service=shard0".

PG_CONFIG selects the PostgreSQL installation. PIVOTDB_EXTENSIONS names a DESTDIR that holds the
extensions, if they are not installed; that needs Debian's or Ubuntu's build of the server.
"""
import argparse
import contextlib
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

START_SECONDS = 120

SHARD_SETUP = """
CREATE EXTENSION pivotdb;
SELECT pivotdb.create(shard => {number}, shards => {count});
CREATE ROLE proxy LOGIN PASSWORD '{password}';
GRANT USAGE ON SCHEMA pivotdb TO proxy;
GRANT EXECUTE ON FUNCTION pivotdb.add, pivotdb.remove, pivotdb.update, pivotdb.rename,
    pivotdb.remove_view, pivotdb.reindex TO proxy;
"""

PROXY_SETUP = """
CREATE EXTENSION pivotdb_proxy CASCADE;
CREATE SERVER pivotdb FOREIGN DATA WRAPPER plproxy OPTIONS ({partitions});
CREATE USER MAPPING FOR CURRENT_USER SERVER pivotdb OPTIONS (user 'proxy', password '{password}');
"""


class ClusterError(Exception):
    pass


def run(*command: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, input=stdin, env=env, cwd="/", text=True, capture_output=True)
    if done.returncode != 0:
        raise ClusterError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout.strip()


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


class Cluster:
    """The servers are called "proxy", "shard0", "shard1" and so on."""

    def __init__(self, folder: Path, shards: int) -> None:
        self.folder = folder
        self.shards = [f"shard{number}" for number in range(shards)]
        self.ports = dict(zip(["proxy", *self.shards], free_ports(shards + 1)))
        self.password = secrets.token_hex(16)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.programs = Path(run(os.environ.get("PG_CONFIG", "pg_config"), "--bindir"))
        # The caller's PGHOST and the like must not lead any client to another server.
        self.environment = {key: value for key, value in os.environ.items() if key[:2] != "PG"}
        self.client_environment = self.environment | {
            "PGSERVICEFILE": str(folder / "services"), "PGSERVICE": "proxy",
            "PATH": f"{self.programs}:{os.environ.get('PATH', os.defpath)}"}
        # PostgreSQL refuses to run as root. The signal stops a server even if the script is killed.
        self.as_owner = ["setpriv", "--pdeathsig=QUIT"]
        self.owner = pwd.getpwnam("postgres") if os.geteuid() == 0 else None
        if self.owner:
            self.as_owner += [f"--reuid={self.owner.pw_uid}", f"--regid={self.owner.pw_gid}",
                              "--clear-groups"]

    def create(self) -> None:
        self._write_files()
        proxy = self.folder / "proxy"
        run(*self.as_owner, self.programs / "initdb", proxy, "--username=postgres", "--no-sync",
            "--auth=scram-sha-256", f"--pwfile={self.folder / 'password'}", "--encoding=UTF8",
            "--no-locale", "--wal-segsize=1", env=self.environment)
        for name in self.shards:
            run(*self.as_owner, "cp", "-a", proxy, self.folder / name)
        self.start(*self.ports)
        password = secrets.token_hex(16)
        for number, name in enumerate(self.shards):
            self.psql(name, SHARD_SETUP.format(number=number, count=len(self.shards),
                                               password=password))
        partitions = ", ".join(f"p{number} 'host=127.0.0.1 port={self.ports[name]} dbname=postgres'"
                               for number, name in enumerate(self.shards))
        self.psql("proxy", PROXY_SETUP.format(partitions=partitions, password=password))

    def _write_files(self) -> None:
        """Only the folder's owner can enter it. Root gives it away last."""
        (self.folder / "password").write_text(self.password)
        (self.folder / "services").write_text("".join(
            f"[{name}]\nhost=127.0.0.1\nport={port}\ndbname=postgres\nuser=postgres\n"
            f"password={self.password}\n" for name, port in self.ports.items()))
        for name in self.ports:
            (self.folder / f"{name}.log").touch()
        if staged := os.environ.get("PIVOTDB_EXTENSIONS"):
            shutil.copytree(staged, self.folder / "extensions")
        if self.owner:
            for path in [*self.folder.rglob("*"), self.folder]:
                os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def start(self, *names: str) -> None:
        """Starts these servers, or starts them again, and waits until they take connections."""
        # The tables need not outlive a power cut. The shards' files are synced regardless.
        settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off",
                    "--shared_buffers=16MB", "--max_prepared_transactions=2",
                    "--dynamic_shared_memory_type=mmap"]
        if (self.folder / "extensions").exists():
            settings.append(f"--extension_destdir={self.folder / 'extensions'}")
        for name in names:
            with open(self.folder / f"{name}.log", "ab") as log:
                # In a session of its own, so that Ctrl-C in psql cancels a query and no more.
                self.processes[name] = subprocess.Popen(
                    [*self.as_owner, str(self.programs / "postgres"), "-D", str(self.folder / name),
                     f"--port={self.ports[name]}", *settings],
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/",
                    env=self.environment | {"XDG_CACHE_HOME": str(self.folder / "cache")},
                    start_new_session=True)
        deadline = time.monotonic() + START_SECONDS
        for name in names:
            while not self._ready(name):
                if self.processes[name].poll() is not None or time.monotonic() > deadline:
                    said = (self.folder / f"{name}.log").read_text(errors="replace")
                    raise ClusterError(f"{name} did not start:\n{said}")
                time.sleep(0.02)

    def _ready(self, name: str) -> bool:
        """As pg_ctl tells: the file's first line is the process, and its eighth the state."""
        try:
            lines = (self.folder / name / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return lines[:1] == [str(self.processes[name].pid)] and "ready" in "".join(lines[7:])

    def psql(self, name: str, script: str) -> str:
        return run(self.programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", f"service={name}",
                   stdin=script, env=self.client_environment)

    def stop(self) -> None:
        """Without a checkpoint, since the files are about to be deleted."""
        for process in self.processes.values():
            process.send_signal(signal.SIGQUIT)
        for process in self.processes.values():
            process.wait()


@contextlib.contextmanager
def local_cluster(shards: int = 4) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="pivotdb-cluster-") as folder:
        cluster = Cluster(Path(folder), shards)
        try:
            cluster.create()
            yield cluster
        finally:
            cluster.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shards", type=int, default=4, choices=[1, 2, 4, 8, 16])
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        with local_cluster(arguments.shards) as cluster:
            if not arguments.command:
                print(f"This is the proxy of {arguments.shards} shards. Quitting deletes them.\n"
                      f"Other clients: PGSERVICEFILE={cluster.folder}/services psql service=proxy",
                      file=sys.stderr)
            # Ctrl-C is the command's. Unlike SIG_IGN, a handler is not inherited.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call(arguments.command or ["psql"], env=cluster.client_environment)
    except (ClusterError, OSError) as error:
        print(f"cluster.py: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
