"""A model and its tokenizer, spoken to in conversations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from course_lib.decoding import generate
from course_lib.errors import InputError
from course_lib.pretrained.prompts import END_OF_TURN, SYSTEM
from course_lib.rotary_embedding import RotaryEmbedding
from course_lib.tuning.packing import Tokens, pack
from course_lib.tuning.parts import REFERENCE_PARTS, Parts
from course_lib.typed import well_formed

Chat = Sequence[tuple[str, str]]  # the role and the text of each turn
START_OF_TURN = "<|im_start|>"
# Training keeps every layer's table of scores, which at this length takes 2 GB in SmolLM2.
MAX_TOKENS = 512
_PROMPTS_AT_ONCE = 32


def pair(question: str, answer: str) -> Chat:
    """A chat of two turns."""
    return (("user", question), ("assistant", answer))


@dataclass(frozen=True)
class ChatModel:
    """A model with SmolLM2's layout and chat template, on whichever device it is."""

    model: Any = field(repr=False)
    tokenizer: Tokenizer = field(repr=False)
    parts: Parts = field(default=REFERENCE_PARTS, repr=False)

    def __post_init__(self) -> None:
        is_llama = isinstance(getattr(self.model, "embedding", None), RotaryEmbedding)
        if not is_llama or None in map(self.tokenizer.token_to_id, (START_OF_TURN, END_OF_TURN)):
            raise InputError(
                f"Tuning needs a model like SmolLM2: Llama's layout, and {START_OF_TURN} and "
                f"{END_OF_TURN} in its tokenizer."
            )

    @property
    def device(self) -> torch.device:
        return self.model.embedding.tokens.weight.device

    def tokens(self, chat: Chat) -> Tokens:
        """The chat under the template, which supplies a system turn if there is none."""
        if not any(role == "assistant" for role, _ in chat):
            raise InputError("A chat needs a turn by the assistant, or there is nothing to learn.")
        turns = list(chat) if chat[0][0] == "system" else [("system", SYSTEM), *chat]
        start_id, end_id = map(self.tokenizer.token_to_id, (START_OF_TURN, END_OF_TURN))
        ids, graded = self.parts.chat_tokens(turns, self._encode, start_id, end_id)
        length = max(i for i, is_graded in enumerate(graded) if is_graded) + 1
        return Tokens(list(ids[:length]), list(map(bool, graded[:length])))

    def fits(self, chat: Chat) -> bool:
        """Whether the chat is short enough to train on."""
        return len(self.tokens(chat).ids) <= MAX_TOKENS

    def _encode(self, text: str) -> list[int]:
        """Someone who types the end token's spelling must not end their turn by it."""
        before, self.tokenizer.encode_special_tokens = self.tokenizer.encode_special_tokens, True
        try:
            return self.tokenizer.encode(well_formed(text), add_special_tokens=False).ids
        finally:
            self.tokenizer.encode_special_tokens = before

    def log_probs(self, chats: Sequence[Chat]) -> list[Tensor]:
        """For each chat, the log-probability of each of its graded tokens."""
        found: list[Tensor] = []
        for row in pack([self.tokens(chat) for chat in chats], self.device):
            wanted = row.graded[:, 1:]
            logits = self.model.logits(row.hidden(self.model)[:, :-1][wanted])
            losses = F.cross_entropy(logits, row.ids[:, 1:][wanted], reduction="none")
            found += (-losses).split(row.counts)
        return found

    @torch.no_grad()
    def loss(self, chats: Sequence[Chat]) -> float:
        """The mean loss of the chats' graded tokens."""
        return -torch.cat(self.log_probs(chats)).mean().item()

    def replies(self, prompts: Sequence[str | Chat], max_new_tokens: int = 60) -> list[str]:
        """The greedy reply to each question, or to each chat in place of its last answer.

        A reply that reaches the limit ends in "…".
        """
        ids, end_id = list(map(self._prompt, prompts)), self.tokenizer.token_to_id(END_OF_TURN)
        written = []
        for start in range(0, len(ids), _PROMPTS_AT_ONCE):
            some = ids[start : start + _PROMPTS_AT_ONCE]
            written += generate(self.model, some, max_new_tokens, end_id=end_id)
        return [self.tokenizer.decode(new) + "…" * (end_id not in new) for new in written]

    def reply(self, prompt: str | Chat, max_new_tokens: int = 60) -> str:
        """`replies`, for one prompt."""
        return self.replies([prompt], max_new_tokens)[0]

    def _prompt(self, prompt: str | Chat) -> list[int]:
        if not isinstance(prompt, str | list | tuple):
            raise InputError(f"The prompt must be text, in quotes, not {prompt!r}.")
        turns = [("user", prompt)] if isinstance(prompt, str) else list(prompt)
        if turns and turns[-1][0] == "assistant":
            turns.pop()
        ids = self.tokens([*turns, ("assistant", "")]).ids[:-1]
        if len(ids) > MAX_TOKENS:
            raise InputError(f"That prompt has {len(ids):,} tokens; the limit is {MAX_TOKENS}.")
        return ids
