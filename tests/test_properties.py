"""Whatever the parsers are given, they read it or refuse it with a message."""

import json
import shlex
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lorebook import Lorebook
from lorebook.agents import adapters
from lorebook.agents.adapters import patches
from lorebook.code import globs
from lorebook.delivery import human_gate, json_edit, rule_files
from lorebook.entry import document, frontmatter
from lorebook.errors import BadFile, LorebookError
from lorebook.formats import converters, rulefiles, topics
from lorebook.library import config

SHARED = {"suppress_health_check": list(HealthCheck)}


def soup(*parts, size=12):
    return st.lists(st.sampled_from(parts), max_size=size).map("".join)


def data(keys, texts):
    """JSON in which these keys turn up at any depth, with values of any shape."""
    leaves = st.sampled_from([None, True, 0, -1, 0.5, 1e300, "", "\0", "\ud800", *texts])
    values = st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
        max_leaves=6,
    )
    return st.dictionaries(keys, values, max_size=7)


def words(text):
    return st.sampled_from(text.split())


YAML = soup(
    *"\n\n\n :,-#&*!|>'\"[]{}?%\t\\",
    ": ",
    "- ",
    "  ",
    "a",
    "do",
    "tags",
    "guards",
    "<<",
    "&a ",
    "*a",
    "...",
    "é",
)
MARKDOWN = soup(
    *"\n\n`\\|<>*\f", "\n\n", "# ", "## ", "- ", "  ", "    ", "```", "~~~", "---", "===", "word", "Two words ", "**Bold**",
    "<!--", "-->", "<div>", "[a]: b", "1. ", " @a/b ", size=25,
)  # fmt: skip


@given(YAML, MARKDOWN, words("why tags confidence"))
def test_an_edit_of_any_readable_file_changes_one_field(header, body, name):
    text = f"---\ndo: {header}\n---\n{body}"
    try:
        before = document.parse(text, "a")
    except BadFile:
        return
    value = {"why": "a: b", "tags": ["a\nb", "c"], "confidence": 0.5}[name]
    after = document.parse(document.edit(text, {name: value}), "a")
    assert after[:-1] == before._replace(fields=before.fields | {name: value})[:-1]


TEXT = soup(*"\n\n\t\r :#-'\"|é😀\x85\u2028\ufeff\x1b", "a", "null", "1", "...", "---")
VALUES = st.recursive(
    TEXT | st.booleans() | st.integers(),
    lambda each: st.lists(each, max_size=3) | st.dictionaries(TEXT, each, max_size=3),
)


@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=3))
def test_any_fields_are_written_as_valid_yaml(fields):
    assert yaml.safe_load(frontmatter.dump(fields)) == fields


@given(YAML, MARKDOWN, words("AGENTS.md a/b.mdc x/SKILL.md docs/adr/1.md notes.md"))
def test_any_rule_file_gives_entries_that_can_be_read(header, body, name):
    try:
        pieces = rulefiles.read(PurePosixPath(name), f"---\nglobs: {header}\n---\n{body}" if header else body)
    except BadFile:
        return
    assert pieces
    for piece in pieces:
        assert not document.parse(document.render(piece.title or name, piece.body, piece.fields), "a").faults


@given(st.lists(soup("# ", "## ", "- ", "> ", "    ", size=1), max_size=12), st.sampled_from(["\n", "\n\n"]))
def test_topics_lose_no_prose(marks, gap):
    lines = [f"{mark}Sentence {n} has several words" for n, mark in enumerate(marks)]
    kept = str(topics.split(gap.join(lines)))
    assert [line for line in lines if line.lstrip("#-> ") not in kept and not line.startswith("#")] == []


@given(MARKDOWN)
def test_no_text_becomes_an_import(text):
    blocks = MarkdownIt().parse(rule_files.sealed(rule_files.inert(text)).replace("&#64;", "(at)"))
    assert not [
        part for b in blocks for part in b.children or () if part.type == "text" and " @a" in part.content
    ]


