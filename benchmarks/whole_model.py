"""The time and size of the whole model's views: python -m benchmarks.whole_model

Each is the processor time to make the notebook's output, and is set beside a plain forward pass.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from course_lib import pretrained
from course_lib.whole_model import course_map, open_up

SHORT = "The river bank was covered in"
TEXTS = (SHORT, f"{SHORT} mud. " * 31)


def least_seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        run()
        times.append(time.process_time() - started)
    return min(times)


def output(make: Callable[..., Any], *arguments: object) -> str:
    return make(*arguments).html()


def main() -> None:
    show = partial(output, course_map, 4)
    print(f"the map: {least_seconds(show):.2f} s, {len(show()) / 1000:.0f} kB")
    for name in (pretrained.GPT2, pretrained.SMOLLM2):
        model, tokenizer = pretrained.load(name), pretrained.load_tokenizer(name)
        for text in TEXTS:
            ids = torch.tensor([tokenizer.encode(text).ids])
            with torch.no_grad():
                plain = least_seconds(partial(model, ids))
            show = partial(output, open_up, model, text, tokenizer)
            seconds = least_seconds(show)
            print(
                f"{name}, {ids.shape[1]} tokens: {seconds:.2f} s "
                f"({seconds / plain:.1f} forward passes), {len(show()) / 1000:.0f} kB"
            )


if __name__ == "__main__":
    main()
