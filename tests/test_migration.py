"""Libraries of Alembic, Open Knowledge Studio and agent-knowledge-framework."""

import json
import os
import shutil
import subprocess

import pytest

from lorebook.entry import document
from lorebook.formats.libraries import js_regex
from lorebook.guard import search

SECRET = "ghp_" + "a1B2" * 9


def generated(name, body="Ledger rows are only ever appended.", **keys):
    """A recipe as Alembic's writer lays it out."""
    header = {"id": f"id-{name}", "title": f"About {name}", "trigger": f"@{name}", "lifecycle": "active"}
    header |= {"language": "python", "_content": {"markdown": body}} | keys | {"_contentHash": "0f0f"}

    def written(value):
        is_plain = isinstance(value, str) and not set(value) & set(":#[]{}&*!|>'\"`,@\n")
        return value if is_plain else json.dumps(value, ensure_ascii=False)

    return (
        "---\n" + "".join(f"{key}: {written(value)}\n" for key, value in header.items()) + f"---\n\n{body}\n"
    )


def recipe(repo, name, *body, **keys):
    return repo.write(f"Alembic/recipes/money/{name}.md", generated(name, *body, **keys))


def page(repo, slug, body="Batches close at noon.", folder="wiki/ops/strategies", **keys):
    header = {"title": f"Page {slug}", "type": "strategy", "area": "ops"} | keys
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items() if value is not None)
    return repo.write(f"kb/{folder}/{slug}.md", f"---\n{lines}---\n\n{body}\n")


def entry(repo, id):
    library = repo.root / ".lorebook"
    (path,) = [*library.rglob(f"{id}.md"), *library.rglob(f"{id}/SKILL.md")]
    return document.parse(path.read_text(), id)


def take(book, *names):
    return book.import_([book.project.root / name for name in names])


def ids(report):
    return sorted(each.id for each in report.imported)


def reasons(report):
    return {path: reason for path, reason in report.skipped if "already" not in reason}


def approve(repo):
    assert repo.json("approve", "--all")["held"] == []


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield str(value)


@pytest.fixture
def framework(repo):
    files = {
        "AGENTS.md": "# House rules\n\nRead `base/principles/ask-first.md` before you start.\n",
        "README.md": "# About\n\nA library.\n",
        "base/principles/ask-first.md": "---\ndescription: Ask.\ntriggers: [unsure]\n---\n# Ask first\n\nAsk.\n",
        "roles/_template/AGENTS.md": "# <role>\n\nFill this in.\n",
        "roles/dba/AGENTS.md": "# dba\n\n## Duties\n\nKeeps the ledger up.\n\n## Index\n\n### Experience\n\n"
        "- `experience/2025-04-02-vacuum.md` — Vacuum starved the replica\n\n### Tools\n\n- psql\n",
        "roles/dba/experience/2025-04-02-vacuum.md": '# Vacuum night\n\n## Triggers\n- "lag" "wal, full"\n\n'
        "## Result\n\nIt stalled.\n\n## 批注\n\n### sre (2025-05-01)\n\n见`insights/lag.md`的结论\n",
        "roles/dba/insights/lag.md": "---\nsource:\n  - roles/dba/experience/2025-04-02-vacuum.md\n"
        "  - https://example.invalid/lag\n  - roles/dba/experience/gone.md\n---\n# Lag follows vacuum\n\n"
        "See [that night](../experience/2025-04-02-vacuum.md), not `insights/missing.md`.\n\n"
        "```\ncat `insights/lag.md` `base/principles/ask-first.md`\n```\n",
        "roles/dba/skills/failover/SKILL.md": "# Fail over\n\nRun `scripts/go.sh`, then `references/after.md`.\n",
        "roles/dba/skills/failover/scripts/go.sh": f"login {SECRET}\n",
        "roles/dba/skills/failover/references/after.md": "# After\n\nCheck the lag.\n",
        "roles/dba/questions.md": "# Open\n\n<!--\n- [ ] An example?\n-->\n"
        "- [ ] 2025-04-03: Is the pool fair? — 来源:\nPR 7\n"
        "-\xa0[x] 2025-04-04: Does vacuum lag → `insights/lag.md`\n- [x] Was it DNS? → `insights/none.md`\n\n"
        "## 2025-04-05: Can a replica vote\n\n背景：two sites.\n\n- [ ] try it\n",
        "roles/sre/AGENTS.md": "# sre\n\nCarries the pager.\n",
        "roles/sre/notes/lag.md": "---\nkind: principle\n---\n# Page on lag\n\nWhy: `roles/dba/insights/lag.md`.\n",
    }
    for name, text in files.items():
        repo.write(f"team/{name}", text)
    (repo.root / "team/roles/dba/skills/failover/scripts/go.sh").chmod(0o755)


