"""Filters against SQLite, which is given the same objects as rows and the same expressions."""
import json
import random
import sqlite3

import numpy
import pytest

import pivotdb

WORDS = ["cup", "Cup", "mug", "tea cup", "it's", "a_b", "a%b", "", "bowl", "CUPBOARD",
         "x" * 70 + "cup", "café", "CAFÉ", "Чашка", "чашка с чаем", "茶碗", "long " * 300 + "mug"]
NUMBERS = [0, 1, -1, 7, 19.99, 20, 20.5, -0.25, 1e15, 2**53, 2**53 + 1, -2**53 - 1, 2**63 - 1]
PATTERNS = ["cup", "cup%", "%cup", "%CUP%", "c_p", "%", "", "_", "__", "%a%b%", "a_b", "caf_", "%É",
            "ЧАШ%", "%а_к%", "%x" + "x" * 66 + "%", "l%g%l%g%l%g%l%g%l%g%", "it''s", "%p%%", "o-1%",
            "%-_2", "o-%1%1", "2%", "%.99"]
NUMERIC = ["price", "count", "views", "size.depth"]
TEXTUAL = ["name", "label", "colour", '"made in"', "meta.name"]
COLUMNS = 'name, label, views, price, count, "size.depth", colour, "made in", "meta.name", tags'


def quoted(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def draw_test(rng):
    """One comparison, in the spelling of pivotdb and in that of SQLite."""
    numeric = rng.random() < 0.5
    field = rng.choice(NUMERIC if numeric else TEXTUAL)
    column = f'"{field}"' if "." in field else field
    operator = rng.choice(["=", "==", "!=", "<>", "<", "<=", ">", ">="])
    no = rng.choice(["", "not "])

    def value():
        return quoted(rng.choice(NUMBERS if numeric else WORDS + [f"o-{rng.randrange(2500)}"]))

    form = rng.randrange(9)
    if form == 0:
        test = f"t.value = {quoted(rng.choice('abc'))}"
        return (test.replace("t.value", "tag"),
                f"exists (select 1 from json_each(tags) t where {test})")
    if form == 1 and numeric:
        return (f"price {operator} count",) * 2
    text = rng.choice([
        f"@ {operator} {value()}", f"{value()} {operator} @", f"@ is {no}null",
        f"@ {no}in ({', '.join(value() for _ in range(rng.choice([0, 1, 3, 40])))})",
        f"@ {no}between {value()} and {value()}",
        f"@ {no}like '{rng.choice(PATTERNS)}'"])
    if "like" in text:
        # SQLite ignores the case of ASCII letters alone, and spells floats in its own way.
        return text.replace("@", field), text.lower().replace("@", f"folded({column})")
    return text.replace("@", field), text.replace("@", column)


def draw_expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return draw_test(rng)
    parts = [draw_expression(rng, depth - 1) for _ in range(2)]
    form = rng.choice(["{} and {}", "{} OR {}", "not ({} and {})", "({} or {})", "NOT {} or {}"])
    return tuple(form.format(*side) for side in zip(*parts))


class Pair:
    """A database and a table that are changed alike."""

    def __init__(self, db, rng):
        self.db, self.rng = db, rng
        pixels = numpy.random.default_rng(1).integers(0, 256, (40, 16, 16, 3), dtype=numpy.uint8)
        self.descriptions = [(db.describe(list(pixels[at:at + 1 + at % 2])), 1 + at % 2)
                             for at in range(38)]
        self.table = sqlite3.connect(":memory:")
        self.table.create_function("folded", 1, lambda v: None if v is None else str(v).lower())
        self.table.execute(f"create table objects ({COLUMNS}, primary key (name))")

    def put(self, txn, name):
        rng = self.rng

        def maybe(values):
            return rng.choice(values) if rng.random() < 0.8 else None

        label, tags = maybe(WORDS[:7]), rng.sample("abc", rng.randrange(3))
        price, count, depth = (maybe(NUMBERS) for _ in range(3))
        colour, origin, own_name = (maybe(WORDS) for _ in range(3))
        # Some have more keys than get columns, in front of those that the expressions name.
        metadata = {f"{name} {key}": key for key in range(rng.choice([0] * 30 + [125, 300]))}
        fields = {"price": price, "count": count, "size": {"depth": depth}, "colour": colour,
                  "made in": origin, "name": own_name}
        metadata |= {key: value for key, value in fields.items()
                     if value is not None or rng.random() < 0.5}
        description, views = rng.choice(self.descriptions)
        txn.add(name, description, mode="replace", label=label, tags=tags, metadata=metadata)
        self.table.execute(f"replace into objects values ({', '.join('?' * 10)})", (
            name, label, views, price, count, depth, colour, origin, own_name, json.dumps(tags)))

    def remove(self, txn, name):
        txn.remove(name)
        self.table.execute("delete from objects where name = ?", (name,))

    def names(self, where):
        return [name for name, in self.table.execute(
            f"select name from objects where {where} order by name")]

    def compare(self, txn, rounds):
        query = self.descriptions[0][0]
        ranking = [match.name for match in txn.search(query, k=10**6, scan=True, brief=True)]
        for _ in range(rounds):
            ours, theirs = draw_expression(self.rng, 3)
            expected = set(self.names(theirs))
            k = self.rng.choice([10, 10**6])
            found = txn.search(query, k=k, where=ours, brief=True, scan=self.rng.random() < 0.1)
            assert [match.name for match in found] == [
                name for name in ranking if name in expected][:k], ours


@pytest.mark.parametrize("seed", [1])
def test_random_expressions_agree_with_sqlite(seed, command):
    rng = random.Random(seed)
    with pivotdb.open("where.db", keep_sources=False) as db:
        pair = Pair(db, rng)
        with db.write() as txn:
            for index in range(2200):
                pair.put(txn, f"o-{index}")
            pair.compare(txn, 60)
        for step in range(12):
            with db.write() as txn:
                for name in rng.sample(pair.names("true"), 3):
                    (pair.put if step % 2 else pair.remove)(txn, name)
                for index in range(rng.choice([1, 1, 5, 20])):
                    pair.put(txn, f"new-{step}-{index}")
                pair.compare(txn, 2)
            with db.read() as txn:
                pair.compare(txn, 20)
    command("check", "where.db")
