"""`dream` and `brief`."""

import json
import os
import random
import shlex
import sqlite3
import time
from datetime import date
from itertools import combinations

import pytest

from lorebook import LorebookError
from lorebook.dream import neighbours, statements

RETRIES = (
    "Retry a failed payment with exponential backoff and jitter. The gateway throttles merchants who hammer it, "
    "and a throttled merchant loses every checkout for ten minutes. Give each attempt an idempotency key."
)


@pytest.fixture
def lore(repo):
    def write(id, text, folder="base/principles", **fields):
        title, _, body = text.partition("\n")
        return repo.entry(id, f"# {title}\n\n{body or title}", folder, **{"description": title} | fields)

    return write


def found(book, check):
    return [each for each in book.dream().findings if each.check == check]


def entries(book, check):
    return sorted(sorted([each.entry, *each.others]) for each in found(book, check))


def test_a_sound_library_has_no_findings_and_nothing_is_written(repo, lore):
    repo.write("src/app.py", "def main(): ...\n")
    lore(
        "a",
        "Hold money in cents\nSee @b, `src/app.py`, `origin/main`, `roles/<role>/x.md`, `@ts-ignore`, @someone and a@b-c.org.",
    )
    lore(
        "b",
        "Freeze the clock\nAs in [a](a.md) or [docs](https://example.org/x.md).\n```\n@not-an-id [x](y.md)\n```",
    )
    repo.commit()
    assert repo.json("dream") == {"findings": [], "fixed": [], "dismissed": 0}
    lore("c", "Name things\nSee @gone-entry.")
    before = repo.snapshot()
    assert "gone-entry" in repo.run("dream", code=1).stdout and repo.snapshot() == before


def test_links_are_mended_only_where_that_is_certain(repo, book, lore):
    repo.write("docs/old.md", "A guide of some length\n")
    lore("target", "The target", "roles/ops/insights")
    lore(
        "a",
        "Links\nSee `principles/target.md`, [it](target.md), [guide](../../../docs/old.md), `insights/lost.md`, 见 @没有这条。",
    )
    repo.commit()
    repo.git("mv", "docs/old.md", "docs/new.md")
    result = book.dream(fix=True)
    assert (
        "See @target, it (@target), [guide](../../../docs/new.md), `insights/lost.md`" in book.show("a").text
    )
    assert [each.message for each in result.findings] == [
        "`insights/lost.md` leads to no file.",
        "@没有这条 is no entry's id.",
    ]


def test_relations_that_dangle_or_circle(repo, book, lore):
    lore("a", "Alpha", supersedes=["b"], relations={"related": ["nothing", "base/principles/c.md", "a"]})
    lore("b", "Beta", supersedes=["a"])
    lore("c", "Gamma", relations={"related": ["a"]})
    left = book.dream(fix=True).findings
    assert book.show("a").entry.relations == {"supersedes": ["b"], "related": ["nothing", "c"]}
    assert [each.check for each in left] == ["dangling-relation", "circular-relation"]
    for each in left:
        repo.run(*shlex.split(each.command)[1:])
    assert book.dream().findings == []


def test_a_moved_source_is_followed_and_a_changed_one_is_left_to_a_person(repo, book):
    repo.write("a.py", "def total(items):\n    return sum(item.price for item in items)\n")
    repo.write("b.py", "def tax(price):\n    return price // 5\n")
    book.add(
        "Sum in one place", "Here.", description="Sums", sources=["a.py#total", "b.py#tax"], publish=True
    )
    repo.commit()
    repo.git("mv", "a.py", "c.py")
    repo.write("b.py", "def tax(price):\n    return price // 4\n")
    result = book.dream(fix=True)
    assert book.show("sum-in-one-place").entry.items("sources") == ["c.py#total", "b.py#tax"]
    assert [each.command for each in result.findings] == ["lorebook confirm sum-in-one-place"]
    assert [each.entry for each in book.brief().findings] == ["sum-in-one-place"]


