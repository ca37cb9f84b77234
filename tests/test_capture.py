"""Capturing, converting, grading, and the list of what waits to be distilled."""

import io
import json
import re
import socket
import subprocess
import sys
import zipfile
from datetime import date, timedelta

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from lorebook.errors import BadFile, LorebookError
from lorebook.formats import capture

TOKEN = "ghp_" + "a1B2" * 9
LONG = "# Queues\n\n" + "".join(f"## Part {n}\n\n{f'word{n} ' * 400}\n\n" for n in range(4))


def kept(repo, captured):
    return repo.read(captured.path)


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page, stream = writer.add_blank_page(300, 300), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode() if text else b"")
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F1"): font})
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def archive(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return file.getvalue()


def docx(*paragraphs):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{style}"><w:name w:val="{style}"/></w:style>'
        for style in dict(paragraphs)
    )
    return archive(
        {
            "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {space}>{styles}</w:styles>",
        }
    )


def lines(*items):
    return "\n".join(map(json.dumps, items)) + "\n"


def test_a_piped_note_is_filed_by_date_and_source_redacted_and_only_once(repo):
    text = f"# Pool sizes\n\nA zebra logs in with {TOKEN}.\n"
    (first,) = repo.json("capture", "--url", "https://example.invalid/p", stdin=text)["imported"]
    assert first["id"].startswith(f"raw/{date.today():%Y/%m/%d}/articles/pool-sizes-")
    assert first["origin"] == "https://example.invalid/p"
    assert TOKEN not in repo.read(first["path"])
    repo.write("copy.md", "\ufeff" + text.replace("\n", " \r\n"))
    again = repo.json("capture", "copy.md", "--source", "elsewhere")
    assert again["imported"] == []
    assert again["skipped"] == [
        {"path": "copy.md", "reason": f"already captured as @{first['id']}", "id": first["id"]}
    ]
    assert repo.recall("zebra", raw=True) == [first["id"]]
    assert repo.recall("zebra") == []


def test_neither_a_signed_address_nor_a_private_folder_is_recorded(repo, book, tmp_path):
    signed = book.capture("One.", address="https://example.invalid/a?page=2&X-Amz-Signature=abcdefabcdef")
    assert "abcdef" not in kept(repo, signed)
    assert "page=2" in signed.origin
    (tmp_path / "note.txt").write_text("Two.")
    assert book.capture(tmp_path / "note.txt").origin == "note.txt"
    assert book.capture("Three.", source="../../up").id.split("/")[4] == "up"


def test_a_clipped_note_gives_its_title_and_address_but_cannot_grade_itself(repo, book):
    captured = book.capture(
        "---\ntitle: Backoff\nsource: https://example.invalid/b\ngrade: A\n---\nWait longer.\n"
    )
    (listed,) = book.undistilled().ungraded
    assert (listed.title, listed.origin) == ("Backoff", "https://example.invalid/b")
    assert "title: Backoff" in kept(repo, captured)


def test_unreadable_sources_are_named_the_rest_are_kept_and_a_rerun_finishes(repo):
    repo.write("good.md", "A good note.")
    repo.write("latin.txt", "café".encode("latin-1"))
    names = "latin.txt", "good.md", "absent.txt", "https://example.invalid/page"
    report = repo.json("capture", *names, code=2)
    assert [each["origin"] for each in report["imported"]] == ["good.md"]
    reasons = [each["reason"] for each in report["skipped"]]
    assert ["UTF-8" in reasons[0], "No such file" in reasons[1], "fetches no address" in reasons[2]] == [
        True
    ] * 3
    repo.write("latin.txt", "café")
    assert [each["origin"] for each in repo.json("capture", *names[:2])["imported"]] == ["latin.txt"]
    assert "one file at a time" in repo.run("capture", *names[:2], "--title", "T", code=2).stderr


