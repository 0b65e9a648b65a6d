"""A result as HTML, which takes its text colour from the page, light or dark."""

import re
from html import escape

from autograder.checking.result import EXAMPLE_TITLE, Comparison, Grid, Result, mark_labels, title

COLOURS = {"passed": "#009E73", "partial": "#E69F00", "failed": "#D55E00", "not_started": "#888888"}


def inline(text: str) -> str:
    """Escape text, and set what stands between backticks as code."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))


def card(colour: str, parts: list[str]) -> str:
    # The classes keep MathJax away from any dollar signs in the learner's own text.
    style = f"border-left:4px solid {colour};background:{colour}14;padding:8px 12px;line-height:1.5"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


def as_html(result: Result) -> str:
    parts = [f"<div><b>{escape(title(result))}</b></div>"]
    if marks := mark_labels(result):
        # A line may break between marks, but not between a sign and its name.
        whole = (f'<span style="white-space:nowrap">{escape(mark)}</span>' for mark in marks)
        parts.append(f"<div>{'&emsp;'.join(whole)}</div>")
    if result.headline:
        weight = "bold" if result.started else "normal"
        style = f"margin-top:6px;font-weight:{weight}"
        parts.append(f'<div style="{style}">{inline(result.headline)}</div>')
    parts += [f"<div>{inline(line)}</div>" for line in result.evidence]
    if result.comparison:
        parts.append(_html_grids(result.comparison))
    if result.nudge:
        parts.append(f'<div style="margin-top:6px">{inline(result.nudge)}</div>')
    if result.location:
        lines = "".join(f"<div>{inline(line)}</div>" for line in result.location)
        parts.append(f'<div style="margin-top:6px">{lines}</div>')
    if result.example:
        text = escape("\n".join(result.example))
        style = "margin:4px 0 4px 12px;background:none;line-height:1.3"
        parts.append(f'<div style="margin-top:6px">{EXAMPLE_TITLE}</div>')
        parts.append(f'<pre style="{style}">{text}</pre><div>{inline(result.how_to_try)}</div>')
    parts += [f'<div style="margin-top:6px"><b>Note:</b> {inline(a)}</div>' for a in result.advice]
    if result.printed:
        printed = f"<pre>{escape(result.printed)}</pre>"
        parts.append(f"<details><summary>Your code printed</summary>{printed}</details>")
    return card(COLOURS[result.status], parts)


def _html_grids(comparison: Comparison) -> str:
    largest = max(abs(value) for row in comparison.expected for value in row) or 1.0

    def cell(value: float, expected: float) -> str:
        rgb = "0,114,178" if value >= 0 else "230,159,0"
        colour = f"rgba({rgb},{min(abs(value) / largest, 1):.2f})"
        style = (
            "display:inline-block;vertical-align:top;width:18px;height:18px;line-height:18px;"
            f"text-align:center;border:1px solid #8886;background:{colour}"
        )
        return f'<span title="{value:g}" style="{style}">{"" if value == expected else "×"}</span>'

    def picture(caption: str, grid: Grid) -> str:
        rows = zip(grid, comparison.expected, strict=True)
        lines = "".join(f"<div>{''.join(map(cell, row, right))}</div>" for row, right in rows)
        style = "display:inline-block;margin:6px 24px 0 0"
        return f'<div style="{style}">{caption}<div style="line-height:1px">{lines}</div></div>'

    down, across = map(escape, comparison.axes)
    pictures = picture("expected", comparison.expected) + picture("yours", comparison.theirs)
    return f"<div>{pictures}</div><div><small>{down} down, {across} across; × differs</small></div>"
