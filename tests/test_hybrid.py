"""Recall with the real sentence model, and the gate with and without it."""

import os
import shutil
import sqlite3

import pytest
from conftest import Repo

from lorebook import Lorebook

LESSONS = {
    "timeouts": "# Send HTTP through net.client\n\nA bare requests call has no timeout, and hung the checkout workers when the tax service stalled.",
    "money": "# Hold money in whole cents\n\nFloats lose precision, so prices and invoice totals are integers.",
    "migrations": "# Change the schema in two steps\n\nAdd a column as nullable, backfill it, then add the constraint. The orders table is too large to lock.",
    "clock": "# Freeze the clock in tests\n\nUse the clock fixture. Tests that sleep or read the real time are flaky.",
    "secrets": "# Keep credentials out of logs\n\nMask passwords and tokens with scrub_fields before logging a request.",
    "images": "# Resize uploads in the background\n\nThumbnails are made by a queue worker, never in the web process.",
    "commits": "# Commit messages\n\nUse the imperative. Run the tests before you push, and carry on only when they are good. Thanks!",
    "cache": "# Cache keys carry a version\n\nBump the version prefix when the serialised shape changes.",
    "pool": "# 数据库连接池\n\n必须设置连接池的最大连接数，否则高峰期连接耗尽，请求全部排队。",
    "i18n": "# 界面文案不要硬编码\n\n所有按钮和提示文字都放进翻译文件。",
}


@pytest.fixture
def stocked(repo):
    for id, text in LESSONS.items():
        repo.entry(id, text)
    return repo


@pytest.fixture
def hybrid(stocked, model):
    return stocked


def vectors(home):
    (path,) = home.glob("models/*/*.db")
    with sqlite3.connect(path) as db:
        return db.execute("SELECT rowid, content FROM vectors WHERE passages IS NOT NULL").fetchall()


def test_a_paraphrase_is_found_only_with_the_model(hybrid):
    query = "currency rounding errors in dollar amounts"
    assert hybrid.recall(query)[0] == "money"
    assert hybrid.recall(query, lexical=True) == []
    assert hybrid.json("status")["recall"] == "hybrid"


def test_scope_holds_for_meaning_too(hybrid):
    assert hybrid.recall("currency rounding errors in dollar amounts", type="skill") == []


def test_without_the_model_recall_is_lexical_and_status_says_so(stocked):
    done = stocked.run("recall", "invoice")
    assert ("@money" in done.stdout, done.stderr) == (True, "")
    assert "lexical" in stocked.run("status").stdout


def test_init_goes_on_when_the_model_cannot_be_downloaded(bare):
    assert "could not be downloaded" in bare.run("init").stderr
    assert bare.json("status")["recall"] == "lexical"


def test_init_installs_the_model_unless_told_not_to(bare, hub):
    bare.run("init", "--no-model")
    assert bare.json("status")["recall"] == "lexical"
    bare.run("init")
    assert bare.json("status")["recall"] == "hybrid"


def test_a_cloned_config_cannot_make_init_fetch_a_model(repo, model_folder):
    repo.write(".lorebook/config.toml", f"model = '{model_folder}'\n")
    assert "only on request" in repo.run("init").stderr
    assert repo.json("status")["recall"] == "lexical"
    repo.run("model")
    assert repo.json("status")["recall"] == "hybrid"


def test_a_folder_that_holds_no_model_is_refused(repo, tmp_path):
    assert "no ONNX sentence model" in repo.run("model", tmp_path, code=2).stderr


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "*.ort", "manifest.json"])
@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_a_damaged_model_gives_one_message_and_lexical_results(stocked, home, model_folder, file, damage):
    own = shutil.copytree(model_folder, home / "own")
    Lorebook.open(stocked.root).model(str(own))
    (path,) = home.rglob(file)
    path.unlink() if damage == "gone" else os.truncate(path, 100)
    done = stocked.run("recall", "invoice")
    assert "@money" in done.stdout
    assert (done.stderr.count("\n"), "lexical" in done.stderr) == (1, True)
    shutil.copytree(model_folder, own, dirs_exist_ok=True)
    stocked.run("model")
    assert stocked.run("recall", "invoice").stderr == ""


def test_nothing_is_embedded_twice(hybrid, home, book):
    hybrid.commit()
    book.embed()
    before = vectors(home)
    assert len(before) == len(LESSONS)
    hybrid.git("worktree", "add", "-q", "../second")
    book.edit("money", tags=["billing"])
    assert (
        Repo(hybrid.root.parent / "second").recall("dollar amounts")[0]
        == hybrid.recall("dollar amounts")[0]
        == "money"
    )
    assert vectors(home) == before
    book.edit("money", body="Reworded.")
    book.recall("anything")
    assert len(vectors(home)) == len(LESSONS) + 1


def test_an_entry_without_a_vector_still_ranks_fairly(hybrid, book):
    book.embed()
    hybrid.entry(
        "new",
        "# Backfill the orders table in batches\n\nA backfill of one column must not lock the orders table.",
    )
    hits = book.recall("backfill the orders table in batches", seconds=0)
    assert [hit.id for hit in hits[:2]] == ["new", "migrations"]


def test_a_damaged_vector_cache_is_rebuilt(hybrid, home):
    hybrid.recall("dollar amounts")
    next(home.glob("models/*/*.db")).write_bytes(b"junk" * 5000)
    assert hybrid.recall("dollar amounts")[0] == "money"


@pytest.mark.parametrize("lexical", [True, False])
def test_the_gate_passes_what_applies_and_is_silent_on_the_rest(hybrid, book, lexical):
    def injected(prompt):
        return [hit.id for hit in book.recall(prompt, 3, lexical=lexical) if hit.confident]

    assert injected("add a discount column to the orders table") == ["migrations"]
    assert injected("call the tax service over HTTP from checkout") == ["timeouts"]
    assert injected("高峰期数据库连接耗尽怎么办") == ["pool"]
    assert injected("这个连接池应该怎么设置") == ["pool"]
    assert injected("scrub_fields") == ["secrets"]
    for prompt in (
        "thanks, carry on",
        "run the tests and push",
        "good",
        "好的，继续",
        "what time is it in Lisbon",
        "今天天气怎么样",
        "write a binary tree in Rust",
    ):
        assert injected(prompt) == [], prompt
