"""Lesson 12's figures."""

from collections.abc import Callable, Mapping

from course_lib import live
from course_lib.experiments import tokens as lab
from course_lib.live import LiveFigure, Scene
from course_lib.palette import BLUE, GREY, ORANGE
from course_lib.plots.canvas import Picture, panels
from course_lib.tokens import BytePairTokenizer, Ids, Merges, Pair, split_chunks, to_bytes

MergePair = Callable[[Ids, Pair, int], Ids]
WORDS = {"tent": 2, "ten": 3, "sent": 2, "net": 1}
LONGEST_SENTENCE = 120


def merges_on_words(
    count_pairs: Callable[[dict[Ids, int]], Mapping[Pair, int]], merge_pair: MergePair
) -> LiveFigure:
    """The lesson's worked example, a merge at a time."""
    names = {ord(letter): letter for word in WORDS for letter in word}
    chunks = {tuple(word.encode()): times for word, times in WORDS.items()}
    stages = []
    for new_id in range(256, 261):
        ranked = sorted(count_pairs(chunks).items(), key=lambda item: (-item[1], item[0]))
        stages.append((chunks, ranked))
        best = ranked[0][0]
        names[new_id] = names[best[0]] + names[best[1]]
        chunks = {merge_pair(ids, best, new_id): times for ids, times in chunks.items()}

    def draw(stage: int) -> Scene:
        chunks, ranked = stages[stage]
        best, count = ranked[0]
        words = []
        for ids, times in chunks.items():
            lit = [at + n for at in range(len(ids)) if ids[at : at + 2] == best for n in (0, 1)]
            chips = live.chips([names[token] for token in ids], lit=lit)
            words.append(live.row(live.note(f"{times} ×"), chips, gap=8))
        labels = [f"{names[left]}+{names[right]}" for (left, right), _ in ranked]
        counts = [times for _, times in ranked]
        bars = live.bars(
            counts, labels, "pairs", ORANGE, span=(0, 8), style="{:.0f}", lit=0, label_width=50
        )
        length = sum(len(ids) * times for ids, times in chunks.items())
        text = live.column(live.note("the text, word by word", BLUE, bold=True), *words, gap=4)
        return live.scene(
            live.row(text, bars, gap=50, align="top"),
            says=f"The text is {length} tokens long. Merging {labels[0]} will save {count}.",
        )

    return live.live(
        draw,
        "Each merge joins the commonest pair, and shortens the text by that pair's count.",
        stage=live.steps("merges made", map(str, range(len(stages)))),
    )


def growing_tokens(merges: Merges, merge_pair: MergePair, sentence: str) -> LiveFigure:
    """A sentence after each of the merges that changes it. A long one is cut short."""
    tokenizer, whole = BytePairTokenizer(dict(merges)), str(sentence)
    chunks = [tuple(to_bytes(chunk)) for chunk in split_chunks(whole[:LONGEST_SENTENCE])]
    stages = [(0, [token for ids in chunks for token in ids])]
    for number, (pair, new_id) in enumerate(merges.items(), start=1):
        merged = [merge_pair(ids, pair, new_id) for ids in chunks]
        if merged != chunks:
            chunks = merged
            stages.append((number, [token for ids in chunks for token in ids]))
    cut = f" of the first {LONGEST_SENTENCE} characters" * (len(whole) > LONGEST_SENTENCE)

    def draw(stage: int) -> Scene:
        number, ids = stages[stage]
        colours = [BLUE if token > 255 else GREY for token in ids]
        lit = [at for at, token in enumerate(ids) if number and token == 255 + number]
        says = "Before any merge, each byte is a token."
        if number:
            left, right = lab.pieces(tokenizer, list(merges)[number - 1])
            says = f"Merge {number} joins “{left}” and “{right}” into id {255 + number}."
        chips = live.chips(
            lab.pieces(tokenizer, ids), f"{len(ids)} tokens{cut}", colours, shades=0.35, lit=lit,
            under=ids,
        )  # fmt: skip
        return live.scene(chips, says=says)

    return live.live(
        draw,
        "The sentence starts as bytes, in grey. Common words grow into single tokens, and rare "
        "ones stay in pieces. A dot stands for a space.",
        stage=live.steps("merges made", [str(number) for number, _ in stages], start=-1),
    )


def length_by_vocabulary(merges: Merges, texts: Mapping[str, str]) -> Picture:
    """How long each text is under the first few merges."""
    sizes = sorted({len(merges) * share // 40 for share in (0, 1, 2, 4, 7, 10, 15, 20, 30, 40)})
    figure, (ax,) = panels(size=(7.2, 3.4))
    for (name, text), marker in zip(texts.items(), "os^Dv" * len(texts), strict=False):
        lengths = lab.lengths(merges, text, sizes)
        ax.plot([256 + size for size in sizes], lengths, marker=marker, markersize=4, label=name)
    ax.set(xlabel="size of the vocabulary", ylabel="tokens for 100 bytes", ylim=(0, 105))
    ax.legend(frameon=False, loc="lower left")
    return Picture(
        figure,
        "The first merges shorten the manual fast, and later ones slowly. Code gains less, and "
        "Greek gains nothing.",
    )


def language_costs(tokenizer: BytePairTokenizer) -> LiveFigure:
    """One sentence in several languages: its length, and its tokens."""
    encoded = {name: tokenizer.encode(text) for name, text in lab.TRANSLATIONS.items()}
    names, counts = list(encoded), {name: len(ids) for name, ids in encoded.items()}

    def draw(language: int) -> Scene:
        name = names[language]
        bars = live.bars(
            [counts[each] for each in names], names, "tokens for the same sentence", BLUE,
            span=(0, max(counts.values())), style="{:.0f}", lit=language, width=320,
            point="language",
        )  # fmt: skip
        characters, ratio = len(lab.TRANSLATIONS[name]), counts[name] / counts["English"]
        return live.scene(
            bars,
            live.chips(lab.pieces(tokenizer, encoded[name]), colour=BLUE),
            says=f"{name}: {characters} characters make {counts[name]} tokens, "
            f"{ratio:.1f} times as many as in English.",
        )

    return live.live(
        draw,
        "GPT-2 needs more tokens for each of these languages than for English, and over five "
        "times as many for Hindi. A token in angle brackets is a part of a character.",
        language=live.point("a language", len(names), start=len(names) - 1),
    )