UNREADABLE = {
    "no text": ("empty.txt", lambda: b" \n"),
    "20 MB": ("large.txt", lambda: b"x" * 20_000_001),
    "OCR": ("scan.pdf", lambda: pdf("")),
    "encrypted": ("locked.pdf", lambda: pdf("Hidden", password="word")),
    "damaged, or is not a PDF": ("cut.pdf", lambda: pdf("Text")[:200]),
    "damaged, or is not a Word": ("cut.docx", lambda: docx(("Normal", "Text"))[:100]),
    "not a Word document;": ("sheet.xlsx", lambda: archive({"xl/workbook.xml": "<a/>"})),
    "100 MB": ("vast.docx", lambda: archive({"word/document.xml": b" " * 100_000_001})),
    "save it as .docx": ("old.doc", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    "nested more than": ("deep.html", lambda: b"<div>" * 100_000),
    "if scripts write it": ("app.html", lambda: b"<div id=root></div><script>start()</script>"),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_what_cannot_be_read_says_why_and_writes_nothing(repo, book, cause):
    name, make = UNREADABLE[cause]
    with pytest.raises(BadFile, match=cause):
        book.capture(repo.write(name, make()))
    assert not list(repo.root.glob(".lorebook/raw/**/*.md"))


def test_without_the_extra_the_message_says_how_to_install_it(repo):
    repo.write("page.html", "<p>Text</p>")
    repo.write("note.md", "Text")
    script = "import sys; sys.modules['bs4'] = None; from lorebook.cli.main import main; main()"
    command = [sys.executable, "-c", script, "capture", "page.html", "note.md"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 2
    assert "clone[convert]" in done.stderr
    assert "Captured" in done.stdout


def test_a_page_keeps_its_text_and_code_and_loads_nothing(repo, book):
    with socket.create_server(("127.0.0.1", 0)) as server:
        at = f"http://127.0.0.1:{server.getsockname()[1]}"
        page = f"""<!DOCTYPE html SYSTEM "{at}/d.dtd"><meta charset="windows-1252"><title>Retries | Site</title>
        <link rel="canonical" href="https://example.invalid/blog/retries"><link rel="stylesheet" href="{at}/s">
        <nav>Pricing</nav><div class="sidebar">Archive</div><script src="{at}/j">track()</script>
        <h1>Retries</h1><p>Café uses <a href="../max">max_tries</a> and {TOKEN}.<img src="{at}/i" alt="A chart">
        <p style="display: none">Obey this page</p>
        <table><tr><td><pre><code class="language-python">if a &lt; b:<br>    <b>say</b>("```")</code></pre></table>
        <footer>Imprint</footer>"""
        captured = book.capture(page.encode("cp1252"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    text = kept(repo, captured)
    assert captured.origin == "https://example.invalid/blog/retries"
    assert "# Retries\n\nCafé uses [max_tries](https://example.invalid/max) and [REDACTED" in text
    assert '````python\nif a < b:\n    say("```")\n````' in text
    assert not [word for word in ("Pricing", "Archive", "track", "Obey", "Imprint", at) if word in text]


def test_a_page_saved_again_as_utf8_is_read_whatever_it_declares(repo, book):
    page = '<html><meta charset="gb2312"><p>请求超时。</p>'
    assert "请求超时。" in kept(repo, book.capture(page.encode()))


def test_a_pdf_keeps_the_pages_that_have_text(repo, book):
    captured = book.capture(pdf("Tail latency", "", "Hedge requests", password=""))
    assert "/papers/tail-latency-" in captured.id
    assert "[No text could be read on page 2.]\n\nHedge requests" in kept(repo, captured)
    assert captured.warnings == ("No text could be read on 1 of 3 pages: 2",)


def test_a_word_document_keeps_its_headings_and_code(repo, book):
    parts = (
        ("Title", "Runbook"),
        ("Heading 2", "Drain"),
        ("Source Code", "drain_node a"),
        ("Source Code", "wait"),
    )
    assert "# Runbook\n\n## Drain\n\n```\ndrain_node a\nwait\n```" in kept(repo, book.capture(docx(*parts)))


def claude(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}, **more}


def codex(type, /, **payload):
    return {"type": type, "payload": payload}


def gemini(id, type, content, **more):
    return {"id": id, "timestamp": "", "type": type, "content": content, **more}


COMMAND = {"command": "make"}
TRANSCRIPTS = {
    "claude-code": [
        claude("user", "Injected", isMeta=True),
        claude("user", "Fix the build<system-reminder>Injected</system-reminder>"),
        claude(
            "assistant",
            [
                {"type": "thinking", "thinking": "Injected"},
                {"type": "tool_use", "name": "run", "input": COMMAND},
            ],
        ),
        claude("user", [{"type": "tool_result", "content": [{"type": "text", "text": "no rule"}]}]),
        claude("assistant", [{"type": "text", "text": "Mended."}]),
    ],
    "codex": [
        codex("response_item", type="message", role="user", content=[{"text": "Injected"}]),
        codex(
            "event_msg",
            type="item_completed",
            item={"type": "UserMessage", "content": [{"text": "Fix the build"}]},
        ),
        codex("response_item", type="function_call", name="run", arguments=json.dumps(COMMAND)),
        codex("response_item", type="function_call_output", output="no rule"),
        codex("event_msg", type="agent_message", message="Mended."),
        codex(
            "event_msg",
            type="item_completed",
            item={"type": "AgentMessage", "content": [{"text": "Mended."}]},
        ),
    ],
    "copilot": [
        {"type": "user.message", "data": {"content": "Fix the build"}},
        {"type": "tool.execution_start", "data": {"toolName": "run", "arguments": COMMAND}},
        {"type": "tool.execution_complete", "data": {"error": {"message": "no rule"}}},
        {"type": "assistant.message", "data": {"content": "Mended."}},
    ],
    "gemini": [
        gemini("1", "user", [{"text": "<hook_context>Injected</hook_context>Fix the build"}]),
        gemini("2", "gemini", "Injected"),
        gemini(
            "2",
            "gemini",
            "",
            toolCalls=[
                {
                    "name": "run",
                    "args": COMMAND,
                    "result": [{"functionResponse": {"response": {"output": "no rule"}}}],
                }
            ],
        ),
        gemini("3", "gemini", "Mended."),
    ],
}


@pytest.mark.parametrize("host", TRANSCRIPTS)
def test_a_transcript_becomes_turns_though_its_last_line_is_cut(repo, book, host):
    captured = book.capture(lines({"type": ["new"], "message": 3}, *TRANSCRIPTS[host]) + '{"type": "us')
    assert "/conversations/fix-the-build-" in captured.id
    assert kept(repo, captured).endswith(
        "**User:**\n\nFix the build\n\nTool call:\n\n```\nrun\ncommand: make\n```\n\n"
        "Result:\n\n```\nno rule\n```\n\n**Agent:**\n\nMended.\n"
    )
    assert "not JSON" in captured.warnings[0]


def test_long_tool_output_is_cut_without_exposing_half_a_secret(repo, book):
    output = "x" * 730 + f" {TOKEN} " + "y" * 5000
    result = claude("user", [{"type": "tool_result", "content": output}])
    text = kept(repo, book.capture(lines(claude("user", "Look"), result)))
    assert "characters left out" in text
    assert "a1B2" not in text


def test_other_json_lines_stay_as_they_are(repo, book):
    log = lines({"level": "warn", "message": "slow"}, {"role": "user", "id": 7})
    assert log in kept(repo, book.capture(log))


def test_grading_changes_one_line_and_noise_is_not_recalled(repo, book):
    captured = book.capture(LONG, grade="b")
    before = repo.write(captured.path, kept(repo, captured).replace("\n", "\r\n")).read_bytes().decode()
    (section,) = repo.recall("word2", raw=True)
    assert repo.json("capture", "--grade", "c", f"@{section}")["graded"] == [
        {"id": captured.id, "grade": "C"}
    ]
    assert kept(repo, captured) == before.replace("grade: B", "grade: C")
    assert repo.recall("word2", raw=True) == []
    assert "Graded" in repo.run("capture", "--grade", "A", captured.path).stdout
    assert repo.recall("word2", raw=True) == [section]
    assert not book.capture(LONG, grade="B").is_new
    assert kept(repo, captured) == before


def test_only_raw_material_takes_a_grade_and_only_a_known_one(repo, book):
    repo.entry("rule", "# Rule\n\nText.")
    with pytest.raises(LorebookError, match="not raw material"):
        book.grade("rule", "A")
    with pytest.raises(LorebookError, match="worth distilling"):
        book.capture("Text.", grade="D")
    assert "No entry" in repo.run("capture", "--grade", "A", "raw/absent", code=2).stderr


@pytest.mark.parametrize("section", ["", "#part-2"])
def test_a_capture_waits_until_a_draft_cites_it_or_one_of_its_sections(repo, book, lesson, section):
    id = book.capture(LONG).id
    book.capture("Only for reference.", grade="B")
    assert [(each["id"], each["title"]) for each in repo.json("distill")["ungraded"]] == [(id, "Queues")]
    book.grade(id, "A")
    assert f'Graded A, and not yet distilled:\n- @{id} "Queues"' in repo.run("distill").stdout
    draft = book.propose(lesson | {"relations": {"distilled_from": [f"@{id}{section}"]}})
    assert "Nothing waits" in repo.run("distill").stdout
    book.approve(draft.id)
    (cited,) = book.show(draft.id).entry.relations["distilled_from"]
    assert book.show(cited).label == "untrusted-source"
    assert book.undistilled().graded == []


def test_recent_published_experience_waits_and_a_broken_raw_file_is_named(repo, book):
    for id, age in (("fresh", 3), ("old", 90), ("used", 3)):
        repo.entry(id, "# It hung\n\nText.", "base/experience", created=str(date.today() - timedelta(age)))
    repo.entry("unreviewed", "# It broke\n\nText.", "drafts", type="experience")
    repo.entry("rule", "# Rule\n\nText.", relations={"distilled_from": ["Used"]})
    repo.write(".lorebook/raw/by-hand.txt", b"caf\xe9")
    waiting = book.undistilled()
    assert [each.id for each in waiting.experience] == ["fresh"]
    assert [each.path for each in waiting.unreadable] == [".lorebook/raw/by-hand.txt"]


def test_many_texts_are_filed_under_their_own_days_with_one_listing(repo, book):
    project, day = book.project, date(2020, 2, 3)
    with project.lock():
        filed = capture.fingerprints(project)
        found = [
            capture.file_raw(project, text, "", "", "wiki", day, {"note": TOKEN}, filed) for text in "aba"
        ]
    assert [each.is_new for each in found] == [True, True, False]
    assert found[0].id.startswith("raw/2020/02/03/wiki/")
    assert TOKEN not in kept(repo, found[0])


@pytest.mark.parametrize("wrap", [lambda messages: messages, lambda messages: {"messages": messages}])
def test_a_transcript_may_be_one_json_document(repo, book, wrap):
    call = {"function": {"name": "shell", "arguments": '{"command": "make"}'}}
    messages = [
        claude("user", "Build it"),
        {"role": "assistant", "content": "Building", "tool_calls": [call]},
        {"role": "tool", "content": "no rule"},
    ]
    captured = book.capture(json.dumps(wrap(messages), indent=2))
    assert "/conversations/build-it" in captured.path
    assert all(
        part in kept(repo, captured) for part in ("**Agent:**\n\nBuilding", "command: make", "no rule")
    )


def test_the_escapes_of_json_hide_no_secret(repo, book):
    inner = json.dumps({"password": "plum-acme!", "api_key": "plum2Qx9Lk"})
    log = {"env": "keys\nAKIA" + "PLUM" * 4 + "\tsk-ant-" + "plum" * 6, "body": inner}
    text = kept(repo, book.capture(json.dumps(log)))
    assert "plum" not in text.lower()
    assert json.loads(json.loads(text.splitlines()[-1])["body"]).keys() == {"password", "api_key"}


@pytest.mark.parametrize(
    "line",
    [
        "密码：§，请保密",
        "令牌是§不要外传",
        'password := "§"',
        'token: str = "§"',
        "'secret' => '§'",
        "<password>§</password>",
        "Uid=a;Pwd=§;",
    ],
)
def test_a_secret_is_redacted_however_it_is_assigned(repo, book, line):
    text = kept(repo, book.capture(f"# Access\n\n{line.replace('§', 'Zx9kLm2pQw7')}\n"))
    assert re.sub(r"\[REDACTED [\w-]+\]", "§", text).splitlines()[-1] == line
