"""Rule files, skills, decision records and plain Markdown become drafts."""

import pytest

AGENTS = """\
# Agent guide

Run everything from the repository's root.

## Database migrations

Add columns as nullable.

```sh
# not a heading
make migrate
```

## Comments

Comments give reasons.
"""


def imported(repo, book, name, text):
    report = book.import_([repo.write(name, text)])
    assert report.skipped == []
    return [book.show(each.id).entry for each in report.imported]


def test_init_finds_every_kind_of_rule_file_and_touches_none(bare):
    names = [
        "AGENTS.md",
        "web/CLAUDE.md",
        "GEMINI.md",
        ".cursorrules",
        ".windsurfrules",
        ".cursor/rules/a.mdc",
        ".claude/rules/sub/a.md",
        ".windsurf/rules/a.md",
        ".github/copilot-instructions.md",
        ".github/instructions/a.instructions.md",
        ".agents/skills/release/SKILL.md",
        "docs/adr/0001-queues.md",
    ]
    for name in [*names, "README.md", "CLAUDE.local.md", "node_modules/x/AGENTS.md", "private/AGENTS.md"]:
        bare.write(name, f"What {name} has to say.\n")
    bare.write(".gitignore", "private/\n")
    before = bare.snapshot()
    assert sorted(each["origin"] for each in bare.json("init")["imported"]) == sorted(names)
    assert set(bare.states().values()) == {"pending"}
    assert before.items() <= bare.snapshot().items()
    assert "lorebook " in bare.run("init").stderr


def test_a_file_is_split_by_topic_and_no_text_is_lost(repo, book):
    entries = imported(repo, book, "AGENTS.md", AGENTS)
    assert [entry.title for entry in entries] == [
        "Run everything from the repository's root",
        "Database migrations",
        "Comments",
    ]
    assert "# not a heading" in entries[1].body
    assert entries[1].text("origin") == "AGENTS.md#database-migrations"


def test_a_file_without_headings_is_split_at_labels_or_rules(repo, book):
    items = "".join(f"- Point {n} is made here, at some length\n" for n in range(30))
    labelled = imported(
        repo, book, ".cursorrules", f"Code Style\n\n{items}\n**Error Handling:**\n\n{items}- More\n"
    )
    assert [entry.title for entry in labelled] == ["Code Style", "Error Handling"]
    rules = [
        f"- ALWAYS keep to rule {n}. It is long enough to be understood with no other." for n in range(6)
    ]
    assert imported(repo, book, "AGENTS.md", "\n".join(rules))[4].title == "ALWAYS keep to rule 4"


@pytest.mark.parametrize(
    ("name", "header", "paths"),
    [
        (
            ".cursor/rules/a.mdc",
            "globs: **/*.{ts,tsx}, docs/**\nalwaysApply: false",
            ["**/*.{ts,tsx}", "docs/**"],
        ),
        (".cursor/rules/a.mdc", 'description:\nglobs: ["*.py", "a/**,b/**"]', ["*.py", "a/**", "b/**"]),
        (".cursor/rules/a.mdc", "globs:", []),
        (".cursor/rules/a.mdc", "globs: [Mm]akefile,*.[ch]", ["[Mm]akefile", "*.[ch]"]),
        ("web/.cursor/rules/a.mdc", "globs: *.ts, src/**", ["web/**/*.ts", "web/src/**"]),
        (
            ".github/instructions/a.instructions.md",
            "applyTo: '**/*.cs, **/*.razor'",
            ["**/*.cs", "**/*.razor"],
        ),
        (".claude/rules/a.md", "paths:\n  - *.go", ["*.go"]),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.rs", ["*.rs"]),
        ("app/[id]/AGENTS.md", "", ["app/\\[id\\]/**"]),
    ],
)
def test_globs_are_kept(repo, book, name, header, paths):
    (entry,) = imported(repo, book, name, f"---\n{header}\n---\nKeep handlers thin.\n")
    assert entry.items("paths") == paths


