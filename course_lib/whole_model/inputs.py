"""From what was typed to what a model reads, and which of its tokens there is room to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from course_lib.data import END_ID, PAD_ID, START_ID, Corpus
from course_lib.greedy import greedy_decode
from course_lib.inference import device_of
from course_lib.live.shapes import label
from course_lib.pretrained.audio import log_mel, read_audio
from course_lib.pretrained.prompts import transcribe, whisper_prompt
from course_lib.typed import well_formed

MAX_TOKENS = 256
FRAMES_A_SECOND, SAMPLES_A_FRAME = 50, 320  # in Whisper's encoder
GAP = "…"


class CannotShow(ValueError):
    """Its one sentence is shown in place of the view."""


@dataclass(frozen=True)
class Rows:
    """The rows that stand for one stack's tokens in every matrix."""

    labels: tuple[str, ...]
    positions: tuple[int, ...]
    groups: Tensor  # for every token, the row that gathers the weight put on it
    focus: int  # the row whose output is read
    gaps: tuple[bool, ...]  # True where a row stands for tokens that are left out
    words: tuple[str, ...]  # all the tokens
    ids: tuple[int, ...]


@dataclass(frozen=True)
class Reading:
    """A model's arguments, the rows of each stack, and the word for each id that it scores."""

    arguments: tuple[Tensor, ...]
    rows: tuple[Rows, ...]
    word: Callable[[int], str]
    writes: bool = True  # False for a model that fills in blanks


def read(model: Any, text: Any, tokenizer: Any, room: int) -> Reading:
    """What the model is given for `text`, with at most `room` rows a stack."""
    if hasattr(model, "conv1"):
        return _sound(model, text, tokenizer, room)
    if not isinstance(text, str):
        raise CannotShow("Give the input as text, in quotes.")
    if not text.strip():
        raise CannotShow("Type a few words, so that the model has something to read.")
    text = well_formed(text)
    if isinstance(tokenizer, Corpus) != hasattr(model, "encoder"):
        raise CannotShow("Give an encoder-decoder its corpus, and any other model its tokenizer.")
    if isinstance(tokenizer, Corpus):
        return _pair(model, text, tokenizer, room)
    most = min(MAX_TOKENS, getattr(model, "max_length", MAX_TOKENS))
    encoded = tokenizer.encode(text[: 100 * most])
    ids = list(getattr(encoded, "ids", encoded))
    _require_room(len(ids), most)
    if max(ids) >= len(model.get_parameter("embedding.tokens.weight")):
        raise CannotShow("This tokenizer has tokens that the model lacks: is it another model's?")
    spell, writes = _speller(tokenizer), hasattr(model, "hidden")
    words = _words(ids, spell)
    if not writes and "[MASK]" not in words:
        raise CannotShow("Write [MASK], in capitals, where the model should guess a word.")
    rows = _rows(words, ids, len(ids) - 1 if writes else words.index("[MASK]"), room)
    return Reading((torch.tensor([ids]),), (rows,), lambda token: spell([token]), writes)


def _pair(model: Any, text: str, corpus: Corpus, room: int) -> Reading:
    """The step in which an encoder-decoder writes the last token of its answer."""
    known = corpus.source_vocab.tokens[END_ID + 1 :]
    pieces = text.split() if max(map(len, known)) > 1 else list(text.strip().replace("’", "'"))
    _require_room(len(pieces), MAX_TOKENS)
    words = [piece if piece in known else piece.lower() for piece in pieces]
    if strange := [word for word in words if word not in known]:
        what = "a space" if strange[0] == " " else f"“{label(strange[0])}”"
        raise CannotShow(f"This model has no token for {what}, so try an input without it.")
    source, vocab = torch.tensor([corpus.source_vocab.encode(words)]), corpus.target_vocab.tokens
    longest = min(MAX_TOKENS, max(len(each.targets[0]) for each in corpus.train) + 1)
    on_device = source.to(device_of(model))
    answer = greedy_decode(model, on_device, START_ID, END_ID, PAD_ID, longest)[0].tolist()
    ids = [START_ID, *[token for token in answer if token != END_ID][:-1]]
    rows = (
        _rows(words, source[0].tolist(), len(words) - 1, room),
        _rows([vocab[token] for token in ids], ids, len(ids) - 1, room),
    )
    return Reading((source, torch.tensor([ids])), rows, vocab.__getitem__)


def _sound(model: Any, path: Any, tokenizer: Any, room: int) -> Reading:
    """The step in which Whisper writes its last word. An encoder's row is a stretch of sound."""
    try:
        samples, heard = read_audio(path), transcribe(model, tokenizer, path)
    except (OSError, TypeError, ValueError):
        raise CannotShow("Give Whisper the name of a sound file of up to 30 seconds.") from None
    answer = tokenizer.encode(" " + heard.rstrip(".?!"), add_special_tokens=False).ids
    ids, spell = whisper_prompt(tokenizer) + answer[:-1], _speller(tokenizer)
    frames = len(model.frame_positions)
    stride = max(1, -(-min(frames, len(samples) // SAMPLES_A_FRAME) // room))
    starts = tuple(range(0, frames, stride))[:room]
    times = tuple(f"{start / FRAMES_A_SECOND:.1f} s" for start in starts)
    groups = (torch.arange(frames) // stride).clamp(max=len(starts) - 1)
    rows = (
        Rows(times, starts, groups, len(starts) - 1, (False,) * len(starts), times, ()),
        _rows(_words(ids, spell), ids, len(ids) - 1, room),
    )
    features = log_mel(samples, model.conv1.in_channels)[None]
    return Reading((features, torch.tensor([ids])), rows, lambda token: spell([token]))


def _require_room(count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise CannotShow(f"This view has room for 1 to {most} tokens, so try a shorter text.")


def _speller(tokenizer: Any) -> Callable[[list[int]], str]:
    """Ids to text, with the special tokens spelt out."""
    if hasattr(tokenizer, "token_to_id"):
        return lambda ids: tokenizer.decode(ids, skip_special_tokens=False)
    return tokenizer.decode


def _words(ids: list[int], spell: Callable[[list[int]], str]) -> list[str]:
    """Each token's text. Tokens that share the bytes of a character all show it, numbered."""
    words: list[str] = []
    for end in range(1, len(ids) + 1):
        run = ids[len(words) : end]
        text = spell(run)
        if not text.endswith("�") or len(run) == 8 or end == len(ids):
            words += [text] if len(run) == 1 else [text + n for n in "¹²³⁴⁵⁶⁷⁸"[: len(run)]]
    return words


def _rows(words: Sequence[str], ids: Sequence[int], focus: int, room: int) -> Rows:
    """Every token if there is room. If not, the first, a gap, and those around the focus."""
    count = len(words)
    positions, groups, gaps = list(range(count)), torch.arange(count), [False] * count
    if count > room:
        start = min(max(1, focus - room // 2 + 1), count - room + 2)
        near = list(range(start, start + room - 2))
        positions = [0, *near, count - 1] if start == 1 else [0, 1, *near]
        gap = room - 1 if start == 1 else 1
        gaps, groups = [row == gap for row in range(room)], torch.full((count,), gap)
        groups[positions] = torch.arange(room)
    labels = tuple(
        GAP if gap else label(words[i], 10) for i, gap in zip(positions, gaps, strict=True)
    )
    row = positions.index(focus)
    return Rows(labels, tuple(positions), groups, row, tuple(gaps), tuple(words), tuple(ids))
