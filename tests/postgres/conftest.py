"""One cluster of 4 shards, and one plain database that holds the same objects."""
import shutil
import subprocess

import pytest

from cluster import local_cluster
from helpers import BUILD, pivotdb
from sessions import Session

# Copies of one picture tie, so their names decide. No collation but C orders them as strcmp does.
TWINS = ["twin", "Twin", "twin 2", "twin-1", "TWIN", "_twin", "zwilling", "état", "双", "t'w\"i,n\\"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    subprocess.run([BUILD / "tests/sample/make-sample", folder, "3", "4"], check=True)
    return folder


@pytest.fixture
def views(sample):
    return sorted((sample / "photos/mug/mug-1").iterdir())


@pytest.fixture(scope="session")
def things(sample):
    """Each object's name, files, label and tags."""
    found = [(f"{path.parent.name}/{path.name}",
              sorted(path.iterdir()) if path.is_dir() else [path])
             for path in sorted(sample.glob("[pm]*/*/*"))]
    twin = sample / "queries/mug.jpg"
    return ([(name, files, name.split("/")[0], ["all", "odd" if index % 2 else "even"])
             for index, (name, files) in enumerate(found)]
            + [(name, [twin], None, []) for name in TWINS])


@pytest.fixture(scope="session")
def plain(things, tmp_path_factory):
    """The database, made by the command, whose answers all others must equal."""
    path = tmp_path_factory.mktemp("plain") / "plain.db"
    for name, files, label, tags in things:
        pivotdb("add", path, "--name", name, "--label", label or "", *files,
                *(f"--tag={tag}" for tag in tags))
    return path


@pytest.fixture(scope="session")
def cluster(things):
    with local_cluster(4) as running:
        with Session(running, "proxy") as proxy:
            for name, files, label, tags in things:
                assert proxy.add(name, files, label=label, tags=tags) == "added"
        yield running


@pytest.fixture
def proxy(cluster):
    with Session(cluster, "proxy") as session:
        yield session


@pytest.fixture
def database(cluster):
    """Makes databases on shard0's server, with sessions on them, and drops them afterwards."""
    made = []

    def make(clauses=""):
        name = f"test{len(made)}"
        admin(f"CREATE DATABASE {name} {clauses}")
        made.append(Session(cluster, "shard0", dbname=name))
        return made[-1]

    with Session(cluster, "shard0") as admin:
        yield make
        for session in made:
            session.close()
            admin(f"DROP DATABASE {session.dbname} WITH (FORCE)")


@pytest.fixture
def empty(database):
    """One server without a proxy."""
    session = database()
    session("CREATE EXTENSION pivotdb; SELECT pivotdb.create()")
    return session


@pytest.fixture
def single(database, plain):
    """The same, with a copy of the plain database as its shard."""
    session = database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    session("CREATE EXTENSION pivotdb; SELECT pivotdb.create()")
    path = session.file()
    session.reconnect()
    shutil.copyfile(plain, path)
    return session


@pytest.fixture(params=["empty", "proxy"])
def either(request):
    """For what must hold on one server and on the proxy alike. Tests write names that start with
    "new"."""
    session = request.getfixturevalue(request.param)
    yield session
    session.reconnect()
    session("SELECT pivotdb.remove(name) FROM pivotdb.objects('new')")
