"""Sizes and recipes that were tuned on the pronouncing dictionary's validation split."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from course_lib.data.corpus import Corpus, right_to_left
from course_lib.training.checkpoints import saved_recipe
from course_lib.training.hardware import has_native_bfloat16
from course_lib.training.recipe import Recipe, Size


@dataclass(frozen=True)
class Preset:
    """English is a little easier to pronounce from the end of the word, so most go backwards."""

    size: Size
    recipe: Recipe
    backwards: bool = True
    float32_steps: int | None = None  # as many as a CPU without bfloat16 takes in the same time

    def prepare(self, corpus: Corpus) -> Corpus:
        """The corpus as this preset trains on it."""
        return right_to_left(corpus) if self.backwards else corpus

    def on(self, device: torch.device) -> "Preset":
        """The preset as sized for the device."""
        is_slow = device.type == "cpu" and not has_native_bfloat16(device)
        return self.with_steps(self.float32_steps if is_slow else None)

    def with_steps(self, steps: int | None) -> "Preset":
        """The preset with that many steps, or with its own for None."""
        return self if steps is None else replace(self, recipe=replace(self.recipe, steps=steps))


PRESETS = {
    "lesson": Preset(Size(2, 2), Recipe(1200, smoothing=0.0), backwards=False),
    "quick": Preset(Size(2, 2), Recipe(900, batch_tokens=1536, muon_rate=0.015)),
    "standard": Preset(
        Size(3, 2, d_ff=384, neighbours=True),
        Recipe(3400, 2048, muon_rate=0.012, weight_decay=0.15, smoothing=0.1, unpadded=True),
        float32_steps=2000,
    ),
    "long": Preset(
        Size(4, 3, d_ff=512, dropout=0.05),
        Recipe(10000, batch_tokens=2048, muon_rate=0.006, weight_decay=0.1, smoothing=0.1),
    ),
}

# What a name meant in the first release, whose checkpoints still resume.
FIRST_PRESETS = {
    "standard": Preset(
        Size(3, 2, d_ff=384),
        Recipe(3000, batch_tokens=2048, muon_rate=0.008, weight_decay=0.1, smoothing=0.1),
    ),
}


def preset_for(name: str, device: torch.device, checkpoint: str | Path | None = None) -> Preset:
    """The named preset as sized for the device, or as it was when the checkpoint's run began."""
    preset = PRESETS[name]
    if checkpoint and Path(checkpoint).exists():
        saved, first = saved_recipe(Path(checkpoint)), FIRST_PRESETS.get(name)
        if first and saved == first.with_steps(saved.steps).recipe:
            return first
        if saved.steps in (preset.recipe.steps, preset.float32_steps):
            return preset.with_steps(saved.steps)
    return preset.on(device)
