"""A learner's Markdown as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.notebook import WRITTEN_STUB, lookup

# Past these, text is shown as it was typed. Pasted pictures do not count.
MAX_CHARACTERS = 20_000
MAX_FORMULA_CHARACTERS = 2_000
MAX_PICTURES = 20

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_PICTURE = re.compile(rf"data:(?:{'|'.join(_PICTURE_TYPES)});base64,[A-Za-z0-9+/=]+")
_ATTACHMENT = "attachment:"
# HTML that may be typed. Anything else, such as <pad>, <s> or a<b and c>d, is text.
_TYPED_TAGS = {
    *("a", "b", "br", "code", "del", "details", "div", "em", "font", "hr", "i", "img", "li"),
    *("ol", "p", "pre", "span", "strong", "sub", "summary", "sup", "u", "ul", "center"),
    *("table", "tbody", "td", "th", "thead", "tr", "blockquote", *(f"h{n}" for n in range(1, 7))),
}
_MATHML_TAGS = {
    *("math", "menclose", "merror", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom"),
    *("mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd"),
    *("mtext", "mtr", "munder", "munderover"),
}
# None that sets a size or a place, with which a formula could cover the page around it.
_MATHML_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness"),
    *("mathvariant", "movablelimits", "notation", "stretchy", "width", "alttext"),
}
_TAG = re.compile(r"""</?(\w+)(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'>]+))*\s*/?>""")
_SOURCE = re.compile(r"""\bsrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_FORMULAS = ("math_inline", "math_inline_double", "math_block", "amsmath")
_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|DeclareMathOperator)")


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if _PICTURE.fullmatch(value) else None
    if name == "href":
        return value if value.lower().startswith(("https://", "http://", "mailto:")) else None
    return value if name != "width" or re.fullmatch(r"[0-3](\.\d+)?em", value) else None


_CLEANER = nh3.Cleaner(
    tags=_TYPED_TAGS | _MATHML_TAGS | {"s"},
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}}
    | dict.fromkeys(_MATHML_TAGS, _MATHML_ATTRIBUTES),
    attribute_filter=_attribute,
    url_schemes={"https", "http", "mailto", "data"},
    set_tag_attribute_values={"img": {"style": "max-width: 100%"}},
)


def _formula(tex: str, display: str) -> str:
    """MathML, which browsers draw themselves; or the TeX as typed, if it cannot be converted."""
    # A few macros that call each other can grow without bound.
    if len(tex) <= MAX_FORMULA_CHARACTERS and not _MACRO.search(tex):
        try:
            known = tex.replace("{aligned}", "{align*}")  # the name that the converter has for it
            formula = convert_to_element(known, display=display)
            formula.set("alttext", tex)
            markup = tostring(formula, encoding="unicode")
            return re.sub(r"&amp;(#x\w+;)", r"&\1", markup)  # it spells symbols as references
        except Exception:  # the converter's errors have no common class
            pass
    return f"<code>{escape(tex)}</code>"


def _picture(address: str, alt: str, pictures: dict[str, Any]) -> str:
    name = address.removeprefix(_ATTACHMENT)
    for key in (name, unquote(name)):
        for kind in _PICTURE_TYPES:
            data = lookup(pictures["attached"], key, kind)
            data = "".join(map(str, data)) if isinstance(data, list) else data
            if isinstance(data, str) and pictures["shown"] < MAX_PICTURES:
                pictures["shown"] += 1
                source = escape(f"data:{kind};base64,{''.join(data.split())}")
                return f'<img src="{source}" alt="{escape(alt or "Pasted picture")}">'
    return f"<em>[picture not shown: {escape(address[:200])}]</em>"


def _render(_: object, tokens: Sequence[Token], place: int, __: object, env: dict[str, Any]) -> str:
    token = tokens[place]
    if token.type == "image":
        return _picture(str(token.attrs["src"]), token.content, env)
    if token.type in _FORMULAS:
        return _formula(token.content, "inline" if token.type == "math_inline" else "block")
    tag = _TAG.fullmatch(token.content)
    if not tag or tag[1].lower() not in _TYPED_TAGS:
        return escape(token.content)
    if tag[1].lower() == "img":
        source = _SOURCE.search(token.content)
        return _picture("".join(source.groups("")) if source else "", "", env)
    return token.content


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # A lone = in a formula would make a heading of the line above it.
    parser.disable(["html_block", "lheading"]).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    for kind in ("image", "html_inline", *_FORMULAS):
        parser.add_render_rule(kind, _render)
    return parser


@lru_cache(maxsize=2048)  # an answer is shown in the formgrader and in the feedback
def _without_pictures(text: str) -> str:
    return _html(text, {})


def _html(text: str, attached: dict[str, Any]) -> str:
    return _CLEANER.clean(_parser().render(text, {"attached": attached, "shown": 0}))


def safe_html(markdown: str, attachments: Mapping[str, Any] | None = None) -> str:
    """HTML that any page may hold. `attachments` is a notebook cell's: name -> type -> base64."""
    attached = dict(attachments or {})

    def attach(picture: re.Match[str]) -> str:
        kind, _, data = picture[0].removeprefix("data:").partition(";base64,")
        attached[name := f"pasted-{picture.start()}"] = {kind: data}
        return _ATTACHMENT + name

    # Colab pastes a picture into the text itself, which the parser would read letter by letter.
    text = _PICTURE.sub(attach, markdown.encode("utf-8", "replace").decode("utf-8"))
    if len(text) > MAX_CHARACTERS:
        return f'<pre style="white-space: pre-wrap">{escape(text)}</pre>'
    return _html(text, attached) if attached else _without_pictures(text)


def make_cell_safe(cell: dict[str, Any]) -> None:
    """Replace a cell's text by its safe HTML, in a form that nbconvert and MathJax leave alone."""
    if cell["source"] == WRITTEN_STUB:
        return  # nbgrader knows an unanswered question by its checksum
    html = safe_html("".join(cell["source"]), cell.pop("attachments", None))
    # An empty line would end the block of HTML, and what follows would be Markdown again.
    one_line = html.strip().replace("\r", "").replace("\n", "&#10;")
    cell["source"] = f'<div class="tex2jax_ignore mathjax_ignore">{one_line}</div>'
