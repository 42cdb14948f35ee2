"""Starts `pivotdb serve` on a free port, and sends it requests through 127.0.0.1."""
import http.client
import json
import os
import socket
import subprocess
import sys
from collections import namedtuple
from pathlib import Path
from urllib.parse import quote, urlencode

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("cli", "support")]

from helpers import command_line  # noqa: E402

Reply = namedtuple("Reply", "status headers body")


def object_path(name):
    return "/api/objects/" + quote(name, safe="")


class Server:
    def __init__(self, database, *options, **environment):
        self.database = database
        self.process = subprocess.Popen(
            command_line("serve", database, "--port", 0, "--json", *options),
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={**os.environ, **environment})
        line = self.process.stdout.readline()
        assert line, self.process.communicate()[1]
        self.about = json.loads(line)
        self.port = self.about["port"]
        self.url = f"http://127.0.0.1:{self.port}/"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """It must have lived until now, and end in order and in silence."""
        alive = self.process.poll() is None
        self.process.terminate()
        output = self.process.communicate(timeout=60)
        assert (alive, self.process.returncode, output) == (True, 0, (b"", b""))

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, method, path, body=None, headers={}, **parameters):
        """`body` may be the path of a file."""
        connection = self.connect()
        connection.request(method, path + ("?" + urlencode(parameters, True) if parameters else ""),
                           body.read_bytes() if isinstance(body, Path) else body, headers)
        response = connection.getresponse()
        reply = Reply(response.status, response.headers, response.read())
        connection.close()
        return reply

    def json(self, method, path, body=None, status=200, **more):
        reply = self.send(method, path, body, **more)
        assert reply.status == status, reply.body
        return json.loads(reply.body)

    def begin(self, line, *headers):
        """A socket that has sent a request's head, and nothing of its body."""
        client = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        client.sendall("\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""])
                       .encode())
        return client

    def status(self, field):
        """A number from the kernel's account of the process."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))


def status_from(client):
    with client, client.makefile("rb") as stream:
        return int(stream.readline().split()[1])


def untimed(answer):
    """A query's answer without what depends on the clock or on the number of threads."""
    return {**answer, "stats": answer["stats"]["objects"]}