def test_ids_descriptions_and_generated_files_are_mended(repo, book, lore):
    book.init(["cursor"])
    lore("twin", "Log in JSON")
    lore("twin", "Page the person on call", "roles/ops/principles")
    repo.entry("bare", "# Bare\n\nSecrets come from the vault. Nowhere else\n\nMore.")
    repo.entry("listed", "# Listed\n\n- a list\n- says no one thing")
    repo.write(".lorebook/schema.json", "{}")
    repo.write(".lorebook/base/principles/torn.md", "---\ntype: skill\n")
    result = book.dream(fix=True)
    assert {each.check for each in result.fixed} == {"duplicate-id", "missing-description", "out-of-date"}
    assert [(each.check, each.entry) for each in result.findings] == [
        ("unreadable", None),
        ("missing-description", "listed"),
    ]
    assert book.show("bare").entry.text("description") == "Secrets come from the vault."
    assert book.show("twin-ops").title == "Page the person on call"
    repo.run("sync", "--check")


def test_a_contradiction_is_never_called_a_duplicate(book, lore):
    lore("retry", f"Retry payments\n{RETRIES}")
    lore("again", f"Payments get retried\n{RETRIES} Log each one.")
    lore(
        "cache",
        "Profile pages\nThe profile service is slow and its answers rarely change, so we cache profile responses.",
    )
    lore(
        "no-cache",
        "Profile pages\nThe profile service is slow and its answers rarely change, so we do not cache profile responses.",
    )
    assert entries(book, "near-duplicate") == [["again", "retry"]]
    assert entries(book, "contradiction") == [["cache", "no-cache"]]


def test_a_reworded_duplicate_is_found_with_the_model(book, lore, model):
    lore(
        "one",
        "Keep passwords out of log files\nNever write a user's password or token to the application logs.",
    )
    lore(
        "two",
        "Logs must hold no credentials\nDo not write tokens or passwords of users into the application's log.",
    )
    lore("three", "Rotate log files daily\nOld logs fill the disk of the application server.")
    book.embed()
    assert entries(book, "near-duplicate") == [["one", "two"]]


@pytest.mark.parametrize(
    ("one", "other", "opposed"),
    [
        ("Always squash commits before merging", "Never squash commits before merging", True),
        ("Use pnpm instead of yarn", "Use yarn instead of pnpm", True),
        ("Indent Python code with tabs", "Indent Python code with spaces", True),
        ("Requests must time out after 5 seconds", "Requests must time out after 30 seconds", True),
        ("必须在后台线程执行网络请求", "禁止在后台线程执行网络请求", True),
        ("Always rebase", "Never rebase", True),
        ("Never log passwords", "Don't log passwords", False),
        ("Use pnpm instead of yarn", "Do not use yarn", False),
        ("Never commit secrets", "Always commit lock files", False),
    ],
)
def test_statements_at_odds(one, other, opposed):
    pairs = [(a, b) for a in statements.read(one) for b in statements.read(other)]
    assert any(statements.are_opposed(*pair) for pair in pairs) == opposed


def test_contradictions_in_clauses_and_guards_within_one_scope(book, lore):
    lore("mock", "Fast tests", do="Mock the database in unit tests")
    lore("real", "Honest tests", dont="Mock the database in unit tests")
    lore("go", "Go tests", dont="Share fixtures between packages", language="go")
    lore("py", "Python habits", do="Share fixtures between packages", language="python")
    for id, old, new in (("ab", "dump", "save"), ("ba", "save", "dump")):
        lore(id, f"Rule {id}", guards=[{"language": "python", "pattern": f"{old}($X)", "fix": f"{new}($X)"}])
    assert entries(book, "contradiction") == [["ab", "ba"], ["mock", "real"]]


def test_advice_with_examples_in_other_languages_is_no_contradiction(book, lore):
    for id, verb, language in (
        ("py", "Always use", "python"),
        ("js", "Never use", "js"),
        ("ts", "Always use", "ts"),
    ):
        lore(id, f"Rule {id}\n{verb} snake case for local variables.\n```{language}\nx = 1\n```")
    assert entries(book, "contradiction") == [["js", "ts"]]


