"""64 clients against one server of our own, beside a writer, with cut, slow and oversized uploads.

    python3 load.py DB PHOTO [SECONDS]

DB is changed, so give a copy. Every answer is compared with the one from before the load."""
import collections
import contextlib
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from serving import Server, object_path, status_from
from helpers import command_line

CLIENTS, PHASES = 64, 4
STILL = "not name like 'moving%'"  # the objects that no writer touches


class Load:
    def __init__(self, server, photo):
        self.server, self.photo, self.bytes = server, photo, photo.read_bytes()
        self.names = [line["name"] for line in server.json("GET", "/api/objects")["objects"]][:20]
        server.json("PUT", object_path("moving-a"), photo, status=201)
        self.expected = {question: self.ask(*question) for question in [
            ("identify", None), ("photo", None), ("list", None),
            *((kind, name) for kind in ("query", "show", "thumbnail") for name in self.names)]}

    def ask(self, kind, name):
        json_of = self.server.json
        return {
            "identify": lambda: json_of("POST", "/api/identify", self.bytes, where=STILL)["match"],
            "photo": lambda: json_of("POST", "/api/query", self.bytes, where=STILL)["results"],
            "list": lambda: json_of("GET", "/api/objects", where=STILL),
            "query": lambda: json_of("GET", "/api/query", object=name, where=STILL)["results"],
            "show": lambda: json_of("GET", object_path(name)),
            "thumbnail": lambda: self.server.send("GET", "/api/thumbnails/" + name).body,
        }[kind]()

    def question(self, chance):
        question = chance.choice(list(self.expected))
        assert self.ask(*question) == self.expected[question], question

    def snapshot(self, _):
        """The writer renames one object back and forth, so every snapshot has it exactly once."""
        page = self.server.json("GET", "/api/objects", where="name in ('moving-a', 'moving-b')")
        assert len(page["objects"]) == 1

    def change(self, chance):
        path = object_path(f"moving-{chance.random()}")
        self.server.json("PUT", path, self.bytes, status=201)
        self.server.json("DELETE", path)

    def cut(self, chance):
        with self.server.begin("PUT /api/objects/cut", "Content-Length: 9000000") as client:
            client.sendall(self.bytes + bytes(chance.randrange(1 << 20)))

    def slow(self, _):
        client = self.server.begin("POST /api/query", f"Content-Length: {len(self.bytes)}")
        step = len(self.bytes) // 8 + 1
        for first in range(0, len(self.bytes), step):
            time.sleep(0.03)
            client.sendall(self.bytes[first:first + step])
        assert status_from(client) == 200

    def oversized(self, _):
        client = self.server.begin("POST /api/query", "Content-Length: 3000000000")
        assert status_from(client) == 413

    def client(self, seed, until):
        chance, done = random.Random(seed), collections.Counter()
        jobs = {self.question: 60, self.snapshot: 20, self.cut: 6, self.slow: 3, self.oversized: 6,
                self.change: 1}
        while time.monotonic() < until:
            (job,) = chance.choices(list(jobs), list(jobs.values()))
            job(chance)
            done[job.__name__] += 1
        return done

    def writer(self, until):
        """Another process."""
        lines = ["rename moving-a moving-b", f"add {self.photo} --name moving-c",
                 "rename moving-b moving-a", "remove moving-c"]
        done = collections.Counter()
        with subprocess.Popen(command_line("shell", self.server.database, "--json"), text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
            while time.monotonic() < until:
                for line in lines:
                    print(line, file=shell.stdin, flush=True)
                    assert "error" not in json.loads(shell.stdout.readline())
                    done["commit"] += 1
        assert shell.returncode == 0
        return done

    def phase(self, number, seconds):
        until = time.monotonic() + seconds
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            tasks = [pool.submit(self.writer, until)] + [
                pool.submit(self.client, number * CLIENTS + one, until) for one in range(CLIENTS)]
            return sum((task.result() for task in tasks), collections.Counter())

    def at_rest(self):
        """The server's own memory in MiB, and its open files, once its connections have ended."""
        deadline = time.monotonic() + 30
        while self.server.status("Threads") > 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        self.server.json("GET", object_path("cut"), status=404)
        files = os.listdir(f"/proc/{self.server.process.pid}/fd")
        return self.server.status("RssAnon") >> 10, len(files)


def stall(server, trickle):
    """Starts an upload, and sends a byte a second or nothing. Gives the seconds until its end."""
    began = time.monotonic()
    with server.begin("POST /api/query", "Content-Length: 100000") as client:
        client.settimeout(1)
        for _ in range(60):
            with contextlib.suppress(TimeoutError):
                reply = client.recv(100)
                assert b" 408 " in reply if trickle else reply == b""
                return round(time.monotonic() - began)
            client.sendall(b"x" * trickle)


def run(server, photo, seconds):
    """Gives the counts of what was done, and the server's size after each phase."""
    load, done, sizes = Load(server, photo), collections.Counter(), []
    for number in range(PHASES):
        done += load.phase(number, seconds / PHASES)
        sizes.append(load.at_rest())
    return done, sizes


if __name__ == "__main__":
    with Server(sys.argv[1], "--write") as own, ThreadPoolExecutor() as beside:
        counts, after = run(own, Path(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else 60)
        print("Done:", dict(counts), "\nMiB and files after each phase:", after)
        print("Seconds until a silent and a trickling upload are ended:",
              list(beside.map(stall, [own] * 2, [False, True])))
