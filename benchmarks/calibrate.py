"""Fits the gate's weights on the tuning half of the queries, and writes recall/gate_weights.py."""

import argparse
import json
import tempfile
from collections import Counter
from itertools import product
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import gate_trials
from gate_trials import Trial

from lorebook.recall import gate, search
from lorebook.recall.gate import Gate
from lorebook.vectors.runtime import numpy

# What a wrong injection of each kind costs, against 1 for a right one that is withheld.
COSTS = {"answerable": 1.0, "unrelated": 2.0, "chat": 2.0, "absent": 0.5}
# With the model, enough right answers must pass. Without it both aims cannot be met, and silence wins.
AIMS = {"HYBRID": ("answerable", 0.82), "LEXICAL": ("unrelated", 0.045)}
RIDGE = 3e-4


class Row(NamedTuple):
    cell: tuple[str, str, str]
    """The set, the library's size and the kind of prompt."""
    lexical: bool
    best: dict[str, float]
    hits: list[tuple[dict[str, float], float]]
    """Each right hit, or each wrong injection, with how far it is behind the best."""


def observe(trial: Trial) -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder, gate_trials.library(trial.corpus, Path(folder)) as library:
        catalog, ids = library
        for prompt, lexical in product((each for each in trial.prompts if not each.held_out), (True, False)):
            found = search.rank(catalog, prompt.text, search.Options(3, lexical=lexical, refresh=False))
            judge, top = Gate(prompt.text, found.ranking), found.ranking.candidates[:3]
            counted = [
                each
                for each in top
                if prompt.kind != "answerable" or ids[found.records[each.key].id] in prompt.relevant
            ]
            if counted or prompt.kind != "answerable":
                hits = [
                    (judge.features(each), top[0].relevance - each.relevance)
                    for each in counted
                    if not judge.is_terse(each)
                ]
                best = judge.features(top[0]) if top and not judge.is_terse(top[0]) else {}
                rows.append(Row((trial.set, trial.size, prompt.kind), lexical, best, hits))
    return rows


def fit(rows: list[Row], names: list[str]) -> dict[str, float]:
    """Logistic regression on each prompt's best hit. Every set and size counts alike."""
    shares = _shares(rows)
    usable = [row for row in rows if row.cell[2] in COSTS and row.best.keys() >= set(names)]
    x = numpy.array([[row.best[name] for name in names] for row in usable])
    y = numpy.array([row.cell[2] == "answerable" for row in usable])
    weight = numpy.array([shares[row.cell] * COSTS[row.cell[2]] for row in usable])
    penalty, w = RIDGE * numpy.diag(x.var(axis=0)), numpy.zeros(len(names))
    for _ in range(25):
        p = 1 / (1 + numpy.exp(-x @ w))
        w += numpy.linalg.solve(
            (x.T * weight * p * (1 - p)) @ x + penalty, x.T @ (weight * (y - p)) - penalty @ w
        )
    return {name: round(float(value), 3) for name, value in zip(names, w, strict=True)}


def _shares(rows: list[Row]) -> dict[tuple[str, str, str], float]:
    sizes = Counter(row.cell for row in rows)
    cells = Counter(kind for _, _, kind in sizes)
    return {cell: 1 / size / cells[cell[2]] for cell, size in sizes.items()}


def threshold(rows: list[Row], weights: dict[str, float], kind: str, passing: float) -> float:
    """The odds above which this share of the English prompts of one kind have a confident hit."""

    def weigh(features: dict[str, float]) -> float:
        return (
            sum(weights[name] * features[name] for name in weights)
            if features.keys() >= weights.keys()
            else -99
        )

    rows = [row for row in rows if row.cell[0] in gate_trials.ENGLISH and row.cell[2] == kind]
    odds = [
        max((max(weigh(hit), weigh(row.best) - gate.GAP * gap) for hit, gap in row.hits), default=-99)
        for row in rows
    ]
    shares = _shares(rows)
    return float(
        numpy.quantile(odds, 1 - passing, weights=[shares[row.cell] for row in rows], method="inverted_cdf")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the retrieval sets")
    with Pool() as pool:
        rows = [
            row for part in pool.imap(observe, gate_trials.trials(parser.parse_args().data)) for row in part
        ]
    text = '"""The gate\'s weights. Written by benchmarks/calibrate.py."""\n'
    for title, aim in AIMS.items():
        chosen = [row for row in rows if row.lexical == (title == "LEXICAL")]
        weights = fit(chosen, list(max((row.best for row in chosen), key=len)))
        weights["bias"] = round(weights["bias"] - threshold(chosen, weights, *aim), 3)
        text += f"\n{title} = {json.dumps(weights, indent=4)[:-2]},\n}}\n"
    Path(gate.__file__).with_name("gate_weights.py").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
