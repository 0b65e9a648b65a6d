"""How often the similarity report flags independent answers and catches copies, and its time.

Run from the repository's root: python -m benchmarks.similarity

The independent answers are those of tests/answers/, which are model-written.
"""

import ast
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping
from importlib import import_module
from math import comb

from autograder.exercises import CURRICULUM
from autograder.grading.similarity import REFERENCE, Similarity
from autograder.masters import Master, builtin_masters
from autograder.spec.exercise import CodeExercise
from autograder.work import Work

Answers = dict[str, str]
Pool = dict[str, list[str]]  # by exercise; the first is the published answer
ROUNDS = 20


def pool_of(lesson: str) -> Pool:
    right = import_module(f"tests.answers.lesson{lesson[:2]}").RIGHT
    return {
        each.id: [each.source, *right[each.id]]
        for each in CURRICULUM.lesson(lesson).exercises
        if isinstance(each, CodeExercise)
    }


def renamed(source: str, rng: random.Random) -> str:
    """Other names for the variables, another layout and no comments."""
    tree = ast.parse(source)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    new = {n.id: f"name_{rng.randrange(10**6)}" for n in names if isinstance(n.ctx, ast.Store)}
    for node in names:
        node.id = new.get(node.id, node.id)
    return ast.unparse(tree)


def _with_line(line: str) -> Callable[[str, random.Random], str]:
    def disguise(source: str, rng: random.Random) -> str:
        tree = ast.parse(renamed(source, rng))
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                node.body.insert(rng.randrange(len(node.body)), ast.parse(line).body[0])
        return ast.unparse(tree)

    return disguise


def swapped(source: str, rng: random.Random) -> str:
    """The operands of every sum and product change places."""
    tree = ast.parse(renamed(source, rng))
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
            node.left, node.right = node.right, node.left
    return ast.unparse(tree)


DISGUISES: dict[str, Callable[[str, random.Random], str]] = {
    "renamed and laid out afresh": renamed,
    "renamed, with prints added": _with_line("print('checking', 1)"),
    "renamed, with idle lines added": _with_line("unused = len([0, 1])"),
    "renamed, with operands swapped": swapped,
}


def flagged(master: Master, learners: Mapping[str, Answers]) -> set[tuple[str, str]]:
    similarity = Similarity({master.stem: master})
    for student, answers in learners.items():
        similarity.add(student, Work(master.stem, (), answers, {}))
    return {(pair.first, pair.second) for pair in similarity.pairs()}


def independent_class(pool: Pool, rng: random.Random) -> dict[str, Answers]:
    """As many learners as there are different answers, so that no answer is used twice."""
    size = min(len(sources) for sources in pool.values()) - 1
    drawn = {key: rng.sample(sources[1:], size) for key, sources in pool.items()}
    return {f"learner-{n}": {key: drawn[key][n] for key in pool} for n in range(size)}


def large_class(pool: Pool, size: int, rng: random.Random) -> dict[str, Answers]:
    """No two answers have the same text, but each is one of the few in the pool."""
    return {
        f"learner-{n}": {key: f"{rng.choice(sources)}\n# {n}" for key, sources in pool.items()}
        for n in range(size)
    }


def count_flags(master: Master, pool: Pool, tried: Counter[str], found: Counter[str]) -> None:
    def record(row: str, hits: int, out_of: int = 1) -> None:
        found[row] += hits
        tried[row] += out_of

    for seed in range(ROUNDS):
        rng = random.Random(seed)
        learners = independent_class(pool, rng)
        pairs = flagged(master, learners)
        with_reference = sum(second == REFERENCE for _, second in pairs)
        record("independent pairs", len(pairs) - with_reference, comb(len(learners), 2))
        record("independent, against the reference", with_reference, len(learners))
        original = learners["learner-0"]
        for name, disguise in DISGUISES.items():
            copy = {key: disguise(source, rng) for key, source in original.items()}
            pairs = flagged(master, learners | {"x": copy})
            record(f"a lesson copied: {name}", ("learner-0", "x") in pairs)
        one = rng.choice(list(pool))
        pairs = flagged(master, learners | {"x": {one: renamed(original[one], rng)}})
        record("one answer copied: renamed", ("learner-0", "x") in pairs)
        published = {key: renamed(sources[0], rng) for key, sources in pool.items()}
        pairs = flagged(master, learners | {"x": published})
        record("the reference copied: renamed", ("x", REFERENCE) in pairs)


def main() -> None:
    masters = builtin_masters()
    pools = {stem: pool_of(stem) for stem in masters}
    tried: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for stem, master in masters.items():
        count_flags(master, pools[stem], tried, found)
    print(f"Flagged, over {len(masters)} lessons and {ROUNDS} draws of each:")
    for row, count in tried.items():
        print(f"  {row:<50} {found[row]:>5} of {count:<5} {found[row] / count:6.1%}")

    longest = max(pools, key=lambda stem: sum(len(each[0]) for each in pools[stem].values()))
    for stem in dict.fromkeys([next(iter(masters)), longest]):
        for size in (100, 1000):
            learners = large_class(pools[stem], size, random.Random(0))
            start = time.process_time()
            pairs = flagged(masters[stem], learners)
            seconds = time.process_time() - start
            print(f"{stem}, {size} learners: {seconds:.2f} s of CPU, {len(pairs)} pairs listed")


if __name__ == "__main__":
    main()
