"""A quiz as pages to print, a learner after another, and its worked key."""

from collections.abc import Iterator, Sequence
from functools import cache
from html import escape

import numpy as np

from autograder.grading.intake.roster import Enrolled
from autograder.grading.markdown import safe_html
from autograder.notebook import lesson_title, variant_seed
from autograder.spec.paper import PaperExercise, Problem, written
from autograder.spec.variants import variant

_PAGE = """\
<!DOCTYPE html>
<html lang="en-GB">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
@page {{ margin: 16mm; }}
body {{ font: 10.5pt/1.4 system-ui, sans-serif; max-width: 180mm; margin: auto; }}
article {{ break-before: page; }}
section {{ break-inside: avoid; }}
h1 {{ font-size: 15pt; border-bottom: 1px solid; }}
h2 {{ font-size: 11.5pt; margin: 1.2em 0 .3em; }}
h2 small {{ float: right; font-weight: normal; }}
p, ul {{ margin: .4em 0; }}
pre {{ font-size: 8pt; line-height: 1.25; white-space: pre-wrap; margin: .4em 0; }}
math[display=block] {{ margin: .5em 0; }}
/* Brackets grow only with a maths font, which a machine may lack. */
mo:has(+ mtable), mtable + mo {{ display: none; }}
mtable {{ border-inline: 1px solid; border-radius: .4em; margin: 0 .2em; }}
table {{ border-collapse: collapse; margin: .5em 0; }}
th, td {{ border: 1px solid #888; padding: .15em .6em; text-align: left; vertical-align: top; }}
.lines {{ width: 100%; }}
.lines td:first-child {{ width: 36%; }}
.lines td:last-child {{ width: 2.5em; text-align: right; }}
.blank td {{ height: 11mm; }}
.lines small {{ display: block; }}
</style>
{papers}
</html>
"""
_RULES = (
    "Write each line in its box, with your working. Two decimals are enough, unless it says "
    "otherwise. A wrong line is charged once, so carry on from it."
)
_MARKING = "A line also earns its points if it follows from the learner's own lines above it."
_html = cache(safe_html)


def _inline(markdown: str) -> str:
    return _html(markdown).strip().removeprefix("<p>").removesuffix("</p>")


def _on_paper(text: str) -> str:
    return text.replace("math.inf", "∞").replace(" (minus infinity is -∞)", "")


def _worked_cells(problem: Problem) -> Iterator[str]:
    """Each line's answer, its working, and what each known slip would give."""
    lines = problem.solve()
    for step in problem.steps:
        with np.errstate(all="ignore"):
            slips = [f"✗ {written(slip.work(lines))}: {slip.headline}" for slip in step.slips]
        rows = (*step.worked(lines), *map(_on_paper, slips))
        notes = (f"<small>{_inline(row)}</small>" for row in rows)
        yield f"<b>{escape(_on_paper(written(lines[step.name])))}</b>{''.join(notes)}"


def _section(number: int, exercise: PaperExercise, owner: str, is_key: bool) -> str:
    steps = exercise.problem.steps
    cells = _worked_cells(exercise.problem) if is_key else [""] * len(steps)
    rows = (
        f"<tr><td><code>{escape(step.name)}</code>: {escape(_on_paper(step.prompt))}</td>"
        f"<td>{cell}</td><td>{step.points:g}</td></tr>"
        for step, cell in zip(steps, cells, strict=True)
    )
    # Each problem bears the id, in case the sheets come apart.
    return (
        f"<section><h2>{number}. {escape(exercise.title[0].upper() + exercise.title[1:])} "
        f"<small>{escape(owner)}, {exercise.points:g} points</small></h2>"
        f"{_html(exercise.problem.statement)}"
        f'<table class="lines{"" if is_key else " blank"}">{"".join(rows)}</table></section>'
    )


def printed_pages(
    quiz: str, exercises: Sequence[PaperExercise], learners: Sequence[Enrolled], secret: str
) -> tuple[str, str]:
    """The learners' pages and the key. No learner can work out their numbers beforehand."""
    titles = lesson_title(quiz), f"Key to {lesson_title(quiz).lower()}"
    papers: tuple[list[str], list[str]] = [], []
    for learner in learners:
        own = [variant(each, variant_seed(secret, learner.id)) for each in exercises]
        who = escape(f"{learner.name} ({learner.id})" if learner.name else learner.id)
        for is_key, rules in ((False, _RULES), (True, _MARKING)):
            sections = (_section(n, each, learner.id, is_key) for n, each in enumerate(own, 1))
            heading = f"<h1>{titles[is_key]}: {who}</h1><p>{rules}</p>"
            papers[is_key].append(f"<article>{heading}{''.join(sections)}</article>")
    paper, key = (_PAGE.format(title=titles[n], papers="\n".join(papers[n])) for n in (0, 1))
    return paper, key
