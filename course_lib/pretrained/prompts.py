"""Text in and text out: the prompts that each model was trained to expect."""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from course_lib.decoding import Beams, Sampling, generate
from course_lib.decoding.buffers import can_buffer
from course_lib.errors import InputError
from course_lib.inference import attention_layers
from course_lib.multi_head import MultiHeadAttention
from course_lib.pretrained.audio import log_mel, read_audio
from course_lib.rotary_embedding import RotaryEmbedding
from course_lib.typed import well_formed

END_OF_TEXT, END_OF_TURN = "<|endoftext|>", "<|im_end|>"
# SmolLM2's own template puts these words first, so it answers best after them.
SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


def _id(tokenizer: Tokenizer, token: str, advice: str = "Is it another model's?") -> int:
    found = tokenizer.token_to_id(token)
    if found is None:
        raise InputError(f"This tokenizer has no token {token}. {advice}")
    return found


def _write(model: Any, prompt: list[int], max_new_tokens: int, **options: Any) -> list[int]:
    # GroupedQueryAttention's exercise sees to it that it takes a cache, and only rotary models use
    # it. Of any other class, one layer is tried.
    d_model = model.embedding.tokens.weight.shape[1]
    samples = {type(layer): layer for layer in attention_layers(model).values()}
    can_cache = isinstance(model.embedding, RotaryEmbedding) or all(
        type(layer) is MultiHeadAttention or can_buffer(layer, d_model)
        for layer in samples.values()
    )
    return generate(model, [prompt], max_new_tokens, cache=can_cache, **options)[0]


def continue_text(
    model: Any,
    tokenizer: Tokenizer,
    text: str,
    max_new_tokens: int = 30,
    strategy: Sampling | Beams | None = None,
) -> str:
    """`text` and what a causal model writes after it."""
    end_id = _id(tokenizer, END_OF_TEXT)
    # Documents were parted by the end token in training, so it is also how a text begins.
    prompt = tokenizer.encode(well_formed(text)).ids or [end_id]
    new = _write(model, prompt, max_new_tokens, end_id=end_id, strategy=strategy)
    return tokenizer.decode(prompt + new)


def chat_prompt(question: str) -> str:
    """A conversation that has reached the assistant's turn, as SmolLM2 reads it."""
    turns = [f"system\n{SYSTEM}{END_OF_TURN}", f"user\n{question}{END_OF_TURN}", "assistant"]
    return "".join(f"<|im_start|>{turn}\n" for turn in turns)


def reply(model: Any, tokenizer: Tokenizer, question: str, max_new_tokens: int = 60) -> str:
    """SmolLM2's answer, decoded greedily."""
    return tokenizer.decode(reply_ids(model, tokenizer, question, max_new_tokens))


def reply_ids(model: Any, tokenizer: Tokenizer, question: str, max_new_tokens: int) -> list[int]:
    """The tokens of the answer. The last is the end of the turn, unless it was cut off."""
    prompt = tokenizer.encode(chat_prompt(well_formed(question))).ids
    return _write(model, prompt, max_new_tokens, end_id=_id(tokenizer, END_OF_TURN))


def whisper_prompt(tokenizer: Tokenizer, language: str = "en") -> list[int]:
    """The four tokens that tell Whisper's decoder what to do."""
    code = well_formed(language).strip().lower()
    words = ["startoftranscript", code, "transcribe", "notimestamps"]
    advice = "Use Whisper's tokenizer, and a two-letter code such as fr for the language."
    return [_id(tokenizer, f"<|{word}|>", advice) for word in words]


def transcribe(model: Any, tokenizer: Tokenizer, path: str | Path, language: str = "en") -> str:
    """What Whisper hears in a sound file of up to 30 seconds."""
    prompt = whisper_prompt(tokenizer, language)
    features = log_mel(read_audio(path), model.conv1.in_channels).to(model.conv1.weight)
    end_id = _id(tokenizer, END_OF_TEXT)
    # Every id after the end token is an instruction or a timestamp, not text.
    banned = list(range(end_id + 1, model.embedding.tokens.num_embeddings))
    room = model.max_length - len(prompt)
    new = _write(model, prompt, room, end_id=end_id, source=features[None], banned=banned)
    return tokenizer.decode(new).strip()
