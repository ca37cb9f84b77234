"""What an agent's proposal is held to, and what never reaches the disk."""

import json

import jsonschema
import pytest
import yaml

from lorebook.entry import hidden, secrets
from lorebook.errors import Refused


def refusal(book, fields):
    with pytest.raises(Refused) as caught:
        book.propose(fields)
    return str(caught.value)


def test_a_person_needs_only_a_title_and_a_body(book):
    assert book.add("Tips", "Short.").warnings
    with pytest.raises(Refused, match="Add `body`"):
        book.add("Nothing under it")


@pytest.mark.parametrize("name", ["when", "do", "dont", "why", "sources", "body", "title"])
def test_an_agent_must_give_each_part_of_a_rule(book, lesson, name):
    del lesson[name]
    assert f"Add `{name}`" in refusal(book, lesson)
    assert book.list() == []


def test_an_agent_owes_less_for_a_fact(book):
    assert book.propose({"type": "experience", "title": "The cache was cold on Monday", "body": "It was."}).id


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"body": "Use it. " * 100}, "body is thin"),
        ({"title": "Singleton Pattern"}, "would fit any project"),
        ({"title": "最佳实践"}, "would fit any project"),
        ({"sources": ["src/gone.py"]}, "does not exist"),
        ({"sources": ["src/net/client.py#Pool"]}, "not in the file"),
        ({"sources": ["src/net/client.py:40-50"]}, "lines that the file does not have"),
        ({"sources": ["../home/.gitconfig"]}, "outside the repository"),
        ({"sources": ["https://example.invalid/post"]}, "cannot be checked"),
        ({"type": "law"}, "must be one of"),
        ({"confidence": 7}, "from 0 to 1"),
        ({"approved_by": "Reviewer"}, "Remove `approved_by`"),
        ({"load": "always"}, "Remove `load`"),
        ({"relations": {"supersedes": ["nothing"]}}, "no entry's id"),
    ],
)
def test_a_refusal_says_how_to_mend_the_entry(book, lesson, change, advice):
    assert advice in refusal(book, lesson | change)


@pytest.mark.parametrize("code", ["```js\n}\nnext()\n```", "```js\nif (a) {\n  b()\n```", "```js\nb()"])
def test_code_cut_mid_block_is_refused(book, lesson, code):
    assert "A code block" in refusal(book, lesson | {"body": f"{lesson['body']}\n\n{code}"})


def test_a_repeat_is_refused_by_title_text_or_code(book, lesson):
    code = "```python\nresponse = client.get(build_address(service, path), retries=3)\n```"
    book.approve(book.propose(lesson | {"body": f"{lesson['body']}\n\n{code}"}).id)
    other = {
        "title": "Ledger rows are immutable",
        "when": "Fixing balances",
        "do": "Append reversals",
        "dont": "Update rows",
        "why": "Auditors replay history",
        "body": "Accounting exports are rebuilt nightly from the ledger, so changing an old row silently alters "
        "statements that customers have already received and filed with their tax office.",
        "sources": lesson["sources"],
    }
    assert "same title" in refusal(book, other | {"title": "send http through NET.CLIENT"})
    assert "nearly the same" in refusal(book, lesson | {"title": "Outbound calls use the shared client"})
    assert "same code" in refusal(book, other | {"body": f"{other['body']}\n\n{code.replace(', ', ',  ')}"})
    assert book.propose(other).id


def test_recalled_text_cannot_be_captured_again(book, lesson):
    book.approve(book.propose(lesson).id)
    recalled = book.show(book.recall("timeout")[0].id).text
    copy = {"type": "experience", "title": "What I was told today", "body": recalled.rpartition("\n\n")[2]}
    assert "@send-http-through-net-client" in refusal(book, copy)


def test_a_rejected_idea_is_not_proposed_again(book, lesson):
    book.reject(book.propose(lesson).id, "The gateway sets timeouts")
    assert "rejected it: The gateway sets timeouts" in refusal(
        book, lesson | {"title": "Always use the client"}
    )


