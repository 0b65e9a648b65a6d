"""Train a GPT, or let one write, from a terminal: python -m course_lib.gpt --help."""

import argparse
import sys
from dataclasses import fields, replace
from typing import Any

from course_lib.data.python_texts import library_source
from course_lib.errors import InputError
from course_lib.gpt import PRESETS, GPTError, Look, Recipe, Run, Size, load, prepare, read_text

MEANINGS = {
    "layers": "blocks in the stack",
    "d_model": "features of a token",
    "n_heads": "attention heads",
    "context": "tokens in a window",
    "steps": "updates in all",
    "batch": "windows in a step",
    "rate": "peak learning rate",
    "decay": "weight decay",
    "dropout": "share of features dropped",
    "seed": "for first weights, batches and dropout",
}


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except (GPTError, InputError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt as stop:
        sys.exit(str(stop) or "Stopped.")


def train(options: argparse.Namespace) -> None:
    preset = PRESETS[options.preset]
    size, recipe = _overridden(preset.size, options), _overridden(preset.recipe, options)
    source = library_source() if options.file is None else read_text(options.file)
    text = prepare(source, preset.merges if options.merges is None else options.merges)
    run = Run(text, size, recipe, folder=options.out, device="cpu" if options.cpu else None)
    print(f"Text: {text}.\nModel: {run}.", flush=True)
    run.train(show=_show)
    print(f"Held out: {run.score()}.\nSaved in {options.out}. A sample:\n")
    _print_sample(run.gpt.write())
    best, last = min(run.looks, key=lambda look: look.validation_loss), run.looks[-1]
    if last.validation_loss > best.validation_loss + 0.1:
        print(
            f"\nThe held-out loss was lowest at step {best.step:,}, so the model is memorising. "
            "Try more text, fewer --steps or more --dropout."
        )


def write(options: argparse.Namespace) -> None:
    gpt = load(options.folder, device="cpu" if options.cpu else None)
    _print_sample(gpt.write(options.prompt, options.tokens, options.temperature, options.seed))


def _show(look: Look) -> None:
    print(look, flush=True)


def _print_sample(text: str) -> None:
    """A model can write any byte, and a terminal obeys some and cannot encode others."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(shown.encode(encoding, "replace").decode(encoding))


def _overridden(settings: Any, options: argparse.Namespace) -> Any:
    given = {field.name: getattr(options, field.name) for field in fields(settings)}
    return replace(settings, **{name: value for name, value in given.items() if value is not None})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m course_lib.gpt", description="Your own GPT.")
    commands = parser.add_subparsers(required=True)

    trainer = commands.add_parser("train", help="train on a text; the same command resumes")
    trainer.set_defaults(command=train)
    trainer.add_argument("file", nargs="?", help="UTF-8 text (default: Python's library source)")
    trainer.add_argument("--out", required=True, metavar="FOLDER", help="where the run is kept")
    trainer.add_argument("--preset", choices=list(PRESETS), default="standard")
    instead = trainer.add_argument_group("instead of the preset's")
    instead.add_argument("--merges", type=int, help="tokens besides the 256 bytes")
    for field in (*fields(Size), *fields(Recipe)):
        flag = "--" + field.name.replace("_", "-")
        instead.add_argument(flag, type=type(field.default), help=MEANINGS[field.name])

    writer = commands.add_parser("write", help="continue a prompt with a saved GPT")
    writer.set_defaults(command=write)
    writer.add_argument("folder")
    writer.add_argument("prompt", nargs="?", default="")
    writer.add_argument("--tokens", type=int, default=200, help="how many to write (default: 200)")
    writer.add_argument("--temperature", type=float, default=0.8, help="0 is greedy (default: 0.8)")
    writer.add_argument("--seed", type=int, default=0)

    for command in (trainer, writer):
        command.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    return parser


if __name__ == "__main__":
    main()
