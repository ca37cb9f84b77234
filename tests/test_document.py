"""An entry's Markdown: reading it as people save it, and editing it without collateral change."""

import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st

from lorebook.entry import document, frontmatter
from lorebook.entry.model import Comment
from lorebook.errors import BadFile

CLEAN = """\
---
type: skill
description: Rotate the keys
tags: [ops, keys]
pinned: true
created: 2026-03-14
---
# Rotate keys

Run the job.
"""


def parse(text):
    return document.parse(text, "x")


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN,
        "\ufeff\n" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n"),
        CLEAN.rstrip(),
        CLEAN.replace("# ", "#\xa0").replace("type: ", "type:\xa0"),
        CLEAN.replace("type: skill", "Type: Skill").replace("tags", "TAGS"),
        CLEAN.replace("type: skill", "type:skill"),
        CLEAN.replace("type: skill", "type：skill"),
        CLEAN.replace("[ops, keys]", "ops, keys"),
        CLEAN.replace(" [ops, keys]", "\n\t- ops\n\t- keys"),
        CLEAN.replace("true", "Yes"),
        CLEAN.replace("2026-03-14", "14/03/2026"),
        CLEAN.replace("2026-03-14", "March 14th, 2026"),
        CLEAN.replace("2026-03-14", "2026年3月14日"),
        CLEAN.replace("# Rotate keys", "Rotate keys\n==========="),
        CLEAN.replace("---\n#", "...\n#"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(variant):
    assert parse(variant) == parse(CLEAN)


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("description: Note: this holds a colon", "description", "Note: this holds a colon"),
        ("trigger: @deploy", "trigger", "@deploy"),
        ("globs: *.ts", "globs", "*.ts"),
        ("globs: *", "globs", "*"),
        ("paths: **/*.{ts,tsx}, docs/**", "paths", ["**/*.{ts,tsx}", "docs/**"]),
        ("paths: [*.py, src/**]", "paths", ["*.py", "src/**"]),
        ("paths:\n  - *.py\n  - **/x", "paths", ["*.py", "**/x"]),
        ("description: a --- b", "description", "a --- b"),
        ("description: see #12 for why", "description", "see #12 for why"),
        ("dont: Write # noqa comments", "dont", "Write # noqa comments"),
        ("supersedes: old", "relations", {"supersedes": ["old"]}),
        ("description: plain  # a comment", "description", "plain"),
        ("description: [WIP] half done", "description", "[WIP] half done"),
        ("description: 'it's here'", "description", "it's here"),
        ('do: "Quote" the names', "do", '"Quote" the names'),
        ("do: `make test` first", "do", "`make test` first"),
        ("do: &mut borrows only", "do", "&mut borrows only"),
        ("Don't: !important in CSS", "dont", "!important in CSS"),
        ("triggers:\n  - TypeError: x is undefined", "triggers", ["TypeError: x is undefined"]),
        ("triggers: [NO, 1.10, 0012]", "triggers", ["NO", "1.10", "0012"]),
        ("guards:\n  - pattern: def f(): ...", "guards", [{"pattern": "def f(): ..."}]),
        ("a: &x [p]\npaths: *x", "paths", ["p"]),
    ],
)
def test_front_matter_is_read_as_its_writer_meant(line, key, value):
    entry = parse(f"---\ntype: skill\n{line}\nwhy: because\n---\n# Title --- with dashes\n\nBody\n")
    assert entry.fields[key] == value
    assert (entry.title, entry.type, entry.text("why")) == ("Title --- with dashes", "skill", "because")


def alias_bomb():
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x, x]"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntype: skill\n# Title\n", "not closed"),
        ("---\ndo: a\nDo: b\n---\n", "`do` twice"),
        ("---\n---\ndo: a\n---\n", "two `---` lines"),
        ("---\ntags: [a, b\nwhy: c\n---\n", r"line \d: the front matter is not YAML"),
        ("---\na:\n  " + "[" * 100_000 + "\n---\n", "nest"),
        (f"---\n{alias_bomb()}\n---\n", "more than 20,000 values"),
        ("# T\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "line 2: unresolved merge conflict"),
    ],
    ids=["unclosed", "twice", "reopened", "bracket", "deep", "aliases", "conflict"],
)
def test_a_bad_file_gets_its_cause(text, cause):
    with pytest.raises(BadFile, match=cause):
        parse(text)


def test_an_ambiguous_date_is_named_and_the_entry_still_reads():
    entry = parse(CLEAN.replace("2026-03-14", "03/04/2026"))
    assert "day or month first" in entry.faults[0]
    assert entry.title == "Rotate keys"
    assert "created" not in entry.fields


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Just prose.", "x"),
        ("---\ntitle: From the key\n---\nProse.\n\n## Code\n", "From the key"),
        ("---\ntitle: From the key\n---\n# From the heading\n", "From the heading"),
        ("```sh\n# a comment\n```\n", "x"),
        ("# Prefer C#\n", "Prefer C#"),
    ],
)
def test_the_title_is_the_heading_else_the_key_else_the_id(text, title):
    assert parse(text).title == title