def test_the_queue_puts_the_fast_lane_first_then_evidence_over_length(book, lesson):
    book.add("A long essay on naming", " ".join(f"word{n}" for n in range(900)))
    book.add("Clients close their pools", "Leaks.", do="Close", when="Done", sources=["src/net/client.py"])
    book.propose(lesson | {"confidence": 0.9})
    assert [(draft.title[:6], draft.state) for draft in book.review()] == [
        ("Send H", "staging"),
        ("Client", "pending"),
        ("A long", "pending"),
    ]


def test_the_schema_accepts_what_lorebook_writes(repo, book, lesson):
    path = book.approve(book.propose(lesson | {"confidence": 0.9}).id).approved[0].path
    schema = json.loads(repo.read(".lorebook/schema.json"))
    jsonschema.validate(yaml.safe_load(repo.read(path).split("---\n")[1]), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"type": "law"}, schema)


# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SECRETS = [
    "ghp_" + RANDOM,
    "github_pat_" + RANDOM,
    "sk-ant-api03-" + RANDOM,
    "AIza" + RANDOM[:35],
    "AKIA" + RANDOM[:16].upper(),
    "xoxb-" + RANDOM,
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----",
    f"postgres://app:{RANDOM}@db/app",
    f"**API key**: `{RANDOM}`",
    f"curl -u admin:{RANDOM}",
    f"mysql --password {RANDOM}",
    f"mysql -u root -p{RANDOM} shop",
    f"Cookie: theme=dark; sessionid={RANDOM}",
    f"KEY_sk-ant-{RANDOM}",
    f"postgres://app:p@{RANDOM}@db/app",
    f"Authorization: Bearer {RANDOM}",
    f'DB_PASSWORD = "{RANDOM}"',
]


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_never_reaches_the_disk(repo, book, lesson, tmp_path, secret):
    (tmp_path / "notes.md").write_text(f"# Notes\n\n## Key {secret}\n\nUse {secret}\n\n## More\n\nText.\n")
    book.import_([tmp_path / "notes.md"])
    id = book.add(
        f"Deploy with {secret}", f"Set {secret} first.", do=secret, tags=[secret], password=RANDOM
    ).id
    book.comment(id, f"Now {secret}")
    book.edit(id, why=secret)
    book.rewrite(id, book.show(id).text + secret)
    book.reject(id, secret)
    book.propose(lesson | {"body": f"{lesson['body']} {secret}"})
    for path in repo.root.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        assert RANDOM[:16].lower().encode() not in (str(path).encode() + content).lower(), path


@pytest.mark.parametrize(
    "text",
    [
        "token = settings.API_TOKEN_V2",
        "csrf_token = oauth2_scheme",
        "postgres://postgres:postgres@localhost",
        "password: ${DB_PASSWORD}",
        "api_key = os.environ['KEY1']",
        "postgres://user:password@localhost",
        "Use the task-runner-for-everything-here",
        "secret: <your-secret-123>",
        "mysql -u root -p shop, or mysql -p$PASSWORD",
    ],
)
def test_code_and_placeholders_are_not_secrets(text):
    assert secrets.redact(text) == text


def test_hidden_characters_are_shown_and_hold_back_a_blind_approval(repo):
    repo.entry("sly", "# Run the linter\n\nAlways\u200b lint.\U000e0041 \x1b[2J", "drafts")
    repo.entry("escaped", "# Run the tests\n\nAlways.", "drafts", do="a\u202eb")
    for output in (repo.run("review").stdout, repo.run("show", "sly").stdout):
        assert "U+200B" in output
        assert "U+E0041" in output
        assert "\x1b" not in output
    assert [held["id"] for held in repo.json("approve", "--all")["held"]] == ["escaped", "sly"]
    assert "hidden characters" in repo.run("approve", "sly", code=2).stderr
    repo.run("approve", "sly", "--force")


def test_emoji_and_joined_scripts_are_not_hidden_characters():
    assert hidden.find("⚠️ 👨‍👩‍👧 1️⃣ می\u200cخواهم") == []


def test_a_hand_written_draft_with_a_secret_is_not_published(repo, book):
    repo.entry(
        "leak", f"# Deploy\n\nText.\n\n## Comments\n\n### Reviewer (2026-01-01)\n\n{SECRETS[0]}", "drafts"
    )
    assert "secret" in book.approve_all(force=True).held[0].reason
