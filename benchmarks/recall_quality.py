"""Ranking and the gate on public sets. Tuning used the queries at even places; the odd ones are held out."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from multiprocessing import Pool
from pathlib import Path
from statistics import mean

import gate_trials
from gate_trials import CHINESE, ENGLISH, Trial
from harness import read_lines

from lorebook.library.config import DEFAULT_MODEL
from lorebook.recall import evaluate, trial
from lorebook.recall.cases import Case, read_cases

SETS = (*ENGLISH, CHINESE, "xquad-zh-en")
KINDS = ("answerable", "chat", "unrelated", "terse", "absent")


def rank(task: tuple[Path, str, str | None]) -> dict[str, tuple[float, float]]:
    """For each system, nDCG@10 on the held-out queries and on all."""
    source, model, peer = task
    cases = read_cases(source)
    corpus = read_lines(source / "corpus.jsonl")
    with tempfile.TemporaryDirectory() as folder, gate_trials.library(corpus, Path(folder), model) as library:
        results = {
            name: trial.answers(library[0], cases, library[1], name == "lexical")
            for name in ("hybrid", "lexical")
        }
    if peer:
        script = Path(__file__).with_name("peer_oks.py")
        given = json.dumps([corpus, [case.query for case in cases]])
        done = subprocess.run([peer, script], input=given, stdout=subprocess.PIPE, text=True, check=True)
        results["oks"] = [[(id, True) for id in ids] for ids in json.loads(done.stdout.splitlines()[-1])]
    return {
        name: (evaluate.score(cases[1::2], hits[1::2]).ndcg_at_10, evaluate.score(cases, hits).ndcg_at_10)
        for name, hits in results.items()
    }


def report_ranking(scores: dict[str, dict[str, tuple[float, float]]]) -> None:
    systems = list(next(iter(scores.values())))
    if scores.keys() >= set(ENGLISH):
        scores["English mean"] = {
            s: tuple(mean(scores[n][s][half] for n in ENGLISH) for half in (0, 1)) for s in systems
        }
    print("| nDCG@10, held out / all |", " | ".join(systems), "|")
    for name, row in scores.items():
        print(f"| {name} |", " | ".join("{:.3f} / {:.3f}".format(*row[system]) for system in systems), "|")


def judge(each: Trial) -> list[tuple[str, str, str, str, bool, bool]]:
    """Whether each right answer in the top three is confident; for other prompts, whether any hit is."""
    cases, rows = [Case(prompt.text, {}) for prompt in each.prompts], []
    with (
        tempfile.TemporaryDirectory() as folder,
        gate_trials.library(each.corpus, Path(folder)) as (catalog, ids),
    ):
        for mode in ("hybrid", "lexical"):
            for prompt, hits in zip(
                each.prompts, trial.answers(catalog, cases, ids, mode == "lexical"), strict=True
            ):
                right = [sure for id, sure in hits[:3] if id in prompt.relevant]
                passed = right if prompt.kind == "answerable" else [any(sure for _, sure in hits[:3])]
                rows += [(mode, each.set, each.size, prompt.kind, prompt.held_out, sure) for sure in passed]
    return rows


def report_gate(rows: list[tuple[str, str, str, str, bool, bool]]) -> None:
    def share(mode: str, sets: tuple[str, ...], size: str, kind: str, held_out_only: bool) -> str:
        cells = defaultdict(list)
        for row in rows:
            if (
                row[0] == mode
                and row[1] in sets
                and size in ("any", row[2])
                and row[3] == kind
                and row[4] >= held_out_only
            ):
                cells[row[1:3]].append(row[5])
        return f"{100 * mean(map(mean, cells.values())):.1f}" if cells else "-"

    print("\n| % confident, held out / all |", " | ".join(KINDS), "|")
    sizes = ["any", *(str(size or "whole") for size, _ in gate_trials.SIZES)]
    for mode in ("hybrid", "lexical"):
        for name, sets, size in [
            *(("English", ENGLISH, size) for size in sizes),
            ("Chinese", (CHINESE,), "any"),
        ]:
            cells = (
                " / ".join(share(mode, sets, size, kind, half) for half in (True, False)) for kind in KINDS
            )
            print(f"| {mode}, {name}, {size} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the retrieval sets")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="one that `lorebook model` has installed")
    parser.add_argument("--oks", metavar="PYTHON", help="an interpreter that has open-knowledge-studio")
    parser.add_argument("--no-gate", action="store_true")
    args = parser.parse_args()
    with Pool() as pool:
        scores = pool.map(rank, [(args.data / name, args.model, args.oks) for name in args.sets], 1)
        report_ranking(dict(zip(args.sets, scores, strict=True)))
        sys.stdout.flush()
        if not args.no_gate:
            report_gate([row for part in pool.imap(judge, gate_trials.trials(args.data)) for row in part])


if __name__ == "__main__":
    main()
