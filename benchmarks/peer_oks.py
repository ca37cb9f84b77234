"""Runs queries through Open Knowledge Studio's default backend. Start it with that package's interpreter.

It reads [corpus, queries] as JSON on stdin, and prints the ids recalled for each query.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

corpus, queries = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as folder:
    os.environ.update(OKS_ROOT=folder, HOME=folder)
    pages = Path(folder, "wiki/computing/concepts")
    pages.mkdir(parents=True)
    for number, row in enumerate(corpus):
        # Its reader cuts a file at any three dashes, so the title is kept free of them.
        title = json.dumps(row["title"].replace("---", "-"))
        header = f"---\ntitle: {title}\ntype: concept\narea: computing\nstatus: active\n---\n"
        (pages / f"d{number}.md").write_text(header + row["text"], "utf-8")

    from knowledge_studio.search import get_backend

    # `oks recall` keeps this backend's order, but parses every page again for each query.
    backend = get_backend("fts5", root=Path(folder))
    backend.search("first")
    backend._maybe_reindex = lambda: None
    results = []
    for query in queries:
        try:
            results.append([corpus[int(hit.slug[1:])]["_id"] for hit in backend.search(query, limit=10)])
        except Exception as error:  # some queries crash it, and count as finding nothing
            print(f"oks failed on a query: {error}", file=sys.stderr)
            results.append([])
print(json.dumps(results))
