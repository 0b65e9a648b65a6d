"""An instructor's files, for the toy course."""

ALIBI = '''\
"""The slopes are the secret_sauce."""

import torch
from torch import Tensor

from autograder import CodeExercise, Criterion, Hints, Mistake


def _slopes(n_heads):
    return 2 ** (-8 * torch.arange(1, n_heads + 1) / n_heads)


def alibi(scores: Tensor) -> Tensor:
    """Scores of shape (head, query, key), less each head's penalty for distance."""
    secret_places = torch.arange(scores.shape[-1])  # secret_sauce
    secret_gaps = (secret_places[:, None] - secret_places).abs()
    return scores - _slopes(len(scores))[:, None, None] * secret_gaps


def secret_nothing(scores):
    return scores.view(1, 7, 11, 13)


def values(answer, trial):
    heads, length = trial.sizes(2)  # secret_sauce
    scores = trial.normal(heads, length, length)
    trial.record("scores", trial.call(answer, scores), "head query key")


EXERCISE = CodeExercise(
    reference=alibi,
    title="ALiBi",
    criteria=[Criterion("values", 3, values)],
    mistakes=[
        Mistake("signed", "Later keys get a bonus.", "A distance has no sign.", {".abs()": ""}),
        Mistake("added", "You add the penalty.", "Which way?", {"scores -": "scores +"}),
        Mistake("reshaped", "You only reshape.", "Why?", code=secret_nothing),
    ],
    hints=Hints("Distance.", "Slope times distance.", "Three lines."),
)
'''
RIGHT = """\
def alibi(scores):
    heads, length, _ = scores.shape
    at = torch.arange(length, device=scores.device)
    slopes = 0.5 ** (8 * torch.arange(1, heads + 1, device=scores.device) / heads)
    return scores - slopes.view(-1, 1, 1) * (at.view(-1, 1) - at).abs()
"""
SIGNED = RIGHT.replace(".abs()", "")
ALIBI_TEXT = """\
---
lesson: 1
after: row_mean
---
## Distance

<!-- #region exercise="alibi" -->
Penalise distance.
<!-- #endregion -->

<!-- #region question="far" points=3 -->
What happens far away?

**Model answer.** The secret_sauce fades.

**Marking guide.** All or nothing.
<!-- #endregion -->
"""
SCALE = '''\
from torch import nn

from autograder import CodeExercise, Criterion


class Scale(nn.Module):
    """`inner`, a linear layer, times `gain`, another."""

    def __init__(self, width, hidden):
        super().__init__()
        self.inner = nn.Linear(width, hidden)
        self.gain = nn.Linear(width, 1)

    def forward(self, x):
        secret_gain = self.gain(x)
        return self.inner(x) * secret_gain


def values(answer, trial):
    rows, width, hidden = trial.sizes(3)
    layer, x = trial.build(answer, width, hidden), trial.normal(rows, width)
    output = trial.call(layer, x)
    trial.record("output", output)
    trial.gradients(output, layer, x=x)


EXERCISE = CodeExercise(reference=Scale, title="a gain", criteria=(Criterion("values", 4, values)))
'''
RIGHT_SCALE = """\
class Scale(nn.Module):
    def __init__(self, width, hidden):
        super().__init__()
        self.gain, self.inner = nn.Linear(width, 1), nn.Linear(width, hidden)

    def forward(self, x):
        return self.gain(x) * self.inner(x)
"""
EXTRA = "20_extra"
EXTRA_TEXT = """\
# More

<!-- #region exercise="Scale" -->
Scale it.
<!-- #endregion -->

```python answer="double"
def double(x):
    ### BEGIN SOLUTION
    return x + x  # secret_sauce
    ### END SOLUTION
```

```python test="doubles" points=2
assert double(2) == 4
### BEGIN HIDDEN TESTS
assert double(31337) == 62674, "secret_sauce"
### END HIDDEN TESTS
```
"""
FILES = {"alibi.py": ALIBI, "alibi.md": ALIBI_TEXT, "scale.py": SCALE, f"{EXTRA}.md": EXTRA_TEXT}
LATE_TEXT = """\
---
lesson: 01
---
```python answer="thrice"
def thrice(x): return 3
```

```python test="later"
assert thrice(1) == 3
```
"""
