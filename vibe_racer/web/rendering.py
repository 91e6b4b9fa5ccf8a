"""The templates. Whatever text they print is escaped and has its secrets masked, without their asking."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from vibe_racer.text import plural
from vibe_racer.web import inert, markdown


def _printed(value: object) -> object:
    if isinstance(value, Markup | int | jinja2.Undefined):
        return value
    return inert.shown(str(value))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        auto_reload=False,
        finalize=_printed,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plural"] = plural
    environment.filters["usd"] = "${:,.2f}".format
    environment.filters["with_code"] = markdown.with_code
    return environment


def text(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def html(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(text(template, **values), status)
