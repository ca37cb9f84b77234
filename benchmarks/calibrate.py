"""Fits the gate's weights on the tuning half of the queries, and writes recall/gate_weights.py."""

import argparse
import json
import tempfile
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

import gate_trials
from gate_trials import Trial

from lorebook.recall import gate, search
from lorebook.recall.gate import Gate
from lorebook.vectors.runtime import numpy

# What a wrong injection of each kind costs, against 1 for a right one that is withheld.
COSTS = {"answerable": 1.0, "unrelated": 2.0, "chat": 2.0, "absent": 0.5}
KEPT = 0.83
"""The share of right answers that must be confident: the target of 80%, with room for other data."""
RIDGE = 1e-4


def observe(trial: Trial) -> list[dict]:
    """The features of each hit that is right, and of each that would be a wrong injection."""
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        gate_trials.library(trial.corpus, Path(folder)) as (catalog, ids),
    ):
        for prompt in trial.prompts:
            for lexical in () if prompt.held_out else (True, False):
                found = search.rank(catalog, prompt.text, search.Options(3, lexical=lexical, refresh=False))
                judge = Gate(prompt.text, found.ranking)
                top = found.ranking.candidates[:3]
                if prompt.kind == "answerable":
                    top = [each for each in top if ids[found.records[each.key].id] in prompt.relevant]
                hits = [judge.features(each) for each in top if not judge.is_terse(each)]
                if top or prompt.kind != "answerable":
                    rows.append(
                        {
                            "set": trial.set,
                            "size": trial.size,
                            "kind": prompt.kind,
                            "lexical": lexical,
                            "hits": hits,
                        }
                    )
    return rows


def fit(rows: list[dict], names: list[str]) -> dict[str, float]:
    """Logistic regression in which every set, size and kind of prompt counts alike."""
    rows = [row for row in rows if row["kind"] in COSTS]
    groups = Counter((row["set"], row["size"], row["kind"]) for row in rows)
    cells = Counter(kind for _, _, kind in groups)
    shares = [1 / groups[row["set"], row["size"], row["kind"]] / cells[row["kind"]] for row in rows]
    samples = [(row, share, hit) for row, share in zip(rows, shares, strict=True) for hit in row["hits"][:1]]
    samples = [each for each in samples if each[2].keys() >= set(names)]
    x = numpy.array([[hit[name] for name in names] for _, _, hit in samples])
    y = numpy.array([row["kind"] == "answerable" for row, _, _ in samples])
    weight = numpy.array([share * COSTS[row["kind"]] for row, share, _ in samples])
    w = numpy.zeros(len(names))
    for _ in range(25):
        p = 1 / (1 + numpy.exp(-x @ w))
        curvature = (x.T * weight * p * (1 - p)) @ x + RIDGE * numpy.eye(len(w))
        w += numpy.linalg.solve(curvature, x.T @ (weight * (y - p)) - RIDGE * w)
    english = y & numpy.array([row["set"] in gate_trials.ENGLISH for row, _, _ in samples])
    odds = x[english] @ w
    w[names.index("bias")] -= numpy.quantile(odds, 1 - KEPT, weights=weight[english], method="inverted_cdf")
    return {name: round(float(value), 2) for name, value in zip(names, w, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the retrieval sets")
    parser.add_argument("--rows", type=Path, help="keep the observations in this file, and reuse them")
    args = parser.parse_args()
    if args.rows and args.rows.exists():
        rows = json.loads(args.rows.read_text())
    else:
        with Pool() as pool:
            rows = [row for part in pool.imap(observe, gate_trials.trials(args.data)) for row in part]
    if args.rows:
        args.rows.write_text(json.dumps(rows))
    text = '"""The gate\'s weights. Written by benchmarks/calibrate.py."""\n'
    for title, lexical in (("HYBRID", False), ("LEXICAL", True)):
        chosen = [row for row in rows if row["lexical"] == lexical]
        names = list(max((hit for row in chosen for hit in row["hits"]), key=len))
        text += f"\n{title} = {json.dumps(fit(chosen, names), indent=4)[:-2]},\n}}\n"
    Path(gate.__file__).with_name("gate_weights.py").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