def test_an_always_on_rule_stays_so_but_an_approval_is_not_imported(repo, book):
    (entry,) = imported(
        repo, book, "a.mdc", "---\nalwaysApply: true\napproved_by: Nobody\nrevises: x\n---\nRule.\n"
    )
    assert entry.fields.keys() == {"load", "origin", "fingerprint"}


def test_a_skill_stays_whole(repo, book):
    text = "---\nname: cut-release\ndescription: Use when releasing\n---\n# Releasing\n\n## One\n\na\n\n## Two\n\nb\n"
    (entry,) = imported(repo, book, "skills/release/SKILL.md", text)
    assert (entry.id, entry.type, entry.summary) == ("cut-release", "skill", "Use when releasing")


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ("## Status\n\nAccepted", "provisional"),
        ("## Status\n\nAccepted\n\nSupersedes 2", "provisional"),
        ("## Status\n\n~~Accepted~~ Superceded by 9\n\nAmends [1](0001.md)", "superseded"),
        ("## Status: Deprecated", "superseded"),
        ("| Status | Superseded |", "superseded"),
        ("- Status: superseded by [4](0004.md)", "superseded"),
        (
            "## 状态\n\n列表：提议/通过/完成/已弃用/已取代\n\n2020-01-01 提议\n\n2020-02-01 完成",
            "provisional",
        ),
        ("## 状态\n\n2020-01-01 提议\n\n2020-02-01 已弃用", "superseded"),
    ],
)
def test_a_decision_that_no_longer_holds_is_not_delivered(repo, book, status, state):
    text = f"# 3. Use a queue\n\n{status}\n\n## Context\n\nLoad.\n\n## Decision\n\nWe queue.\n"
    (entry,) = imported(repo, book, "records/0003.md", text)
    assert (entry.title, entry.type, entry.summary) == ("Use a queue", "architecture", "We queue.")
    book.approve_all()
    assert repo.states() == {entry.id: state}
    assert bool(repo.recall("queue")) == (state == "provisional")


def test_pointers_and_bad_files_are_skipped_with_the_reason(repo, book, tmp_path):
    repo.write("rules/AGENTS.md", AGENTS)
    repo.write("rules/CLAUDE.md", "@AGENTS.md\n")
    repo.write("rules/empty.md", "\n")
    repo.write("rules/old.md", "café".encode("latin-1"))
    (repo.root / "rules/GEMINI.md").symlink_to("AGENTS.md")
    (repo.root / "rules/out.md").symlink_to(tmp_path / "home/.gitconfig")
    report = book.import_([repo.root / "rules"])
    assert len(report.imported) == 3
    assert dict(report.skipped) == {
        "rules/CLAUDE.md": "it only points to another file (@AGENTS.md)",
        "rules/GEMINI.md": "it only points to another file (rules/AGENTS.md)",
        "rules/empty.md": "it is empty",
        "rules/old.md": "line 1 is not UTF-8; save the file as UTF-8",
        "rules/out.md": "it is a link that leads outside the repository",
    }


def test_importing_twice_adds_nothing_whatever_became_of_the_drafts(repo, book):
    first, second, third = imported(repo, book, "AGENTS.md", AGENTS)
    book.approve(first.id)
    book.reject(second.id)
    book.edit(third.id, body="Reworded.")
    repo.write("AGENTS.md", "\ufeff" + AGENTS.replace("\n", "\r\n"))
    assert book.init().imported == []


def test_a_changed_topic_becomes_a_revision(repo, book):
    imported(repo, book, "AGENTS.md", AGENTS)
    book.approve_all()
    (revision,) = imported(repo, book, "AGENTS.md", AGENTS.replace("as nullable", "with defaults"))
    assert "+Add columns with defaults." in next(book.review()).diff
    book.approve(revision.id)
    assert len(book.list()) == 3


def test_a_list_is_not_parted_from_the_words_that_lead_into_it(repo, book):
    items = "".join(
        f"- Delete lock file {n} and regenerate it in order to resolve a merge conflict.\n" for n in range(80)
    )
    (entry,) = imported(repo, book, "AGENTS.md", f"Never do any of the following things here:\n\n{items}")
    assert entry.body.startswith("Never do")