def test_no_value_of_a_generated_recipe_is_lost(repo, book):
    scalars = "description whenClause doClause dontClause coreCode usageGuide category dimensionId scope"
    scalars += (
        " complexity source moduleName topicHint createdBy approvedBy reviewedBy origin role load paths"
    )
    keys = {key: f"<{key}>" for key in scalars.split()} | {
        "tags": ["<tag>"],
        "headers": ["from a import b, c"],
        "createdAt": 1700000000,
        "_content": {
            "markdown": "<stored text>",
            "pattern": "<pattern>",
            "rationale": "<rationale>",
            "steps": ["<step>", {"title": "<step title>", "code": "<step code>"}],
            "codeChanges": [{"file": "<file>", "before": "<before>"}],
        },
        "_constraints": {"boundaries": ["<boundary>"], "guards": [{"id": "<guard>", "pattern": "x"}]},
        "_reasoning": {"whyStandard": "<standard>", "sources": ["a/b.py:3", "E-1"], "confidence": 0.9},
        "_relations": {"calls": [{"target": "<target>", "description": "<note>"}], "odd": ["<odd>"]},
        "_stats": {"views": 41},
        "_agentNotes": ["<agent>"],
    }
    recipe(repo, "ledger", "Edited by hand.", **keys)
    take(book, "Alembic")
    found = entry(repo, "ledger")
    kept = "\n".join([found.body, *leaves(found.fields)])
    assert [leaf for leaf in leaves(keys) if leaf not in kept] == []
    assert found.body.startswith("Edited by hand.") and "<stored text>" not in found.body
    assert found.items("sources") == ["a/b.py:3"] and found.date == "2023-11-14"
    assert not found.fields.keys() & {"approved_by", "role", "load", "paths"}
    approve(repo)


def test_generated_text_stays_text_and_the_body_is_stored_once(repo, book):
    body = "One.\n\n---\ntitle: x\ntrigger: @y\n---\n\nTwo."
    text = generated(
        "ledger", body, title="404", description="- no", doClause="% it", coreCode='p("a\\nb")\nq'
    )
    text = text.replace('"markdown": ', '\n"markdown":\n')
    repo.write("Alembic/recipes/a.md", "\ufeff" + text.replace("\n", "\r\n"))
    assert ids(take(book, ".")) == ["ledger"]
    found = entry(repo, "ledger")
    assert (found.title, found.text("description"), found.text("do")) == ("404", "- no", "% it")
    assert found.body == f'{body}\n\n## Code\n\n```python\np("a\\nb")\nq\n```'
    assert "content" not in found.fields


def test_hand_written_dialects_and_several_recipes_in_a_file(repo, book):
    first = "---\n# Needed\ntitle: Round half even\ntrigger: @round_even\nlanguage: swift  # or go\n"
    first += 'tags: [money, maths]\nwhenToUse: |\n  Summing\n  prices\nrelatedRecipes: ["@Cents"]\n---\n\n'
    first += "# Round half even\n\nSee `@round_even`.\n\n## Code\n\n```yaml\n---\ntitle: no\n---\n```\n"
    second = "---\ntitle: Use cents\ntrigger: @Cents\nkind: rule\n---\n\nUnlike @round_even, exact.\n"
    third = "---\ntitle: Broken\ntags: [a\n---\n\nText.\n"
    repo.write("notes/money.md", f"{first}\n---\n\n{second}\n{third}")
    report = take(book, "notes/money.md")
    assert ids(report) == ["cents", "round-even"] and "not YAML" in reasons(report)["notes/money.md"]
    found = entry(repo, "round-even")
    assert (found.text("language"), found.text("when")) == ("swift", "Summing\nprices")
    assert found.relations == {"related": ["cents"]} and found.body.endswith("title: no\n---\n```")
    assert entry(repo, "cents").body == "Unlike @round-even, exact."


def test_what_alembic_retired_is_archived(repo, book):
    recipe(repo, "old", lifecycle="deprecated", rejectionReason="Too slow", kind="rule")
    repo.write(
        "AutoSnippet/candidates/no.md",
        '---\nstatus: rejected\n_metadata: {"title":"Floats","trigger":"@floats"}\n---\n\nUse floats.\n',
    )
    take(book, ".")
    assert repo.states() == {"old": "deprecated", "floats": "rejected"}
    assert entry(repo, "old").text("archived_reason") == "Too slow"
    repo.run("restore", "old")
    assert (repo.root / ".lorebook/base/principles/old.md").exists()
    assert take(book, ".").imported == []


