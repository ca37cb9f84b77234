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
    selector, root = (
        Selector(catalog, hosts.check_host(host), Conversation(catalog, None)),
        catalog.project.root,
    )
    catalog.published.refresh()
    texts = {
        "AGENTS.md": generated.block_in(hosts.read(root, "AGENTS.md")).strip()
        if selector.loaded.agents_file
        else ""
    }
    found = selector.matching([catalog.project.relative(file)], "") if file else []
    texts |= {
        name: hosts.read(root, name).strip()
        for each in found
        if (name := selector.loaded.path_rule(each.entry))
    }
    if host == "windsurf":
        lacking = [each for each in found if not selector.loaded.path_rule(each.entry)]
        selector.choices += [
            Choice(each.id, "tool", False, "it has no rule file, and this host no hooks") for each in lacking
        ]
    else:
        texts["start"] = selector.start()
        texts["prompt"] = selector.for_text(prompt, "prompt") if prompt else ""
        held = selector.must_read(found)
        rest = selector.for_tool(
            [each for each in found if not (held and each.entry.fields.get("must_read"))]
        )
        texts["tool"] = "\n\n".join(filter(None, [held, rest]))
    budgets = catalog.project.config.budgets
    texts |= {name: framed(text) for name, text in texts.items() if text and name in budgets}
    parts = [
        Part(name, text, tokens(text), selector.budget(name) if name in budgets else None)
        for name, text in texts.items()
        if text
    ]
    return Preview(host, parts, selector.choices)


def for_file(catalog: Catalog, path: str) -> list[tuple[Entry, str]]:
    catalog.published.refresh()
    found = Selector(catalog, "", Conversation(catalog, None)).matching([catalog.project.relative(path)], "")
    standing = Standing(catalog)
    return [(record.entry, standing.label(record)) for record in found]
