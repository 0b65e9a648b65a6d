"""Pairs of sequences, split three ways, and the ids that stand for their tokens."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import torch
from torch import Tensor

from course_lib.errors import InputError

PAD_ID, START_ID, END_ID = 0, 1, 2
SPECIAL_TOKENS = ("<pad>", "<start>", "<end>")
HELD_OUT_PERCENT = 5  # for validation, and as much again for the test
MAX_TOKENS = 256  # on either side of a pair

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Example:
    """One source and every target that counts as right for it."""

    source: Tokens
    targets: tuple[Tokens, ...]


@dataclass(frozen=True)
class Vocabulary:
    """The tokens of one side, in the order of their ids. The special tokens come first."""

    tokens: Tokens

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: i for i, token in enumerate(self.tokens) if i >= len(SPECIAL_TOKENS)}

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """The id of each token."""
        try:
            return [self._ids[token] for token in tokens]
        except KeyError as error:
            known = " ".join(self.tokens[len(SPECIAL_TOKENS) :][:60])
            raise InputError(f"{error} is not in the vocabulary, which has: {known}") from None

    def decode(self, ids: Iterable[int]) -> Tokens:
        """The tokens before the first end token."""
        return tuple(self.tokens[i] for i in takewhile(lambda i: i != END_ID, ids))


@dataclass(frozen=True, repr=False)
class Corpus:
    """Examples to learn from, to tune on and to report on. No source is in two of them."""

    train: tuple[Example, ...]
    validation: tuple[Example, ...]
    test: tuple[Example, ...]
    source_vocab: Vocabulary
    target_vocab: Vocabulary

    def __repr__(self) -> str:
        return (
            f"{len(self.train):,} training, {len(self.validation):,} validation and "
            f"{len(self.test):,} test examples,\nwith {len(self.source_vocab)} source and "
            f"{len(self.target_vocab)} target tokens"
        )

    @cached_property
    def training_ids(self) -> tuple[Tensor, Tensor]:
        """Padded sources and targets, a row for each listed target, which ends in END_ID."""
        if not self.train:
            raise InputError("The corpus has no training examples.")
        pairs = [(example.source, target) for example in self.train for target in example.targets]
        sources = [self.source_vocab.encode(source) for source, _ in pairs]
        targets = [[*self.target_vocab.encode(target), END_ID] for _, target in pairs]
        return pad(sources), pad(targets)

    @property
    def longest_target(self) -> int:
        """The most tokens in a training target, with its end token."""
        return self.training_ids[1].shape[1]


@dataclass(frozen=True)
class Vocabularies:
    """All that a trained model needs of its corpus."""

    source_vocab: Vocabulary
    target_vocab: Vocabulary
    longest_target: int


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    """Rows of ids as one (batch, longest) tensor, with PAD_ID after the shorter ones."""
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[PAD_ID] * (longest - len(row))] for row in rows])


def make_corpus(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> Corpus:
    """Gather (source, target) pairs by source, and split them by a fixed hash of the source.

    A source keeps its split whatever else the data holds. Each split is in the order of the
    hash, so its first n examples are a fair sample of it.
    """
    targets: dict[Tokens, list[Tokens]] = {}
    for source, target in pairs:
        listed = targets.setdefault(tuple(source), [])
        if tuple(target) not in listed:
            listed.append(tuple(target))
    splits: tuple[list[Example], ...] = ([], [], [])
    for digest, source in sorted((_hash(source), source) for source in targets):
        splits[min(digest % 100 // HELD_OUT_PERCENT, 2)].append(
            Example(source, tuple(targets[source]))
        )
    test, validation, train = map(tuple, splits)
    every_target = (target for listed in targets.values() for target in listed)
    return Corpus(train, validation, test, _vocabulary(targets), _vocabulary(every_target))


def _hash(source: Tokens) -> int:
    return int.from_bytes(hashlib.sha256("".join(source).encode("utf-8")).digest()[:8], "big")


def _vocabulary(sequences: Iterable[Tokens]) -> Vocabulary:
    return Vocabulary((*SPECIAL_TOKENS, *sorted(set().union(*sequences))))


def right_to_left(corpus: Corpus) -> Corpus:
    """The same corpus with every target reversed. Reversing changes neither error rate."""
    train, validation, test = (
        tuple(Example(e.source, tuple(target[::-1] for target in e.targets)) for e in split)
        for split in (corpus.train, corpus.validation, corpus.test)
    )
    return Corpus(train, validation, test, corpus.source_vocab, corpus.target_vocab)
