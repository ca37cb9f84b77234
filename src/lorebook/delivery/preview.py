"""What a host would be given, what would be left out, and why. Nothing is recorded."""

from typing import NamedTuple

from lorebook.delivery import hosts
from lorebook.delivery.conversation import Conversation
from lorebook.delivery.events import framed
from lorebook.delivery.selection import Choice, Selector
from lorebook.entry import generated
from lorebook.entry.model import Entry
from lorebook.entry.prose import tokens
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.standing import Standing


class Part(NamedTuple):
    moment: str
    text: str
    tokens: int
    budget: int | None


class Preview(NamedTuple):
    agent: str
    parts: list[Part]
    choices: list[Choice]


def run(catalog: Catalog, host: str, file: str, prompt: str) -> Preview:
    selector = Selector(catalog, hosts.check_host(host), Conversation(catalog, None))
    selector.refresh()
    found = selector.matching([catalog.project.relative(file)], "") if file else []
    parts = [
        Part(name, text, tokens(text), None) for name, text in _from_files(selector, found).items() if text
    ]
    if host == "windsurf":
        lacking = [each for each in found if not selector.loaded.path_rule(each.entry)]
        selector.choices += [
            Choice(each.id, "tool", False, "it has no rule file, and this host no hooks") for each in lacking
        ]
    else:
        texts = {
            moment: framed(text) for moment, text in _from_hooks(selector, found, prompt).items() if text
        }
        parts += [Part(moment, text, tokens(text), selector.budget(moment)) for moment, text in texts.items()]
    return Preview(host, parts, selector.choices)


def _from_files(selector: Selector, found: list[Record]) -> dict[str, str]:
    loaded = selector.loaded
    block = generated.block_in(hosts.read(loaded.root, "AGENTS.md")) if loaded.agents_file else ""
    rules = filter(None, (loaded.path_rule(each.entry) for each in found))
    return {"AGENTS.md": block.strip()} | {name: hosts.read(loaded.root, name).strip() for name in rules}


def _from_hooks(selector: Selector, found: list[Record], prompt: str) -> dict[str, str]:
    texts = {"start": selector.start(), "prompt": selector.for_text(prompt, "prompt") if prompt else ""}
    held = selector.must_read(found)
    rest = selector.for_tool([each for each in found if not (held and each.entry.fields.get("must_read"))])
    return texts | {"tool": "\n\n".join(filter(None, [held, rest]))}


def for_file(catalog: Catalog, path: str) -> list[tuple[Entry, str]]:
    catalog.published.refresh()
    found = Selector(catalog, "", Conversation(catalog, None)).matching([catalog.project.relative(path)], "")
    standing = Standing(catalog)
    return [(record.entry, standing.label(record)) for record in found]
