"""The dashboard, in Chromium, against a real `lorebook serve`."""

import ast
import json
import os
import re
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import quote

import pytest
from conftest import REAL_ENVIRONMENT
from jinja2 import Environment, nodes
from playwright.sync_api import expect, sync_playwright

from lorebook.dream.checks import CHECKS
from lorebook.entry.types import RELATIONS, STATES, TYPES
from lorebook.web.rendering import FOLDER

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    path = REAL_ENVIRONMENT["PATH"]
    program = shutil.which("chromium", path=path)
    if not program and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    assert program, "chromium is not installed"
    environment = {"PATH": path, "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, env=environment)


@pytest.fixture
def page(browser, server):
    """Signed in. A script's error, a dialog, a breach of the policy or a request elsewhere fails the test."""
    with browser.new_context(base_url=server.url, locale="en-GB") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(server.url + "/") or faults.append(sent.url))
        page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
        page.goto(server.link)
        yield page
    assert faults == []


@pytest.fixture
def elsewhere():
    """Another origin, which notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked = []
        Thread(target=mock.serve_forever, args=(0.05,), daemon=True).start()
        yield mock
        mock.shutdown()


def follow(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def edit(page):
    follow(page, "e")
    expect(page.get_by_role("textbox")).to_be_focused()


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def shows(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def test_a_proposal_is_edited_and_approved_by_keyboard_and_then_recalled(page, repo, book, lesson):
    assert "token" not in page.url
    id = book.propose(lesson, "codex").id
    page.reload()
    follow(page, "o")
    expect(page.get_by_role("heading", name=lesson["title"])).to_be_visible()
    shows(page, "fetch(url, timeout=5)")
    edit(page)
    page.keyboard.press("Control+End")
    page.keyboard.type("Beware of quagmires.")
    follow(page, "Control+Enter")
    assert repo.recall("quagmires") == []
    follow(page, "a")
    shows(page, f"Published @{id}")
    assert repo.recall("quagmires") == [id]


def test_decisions_singly_or_in_a_batch_can_be_undone(page, repo, book):
    for id in ("alpha", "beta", "gamma"):
        repo.entry(id, f"# About {id}\n\nText on {id}.", "drafts")
    before = repo.snapshot()
    page.goto("/review/beta")
    page.keyboard.type("rAlready a lint rule")
    follow(page, "Enter")
    assert repo.states()["beta"] == "rejected" and "Already a lint rule" in book.show("beta").text
    follow(page, "u")
    assert repo.snapshot() == before
    follow(page, "q")
    page.keyboard.type("jxjjx")
    follow(page, "a")
    assert sorted(repo.states().values()) == ["pending", "provisional", "provisional"]
    follow(page, "u")
    assert repo.snapshot() == before
    page.keyboard.press("*")
    follow(page, "a")
    book.comment("gamma", "Work that must not be lost")
    follow(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("@gamma has changed")
    assert set(repo.states().values()) == {"provisional"}
    before, revision = repo.snapshot(), book.add("About alpha", "Other words.", revises="alpha").id
    drafted = repo.snapshot()
    page.goto(f"/review/{revision}")
    follow(page, "a")
    assert "Other words." in book.show("alpha").text and repo.snapshot().keys() == before.keys()
    follow(page, "u")
    assert repo.snapshot() == drafted


def test_a_change_on_disk_is_neither_approved_unseen_nor_overwritten(page, repo):
    repo.entry("note", "# Note\n\nAs first shown.", "drafts")
    for address, text in (("/review", "Swapped once."), ("/review/note", "Swapped twice.")):
        page.goto(address)
        page.keyboard.press("*")
        repo.entry("note", f"# Note\n\n{text}", "drafts")
        follow(page, "a")
        expect(page.get_by_role("alert")).to_contain_text("changed after it was shown")
        assert repo.states() == {"note": "pending"}
    shows(page, "Swapped twice.")
    edit(page)
    typed, editor = "# Note\n\nMine: </textarea> & 中文\n", page.get_by_role("textbox")
    editor.fill(typed)
    file = repo.write(".lorebook/drafts/note.md", "# Note\r\n\r\nTheirs.\r\n")
    follow(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("changed on disk")
    shows(page, "Theirs.")
    assert editor.input_value() == typed and b"Theirs." in file.read_bytes()
    click(page, "Save")
    assert file.read_bytes().decode() == typed.replace("\n", "\r\n")


def test_search_as_you_type(page, repo):
    repo.entry("cents", "# Hold money in cents\n\nFloating point drifts.")
    repo.entry("clock", "# Freeze the clock\n\n测试依赖时间。", "base/insights")
    page.goto("/library")
    page.keyboard.type("/floati")
    money, clock = (page.get_by_role("link", name=name) for name in ("Hold money", "Freeze the clock"))
    expect(clock).to_have_count(0)
    expect(money).to_be_visible()
    page.get_by_role("searchbox").fill("时间")
    expect(money).to_have_count(0)
    page.reload()
    expect(clock).to_be_visible()
    page.get_by_role("searchbox").fill('"NEAR( * -')
    shows(page, "Nothing matches")


def test_a_correction_is_forgotten_and_a_finding_is_acted_on(page, repo, book):
    book.learn("app.py", "reply = requests.get(url)", "reply = client.get(url)")
    page.goto("/memory")
    shows(page, "requests.get(url)")
    shows(page, "client.get(url)")
    click(page, "Forget")
    assert book.corrections() == []
    repo.entry(
        "cents",
        "# Hold money in cents\n\nFloats drift.",
        description="Money",
        relations={"related": ["cents"]},
    )
    assert [each.fixable for each in book.dream().findings] == [True]
    page.goto("/health")
    click(page, "Fix")
    shows(page, "Nothing needs attention")
    assert book.dream().findings == [] and book.show("cents").entry.relations == {}


def test_hostile_text_stays_text_and_every_page_fits_a_phone(page, repo, book, elsewhere):
    remote = f"http://127.0.0.1:{elsewhere.server_port}"
    tag, long = "<img src=x onerror=alert(1) data-planted>", "unbroken" * 15
    text, name = f"\"'>{tag} {{n}} {long}", f"\"'>{tag}#?%41"
    body = (
        f"# {text}\n\n<script data-planted>alert(2)</script> </textarea></title></pre>{text} @no-such-entry\n\n"
        f'[a](javascript:alert(3)) <javascript:alert(4)> [b](data:text/html,x) [c]({remote}/"data-planted=")\n\n'
        f"![d]({remote}/d.png) <iframe data-planted src={remote}></iframe> <link rel=stylesheet href={remote}>\n\n"
        f"```{tag}\n{text}\n```\n\n| {long} | {long} |\n|:-:|--:|\n| {tag} | `{tag}` |"
    )
    guard = {"language": "python", "pattern": "eval($A)", "bad": "eval(a)", "good": "read(a)"}
    repo.write(f"src/{tag}.py", f"eval('{tag}{long}')\n")
    fields = dict.fromkeys(("description", "when", "do", "author", "domain"), text)
    fields |= {"sources": [f"src/{tag}.py"], "guards": [guard], "tags": [text], "load": "always"}
    repo.entry("origin", body, "base/experience")
    repo.entry(name, body, **fields, relations={"distilled_from": ["origin"], "related": [text]})
    repo.entry(f"draft{name}", body + "\n\nHidden\u202e", "drafts", **fields, revises="origin")
    book.comment(name, text)
    book.prefer(text)
    repo.commit(text)
    page.set_viewport_size({"width": 375, "height": 700})

    def inspect():
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        assert tag in page.locator("body").text_content(), page.url
        assert page.locator("[data-planted], [href^='javascript:'], [href^='data:']").count() == 0, page.url
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            too_wide.append(page.url)

    too_wide, id, asked = [], quote(name), quote(text)
    for address in (
        "/review",
        f"/review/draft{id}",
        f"/review/gone{id}",
        f"/library?query={asked}",
        f"/entry/{id}",
        f"/edit/{id}",
        f"/new?title={asked}&body={asked}&from={asked}",
        "/graph",
        f"/agent?prompt={asked}&file={asked}",
        "/memory",
        "/health",
        f"/entry/{asked}",
    ):
        assert page.goto(address).status == (404 if address == f"/entry/{asked}" else 200), address
        inspect()
    page.goto("/review")
    follow(page, "o")
    edit(page)
    follow(page, "Control+Enter")
    follow(page, "a")
    shows(page, "Published @origin")
    assert elsewhere.asked == [] and too_wide == []


def test_the_language_follows_the_browser_until_one_is_chosen(page, server):
    assert (
        'lang="zh-CN" data-theme'
        in server.send("GET", "/review", headers={"Accept-Language": "zh-CN,zh"}).text
    )
    page.goto("/library?query=money")
    click(page, "中文")
    expect(page.get_by_role("searchbox", name="搜索")).to_have_value("money")


def strings(tree):
    return {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def test_all_that_is_translated_is_in_chinese_and_nothing_else_is():
    chinese = json.loads((FOLDER / "zh.json").read_bytes())
    wanted, written = {*TYPES, *STATES, *RELATIONS, *(each.heading for each in CHECKS.values())}, set()
    wanted.add("it matches the prompt")  # the source builds it from parts
    for path in FOLDER.glob("templates/*.html"):
        tree = Environment().parse(path.read_text("utf-8"))
        written |= {node.value for node in tree.find_all(nodes.Const)}
        calls = (call for call in tree.find_all(nodes.Call) if getattr(call.node, "name", "") == "_")
        wanted |= {call.args[0].value for call in calls if isinstance(call.args[0], nodes.Const)}
    for path in FOLDER.parent.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        written |= strings(tree)
        for call in ast.walk(tree) if path.parent == FOLDER / "pages" or path.stem == "acting" else ():
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("Notice", "done", "Action"):
                wanted |= strings(call.args[0])
    assert wanted - {"", "{cause}"} - set(chinese) == set()
    assert (
        set(chinese) - wanted - {form for text in written for form in (text, str(text).replace("-", " "))}
        == set()
    )
    for english, text in chinese.items():
        assert set(re.findall("{.*?}", text)) == set(re.findall("{.*?}", english)), english