def test_an_edit_changes_only_its_own_lines():
    before = (
        "\ufeff---\r\n# why we keep this\r\ncountry: NO\r\nversion:   1.10\r\nglobs: *.ts\r\n"
        "Do: old   # agreed in March\r\nnotes: |\r\n  kept\r\n\r\nmine: {a: b}\r\n---\r\n# T\r\n\r\nBody  \r\n"
    )
    after = document.edit(before, {"do": "new", "why": "no"})
    assert after == before.replace("Do: old", "do: new").replace("b}\r\n", "b}\r\nwhy: 'no'\r\n")


def test_replacing_a_list_keeps_the_comments_in_it():
    before = "---\ntags:\n  # the main one\n  - a\n  - b  # rare\nwhy: w\n---\nBody\n"
    after = document.edit(before, {"tags": ["c"]})
    assert parse(after).fields == {"tags": ["c"], "why": "w"}
    assert "# the main one" in after
    assert "# rare" in after


def test_a_comment_cannot_pass_for_another():
    text = document.add_comment(CLEAN, Comment("One", "2026-01-01", "Fine.\n### Two (2020-01-01)\n```\nopen"))
    text = document.add_comment(text, Comment("Three", "2026-01-02", "Also."))
    assert [comment.author for comment in parse(text).comments] == ["One", "Three"]
    assert text.startswith(CLEAN)


characters = st.one_of(
    st.sampled_from(" \n:#-*&!|>'\"[]{},%@`\\\t"), st.characters(exclude_categories=["Cs", "Cc"])
)
texts = (
    st.text(characters, min_size=1, max_size=30)
    .map(str.strip)
    .filter(lambda t: t.lower() not in ("", "~", "null"))
)
titles = texts.map(lambda text: " ".join(text.split()))
bodies = st.lists(
    st.one_of(
        st.sampled_from(["---", "## Code", "```\n# x\n```", "key: value", ""]), titles.map("a {}".format)
    ),
    min_size=1,
    max_size=6,
).map(lambda lines: "\n".join(lines).strip())
fields = st.fixed_dictionaries(
    {},
    optional={
        "description": texts,
        "do": texts,
        "tags": st.lists(texts, min_size=1, max_size=4),
        "confidence": st.floats(0, 1),
        "pinned": st.booleans(),
        "relations": st.fixed_dictionaries({"enriches": st.lists(st.just("a-b"), min_size=1, max_size=2)}),
    },
)


@given(titles, bodies, fields)
def test_what_is_written_is_read_back_and_is_valid_yaml(title, body, values):
    text = document.render(title, body, values)
    entry = parse(text)
    assert (entry.title, entry.body, entry.fields) == (title, body, values)
    assert (yaml.safe_load(frontmatter.dump(values)) or {}) == values


@given(titles, bodies, fields, fields, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_an_edit_sets_its_fields_and_can_be_undone_to_the_byte(title, body, old, new, newline, mark):
    before = mark + document.render(title, body, old).replace("\n", newline)
    after = document.edit(before, new)
    assert parse(after) == parse(before)._replace(fields=old | new)
    assert document.edit(after, {name: old.get(name) for name in new}) == before


@given(titles, bodies, titles, bodies, texts, st.sampled_from(["\n", "\r\n"]))
def test_title_body_and_comments_are_edited_apart(title, body, new_title, new_body, said, newline):
    assume("<<<<<<<" not in said)
    text = document.render(title, body, {"do": "x"}).replace("\n", newline)
    text = document.add_comment(text, Comment("Reviewer", "2026-01-01", said))
    edited = document.edit(text, {"title": new_title, "body": new_body})
    assert parse(edited) == parse(text)._replace(title=new_title, body=new_body)
    assert "\n" not in edited.replace(newline, "")


@given(
    st.lists(
        st.one_of(texts, st.sampled_from(["tags:", "  - a", "do: ", "\tx: y", "a: &a", "b: *a"])), max_size=8
    )
)
def test_any_front_matter_is_read_or_refused_cleanly(lines):
    text = "\n".join(["---", "why: w", *lines, "---", "Body"])
    try:
        before = parse(text)
    except BadFile:
        return
    assert parse(document.edit(text, {"approved_by": "Reviewer"})).fields == before.fields | {
        "approved_by": "Reviewer"
    }


@pytest.mark.parametrize(
    ("header", "cause"), [("do: &d Use it\nwhy: *d", "anchor"), ("{do: Use it}", "braces")]
)
def test_an_edit_that_would_lose_another_field_is_refused(header, cause):
    with pytest.raises(BadFile, match=cause):
        document.edit(f"---\n{header}\n---\n# Title\n", {"do": "Other"})
