"""`serve`."""

import os
import secrets

from lorebook.book import Lorebook
from lorebook.cli.command import JSON, Args, argument, command
from lorebook.cli.output import emit, note, say
from lorebook.errors import LorebookError


@command(
    argument("--port", type=int, metavar="N", help="by default 7337, or a free one if that is taken"),
    argument(
        "--cell",
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="a further workspace; may be repeated",
    ),
    JSON,
)
def serve(book: Lorebook, args: Args) -> None:
    from lorebook.web import server

    books = {"default": book}
    for name, _, path in (each.partition("=") for each in args.cell):
        if not path or not name.replace("-", "").replace("_", "").isalnum() or name in books:
            raise LorebookError("Give --cell as NAME=PATH, with a new name of letters, digits and hyphens.")
        books[name] = Lorebook.open(os.path.expanduser(path))
    token = os.environ.get("LOREBOOK_TOKEN", "").strip() or secrets.token_urlsafe(32)

    def announce(address: str, link: str) -> None:
        emit({"url": address, "link": link, "token": token}) if args.json else say(link)
        note("Open that link to sign in. Whoever has it can publish. Ctrl-C stops the server.")

    server.run(books, args.port, token, announce)