def query(name, **params):
    return {"type": "ast", "ast_query": {"queryType": name, "params": params}}


SOURCES = {
    "python": (
        "py",
        "class Gate(Safe):\n  def run(self): net.send(1)\nclass Shop:\n  def stop(self): net.send(2).ok()",
    ),
    "javascript": (
        "js",
        "class Gate extends Safe {\n run() { net.send(1) } }\nclass Shop {\n stop() { net.send(2).ok() } }",
    ),
    "typescript": (
        "tsx",
        "class Gate implements Safe {\n run() { net.send(1) } }\nclass Shop {\n stop() { net.send(2) } }",
    ),
    "swift": (
        "swift",
        "class Gate {\n func run() { net.send(1) } }\nclass Shop {\n func stop() { net.send(2) } }\n"
        "extension Gate: Safe {}",
    ),
    "java": (
        "java",
        "class Gate implements Safe {\n void run() { net.send(1); } }\nclass Shop {\n"
        " void stop() { net.send(2); } }",
    ),
    "kotlin": (
        "kt",
        "class Gate : Safe {\n fun run() { net.send(1) }\n}; class Shop {\n fun stop() { net.send(2) }\n}",
    ),
    "csharp": (
        "cs",
        "class Gate : Safe {\n void run() { net.send(1); } }\nclass Shop {\n void stop() { net.send(2); } }",
    ),
    "dart": (
        "dart",
        "class Gate implements Safe {\n void run() { net.send(1); } }\nclass Shop {\n"
        " void stop() { net.send(2); } }",
    ),
    "go": ("go", "package a\nfunc (g *Gate) run() { net.send(1) }\n\nfunc (s Shop) stop() { net.send(2) }"),
    "rust": ("rs", "impl Gate {\n fn run() { net.send(1); } }\nimpl Shop {\n fn stop() { net.send(2); } }"),
}


@pytest.mark.parametrize("language", SOURCES)
def test_imported_guards_fire(repo, book, language):
    guards = {
        "regex": {"pattern": r"(?<!\w)send\s*\(2", "fix_suggestion": "Use Gate"},
        "through": query("mustCallThrough", targetAPI="net.send", wrapperClass="Gate"),
        "context": query("mustNotUseInContext", pattern="net.send", forbiddenContext="stop"),
        "lacks": query("mustConformToProtocol", className="Shop", protocolName="Safe"),
        "has": query("mustConformToProtocol", className="Gate", protocolName="Safe"),
    }
    for name, guard in guards.items():
        recipe(repo, name, language=language, _constraints={"guards": [guard | {"severity": "error"}]})
    ending, code = SOURCES[language]
    repo.write(f"shop.{ending}", code + "\n")
    take(book, "Alembic")
    approve(repo)
    report = repo.json("check", code=1)
    expected = [("context", 4), ("lacks", 3), ("regex", 4), ("through", 4)]
    expected = [each for each in expected if each[0] != "lacks" or language not in ("go", "rust")]
    assert sorted((each["entry"], each["line"]) for each in report["findings"]) == expected
    assert report["unchecked"] == [] and not any(each["fix"] for each in report["findings"])


