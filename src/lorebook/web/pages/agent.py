"""What the agent sees."""

from starlette.responses import Response

from lorebook.delivery.hosts import HOSTS
from lorebook.errors import LorebookError
from lorebook.web.pages.visit import Visit, failed


def show(visit: Visit) -> Response:
    book = visit.book
    host = visit["host"] or next(iter(book.project.config.agents), "claude-code")
    try:
        file = visit["file"].strip() and book.project.within(visit["file"].strip())
        return visit.show("agent", hosts=HOSTS, host=host, preview=book.preview(host, file, visit["prompt"]))
    except LorebookError as error:
        return visit.show("agent", failed(error), status=400, hosts=HOSTS, host=host, preview=None)