def test_topics_with_one_text_or_none_are_all_kept(repo, book):
    text = "## Python\n\nUse 4 spaces.\n\n## Java\n\nUse 4 spaces.\n\n## Never push to main\n"
    assert [entry.title for entry in imported(repo, book, "AGENTS.md", text)] == [
        "Python",
        "Java",
        "Never push to main",
    ]


def test_a_rule_file_is_no_decision_record_and_a_page_is_no_rule_file(bare):
    bare.write(
        "src/decisions/AGENTS.md",
        "## Context\n\nStatus: deprecated APIs are flagged.\n\n## Decision\n\nAsk.\n",
    )
    bare.write("docs/gemini.md", "# Using Gemini\n\nText.\n")
    bare.run("init", "--no-model")
    assert [(row["type"], row["paths"]) for row in bare.json("list")["entries"]] == [
        ("principle", ["src/decisions/**"])
    ] * 2


def test_importing_again_does_not_undo_a_persons_edit_unseen(repo, book):
    (entry,) = imported(repo, book, "AGENTS.md", "## Tests\n\nRun pytest.\n")
    book.approve(entry.id)
    book.edit(entry.id, paths="tests/**", body="Run pytest, and read the warnings.")
    revision, _ = imported(repo, book, "AGENTS.md", "## Tests\n\nRun tox.\n\n## Queues\n\nDrain them.\n")
    assert revision.items("paths") == ["tests/**"]
    assert [held.id for held in book.approve_all().held] == [revision.id]


def test_a_change_that_is_undone_leaves_no_revision(repo, book):
    imported(repo, book, "AGENTS.md", AGENTS)
    book.approve_all()
    imported(repo, book, "AGENTS.md", AGENTS.replace("as nullable", "with defaults"))
    book.import_([repo.write("AGENTS.md", AGENTS)])
    assert book.queue() == []


def test_an_outside_file_does_not_overwrite_one_of_the_same_name(repo, book, tmp_path):
    imported(repo, book, "AGENTS.md", "Ours is this.")
    (tmp_path / "AGENTS.md").write_text("Theirs is that.")
    book.import_([tmp_path / "AGENTS.md"])
    assert len(book.queue()) == 2


@pytest.mark.parametrize(
    "text",
    [
        "x" + "\n" * 200_000 + "y",
        "x " + "<!-- " * 100_000,
        "---\nglobs: *" + " " * 100_000 + "x\n---\nx",
        "---" + "\n" * 100_000 + "x\n---",
    ],
    ids=range(4),
)
def test_long_runs_of_one_thing_do_not_hang_the_import(repo, text):
    repo.write("a.md", text)
    assert any(repo.json("import", "a.md").values())


def test_a_deleted_topic_is_reported_and_a_renamed_one_is_not(repo, book):
    imported(repo, book, "AGENTS.md", AGENTS)
    book.approve_all()
    shorter = (
        AGENTS.partition("## Comments")[0].replace("Database migrations", "Schema") + "## Logs\n\nUse JSON."
    )
    ((path, reason),) = book.import_([repo.write("AGENTS.md", shorter)]).skipped
    assert (path, reason.count("@"), "no longer has the text of @comments;" in reason) == (
        "AGENTS.md",
        1,
        True,
    )


def test_contents_and_members_are_not_rules_and_a_section_is_no_title(repo, book):
    repo.write(
        "AGENTS.md",
        "# Agent guidelines for the shop\n\n## Contents\n\n- [Money](#money)\n  1. [Team](#team)\n\n"
        "## Money\n\nHold it in cents.\n\n## Team\n\n- [@reviewer](https://github.com/reviewer)\n",
    )
    repo.write("skills/doc-comments/SKILL.md", "# Purpose\n\nSay why, not what.\n")
    book.import_([repo.root / "AGENTS.md", repo.root / "skills"])
    assert {row.title for row in book.list()} == {"Money", "doc-comments"}
