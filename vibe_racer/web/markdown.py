"""A document as HTML in which nothing that its author wrote can act: no HTML, no image, no odd link.

No word of its source is left out, since the reader approves all of it.
Each paragraph, heading, row and code block carries its line in the file, by which comments find it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from vibe_racer.documents import blocks
from vibe_racer.web import inert, table_rule

# A slot's place in the text. `inert.visible` takes these two characters out of what an author wrote.
_SLOT = re.compile("\ufdd0(\\d+)\ufdd1")
_BOX = re.compile(r"\[([ xX])\] ")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.I)
_PLACES = ("paragraph_open", "heading_open", "tr_open", "fence", "code_block")
_CLOSERS = {"paragraph_open": "paragraph_close", "heading_open": "heading_close", "tr_open": "tr_close"}
_TOP_HEADING = 3  # the page's own headings come first
_DEEPEST_HEADING = 6


@dataclass(frozen=True)
class Mark:
    """What a revision did at one place."""

    style: str
    """`added`, `changed`, or empty if the place only stands next to something that was removed."""
    details: Markup = field(default_factory=Markup)


def slot(number: int) -> str:
    """To put in a line, where a field of a form is to stand."""
    return f"\ufdd0{number}\ufdd1"


def _message_part(part: str, is_code: bool) -> Markup:
    if is_code:
        return Markup("<code>{}</code>").format(part)
    words = re.split(r"(\s+)", part)
    return Markup().join(_test_id(word) if "::" in word else word for word in words)


def _test_id(word: str) -> Markup:
    """It is long, and reads best if it wraps between its parts."""
    return Markup("<samp>{}</samp>").format(Markup("<wbr>").join(re.split(r"(?<=::)|(?<=[_/])", word)))


def with_code(text: str) -> Markup:
    """One of our own messages, in which only `code` and the names of tests are marked up."""
    parts = _CODE_SPAN.split(inert.shown(text))
    return Markup().join(_message_part(part, index % 2 == 1) for index, part in enumerate(parts))


def _text(_: RendererHTML, tokens: Sequence[Token], index: int, __: object, env: dict[str, Any]) -> str:
    slots: dict[int, Markup] = env["slots"]
    parts = _SLOT.split(tokens[index].content)
    # An entity such as `&#x202E;` has become its character only now.
    return "".join(
        slots.pop(int(part), "") if n % 2 else escape(inert.visible(part)) for n, part in enumerate(parts)
    )


def _destination(token: Token, attribute: str) -> str:
    """A link's or an image's address, and its title."""
    address = _PARSER.normalizeLinkText(str(token.attrs[attribute]))
    title = token.attrs.get("title")
    return inert.visible(_SLOT.sub("", f'{address} "{title}"' if title else address))


def _image(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    token = tokens[index]
    return Markup('<span class="image">Image, not loaded: {} ({})</span>').format(
        token.content, _destination(token, "src")
    )


def _link_open(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    target = str(tokens[index].attrs["href"])
    if not _WEB_ADDRESS.match(target):
        return Markup('<a class="dead" title="{}">').format(target)
    return Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">').format(target)


def _link_close(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    opening = next(tokens[n] for n in reversed(range(index)) if tokens[n].type == "link_open")
    destination = _destination(opening, "href")
    if opening.markup == "autolink" or destination in ("", tokens[index - 1].content):
        return "</a>"
    return Markup('</a> <span class="unfolded">({})</span>').format(destination)


def _code(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    token = tokens[index]
    label = (
        Markup('<span class="unfolded">{}\n</span>').format(token.info.strip()) if token.info.strip() else ""
    )
    return f"<pre{RendererHTML.renderAttrs(token)}>{label}<code>{escape(token.content)}</code></pre>\n"


def _constant(html: str) -> Callable[..., str]:
    return lambda *_: html


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * blocks.MAX_DEPTH + 10})
    parser.enable(["table", "strikethrough"])
    parser.block.ruler.at("table", table_rule.whole_table, {"alt": ["paragraph", "reference"]})
    parser.disable("reference")  # a definition would be text that the reader approves without seeing it
    rules: dict[str, Callable[..., str]] = {
        "text": _text,
        "image": _image,
        "link_open": _link_open,
        "link_close": _link_close,
        "fence": _code,
        "code_block": _code,
        "table_open": _constant('<div class="table" tabindex="0"><table>'),
        "table_close": _constant("</table></div>"),
    }
    for name, rule in rules.items():
        # As a plain string: adding Markup to the renderer's text would escape that text.
        parser.add_render_rule(name, lambda *arguments, rule=rule: str(rule(*arguments)))
    return parser


_PARSER = _parser()
_BLOCK_PARSER = _parser().disable(["inline", "text_join"])
# A parser builds its tables at its first use, and a second thread would meanwhile find them half filled.
_PARSER.parse("*a*")
_BLOCK_PARSER.parse("a")
blocks.parse(["a"])


def places(lines: list[str]) -> dict[int, str]:
    """The source of each paragraph, heading, row and code block, by its first line."""
    spans = (token.map for token in _BLOCK_PARSER.parse("\n".join(lines)) if token.type in _PLACES)
    return {span[0]: "\n".join(lines[span[0] : span[1]]).strip() for span in spans if span}


def _ours(html: str, kind: str = "html_block") -> Token:
    """With HTML switched off, the parser never makes such a token itself."""
    return Token(kind, "", 0, content=html)


def _draw_box(inline: Token) -> None:
    """A checkbox that is not the operator's to tick now."""
    if inline.children and (box := _BOX.match(inline.children[0].content)):
        inline.children[0].content = inline.children[0].content[box.end() :]
        state = "" if box[1] == " " else " checked"
        inline.children.insert(0, _ours(f'<input type="checkbox" disabled{state}> ', "html_inline"))


