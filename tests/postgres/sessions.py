"""SQL sessions on a local cluster, and the command's answers in the shape of SQL's."""
import time

import psycopg2
import pytest

from helpers import json_line

COLUMNS = "name", "distance", "label", "kind", "view", "view_name", "query_view", "descriptors"


class Session:
    def __init__(self, cluster, server, dbname="postgres", user="postgres", password=None):
        self.cluster, self.server, self.dbname = cluster, server, dbname
        self.address = dict(host="127.0.0.1", hostaddr="127.0.0.1", port=cluster.ports[server],
                            dbname=dbname, user=user, password=password or cluster.password,
                            client_encoding="UTF8")
        self.connect()

    def connect(self):
        self.connection = psycopg2.connect(**self.address)
        self.connection.autocommit = True

    def close(self):
        """Returns once the server's process has ended, and so has closed the shard."""
        if not self.connection.closed:
            process = self.connection.get_backend_pid()
            self.connection.close()
            wait_until(lambda: has_ended(process))

    def reconnect(self):
        self.close()
        self.connect()

    def another(self, **changes):
        return Session(self.cluster, self.server, self.dbname, **changes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __call__(self, statement, *values):
        with self.connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement, *values):
        ((value,),) = self(statement, *values)
        return value

    def call(self, function, *values, columns="*", **options):
        arguments = ["%s"] * len(values) + [f"{name} => %s" for name in options]
        return self(f"SELECT {columns} FROM pivotdb.{function}({', '.join(arguments)})",
                    *values, *options.values())

    def describe(self, files):
        return bytes(self.value("SELECT pivotdb.describe(%s, %s)",
                                [file.read_bytes() for file in files],
                                [file.name for file in files]))

    def stored(self, name, view=None):
        return bytes(self.value("SELECT pivotdb.stored(%s, %s)", name, view))

    def add(self, name, files, **options):
        return self.call("add", name, self.describe(files), **options)[0][0]

    def search(self, query, **options):
        return self.call("search", query, columns=", ".join(COLUMNS), **options)

    def names(self, prefix=None):
        return [name for name, in self.call("objects", prefix, columns="name")]

    def file(self):
        return self.cluster.folder / self.server / self.value("SELECT file FROM pivotdb.info()")


def has_ended(process):
    try:
        with open(f"/proc/{process}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def fails(message):
    return pytest.raises(psycopg2.Error, match=message)


def command_answer(path, *arguments):
    """The rows that `pivotdb query` implies. jsonb keeps 15 digits of a descriptor's distance."""
    results = json_line("query", path, *arguments)["results"]
    for result in results:
        if "descriptors" in result:
            result["descriptors"] = pytest.approx(result["descriptors"], rel=1e-12)
    return [tuple(result.get(column) for column in COLUMNS) for result in results]
