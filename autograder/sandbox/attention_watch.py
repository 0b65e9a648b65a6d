"""Not looking for torch's own attention in a program that has no way to reach it."""

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from autograder.checking.watch import Watch
from autograder.work import Snippet

# Unlike `softmax` and the rest, little in torch calls these on an answer's behalf.
_ATTENTION = frozenset(
    {"scaled_dot_product_attention", "multi_head_attention_forward", "native_multi_head_attention"}
)
_WAYS_TO_IT = re.compile(
    r"dot_product|multi_head_attention_|Multihead|Transformer|\.(transformer|attention|ops)\b"
    r"|getattr|__dict__|(?<!\.)\b(eval|exec|vars|globals|__import__)\b"
)


def may_reach_attention(snippet: Snippet) -> bool:
    """Whether code names it or what wraps it, looks a name up, or imports more than the set-up."""
    imports = bool(snippet.exercise) and "import" in snippet.source
    return imports or bool(_WAYS_TO_IT.search(snippet.source))


class WatchBesidesAttention(Watch):
    """Where no other operation is off limits, an answer then takes little over half the time."""

    def _torch_mode(self) -> AbstractContextManager[Any]:
        return nullcontext() if _ATTENTION.issuperset(self._operations) else super()._torch_mode()
