"""Each option of `query` reaches the search, and the output says what was found."""
import pytest

from helpers import json_line, listed, new_file, picture, pivotdb

MUG = ["--object", "mug/mug-1"]


@pytest.fixture
def ask(sample_db):
    return lambda *arguments: json_line("query", sample_db, *arguments)


def names(answer):
    return [result["name"] for result in answer["results"]]


def test_a_stored_photo_finds_its_own_object_and_view(ask, sample):
    answer = ask(sample / "photos/truck/truck-2/120.png")
    best = answer["results"][0]
    assert (best["name"], best["label"], best["distance"]) == ("truck/truck-2", "truck", 0)
    assert (best["view"], best["view_name"]) == (2, "120.png")
    assert best["descriptors"] == {"csd": 0, "scd": 0, "cld": 0, "ehd": 0}
    assert len(answer["results"]) == 10 and answer["measure"] == "mean"
    assert answer["stats"]["distances"] > 0 and answer["stats"]["ms"] > 0


def test_a_folder_is_one_query_and_a_stored_object_is_left_out(ask, sample):
    by_files = ask(sample / "photos/mug/mug-1", "--measure", "hausdorff", "-k", 6)
    stored = ask(*MUG, "-k", 5)
    assert names(by_files) == ["mug/mug-1"] + names(stored) and stored["measure"] == "hausdorff"


def test_a_query_searches_its_own_kind_unless_told(ask, sample):
    def kinds(*arguments):
        return {result["kind"] for result in ask(*arguments, "-k", 99)["results"]}

    mesh = sample / "queries/mug.stl"
    assert kinds(*MUG) == {"photo"} and kinds(mesh) == {"mesh"}
    assert kinds(*MUG, "--kind", "mesh") == {"mesh"}
    assert kinds(mesh, "--kind", "any") == {"photo", "mesh"}
    assert ask(mesh)["results"][0]["label"] == "mug"


def test_pruning_changes_the_work_and_not_the_answer(ask):
    answers = [ask(*MUG, "-k", 2, "--threads", 1, *switches) for switches in (
        [], ["--no-sketches"], ["--no-sketches", "--no-pivots"], ["--scan"])]
    assert all(answer["results"] == answers[0]["results"] for answer in answers)
    assert len({answer["stats"]["distances"] for answer in answers}) == 4


def test_a_radius_is_inclusive_and_lifts_the_default_k(ask):
    ranked = ask(*MUG, "-k", 99)["results"]
    radius = ranked[14]["distance"]
    assert ask(*MUG, "--radius", radius)["results"] == ranked[:15]
    assert ask(*MUG, "--radius", radius, "-k", 3)["results"] == ranked[:3]
    assert ask(*MUG, "--radius", 0)["results"] == []


def test_the_measures_are_in_their_order(ask):
    def distances(*options):
        results = ask(*MUG, "-k", 99, *options)["results"]
        return [result["distance"] for result in sorted(results, key=lambda one: one["name"])]

    mean, directed, both = (distances("--measure", name)
                            for name in ("mean", "directed", "hausdorff"))
    assert all(a <= b <= c for a, b, c in zip(mean, directed, both)) and mean != directed != both
    assert distances("--views", "all") == both != distances("--views", "pivots")


def test_the_distance_is_the_weighted_sum_of_its_parts(ask, sample, sample_db):
    scale = {row["name"]: row["scales"][0] for row in json_line("info", sample_db)["descriptors"]}
    answer = ask(sample / "queries/mug.jpg", "--weights", "csd=1,ehd=3")
    assert answer["weights"] == pytest.approx({"csd": 0.25, "ehd": 0.75})
    for result in answer["results"]:
        assert result["distance"] == pytest.approx(sum(
            weight * result["descriptors"][name] / scale[name]
            for name, weight in answer["weights"].items()), rel=1e-3)


def test_filters():
    pivotdb("add", "db", picture("a.png"), "--label", "x", "--tag", "red")
    pivotdb("add", "db", picture("b.png"), "--label", "y", "--tag", "red", "--tag", "new")
    pivotdb("add", "db", picture("c.png"))
    for options, expected in [(["--label", "x"], {"a.png"}), (["--labelled"], {"a.png", "b.png"}),
                              (["--tag", "red", "--tag", "new"], {"b.png"}),
                              (["--label", "x", "--tag", "new"], set())]:
        assert set(names(json_line("query", "db", "c.png", *options))) == expected


def test_views_can_be_ranked_and_asked_with(ask):
    answer = ask(*MUG, "--view", 3, "--by", "view", "-k", 999)
    first = answer["results"][0]
    assert (first["name"], first["view"], first["distance"]) == ("mug/mug-1", 3, 0)
    assert len(answer["results"]) == 24 * 6 and answer["measure"] == "view"


def test_adaptive_weights_follow_their_power_and_depth(ask):
    def weights(*options):
        return list(ask(*MUG, "--adaptive", *options)["weights"].values())

    plain, squared = (weights("purity-star", "--adaptive-depth", 2, "--adaptive-power", power)
                      for power in (1, 2))
    assert len(set(plain)) > 1
    total = sum(weight ** 2 for weight in plain)
    assert squared == pytest.approx([weight ** 2 / total for weight in plain], rel=1e-3)
    assert weights("purity", "--adaptive-depth", 2) != plain
    assert weights("purity-star", "--adaptive-depth", 1) == [0.25] * 4


def test_reranking_changes_the_distances(ask):
    plain, refined = ([one["distance"] for one in ask(*MUG, *more)["results"]]
                      for more in ([], ["--rerank"]))
    assert sorted(refined) == refined != plain


def test_brief_results_are_the_same_without_details(ask):
    plain = ask(*MUG)["results"]
    assert ask(*MUG, "--brief")["results"] == [
        {key: one[key] for key in ("name", "distance", "label", "kind", "source", "metadata",
                                   "dimensions")} for one in plain]


def test_the_table_has_the_same_answer_and_names_the_measure(ask, sample_db):
    head, *rows = pivotdb("query", sample_db, *MUG, "-k", 3).stdout.splitlines()
    assert head.split() == "# name distance label best view csd scd cld ehd".split()
    for row, result in zip(rows, ask(*MUG, "-k", 3)["results"]):
        assert row.split()[1:5] == [result["name"], f"{result['distance']:.4f}", result["label"],
                                    result["view_name"]]
        assert len(row) == len(head)
    assert rows[4].startswith("Measure: hausdorff.")


def test_bad_queries_name_the_cause(sample, sample_db):
    before = listed(sample_db)
    for arguments, status, cause in [
            (["--object", "nobody"], 1, "nobody"), (["typo.png"], 1, "typo.png"),
            ([new_file("notes.txt", "hello")], 1, "notes.txt"),
            ([new_file("empty/.keep").parent], 1, "no image or mesh"),
            ([*MUG, "--weights", "csd=-1"], 2, "csd"), ([*MUG, "--weights", "sift=1"], 2, "sift"),
            ([*MUG, "--rerank", "--radius", 1], 2, "re-ranked"),
            ([sample / "meshes/mug"], 2, "one mesh")]:
        done = pivotdb("query", sample_db, *arguments, status=status)
        assert cause in done.stderr and done.stdout == ""
    assert listed(sample_db) == before


def test_a_stored_name_given_as_a_path_gets_a_hint():
    pivotdb("add", "db", picture("a.png"), "--name", "mug")
    assert "--object" in pivotdb("query", "db", "mug", status=1).stderr
    assert "--object" not in pivotdb("query", "db", "cup", status=1).stderr
