"""Learning merges from a text."""

from typing import Any

from autograder.exercises.l12_tokens.shared import CODE_POINTS, NO_LIBRARY, letters
from autograder.exercises.shared.loops import call_counting_turns
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import train_bpe


def _try(answer: Any, trial: Trial, text: str, n_merges: int) -> None:
    merges = dict(call_counting_turns(trial, answer, text, n_merges))
    trial.record(f"result for `{text!r}` and `n_merges={n_merges}`", str(merges))


def _first(answer: Any, trial: Trial) -> None:
    a, b, c, d = letters(trial, 4)
    _try(answer, trial, f"{a}{b}{a}{b},{c}{d},{c}{d},{c}{d}", 1)


def _later(answer: Any, trial: Trial) -> None:
    a, b, c, d = letters(trial, 4)
    words = [a + b + c] * 4 + [a + b] * 2 + [b + c] + [d + a] * 3 + [a + b + c + d] * 2
    _try(answer, trial, "\n".join([*words, a + b, a + b]), 3)


def _ties(answer: Any, trial: Trial) -> None:
    a, b, c, d = letters(trial, 4)
    _try(answer, trial, f"{b}{a},{a}{d},{c}{b}", 2)


def _any_text(answer: Any, trial: Trial) -> None:
    a, b = letters(trial, 2)
    _try(answer, trial, f"{a}é {b}{b}{b}", 9)
    _try(answer, trial, a + b, 0)


_PICK = "min(p for p, times in counts.items() if times == most)"

EXERCISE = CodeExercise(
    reference=train_bpe,
    title="train a tokenizer",
    difficulty="Hard",
    minutes=15,
    criteria=(
        Criterion("first merge", 1, _first),
        Criterion("later merges", 1, _later),
        Criterion("ties", 0.5, _ties),
        Criterion("any text", 0.5, _any_text),
    ),
    off_limits=NO_LIBRARY,
    local_names="seen chunks chunk counts merges most pair p times new_id a b old c n new c",
    mistakes=(
        Mistake(
            "each_chunk_once",
            "You count each different chunk once, however often it occurs.",
            "A common word should have more say than a rare one.",
            {"seen[chunk]": "1"},
        ),
        Mistake(
            "not_split",
            "You merge across the edges of chunks.",
            "Begin with `split_chunks`, and keep its chunks apart.",
            {"split_chunks(text)": "[text]"},
        ),
        Mistake(
            "split_at_spaces",
            "You split the text at white space.",
            "That loses the spaces, and leaves commas stuck to words. Use `split_chunks`.",
            {"split_chunks(text)": "text.split()"},
        ),
        Mistake.of(CODE_POINTS, {"to_bytes(chunk)": "map(ord, chunk)"}),
        Mistake(
            "chunks_left_as_bytes",
            "Your chunks start as `bytes`, and the first merge is never made in them.",
            "A slice of `bytes` never equals a pair. Make each chunk a tuple.",
            {
                "tuple(to_bytes(chunk))": "to_bytes(chunk)",
                "if a in c and b in c": "",
                "while counts and len(merges) < n_merges:": "for turn in range(n_merges):\n"
                "        if not counts:\n            break",
                "256 + len(merges)": "256 + turn",
            },
        ),
        Mistake(
            "counted_only_once",
            "You take the commonest pairs from a single count.",
            "A merge destroys some pairs and makes new ones. Count again after each.",
            {
                "counts.update(count_pairs(new))": "pass",
                "counts -= count_pairs(old)": "del counts[pair]",
            },
        ),
        Mistake(
            "merge_not_made",
            "You choose the same pair again and again.",
            "`merge_pair` returns a new tuple. Do your chunks take it before the next count?",
            {
                "while counts and len(merges) < n_merges": "for turn in range(n_merges)",
                "256 + len(merges)": "256 + turn",
                "merge_pair(c, pair, new_id)": "c",
            },
        ),
        Mistake(
            "rarest_pair",
            "You merge the rarest pair.",
            "Which merge shortens the text most?",
            {"max(counts.values())": "min(counts.values())"},
        ),
        Mistake(
            "first_seen_wins_ties",
            "Among equally common pairs, you take the one that you met first.",
            "That is what `max` and `most_common` do. The rule here is the smallest pair.",
            # Counted afresh, as most answers do: the order of counting decides this one's ties.
            {
                _PICK: "count_pairs(chunks).most_common(1)[0][0]",
                "if a in c and b in c": "",
            },
        ),
        Mistake(
            "largest_wins_ties",
            "Among equally common pairs, you take the largest.",
            "You want the highest count but the lowest pair, so one `max` cannot rank both as "
            "they are.",
            {_PICK: "max(counts, key=lambda p: (counts[p], p))"},
        ),
        Mistake(
            "new_ids_from_255",
            "Your new ids start at 255.",
            "That id is taken. There are 256 bytes, numbered from 0.",
            {"256": "255"},
        ),
        Mistake(
            "new_ids_from_257",
            "Your new ids start at 257.",
            "There are 256 bytes, numbered from 0. Which is the first free id?",
            {"256": "257"},
        ),
        Mistake(
            "pairs_run_out",
            "You look for a pair when none is left.",
            "Once every chunk is a single token, stop and return what you have.",
            {"counts and len(merges)": "len(merges)"},
        ),
    ),
    hints=Hints(
        idea="Do what you did on paper. Hold the text as a dictionary from each different chunk, "
        "as a tuple of ids, to its count, and rebuild that dictionary after each merge.",
        formula="Tuples compare by their first entries, then their second. So the least "
        "`(-count, pair)` has the highest count and, among those, the smallest pair.",
        outline="Split, turn each chunk into a tuple of bytes, and count the chunks. Then repeat: "
        "count the pairs, stop if there are none, choose one, give it the next id, and merge it "
        "in every chunk.",
    ),
    help={
        "How do I turn a chunk into ids?": "Looping over a `bytes` object gives numbers, so "
        "`tuple(b'hi')` is `(104, 105)`.",
        "I get an error about an empty sequence": "The text has run out of pairs. Stop there, and "
        "return the merges that you have.",
        "It passes, but it is slow": "Recounting everything after each merge is right, and earns "
        "full marks. To go about ten times as fast, notice that most chunks do not hold the pair. "
        "Keep the counts, take away those of the chunks that are about to change, and add theirs "
        "back afterwards.",
    },
)