def _restyle(token: Token) -> None:
    token.hidden = False  # the paragraphs of a tight list are places too
    if token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + _TOP_HEADING - 1, _DEEPEST_HEADING)}"
    if alignment := token.attrs.pop("style", None):  # the content policy allows no inline style
        token.attrs["class"] = str(alignment).removeprefix("text-align:")
    if token.type == "inline":
        _draw_box(token)


def _dressed(tokens: list[Token], marks: dict[int, Mark]) -> list[Token]:
    """With lines and marks on the places. The marks that are used are taken out of `marks`."""
    result = []
    details = Markup()
    closer = None
    for token in tokens:
        _restyle(token)
        result.append(token)
        if token.type in _PLACES and token.map:
            mark = marks.pop(token.map[0], Mark(""))
            token.attrs["data-line"] = token.map[0] + 1
            if mark.style:
                token.attrs["class"] = mark.style
            details = mark.details
            closer = _CLOSERS.get(token.type, token.type)
        if token.type == closer and details:
            if closer == "tr_close":
                details = Markup('<tr class="aside"><td colspan="100">{}</td></tr>').format(details)
            result.append(_ours(str(details)))
            details = Markup()
    return result


def _fold(tokens: list[Token], line: int) -> None:
    """Fold the section whose heading is at `line`."""
    headings = [n for n, token in enumerate(tokens) if token.type == "heading_open" and token.level == 0]
    start = next((n for n in headings if tokens[n].attrs["data-line"] == line + 1), None)
    if start is None:
        return
    end = next((n for n in headings if n > start and tokens[n].tag <= tokens[start].tag), len(tokens))
    tokens.insert(end, _ours("</details>"))
    tokens.insert(start + 3, _ours("</summary>"))  # after the heading's text and its closing
    tokens.insert(start, _ours('<details class="appendix"><summary>'))


def render(
    lines: list[str], slots: Mapping[int, Markup], marks: Mapping[int, Mark], folded: int | None = None
) -> Markup:
    """`lines` are from `inert.shown_lines`, and `marks` are by line. No slot and no mark is ever left out."""
    env: dict[str, Any] = {"slots": dict(slots)}
    unused_marks = dict(marks)
    tokens = _dressed(_PARSER.parse("\n".join(lines)), unused_marks)
    if folded is not None:
        _fold(tokens, folded)
    html = _SLOT.sub("", _PARSER.renderer.render(tokens, _PARSER.options, env))
    leftovers = [*env["slots"].values(), *(mark.details for mark in unused_marks.values())]
    return Markup(html + "".join(f"<div>{item}</div>" for item in leftovers if item))