def test_what_has_vanished_from_the_code(repo, book, lore):
    repo.write("src/old.py", "def load_orders(): ...\n")
    repo.write("src/kept.py", "def save_orders(): ...\n")
    repo.write("Makefile", "test:\n\ttrue\n")
    repo.write(".gitignore", "src/built.js\n")
    repo.write(
        "package.json",
        json.dumps({"scripts": {"lint": "x"}, "dependencies": {"react": "^19.1.0", "zod": "4"}}),
    )
    lore("path", "Paths\nIn `src/old.py`, `src/kept.py`, `src/built.js` and `other/repo.py`.")
    lore("symbol", "Symbols\nCall `load_orders()`, `save_orders` or the library's `useEffect`.")
    lore("command", "Commands\nRun `make test`, `npm run lint` and\n```sh\nmake deploy\n```")
    lore("version", "Versions\nWe are on React 17.0, with zod 3+ and react 19.")
    lore("glob", "Globs", paths=["lib/**/*.rb"])
    lore("fine", "Fine", paths=["src/**/*.py"])
    repo.commit()
    repo.git("rm", "-q", "src/old.py")
    repo.commit()
    assert sorted((each.check, each.entry) for each in book.dream().findings) == [
        ("outdated-version", "version"),
        ("vanished-command", "command"),
        ("vanished-path", "glob"),
        ("vanished-path", "path"),
        ("vanished-symbol", "symbol"),
    ]


def test_experience_and_questions(book, lore):
    old = {"folder": "base/experience", "created": "2020-01-01"}
    lore(
        "monday",
        "Export hit a deadlock\nThe nightly export deadlocked on the orders table during the backup.",
        **old,
    )
    lore(
        "friday",
        "Deadlock at night\nA deadlock on the orders table stopped the export while the backup ran.",
        **old,
    )
    lore("used", "The font was missing", **old)
    lore("fonts", "Ship fonts with the image", relations={"distilled_from": ["used"]})
    lore("fresh", "Builds were slow today", "base/experience", created=str(date.today()))
    lore("why", "Why is startup slow?", "base/questions")
    assert entries(book, "experience-cluster") == [["friday", "monday"]]
    assert entries(book, "undistilled") == [["friday"], ["monday"]]
    assert entries(book, "experiment") == [["fresh"], ["why"]]


def test_decay_and_waiting_drafts(repo, book, lore, monkeypatch):
    long_ago = time.time() - 400 * 86_400
    for path in (lore("tip", "A tip", "base/skills"), lore("rule", "A rule")):
        os.utime(path, (long_ago, long_ago))
    lore("forgotten", "Committed long ago", "drafts")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repo.commit()
    lore("imported", "Old text, just imported", "drafts", created="2020-01-01", fingerprint="x")
    assert entries(book, "decayed") == []
    with sqlite3.connect(repo.root / ".git/lorebook/usage.db") as db:
        db.execute("UPDATE events SET time = ?", [long_ago])
    assert (entries(book, "decayed"), entries(book, "waiting-draft")) == ([["tip"]], [["forgotten"]])


def test_rules_that_do_not_work(repo, book, lore):
    lore("no-print", "Do not print", guards=[{"language": "python", "pattern": "print($A)"}])
    repo.write("a.py", "print(1)  # lorebook-ignore no-print: a script\n" * 3 + "print(2)\n")
    lore("worktree", "Work in a worktree\nMake a git worktree before any edit.", triggers=["worktree"])
    for session in "ab":
        for prompt in ("make a worktree for this", "No, I told you to use a worktree"):
            event = {"session_id": session, "cwd": str(repo.root), "hook_event_name": "UserPromptSubmit"}
            repo.run("hook", "claude-code", stdin=json.dumps(event | {"prompt": prompt}))
    assert entries(book, "weak-guard") == [["no-print"]]
    assert "needs a guard" in found(book, "violated-again")[0].message


