"""Train a preset from a terminal: python -m course_lib.training --help."""

import argparse
import sys

from course_lib.data import load_pairs, load_pronunciations
from course_lib.data.two_columns import SPLITTERS
from course_lib.training import PRESETS, beam_decode, best_device, evaluate, new_model, train
from course_lib.training.presets import preset_for


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m course_lib.training",
        description="Train the reference Transformer and print its error rates.",
    )
    parser.add_argument("preset", choices=list(PRESETS))
    parser.add_argument("--data", help="a two-column file (default: the pronouncing dictionary)")
    for side in ("source", "target"):
        tokens = f"what a {side} token of that file is (default: characters)"
        parser.add_argument(f"--{side}", choices=list(SPLITTERS), default="characters", help=tokens)
    parser.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="its first row names the columns"
    )
    parser.add_argument("--steps", type=int, help="instead of the preset's")
    parser.add_argument("--checkpoint", help="save to this file, and resume from it if it exists")
    parser.add_argument("--test", action="store_true", help="score the test split, not validation")
    options = parser.parse_args(arguments)

    try:
        preset = preset_for(options.preset, best_device(), options.checkpoint)
        recipe = preset.with_steps(options.steps).recipe
        if options.data:
            corpus = load_pairs(options.data, options.source, options.target, options.header)
        else:
            corpus = load_pronunciations()
        corpus = preset.prepare(corpus)
        print(corpus)
        model = new_model(corpus, preset.size)
        print(train(model, corpus, recipe, checkpoint=options.checkpoint))
    except (ValueError, OSError, FloatingPointError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt as stop:
        sys.exit(str(stop) or "Stopped.")
    split = "test" if options.test else "validation"
    examples = getattr(corpus, split)
    print(f"{split}, greedy: {evaluate(model, corpus, examples)}")
    print(f"{split}, beams: {evaluate(model, corpus, examples, beam_decode)}")


if __name__ == "__main__":
    main()
