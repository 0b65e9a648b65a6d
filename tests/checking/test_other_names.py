"""A module that is right but for its names."""

import random
import re

import pytest
import torch

from autograder import check, mine
from autograder.authoring.proof import verdict
from autograder.checking.seeds import SECRET_VARIABLE
from autograder.exercises import CURRICULUM
from autograder.grading.run.jobs import Job, preload_for
from autograder.grading.run.pool import run_here
from autograder.masters import builtin_masters
from autograder.notebook import SETUP_TAG
from autograder.sandbox.confinement import unavailable
from autograder.sandbox.settings import Limits, SandboxSettings
from autograder.spec.exercise import CodeExercise
from autograder.work import Snippet

MODULES = [
    exercise
    for exercise in CURRICULUM.exercises()
    if isinstance(exercise, CodeExercise) and isinstance(exercise.reference, type)
    if exercise.id != "BlankPageGPT"  # whose names are free
]


def renamed(source, **names):
    for old, new in names.items():
        source = re.sub(rf"""(self\.|register_buffer\(["']){old}\b""", rf"\g<1>{new}", source)
    return source


def result_of(name, source):
    exercise = CURRICULUM.find(name)
    return verdict(exercise, exercise.define(source))


@pytest.mark.parametrize("exercise", MODULES, ids=lambda exercise: exercise.id)
def test_every_module_keeps_three_quarters_under_meaningless_names(exercise):
    members = sorted(set(re.findall(r"""(?:self\.|buffer\(")(\w+)(?: =|",)""", exercise.source)))
    random.Random(0).shuffle(members)
    source = renamed(exercise.source, **{name: f"m{i}" for i, name in enumerate(members)})
    result = result_of(exercise.id, source)
    assert (result.score, result.max_score) == (0.75 * exercise.points, exercise.points), result
    assert "right, except for its names" in result.headline
    told = dict(re.findall(r"Rename `(\w+)` to `(\w+)`", str(result)))
    assert result_of(exercise.id, renamed(source, **told)).passed


def test_it_is_told_what_to_rename_and_is_not_handed_on(monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, "known only to the instructor")
    exercise = CURRICULUM.find("LayerNorm")
    answer = exercise.define(renamed(exercise.source, weight="gamma", bias="beta"))
    result = check("LayerNorm", answer)
    assert result.score == 3
    assert result.evidence == ("Rename `gamma` to `weight`.", "Rename `beta` to `bias`.")
    assert mine("LayerNorm") is exercise.reference


def test_layers_of_one_shape_are_told_apart_by_what_they_do():
    source = CURRICULUM.find("MultiHeadAttention").source
    source = source.replace("self.q_proj =", "self.x =").replace("self.out_proj =", "self.q_proj =")
    source = source.replace("self.x =", "self.out_proj =")
    source = renamed(source, q_proj="c", k_proj="d", v_proj="a", out_proj="b")
    result = result_of("MultiHeadAttention", source)
    assert result.score == 3 and "Rename `a` to `v_proj`." in result.evidence


def test_a_sequential_stands_for_separate_layers():
    source = """
class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(d_model, d_ff), nn.Linear(d_ff, d_model))
        self.f = activation
    def forward(self, x):
        return self.net[1](self.f(self.net[0](x)))
"""
    result = result_of("FeedForward", source)
    assert result.score == 2.25 and "Rename `net.1` to `down`." in result.evidence


def test_names_inside_a_list_of_blocks():
    norm = renamed(CURRICULUM.find("LayerNorm").source, weight="g", bias="b")
    block = renamed(CURRICULUM.find("EncoderBlock").source, self_attn="attn", norm1="norm0")
    stack = renamed(CURRICULUM.find("Encoder").source, layers="blocks")
    source = "\n".join([norm, block, stack]).replace("LayerNorm", "Norm")
    result = result_of("Encoder", source.replace("EncoderBlock", "Block"))
    assert result.score == 2.25, result
    assert "Rename `blocks[i].attn` to `layers[i].self_attn`." in result.evidence
    assert "Rename `final_norm.g` to `final_norm.weight`." in result.evidence


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("LayerNorm", {"weight": "gamma", "bias": "beta"}),
        ("MultiHeadAttention", {"out_proj": "o"}),
        ("SwiGLU", {"down": "out"}),
    ],
)
def test_a_wrong_module_gains_nothing_by_other_names(name, names):
    exercise = CURRICULUM.find(name)
    for mistake in random.Random(0).sample(exercise.mistakes, 8):
        source = exercise.source_with(mistake)
        result = result_of(name, renamed(source, **names))
        assert result.score <= result_of(name, source).score, mistake.id
        assert "is right" not in result.headline, mistake.id


def test_other_names_do_not_hide_the_built_in():
    class Wrapped(torch.nn.Module):
        def __init__(self, d_model, eps=1e-5):
            super().__init__()
            self.norm = torch.nn.LayerNorm(d_model, eps)

        def forward(self, x):
            return self.norm(x)

    assert check("LayerNorm", Wrapped).score == 0


def test_grading_gives_the_same_credit():
    master = builtin_masters()["03_layer_norm_and_residuals"]
    source = renamed(CURRICULUM.find("LayerNorm").source, weight="gamma", bias="beta")
    setup = [Snippet(cell.source, "the set-up") for cell in master.cells if SETUP_TAG in cell.tags]
    snippets = (*setup, Snippet(source, "cell 1", "LayerNorm"))
    job = Job(master.stem, ("LayerNorm",), snippets, hidden_seeds=(7,))
    settings = SandboxSettings("none" if unavailable("landlock") else "landlock", Limits())
    (result,) = run_here(job, settings, preload_for([master])).results
    assert result.score == 3 and "Rename `beta` to `bias`." in result.evidence
