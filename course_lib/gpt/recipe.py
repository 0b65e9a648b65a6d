"""The sizes of a GPT, the settings of its training, and some that go well together."""

from dataclasses import dataclass

from course_lib.gpt.errors import GPTError, require_number, require_whole


@dataclass(frozen=True)
class Size:
    """`context` is the number of tokens in a window."""

    layers: int = 2
    d_model: int = 64
    n_heads: int = 2
    context: int = 64

    def __post_init__(self) -> None:
        require_whole("layers", self.layers, 1, 24)
        require_whole("d_model", self.d_model, 2, 1024)
        require_whole("n_heads", self.n_heads, 1, 64)
        require_whole("context", self.context, 2, 2048)
        if self.d_model % (2 * self.n_heads):
            raise GPTError(
                f"d_model must be a multiple of {2 * self.n_heads}, so that each of "
                f"{self.n_heads} heads has whole pairs of features to rotate, not {self.d_model}."
            )

    @property
    def d_ff(self) -> int:
        return 2 * self.d_model


@dataclass(frozen=True)
class Recipe:
    """`batch` counts windows. `rate` is the peak, which is reached after 5% of the steps."""

    steps: int = 600
    batch: int = 16
    rate: float = 0.02
    decay: float = 0.05
    dropout: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole("steps", self.steps, 1, 1_000_000)
        require_whole("batch", self.batch, 1, 1024)
        require_number("rate", self.rate, 1e-6, 1)
        require_number("decay", self.decay, 0, 1)
        require_number("dropout", self.dropout, 0, 0.9)
        require_whole("seed", self.seed, 0, 2**64)

    @property
    def warmup_steps(self) -> int:
        return max(1, self.steps // 20)


@dataclass(frozen=True)
class Preset:
    merges: int
    size: Size
    recipe: Recipe


PRESETS = {
    "quick": Preset(512, Size(1, 48, 2, 24), Recipe(steps=300, batch=32, rate=0.03, decay=0)),
    "standard": Preset(768, Size(4, 128, 4, 128), Recipe(steps=800, decay=0.1, dropout=0.05)),
}