def test_roles_to_split_and_merge_and_lessons_for_base(book, lore):
    for subject, words in (
        ("stylesheet colour layout", "grid font icon theme"),
        ("postgres index vacuum", "join lock row dump"),
    ):
        for word in words.split():
            lore(word, f"{word} {word}s\n{subject} {word}ing {word}ed", "roles/web/insights")
    for role in ("billing", "payments"):
        lore(f"{role}-retry", f"Retry for {role}\n{RETRIES}", f"roles/{role}/principles")
        lore(
            f"{role}-cents",
            f"Cents for {role}\nHold amounts as integer cents, as floats drift.",
            f"roles/{role}/principles",
        )
    (split,), (merge,) = found(book, "role-split"), found(book, "role-merge")
    assert len(split.command.split()) == 9 and merge.command == "lorebook role merge billing payments"
    assert entries(book, "shared-lesson") == [
        ["billing-cents", "payments-cents"],
        ["billing-retry", "payments-retry"],
    ]


def test_a_dismissed_finding_stays_dismissed_even_after_a_rename(repo, book, lore):
    lore("a", "Links\nSee @gone-entry.")
    (finding,) = book.dream().findings
    assert "No open finding" in repo.run("dream", "--dismiss", "../x", code=2).stderr
    repo.run("dream", "--dismiss", finding.key, "--reason", "It is in another library")
    book.move("a", "b")
    assert book.dream() == ([], [], 1)
    book.edit("b", body="See @gone-entry and @other-entry.")
    assert len(book.dream().findings) == 1


def test_the_pull_request_body_keeps_entry_text_inert(repo, lore):
    lore("a", "Hostile\n<img src=x> @some-team [x](gone.md) ``")
    body = repo.run("dream", "--format", "markdown", code=1).stdout
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(body)
    assert (
        "## Broken links" in body
        and "<img" not in html
        and "<a" not in html
        and "<code>@some-team</code>" in html
    )


def test_brief(repo, book):
    book.create_profile("goal", "Ship search")
    book.create_profile("goal", "Old aim", status="completed")
    book.add("A minor tip", "Text.", type="insight", publish=True)
    book.add("Never drop a table", "Text.", importance=0.9, publish=True)
    repo.entry("old", "# Old\n\nText.", approved_at="2020-01-01")
    book.add("Waits", "Text.")
    made = repo.json("brief")
    assert {part: [each["title"] for each in made[part]] for part in ("goals", "new", "waiting")} == {
        "goals": ["Ship search"],
        "new": ["Never drop a table", "A minor tip"],
        "waiting": ["Waits"],
    }
    assert "Waiting for review (1)" in repo.run("brief").stdout


def test_the_search_for_neighbours_finds_what_comparing_all_pairs_would():
    pick = random.Random(1)
    words = [f"w{number}" for number in range(3000)]
    texts = [pick.choices(words, [1 / rank for rank in range(1, 3001)], k=60) for _ in range(300)]
    texts += [[*text[:48], *pick.sample(words, 5)] for text in texts[:50]] + [[]]
    sets = list(map(set, texts))
    close = {
        (a, b)
        for a, b in combinations(range(350), 2)
        if len(sets[a] & sets[b]) > 0.55 * len(sets[a] | sets[b])
    }
    assert len(close) >= 40 and close <= {pair[:2] for pair in neighbours.nearest(texts, 32, 4, 0.5)}
    assert [*neighbours.nearest([], 4, 2, 0), *neighbours.nearest([[], ["a"]], 4, 2, 0)] == []


def test_every_form_of_link_is_checked(repo, book, lore):
    lore("target", "The target\n## Set-up & use\n\n## 核心规则")
    repo.write("docs/a page.md", "Text")
    lore(
        "sound",
        "Sound\n[a](target.md#set-up--use) [b](target.md#核心规则) [c](<../../../docs/a page.md>) [d](#sound)\n"
        "<a href='target.md'>e</a>\n\n[f]: target.md 'Title'\n[^1]: notes.txt\n[TODO]: later",
    )
    lost = ["[a](target.md#gone)", "[b](#gone)", "[c](no%20page.md)", '<img src="x.png">', "[d]: ../no.md"]
    lore("lost", "Lost\n" + "\r\n".join(lost))
    assert entries(book, "broken-link") == [["lost"]] * len(lost)


