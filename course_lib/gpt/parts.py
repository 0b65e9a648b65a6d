"""The exercises that a GPT and its training are made of, so that a learner's can stand in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import course_lib

Code = Callable[..., Any]


@dataclass(frozen=True)
class Parts:
    """Each field is named for its exercise."""

    attention: Code = course_lib.attention
    EncoderBlock: Code = course_lib.EncoderBlock
    CausalLM: Code = course_lib.CausalLM
    RMSNorm: Code = course_lib.RMSNorm
    SwiGLU: Code = course_lib.SwiGLU
    rotate: Code = course_lib.rotate
    GroupedQueryAttention: Code = course_lib.GroupedQueryAttention
    learning_rate: Code = course_lib.learning_rate
    orthogonalize: Code = course_lib.orthogonalize
    train_bpe: Code = course_lib.train_bpe
    encode_chunk: Code = course_lib.encode_chunk
    decode_ids: Code = course_lib.decode_ids
    text_windows: Code = course_lib.text_windows
    set_first_weights: Code = course_lib.set_first_weights
    adamw_update: Code = course_lib.adamw_update
    training_loop: Code = course_lib.training_loop
    perplexity_and_bits: Code = course_lib.perplexity_and_bits


REFERENCE_PARTS = Parts()