LIBRARY_KEYS = words(
    "title type trigger id kind knowledgeType language lifecycle status tags created createdAt date area description"
    " _content _relations _constraints _reasoning metadata markdown pattern steps guards ast_query queryType params"
    " target sources source relates_to relationship superseded_by review outcome lesson importance domains severity"
    " draft_slug draft_title decided_at reason triggers role profile"
)
LIBRARY_TEXTS = [
    "a",
    "@a",
    "goal",
    "ast",
    "python",
    "deprecated",
    "2026-02-30",
    "9999999999",
    "../a.md",
    "a\n---\nb",
    "(",
]


@pytest.mark.parametrize(
    "files",
    [
        "Alembic/recipes/a.md Alembic/candidates/b.md",
        "o/wiki/a.md o/profiles/goals/b.md o/drafts/rejected/c.json o/.oks/access.json o/raw/d.md",
        "k/base/AGENTS.md k/base/principles/a.md k/roles/r/questions.md k/roles/r/skills/s/SKILL.md",
    ],
    ids=["alembic", "oks", "akf"],
)
@settings(max_examples=20, **SHARED)
@given(headers=st.lists(data(LIBRARY_KEYS, LIBRARY_TEXTS), min_size=2, max_size=2), body=MARKDOWN)
def test_any_library_is_migrated_into_files_that_can_be_read(tmp_path, files, headers, body):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    (root / ".lorebook").mkdir()
    for n, path in enumerate(map(root.joinpath, files.split())):
        header = headers[n % 2]
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(header) if path.suffix == ".json" else f"---\n{lines}---\n{body}")
    with Lorebook.open(root) as book:
        report = book.import_([root / files.partition("/")[0]])
        assert report.imported or report.skipped
        assert len(book.list()) >= sum(each.shelf != "raw" for each in report.imported)
        assert book.problems() == []


TRANSCRIPT_KEYS = words(
    "type role message content text payload item data name input arguments output result error id timestamp toolCalls"
)
TRANSCRIPT_TEXTS = (
    "user assistant gemini tool_use tool_result function_call event_msg user_message tool.execution_start"
)


@given(st.lists(data(TRANSCRIPT_KEYS, TRANSCRIPT_TEXTS.split()), max_size=3))
def test_a_transcript_keeps_its_speech_whatever_else_it_holds(lines):
    spoken = {"type": "user.message", "data": {"content": "Hello"}}
    assert "Hello" in converters.convert("\n".join(map(json.dumps, [*lines, spoken]))).text


PAYLOAD_KEYS = words(
    "session_id prompt source tool_name toolName tool tool_input toolArgs args tool_response toolResult tool_output"
    " input output parts text error command file_path content edits old_string new_string originalFile workspace_roots"
)
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+print(1)"
PAYLOAD_TEXTS = ["Edit", "Bash", "Read", "a.py", "print(1)", "rm .lorebook/base", "{", "x" * 5000, PATCH]
MOMENTS = {
    "claude-code": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop",
    "codex": "UserPromptSubmit PreToolUse PostToolUse",
    "copilot": "sessionStart userPromptSubmitted preToolUse postToolUse preCompact",
    "cursor": "beforeSubmitPrompt preToolUse postToolUse stop",
    "gemini": "BeforeAgent BeforeTool AfterTool",
    "opencode": "chat.message tool.execute.before tool.execute.after",
}


@pytest.fixture
def guarded(repo, book):
    repo.write("a.py", "a\n")
    repo.entry("a", "# No print", commands=["rm"], guards=[{"language": "python", "pattern": "print($A)"}])
    return book


@pytest.mark.parametrize("host", adapters.MODULES)
@settings(max_examples=30, **SHARED)
@example(payload={}, arguments={"file_path": "x" * 5000})
@example(payload={}, arguments={"file_path": "\ud800/\0"})
@example(payload={"session_id": "\ud800"}, arguments={"command": "cd \ud800; rm ~\0/\ud800/.lorebook"})
@given(payload=data(PAYLOAD_KEYS, PAYLOAD_TEXTS), arguments=data(PAYLOAD_KEYS, PAYLOAD_TEXTS))
def test_any_payload_gets_a_reply(guarded, host, payload, arguments):
    call = {"tool_name": "Edit", "tool_input": arguments, "input": {"tool": "edit", "args": arguments}}
    adapter, payload = adapters.load(host), call | payload
    for name in MOMENTS[host].split():
        event = adapter.read(payload, name)._replace(cwd=str(guarded.root))
        reply = adapter.reply(guarded.hook(event), payload, name) if event.moment else None
        assert json.loads(json.dumps(reply)) == reply