def test_a_mended_link_leads_where_it_was_meant_to(repo, book, lore):
    repo.write("docs/old page.md", "# Top part\n\nA guide of some length\n")
    lore("testing", "Unrelated to the page")
    lore("a", "Links\n[x](../../../docs/old%20page.md#top-part) and [y](../../../docs/testing.md)")
    repo.commit()
    repo.git("mv", "docs/old page.md", "docs/new page.md")
    assert [each.message for each in book.dream(fix=True).findings] == [
        "../../../docs/testing.md leads to no file."
    ]
    assert (
        "[x](../../../docs/new%20page.md#top-part) and [y](../../../docs/testing.md)" in book.show("a").text
    )


def test_sections_of_a_rule_file_are_read_where_they_were_written(repo, book, lore):
    repo.write("pkg/notes/api.md", "API")
    repo.write("pkg/profiles/AGENTS.md", "Rules")
    bodies = ["See [it](notes/api.md) and `profiles/AGENTS.md`.", "Wrap long lines. See it rendered."]
    for at, body in enumerate(bodies):
        repo.entry(
            f"s{at}", f"# Guidelines for docs\n\n{body}", origin=f"pkg/AGENTS.md#{at}", fingerprint="x"
        )
    result = book.dream(fix=True)
    assert (len(result.fixed), result.findings) == (1, [])
    assert "[it](../../../pkg/notes/api.md) and `profiles/AGENTS.md`" in book.show("s0").text


def test_half_a_sentence_is_not_made_a_description(repo, book):
    repo.entry("a", f"# Fixtures\n\nThe fixture takes a name (e.g. {'long ' * 50}).")
    assert [each.fixable for each in found(book, "missing-description")] == [False]


def test_a_note_that_restates_an_entry_is_the_one_to_retire(book, lore):
    lore(
        "full", f"Back off when paying\n{RETRIES} Support then spends a day on refunds.", created="2026-01-01"
    )
    lore("note", "Space out attempts\nThe gateway throttles merchants, so add backoff and jitter.")
    lore("other", "Show the merchant's logo\nIt goes above the basket at checkout.")
    assert [(each.entry, each.others) for each in found(book, "near-duplicate")] == [("note", ["full"])]


@pytest.mark.parametrize(
    ("one", "other", "check"),
    [
        (
            "Vendor dependencies for offline builds",
            "Smaller clones\nDon't vendor dependencies.",
            "contradiction",
        ),
        ("Keep backups for seven days", "Keep backups for 30 days", "contradiction"),
        ("Telemetry is on by default", "Telemetry is off by default", "contradiction"),
        ("发布前要冻结主干分支", "发布照常合并\n别冻结主干分支。", "contradiction"),
        ("事务里禁止发送邮件", "事务里别发送邮件", "near-duplicate"),
        ("Batch queries to avoid slow pages", "Batch queries\nAvoid slow pages.", "near-duplicate"),
    ],
)
def test_notes_as_people_word_them(book, lore, one, other, check):
    lore("one", one)
    lore("other", other)
    assert [each.check for each in book.dream().findings] == [check]


def test_a_wrapped_line_is_one_clause():
    assert statements.clauses("Avoid jargon and\nassumptions.\n- one\n- more") == [
        "Avoid jargon and assumptions",
        "more",
    ]


def test_a_date_in_an_id_gives_the_age_and_an_argument_is_no_version(repo, book, lore):
    repo.write("requirements.txt", "click>=8.1\n")
    lore("2020-03-01-outage", "An outage\nWe ran `browser click 5`.", "base/experience")
    assert [each.check for each in book.dream().findings] == ["undistilled"]


def test_acting_on_a_finding_does_what_its_command_says_or_refuses(repo, book):
    text = "# Retry with a backoff\n\nDouble the wait after each failed call to the payment service."
    repo.entry("retry", text)
    repo.entry("retry-again", text + " Always.")
    twin = next(each for each in book.dream().findings if each.check == "near-duplicate")
    with pytest.raises(LorebookError, match="needs more from you"):
        book.act_on(twin._replace(command="lorebook edit retry"))
    book.act_on(twin)
    assert [row.id for row in book.list("deprecated")] == [twin.command.split()[2]]
