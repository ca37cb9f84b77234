"""The validator: fields and content, then what only the repository can tell."""

from collections.abc import Iterator

from lorebook.code import sources
from lorebook.entry import validate
from lorebook.entry.model import Entry
from lorebook.entry.spec import Writer
from lorebook.entry.validate import Issue, issue
from lorebook.recall.verification import Sources


def check(entry: Entry, code: Sources, writer: Writer) -> list[Issue]:
    return [
        *validate.check_fields(entry, writer),
        *validate.check_content(entry, writer),
        *_check_sources(entry, code, writer),
        *check_guards(entry, writer),
    ]


def errors(issues: list[Issue]) -> list[str]:
    return [each.message for each in issues if each.severity == "error"]


def sources_found(entry: Entry, code: Sources) -> int:
    return sum(not code.fault(source) for source in sources.in_repository(entry.items("sources")))


def _check_sources(entry: Entry, code: Sources, writer: Writer) -> Iterator[Issue]:
    advice = "Cite a path from the repository's root, as path, path#Symbol or path:10-20."
    cited = sources.in_repository(entry.items("sources"))
    for source in cited:
        if fault := code.fault(source):
            yield issue(writer, "source", f"The source `{source}` {fault}. {advice}")
    if (
        entry.items("sources")
        and not cited
        and writer == "agent"
        and entry.kind != "fact"
        and "distilled_from" not in entry.relations
    ):
        yield Issue(
            "error", "source", f"A web address cannot be checked; add a file that shows this. {advice}"
        )


def check_guards(entry: Entry, writer: Writer) -> Iterator[Issue]:
    for number, spec in enumerate(entry.fields.get("guards", ()), 1):
        from lorebook.guard.compiler import compile_guard

        guard, fault = compile_guard(spec, entry)
        if fault:
            yield Issue(
                "warning" if guard and writer == "person" else "error", "guard", f"Guard {number}: {fault}."
            )
        if not spec.get("bad") or not spec.get("good"):
            yield issue(
                writer,
                "guard",
                f"Guard {number}: add `bad` code that it must flag and `good` code that it must not.",
            )