def test_a_guard_that_cannot_be_translated_is_kept_and_reported(repo, book):
    guards = [{"pattern": r"(\w) == \1"}, {"pattern": "NSLog"}]
    recipe(repo, "logs", language="objectivec", _constraints={"guards": guards})
    repo.write("a.m", "NSLog(x);\n")
    assert "guard 1 is kept as data" in reasons(take(book, "Alembic"))["Alembic/recipes/money/logs.md"]
    approve(repo)
    assert entry(repo, "logs").fields["constraints"] == {"guards": guards[:1]}
    assert [each["file"] for each in repo.json("check")["findings"]] == ["a.m"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs JavaScript to compare with")
def test_a_translated_regex_flags_the_lines_that_javascript_does():
    patterns = [
        r"a\s+b",
        r"a[^x]*b",
        r"b$",
        r"^\s*b",
        r"(?<!\.)log\(",
        r"log(?!\w)",
        r"(?<=\.)log",
        r"log(?=\(|s)",
        r"[\u4e00-\u9fa5]",
        r"(?<n>a)\/",
        r"a[^]b",
        r"[\w-.]+@",
        r"\A",
        r"a\Wb",
        r"a[\s,]b",
        r"[[]",
        r"a[]b",
        r"(?<![.\w])log",
        r"a{,2}",
        r"\cIb",
    ]
    lines = [
        "a",
        "b",
        "a b",
        " b",
        "x.log(",
        "log(",
        "logs",
        "log",
        "中",
        "a/",
        "q-@",
        "A",
        "[",
        "a{,2}",
        "\tb",
    ]
    script = "const [p, l] = JSON.parse(process.argv[1]);"
    script += "console.log(JSON.stringify(p.map(r => l.flatMap((s, i) => new RegExp(r).test(s) ? [i] : []))))"
    done = subprocess.run(
        ["node", "-e", script, json.dumps([patterns, lines])], capture_output=True, check=True
    )
    for ending in ("\n", "\r\n"):
        text = ending.join(lines)
        for pattern, expected in zip(patterns, json.loads(done.stdout), strict=True):
            found = search.regex(js_regex.to_re2(pattern)).finditer(text)
            assert sorted({text.count("\n", 0, each.start()) for each in found}) == expected, pattern


def test_wiki_relations_are_stored_on_one_side_and_the_superseded_is_never_live(repo, book):
    page(repo, "20250101-noon", status="superseded", superseded_by="20250202-dusk")
    page(repo, "20250102-dawn")
    page(
        repo, "20250202-dusk", "See [[20250303-tax]].", relates_to="20250102-dawn", relationship="supersedes"
    )
    page(
        repo,
        "20250303-tax",
        status="stale",
        challenged_by="20250202-dusk",
        tags="vat, eu",
        enriched_by="lost",
    )
    page(repo, "20250404-fax", status="dropped")
    page(repo, "idea", folder="drafts", type=None, draft_type="anti-pattern", source_pages=["20250303-tax"])
    repo.write("kb/drafts/rejected/1-no.json", '{"draft_slug": "no", "draft_title": "Close never"}')
    repo.write("kb/.oks/access.json", '{"20250303-tax": 7}')
    take(book, "kb")
    assert entry(repo, "dusk").relations == {"supersedes": ["dawn", "noon"], "challenges": ["tax"]}
    assert entry(repo, "dusk").body == "See @tax."
    tax = entry(repo, "tax")
    assert (tax.items("tags"), tax.text("access_count"), tax.items("enriched_by")) == (
        ["vat", "eu"],
        "7",
        ["lost"],
    )
    assert (entry(repo, "idea").type, entry(repo, "idea").relations) == (
        "anti-pattern",
        {"distilled_from": ["tax"]},
    )
    approve(repo)
    assert repo.states() == dict.fromkeys(("noon", "dawn", "fax"), "deprecated") | {
        "no": "rejected",
        "tax": "stale",
        "dusk": "provisional",
        "idea": "provisional",
    }


def test_profiles_goals_and_recipes_land_in_their_places(repo, book):
    repo.write(".lorebook/profiles/team.md", "# Us\n\nAlready here.\n")
    page(repo, "team", folder="profiles", type="profile", status="active")
    page(repo, "profile", "Likes tabs.", folder="profiles/users/teammate", type="profile")
    page(repo, "till", folder="profiles/projects", type="context")
    page(repo, "q3 launch", folder="profiles/goals", type="goal", status="completed", keywords=["vat"])
    page(repo, "sweep", folder="profiles/recipes", type="recipe", trigger="scheduled", schedule="0 9 * * *")
    repo.write("kb/wiki/blank.md", "---\narea: {{AREA}}\n---\n\nFill in.\n")
    assert reasons(take(book, "kb")) == {"kb/wiki/blank.md": "it is a template"}
    approve(repo)
    for name in ("profiles/team-2", "profiles/users/teammate", "profiles/projects/till", "base/skills/sweep"):
        assert (repo.root / f".lorebook/{name}.md").exists()
    goal = entry(repo, "profiles/goals/q3-launch")
    assert (goal.text("status"), goal.items("keywords")) == ("completed", ["vat"])
    assert entry(repo, "sweep").text("schedule") == "0 9 * * *"
    assert take(book, "kb").imported == []


def test_raw_keeps_its_date_and_is_a_repeat_for_capture(repo, book):
    bundle, text = "raw/2024/03/05/chat/bundle-0123456789abcdef", "# Close\n\nThe batch closed late.\n"
    for name in ("content.md", "raw.md", "source/content.md"):
        repo.write(f"kb/{bundle}/{name}", text)
    repo.write(f"kb/{bundle}/source-envelope.json", '{"user_note": "from the call"}')
    repo.write("kb/raw/papers/2023-07-01-queues.md", "Queues hide overload.\n")
    page(repo, "late", sources=[bundle])
    first, second = [each.id for each in take(book, "kb").imported if each.shelf == "raw"]
    assert first.startswith("raw/2024/03/05/chat/close-") and second.startswith("raw/2023/07/01/papers/")
    assert "from the call" in repo.read(f".lorebook/{first}.md")
    assert entry(repo, "late").relations == {"distilled_from": [first]}
    before = repo.snapshot()
    repo.run("capture", "-", stdin=text)
    assert take(book, "kb").imported == [] and repo.snapshot() == before


def test_roles_with_their_links_comments_and_attachments(repo, book, framework):
    repo.entry("ask-first", "# Ours\n\nAnother entry.")
    assert set(reasons(take(book, "team"))) == {
        "team/README.md",
        "team/roles/_template/AGENTS.md",
        "team/roles/dba/skills/failover/scripts/go.sh",
    }
    approve(repo)
    assert "Read @ask-first-2 before" in entry(repo, "agent-guide").body
    assert (
        entry(repo, "dba/ROLE").body == "## Duties\n\nKeeps the ledger up.\n\n## Index\n\n### Tools\n\n- psql"
    )
    night = entry(repo, "roles/dba/experience/2025-04-02-vacuum")
    assert (night.date, night.summary) == ("2025-04-02", "Vacuum starved the replica")
    assert night.items("triggers") == ["lag", "wal, full"] and night.comments[0].text == "见 @lag 的结论"
    lag = entry(repo, "roles/dba/insights/lag")
    assert lag.relations["distilled_from"] == ["2025-04-02-vacuum"]
    assert lag.items("sources") == ["https://example.invalid/lag", "roles/dba/experience/gone.md"]
    assert "that night (@2025-04-02-vacuum), not `insights/missing.md`" in lag.body
    assert "`base/principles/ask-first.md`" in lag.body
    assert entry(repo, "roles/sre/principles/sre-lag").body == "Why: @lag."
    script = repo.root / ".lorebook/roles/dba/skills/failover/scripts/go.sh"
    assert "REDACTED" in script.read_text() and os.access(script, os.X_OK)
    before = repo.snapshot()
    assert take(book, "team").imported == [] and repo.snapshot() == before


def test_each_question_is_an_entry(repo, book, framework):
    found = [each for each in take(book, "team").imported if "questions.md" in each.origin]
    assert {each.id: each.shelf for each in found} == {
        "is-the-pool-fair": "drafts",
        "does-vacuum-lag": "drafts",
        "can-a-replica-vote": "drafts",
        "was-it-dns": "archive",
    }
    assert entry(repo, "lag").relations["solves"] == ["does-vacuum-lag"]
    fair = entry(repo, "is-the-pool-fair")
    assert (fair.type, fair.date, fair.text("role")) == (
        "question",
        "2025-04-03",
        "dba",
    ) and "PR 7" in fair.body
    assert entry(repo, "can-a-replica-vote").body.endswith("- [ ] try it")


@pytest.mark.parametrize("name", ["roles/dba/experience/2025-04-02-vacuum.md", "roles/dba/insights/lag.md"])
def test_mending_a_file_adds_it_with_its_links(repo, book, framework, name):
    good = repo.read(f"team/{name}")
    repo.write(f"team/{name}", b"\xff" + good.encode())
    repo.write("team/roles/sre/notes/lag.md", "# Page on lag\n\nWhy: `roles/dba/insights/lag.md`.\n")
    assert "UTF-8" in reasons(take(book, "team"))[f"team/{name}"]
    approve(repo)
    repo.write(f"team/{name}", good)
    assert [each.origin for each in take(book, "team").imported] == [f"team/{name}"]
    id = "dba-lag" if "lag" in name else "lag"
    lag = entry(repo, id)
    assert lag.relations["distilled_from"] == ["2025-04-02-vacuum"] and len(lag.items("sources")) == 2
    assert "(@2025-04-02-vacuum)" in lag.body
    assert entry(repo, "2025-04-02-vacuum").comments[0].text == f"见 @{id} 的结论"


def test_a_part_of_a_library_then_the_rest(repo, book):
    recipe(repo, "ledger", _relations={"depends_on": [{"target": "id-cents"}], "conflicts": ["@ours"]})
    repo.write("Alembic/candidates/cents.md", generated("cents"))
    repo.entry("ours", "# Ours\n\nUnrelated.")
    assert ids(take(book, "Alembic/recipes")) == ["ledger"]
    assert ids(take(book, "Alembic/candidates/cents.md")) == ["cents"]
    assert entry(repo, "ledger").relations == {"depends_on": ["cents"]}
    assert entry(repo, "ledger").fields["unresolved_conflicts"] == ["@ours"]


def test_changes_at_the_source_follow_and_edits_here_are_kept(repo, book):
    for name in ("ledger", "cents", "tax"):
        recipe(repo, name)
    take(book, "Alembic")
    repo.run("approve", "ledger", "tax")
    repo.run("edit", "cents", "--do", "Ours")
    recipe(repo, "tax", _stats={"views": 3})
    assert take(book, "Alembic").imported == []
    recipe(repo, "ledger", "Rows are immutable.")
    recipe(repo, "cents", "Count in cents.")
    recipe(repo, "tax", lifecycle="deprecated")
    report = take(book, "Alembic")
    assert ids(report) == ["ledger-revision", "tax"] and "edited here" in str(reasons(report))
    approve(repo)
    assert entry(repo, "ledger").body == "Rows are immutable." and entry(repo, "cents").text("do") == "Ours"
    assert repo.states()["tax"] == "deprecated"
    assert ids(take(book, "Alembic")) == ["cents-revision"]
    assert [each["id"] for each in repo.json("approve", "--all")["held"]] == ["cents-revision"]


def test_two_outside_libraries_of_one_name_are_two(repo, book, tmp_path):
    for team in ("north", "south"):
        (folder := tmp_path / team / "Alembic/recipes").mkdir(parents=True)
        (folder / "ledger.md").write_text(generated("ledger", f"As {team} does it.", id=team))
        (imported,) = book.import_([tmp_path / team]).imported
        assert imported.origin == "external/Alembic/recipes/ledger.md"
    assert set(repo.states()) == {"ledger", "ledger-2"}


def test_bad_files_are_named_and_the_good_are_kept(repo, book, tmp_path):
    recipe(repo, "ledger", f"Log in with {SECRET}.", title=f"Key {SECRET}", trigger="", _agentNotes=[SECRET])
    (tmp_path / "private.md").write_text(generated("private"))
    (repo.root / "Alembic/recipes/link.md").symlink_to(tmp_path / "private.md")
    (repo.root / "Alembic/candidates").symlink_to(tmp_path)
    bad = {
        "open": ("---\ntitle: x\n", "not closed"),
        "json": (
            '---\ntitle: x\n_content: {"markdown": "cut\n---\nText\n',
            "line 3: `_content` is not valid JSON",
        ),
        "deep": (f"---\ntitle: x\n_stats: {'[' * 9000}{']' * 9000}\n---\nText\n", "nested"),
        "empty": ("", "empty"),
        "large": (generated("large", "word " * 220_000), "1 MB"),
    }
    for name, (text, _) in bad.items():
        repo.write(f"Alembic/recipes/{name}.md", text)
    report = take(book, "Alembic")
    assert ids(report) == ["key-redacted-github-token"]
    for name, (_, cause) in bad.items():
        assert cause in reasons(report)[f"Alembic/recipes/{name}.md"]
    assert all("link" in reasons(report)[f"Alembic/{name}"] for name in ("candidates", "recipes/link.md"))
    assert SECRET not in repo.read(".lorebook/drafts/key-redacted-github-token.md")
    approve(repo)


def test_a_library_in_a_folder_that_is_named_like_one_of_its_own(repo, book):
    repo.write(
        "wiki/wiki/ops/concepts/till.md", "---\ntitle: Till\ntype: concept\narea: ops\n---\n\nA till.\n"
    )
    repo.write("wiki/profiles/team.md", "# Team\n\nFour people.\n")
    take(book, "wiki")
    assert entry(repo, "team").text("profile") == "team"


def test_init_finds_a_library_and_leaves_look_alikes(bare):
    recipe(bare, "ledger")
    bare.write("docs/recipes/soup.md", "---\ntitle: Soup\n---\n\nBoil it.\n")
    bare.write("wiki/home.md", "# Home\n\nWelcome.\n")
    assert [each["id"] for each in bare.json("init", "--agent", "none", "--no-model")["imported"]] == [
        "ledger"
    ]