LINES = st.lists(soup("x", " ", "+", "-", "@@", "***", size=3), max_size=4)


@given(LINES, LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_patch_makes_the_file_that_it_describes(kept, removed, added, newline):
    hunk = [
        f"{sign}{line}"
        for sign, lines in zip(" -+", (["top", *kept], removed, added), strict=True)
        for line in lines
    ]
    patch = newline.join(["*** Begin Patch", "*** Update File: a", "@@", *hunk, "*** End Patch"])
    (edit,) = patches.edits(patch)
    assert edit.applied_to("\n".join(["top", *kept, *removed, "end"])) == "\n".join(
        ["top", *kept, *added, "end"]
    )


@given(
    st.lists(
        st.lists(soup(*'ab;|&()`$"\\ #', size=4).map("x{}".format), min_size=1, max_size=3),
        min_size=1,
        max_size=3,
    )
)
def test_quoted_words_stay_words(commands):
    assert list(human_gate.simple_commands("; ".join(map(shlex.join, commands)))) == commands


@settings(**SHARED)
@given(
    soup(
        *";|&()`'\"\\\n<>$ \0~",
        "cd ",
        "sh ",
        "rm ",
        "python ",
        "<<E",
        "\nE\n",
        "lorebook ",
        "-",
        ".lorebook/base",
        size=15,
    )
)
def test_nothing_after_a_publishing_command_hides_it(book, rest):
    event = adapters.load("codex").read({"tool_name": "Bash", "tool_input": {"command": rest}}, "PreToolUse")
    event = event._replace(cwd=str(book.root))
    assert isinstance(human_gate.objection(book.project, event), str)
    assert human_gate.objection(book.project, event._replace(command=f"lorebook approve a\n{rest}"))


@given(data(words("a b hooks // }"), ["/*", '"', ",]"]), st.sampled_from([None, 2, "\t"]), st.booleans())
def test_a_setting_is_added_and_removed_and_the_rest_stays(settings, indent, as_item):
    text, keys = f"// mine\n{json.dumps(settings, indent=indent)}", ("ours", "key")
    added = json_edit.add(text, keys, "x", as_item)
    assert json_edit.load(added) == settings | {"ours": {"key": ["x"] if as_item else "x"}}
    assert json_edit.remove(added, keys, "x".__eq__, as_item) == text


@given(soup(*'{}[]:,"\\\n 1', '"a"', '"a":', "//", "/*", "*/").map("{{{}}}".format))
def test_any_settings_text_is_changed_soundly_or_refused(text):
    with suppress(BadFile):
        added = json_edit.add(text, ("b",), 1, False)
        assert json.dumps(json_edit.load(text) | {"b": 1}) == json.dumps(json_edit.load(added))


@given(
    soup(*"*?[]!^-{},\\/. aé#", "**"), st.lists(st.lists(words("a b c"), min_size=2, max_size=3), max_size=3)
)
def test_any_glob_translates_and_braces_give_every_choice(pattern, groups):
    assert globs.matches(globs.translate([pattern, "a/**"]), "a/é")
    braces = "".join(f"{{{','.join(group)}}}" for group in groups)
    assert sorted(globs.expand(braces)) == sorted(map("".join, product(*groups)))


@settings(**SHARED)
@given(
    soup(
        "\n",
        "\n",
        "roles",
        "Format",
        "model",
        "budgets",
        "[budgets]",
        "[[decay]]",
        "start",
        ".",
        " = ",
        " = ",
        "1",
        "nan",
        '"a"',
        "[]",
        "{}",
        "true",
    )
)
def test_any_config_is_read_in_its_shapes_or_refused(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    with suppress(LorebookError):
        assert list(map(type, config.load(tmp_path / "config.toml"))) == list(map(type, config.Config()))
