"""A report as SARIF, as GitHub annotations, and as text for an agent."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from lorebook import __version__
from lorebook.entry.hidden import reveal
from lorebook.entry.prose import tokens
from lorebook.guard.model import Finding, Report

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def advice(finding: Finding) -> str:
    fix = None if finding.fix is None else finding.fix or "remove it"
    said = {"": finding.message, "Do: ": finding.do, "Fix: ": fix, "Why: ": finding.why}
    return "\n".join(word + text for word, text in said.items() if text)


def for_agent(findings: Sequence[Finding], budget: int) -> str:
    """Each rule's advice is given once, and the first finding whatever it costs."""
    lines: list[str] = []
    advised = set()
    for at, each in enumerate(findings):
        said = advice(each if each.entry not in advised else each._replace(message="", do="", why=""))
        head = f"{each.file}:{each.line} {each.severity} @{each.entry}: `{each.source.strip()[:120]}`"
        text = "\n  ".join([head.replace("\n", " "), *(line[:300] for line in said.split("\n")[:12] if line)])
        budget -= tokens(text)
        if lines and budget < 0:
            return "\n".join([*lines, f"And {len(findings) - at} more; `check` lists them."])
        lines.append(text)
        advised.add(each.entry)
    return "\n".join(lines)


def sarif(report: Report) -> dict[str, Any]:
    rules = {
        each.entry: {
            "id": each.entry,
            "shortDescription": {"text": each.message},
            "help": {"text": f"{each.do} {each.why}".strip() or each.message},
        }
        for each in report.findings
    }
    notes = [
        {
            "level": "warning",
            "message": {"text": _sarif_text(f"Unchecked: {reason}")},
            "locations": [_location(file)],
        }
        for _, file, reason in report.unchecked
    ]
    notes += [
        {"level": "note", "message": {"text": _sarif_text(f"@{e.entry}: {e.source} {e.detail}")}}
        for e in report.evidence
    ]
    run = {
        "tool": {"driver": {"name": "Lorebook", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, report.findings)),
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_text(text: str) -> str:
    """SARIF reads `[text](target)` in a message as a link."""
    return text.replace("](", "\\](") if "](" in text else text


def _artifact(file: str) -> dict[str, str]:
    return {"uri": quote(file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def _location(file: str, **more: Any) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": _artifact(file), **more}}


def _result(finding: Finding) -> dict[str, Any]:
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), finding[2:6], strict=True))
    result = {
        "ruleId": finding.entry,
        "level": "note" if finding.severity == "info" else finding.severity,
        "message": {"text": _sarif_text(advice(finding))},
        "locations": [_location(finding.file, region=region)],
    }
    if finding.fix is None:
        return result
    replacements = [{"deletedRegion": region, "insertedContent": {"text": finding.fix}}]
    change = {"artifactLocation": _artifact(finding.file), "replacements": replacements}
    return result | {"fixes": [{"artifactChanges": [change]}]}


def github(report: Report) -> str:
    lines = []
    for each in report.findings:
        # GitHub takes columns only for an annotation on one line.
        columns = {"col": each.column, "endColumn": each.end_column} if each.line == each.end_line else {}
        place = {
            "file": each.file,
            "line": each.line,
            "endLine": each.end_line,
            **columns,
            "title": each.entry,
        }
        lines.append(_command("notice" if each.severity == "info" else each.severity, advice(each), **place))
    lines += [
        _command("warning", reason, file=file, title="Unchecked") for _, file, reason in report.unchecked
    ]
    for entry, source, _, detail in report.evidence:
        lines.append(_command("notice", f"{source} {detail}. Does @{entry} still hold?", title="Evidence"))
    return "".join(lines)


def _command(level: str, message: str, **properties: object) -> str:
    def escape(text: str) -> str:
        return reveal(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    pairs = (
        f"{name}={escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {','.join(pairs)}::{escape(message)}\n"
