"""Fits the weights of index/identify/evidence.c, and prints them.

usage: fit.py PIVOTDB EVIDENCE_PROGRAM DATA WORK

Only the queries of every second object of a set are used; quality.py reports the others apart.
Scores are fitted by maximum likelihood, mainly of the right object among the candidates, and a
little of "none" when it is taken away. Presence is then fitted with half of the objects left out.
"""
import subprocess
import sys
from pathlib import Path

import numpy as np
from photo_sets import database, load
from scipy.optimize import minimize

PLAIN = ("catalogue groceries covers covers-hidden things coil-sample coil-clutter eth "
         "linemod strangers").split()
WITH_MODEL = ("catalogue groceries covers things coil-sample linemod caltech sketches "
              "strangers").split()
SUPPORT, MESH = 1, 10  # places among the terms
# These sets cannot settle the weight of the inliers. Their wrong matches with many are all between
# look-alikes, which would make more inliers count against an object.
SET_WEIGHTS = {SUPPORT: 1.5}
NONE_SHARE, RIVALS, LEAST_RIVAL, MOST_RIVAL = 0.05, 8, -4, 8


class Evidence:
    """Arrays of queries by pairs, padded with pairs that are not `real`."""

    def __init__(self, name, model):
        command, program, data, work = map(Path, sys.argv[1:])
        photos = load(name, data, work)
        self.name, self.by_class = name, name in ("caltech", "sketches")
        self.names = sorted({truth for truth, _ in photos.queries})
        queries = [query for query in photos.queries if self.names.index(query[0]) % 2 == 0]
        cache = work / f"{name}{'-model' * model}.evidence"
        if not cache.exists():
            db = database(command, photos, work, model)
            cache.write_text(subprocess.check_output(
                [program, db], text=True, input="".join(f"{path}\n" for _, path in queries)))
        rows = [line.split() for line in cache.read_text().splitlines()]
        numbers = np.array([int(row[0]) for row in rows])
        places = numbers, np.arange(len(rows)) - np.searchsorted(numbers, numbers)
        table = np.zeros((len(queries), places[1].max() + 1, len(rows[0]) - 1))
        table[places] = [[Path(row[1]).stem == queries[int(row[0])][0], *map(float, row[2:])]
                         for row in rows]
        self.right, self.ids, self.real = table[..., 0] > 0, table[..., 1], table[..., 1] > 0
        self.model, self.terms = table[..., 2:4], table[..., 4:]


def fit_scores(sets, terms, fixed):
    """For each set, `terms` are to be weighed, and `fixed` is added to the scores."""
    spread = np.concatenate([one.reshape(-1, one.shape[-1]) for one in terms]).std(0).clip(0.05)

    def loss(scaled):
        weights = scaled / spread
        total, slope = 1e-5 * weights @ weights, 2e-5 * weights
        for own, values, rest in zip(sets, terms, fixed):
            odds = np.exp((values @ weights + rest).clip(-80, 80)) * own.real
            right, wrong = (odds * mask for mask in (own.right, ~own.right))
            hit, miss = (part.sum(1, keepdims=True) + 1e-99 for part in (right, wrong))
            found, none = own.right.any(1, keepdims=True), NONE_SHARE * (not own.by_class)
            total += (found * (np.log((hit + miss) / hit) + none * np.log((1 + hit + miss) / hit))
                      + none * np.log1p(miss)).mean()
            pull = (found * (odds / (hit + miss) + none * odds / (1 + hit + miss)
                             - (1 + none) * right / hit) + none * wrong / (1 + miss))
            slope = slope + pull.ravel() @ values.reshape(-1, len(weights)) / len(values)
        return total, slope / spread

    return minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread


def leaders(own, scores, kept):
    """Each query's best score, its rival's, its share of the odds, and whether it is right."""
    for ids, right, row, keep in zip(own.ids, own.right, scores, kept & own.real):
        order = np.flatnonzero(keep)[np.argsort(-row[keep])]
        order = order[np.sort(np.unique(ids[order], return_index=True)[1])][:RIVALS]
        if len(order) > 1:
            best = row[order]
            yield (best[0], np.clip(best[1], LEAST_RIVAL, MOST_RIVAL),
                   1 / np.exp(best - best[0]).sum(), right[order[0]])


def fit_presence(scored):
    """Each query is asked with either half of the objects."""
    cases = [np.array([case for kept in (own.ids % 4 < 2, own.ids % 4 >= 2)
                       for case in leaders(own, scores, kept)])
             for own, scores in scored if not own.by_class]

    def loss(weights):
        total = 0
        for best, rival, share, right in (one.T for one in cases):
            chance = share / (1 + np.exp(-(weights[0] + weights[1] * best + weights[2] * rival)))
            total -= np.log(np.where(right, chance, 1 - chance) + 1e-9).mean()
        return total

    return minimize(loss, [0, 0.5, 0]).x


def model_terms(own, plain):
    """Those of photographed objects, then those of meshes, which only the similarity helps."""
    terms = np.dstack([np.ones_like(plain), plain, own.model])
    mesh = own.terms[..., MESH, None]
    return np.dstack([terms * (1 - mesh), terms * mesh * [1, 0, 1, 0]])


def show(name, values):
    print(name, "= {" + ", ".join(f"{value:.2f}" for value in values) + "}", flush=True)


def main():
    sets = [Evidence(name, False) for name in PLAIN]
    weights = np.array([SET_WEIGHTS.get(term, 0.0) for term in range(sets[0].terms.shape[-1])])
    free = weights == 0
    weights[free] = fit_scores(sets, [own.terms[..., free] for own in sets],
                               [own.terms @ weights for own in sets])
    show("weights", weights)
    scored = [(own, own.terms @ weights) for own in sets]
    sets = [Evidence(name, True) for name in WITH_MODEL]
    terms = [model_terms(own, own.terms @ weights) for own in sets]
    with_model = fit_scores(sets, terms, [0] * len(sets))
    show("model_weights[0]", with_model[:4])
    show("model_weights[1]", with_model[4:])
    show("presence", fit_presence(scored + [(own, values @ with_model)
                                            for own, values in zip(sets, terms)]))


if __name__ == "__main__":
    main()
