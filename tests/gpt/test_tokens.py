"""The tokenizer, against `tokenizers`."""

import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, trainers

from course_lib import train_bpe
from course_lib.data.python_texts import library_source, manual
from course_lib.pretrained import GPT2, Unavailable
from course_lib.pretrained.files import find
from course_lib.tokens import BytePairTokenizer, split_chunks, to_bytes
from course_lib.tokens.files import as_json, read_merges

VARIED = [
    "",
    "I'm sure they've said it's DON'T, we'LL see; 'tis o'clock.",
    "  two  spaces \n\n\ttabs\r\n and trailing   ",
    "naïve café, Straße, e\u0301, ǅ, ½ ² ٣ Ⅷ 1,234.56e-7",
    "Привет, мир! Γειά σου. שלום. مرحبا. नमस्ते दुनिया. สวัสดี 你好，世界 こんにちは 안녕",
    "🙂👩‍👩‍👧‍👦🇳🇴 ❤️ \ufeff\u200b\u00a0\u2028\u3000 \x00\x1c\x1f\x7f\x85 end",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa ======================= 0000000000",
]
QUICK = settings(max_examples=150, deadline=None, derandomize=True)
# Two libraries may differ on whether a character is a letter only if it is newer than one of them.
OLD_CHARACTERS = st.characters(exclude_categories=["Cs", "Cn"]) | st.sampled_from(" \n'se1")


@pytest.fixture(scope="module")
def small():
    return BytePairTokenizer(train_bpe(manual()[:20_000] + " ".join(VARIED) * 3, 300))


@pytest.fixture(scope="module")
def gpt2():
    try:
        path = find(GPT2, "tokenizer.json")
    except Unavailable as error:
        pytest.skip(str(error))
    merges, numbers = read_merges(path)
    return BytePairTokenizer(merges), numbers, Tokenizer.from_file(str(path))


def test_gpt2s_merges_give_gpt2s_ids(gpt2):
    ours, numbers, theirs = gpt2
    assert len(ours) == 50_256
    for text in [*VARIED, manual()[:40_000], library_source()[:40_000]]:
        assert [numbers[token] for token in ours.encode(text)] == theirs.encode(text).ids


@QUICK
@given(text=st.text(OLD_CHARACTERS))
def test_gpt2s_ids_on_random_text(gpt2, text):
    ours, numbers, theirs = gpt2
    assert [numbers[token] for token in ours.encode(text)] == theirs.encode(text).ids


@QUICK
@given(text=st.text(st.characters()))
@example(text="\ud83d half \ud83d\ude00 \udcff")
def test_decoding_undoes_encoding(small, text):
    assert small.decode(small.encode(text)) == text


@QUICK
@given(ids=st.lists(st.integers(0, 555)))
def test_any_ids_decode_as_in_tokenizers(small, ids):
    assert small.decode(ids) == Tokenizer.from_str(as_json(small)).decode(ids)


@pytest.mark.parametrize("token", [-1, 556])
def test_an_unknown_id_is_named(small, token):
    with pytest.raises(ValueError, match=f"no token {token}: the ids are 0 to 555"):
        small.decode([token])


def test_the_saved_file_gives_the_same_ids_and_reads_back(small, tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(as_json(small), encoding="utf-8")
    theirs = Tokenizer.from_file(str(path))
    for text in [*VARIED, manual()[-5000:]]:
        assert theirs.encode(text).ids == small.encode(text)
        assert theirs.decode(small.encode(text)) == text
    assert read_merges(path) == (small.merges, list(range(len(small))))


@pytest.mark.parametrize("seed", range(4))
def test_training_learns_the_merges_that_tokenizers_learns(seed):
    rng = random.Random(seed)
    start = rng.randrange(200_000)
    text = manual()[start : start + 6000] if seed % 2 else "".join(rng.choices("aaabé ", k=3000))
    ours = BytePairTokenizer(train_bpe(text, 120))
    # With a Latin-1 character for each byte, its ids are ours, and so ties fall the same way.
    alphabet = [chr(byte) for byte in range(256)]
    trainer = trainers.BpeTrainer(vocab_size=376, initial_alphabet=alphabet, show_progress=False)
    theirs = Tokenizer(models.BPE())
    theirs.train_from_iterator((to_bytes(c).decode("latin-1") for c in split_chunks(text)), trainer)
    merges = json.loads(theirs.to_str())["model"]["merges"]
    assert ours.pieces[256:] == ["".join(merge).encode("latin-1") for merge in merges]
