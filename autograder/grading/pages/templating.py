"""The templates of every page, and the filters that they share."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.checking.report import COLOURS, as_html, inline
from autograder.checking.result import Result
from autograder.grading.memo import engine_fingerprint
from autograder.grading.pages.tables import number
from autograder.grading.records.store import Store
from autograder.notebook import lesson_number, lesson_title
from autograder.repair.rebuild import pasted_pictures


def _unfolded(html: str) -> Markup:
    """What is folded would be missing on paper."""
    return Markup(html.replace("<details>", "<details open>"))


def _markdown(text: str, pictures: Mapping[str, Any] | None = None) -> Markup:
    from autograder.grading.markdown import safe_html  # slow to load, and often nothing is new

    return _unfolded(safe_html(text, pictures))


def _report(result: Result) -> Markup:
    return _unfolded(as_html(result))


def _script(name: str) -> Markup:
    return Markup((Path(__file__).with_name("templates") / name).read_text(encoding="utf-8"))


def _script_source(name: str) -> Markup:
    """What lets this script, and no other, run under a page's content security policy."""
    return Markup(f"'sha256-{b64encode(hashlib.sha256(_script(name).encode()).digest()).decode()}'")


def _moment(time: datetime) -> str:
    return f"{time:%a} {time.day} {time:%b %Y, %H:%M %Z}"


def _compiled_templates() -> FileSystemBytecodeCache | None:
    """In a temporary folder that only this user can open, unless another user has taken it."""
    with suppress(RuntimeError, OSError):
        return FileSystemBytecodeCache(pattern=f"{engine_fingerprint()[:16]}-%s.cache")
    return None


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("autograder.grading.pages"),
        bytecode_cache=_compiled_templates(),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(colours=COLOURS, script=_script, script_source=_script_source)
    environment.filters.update(
        number=partial(number, decimals=2),
        lesson_title=cache(lesson_title),
        lesson_number=cache(lambda stem: lesson_number(stem) or stem),
        moment=_moment,
        # These three escape their own text.
        inline=lambda text: Markup(inline(text)),
        report=_report,
        markdown=cache(_markdown),  # for the lessons' own text
    )
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def answer_html(text: str, store: Store, notebook: str) -> Markup:
    """A written answer, with its pictures from the stored notebook that has this digest."""
    path = store.notebook_path(notebook)
    return _markdown(text, pasted_pictures(text, path) if path.is_file() else {})
