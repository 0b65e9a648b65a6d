"""Whose code does the tuning."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from course_lib import chat_template, lora


@dataclass(frozen=True)
class Parts:
    """The exercises that training needs, by id. Each defaults to its reference."""

    chat_tokens: Callable[..., Any] = chat_template.chat_tokens
    answer_loss: Callable[..., Any] = chat_template.answer_loss
    LoRALinear: Callable[..., Any] = lora.LoRALinear
    add_lora: Callable[..., Any] = lora.add_lora


REFERENCE_PARTS = Parts()
