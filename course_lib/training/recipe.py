"""What to train and how: a model's size, its first weights, and the settings of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from course_lib.data.corpus import Corpus, Vocabularies
from course_lib.errors import InputError
from course_lib.model import Transformer
from course_lib.neighbours import NeighbourEmbedding


@dataclass(frozen=True)
class Size:
    """The shape of a model. The decoder may have fewer layers than the encoder, not more."""

    encoder_layers: int = 3
    decoder_layers: int = 1
    d_model: int = 128
    n_heads: int = 4
    d_ff: int = 256
    dropout: float = 0.0
    norm_first: bool = True
    neighbours: bool = False  # whether the source has a NeighbourEmbedding

    def __post_init__(self) -> None:
        if not 1 <= self.decoder_layers <= self.encoder_layers:
            raise InputError("decoder_layers must be from 1 to encoder_layers.")
        if self.d_model % 2 or self.d_model % self.n_heads:
            raise InputError("d_model must be even, and a multiple of n_heads.")


@dataclass(frozen=True)
class Recipe:
    """The settings of one run. Both rates are peaks of the same schedule."""

    steps: int
    batch_tokens: int = 1024  # source tokens in a batch, padding included unless `unpadded`
    muon_rate: float | None = 0.02  # for the blocks' matrices; None leaves them to AdamW
    adam_rate: float = 0.003
    warmup: float = 0.03  # as a share of the steps
    weight_decay: float = 0.05  # for the blocks' matrices
    smoothing: float = 0.05
    max_norm: float = 1.0
    mixed_precision: bool = True  # only where the hardware has bfloat16
    seed: int = 0
    unpadded: bool = False  # batches mix all lengths, and padding is neither counted nor computed

    def __post_init__(self) -> None:
        if not all(isinstance(n, int) and n > 0 for n in (self.steps, self.batch_tokens)):
            raise InputError("steps and batch_tokens must be whole numbers, 1 or more.")
        if not (0 <= self.warmup <= 1 and 0 <= self.smoothing <= 1):
            raise InputError("warmup and smoothing are shares, from 0 to 1.")
        if self.max_norm <= 0:
            raise InputError("max_norm must be above 0. To switch clipping off, use math.inf.")

    @property
    def warmup_steps(self) -> int:
        return max(1, round(self.warmup * self.steps))

    def seed_at(self, index: int) -> int:
        """The seed of one step or epoch. It has 32 bits, as torch's CPU generator keeps no more."""
        return (self.seed * 0x9E3779B1 + index) % 2**32  # an odd factor sets the seeds far apart


def initialize(model: nn.Module) -> None:
    """Replace those of torch's default weights that make a Transformer slow to start."""
    for module in model.modules():
        if isinstance(module, nn.Embedding):
            # The default, once multiplied by sqrt(d_model), would drown the positions.
            nn.init.normal_(module.weight, std=0.5 * module.embedding_dim**-0.5)
        elif isinstance(module, nn.Linear) and module.bias is not None:
            nn.init.zeros_(module.bias)


def new_model(
    corpus: Corpus | Vocabularies,
    size: Size,
    transformer: Callable[..., Any] = Transformer,
    seed: int = 0,
) -> Transformer:
    """An untrained model for the corpus. `transformer` is the class, which may be a learner's."""
    vocabularies = len(corpus.source_vocab), len(corpus.target_vocab)
    widths = size.d_model, size.n_heads, size.d_ff
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = transformer(
            *vocabularies, size.encoder_layers, *widths, size.dropout, size.norm_first
        )
        del model.decoder.layers[size.decoder_layers :]
        if size.neighbours:
            model.source_embedding = NeighbourEmbedding(vocabularies[0], size.d_model)
        initialize(model)
    return model
