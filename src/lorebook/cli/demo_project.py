"""The sample project that `demo` plays on."""

FILES = {
    "AGENTS.md": """\
# Agent guide

## Amounts of money are whole cents

Never hold a price in a float. Use `int` cents, and format only at the edge, with `money.show`.

## Schema changes go in two steps

Add a column as nullable and deploy. Backfill it, then add the constraint in a second migration.
The orders table is too large to lock.
""",
    ".cursor/rules/tests.mdc": """\
---
description: How tests deal with time
globs: tests/**/*.py
---
# Freeze the clock in tests

Use the `clock` fixture. Never sleep, and never read the real time.
""",
    "src/net/client.py": '''\
import requests


class Client:
    """Outbound HTTP, always with a timeout."""

    def get(self, url):
        return requests.get(url, timeout=5)


client = Client()
''',
    "src/checkout.py": """\
from net.client import client


def stock(sku):
    return client.get(f"https://stock.example/{sku}").json()
""",
}

LESSON: dict[str, object] = {
    "title": "Send HTTP through net.client",
    "type": "principle",
    "description": "Outbound HTTP goes through net.client, which adds a timeout.",
    "when": "Calling another service over HTTP",
    "do": "Use client.get from net.client",
    "dont": "Call requests directly",
    "why": "A bare call has no timeout",
    "body": "A call made straight through requests waits for ever when the other side stalls. Every checkout "
    "worker can end up blocked on one slow service, so that no orders are taken until they are restarted.",
    "triggers": ["ReadTimeout"],
    "paths": ["src/**/*.py"],
    "sources": ["src/net/client.py#Client"],
    "confidence": 0.9,
    "guards": [
        {
            "language": "python",
            "pattern": "requests.get($$$ARGS)",
            "fix": "client.get($$$ARGS)",
            "severity": "error",
            "except": ["src/net/**"],
            "bad": "requests.get(url)",
            "good": "client.get(url)",
        }
    ],
}


SLIP = """\
import requests

from net.client import client


def tax_rate(region):
    return requests.get(f"https://tax.example/{region}").json()
"""


AGENTS_RECEIPT = """\
from datetime import UTC, datetime


def receipt(order):
    return {"order": order.id, "at": datetime.utcnow()}
"""
PERSONS_RECEIPT = AGENTS_RECEIPT.replace("utcnow()", "now(UTC)")
REFUND = """\
from datetime import UTC, datetime


def can_refund(order):
    return (datetime.utcnow() - order.paid_at).days < 30
"""
