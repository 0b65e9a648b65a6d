"""The command line, the texts that it takes, and the folders that it writes."""

import re

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks import language
from course_lib import gpt, pretrained
from course_lib.gpt.__main__ import main
from course_lib.gpt.text import MAX_BYTES

SMALL = ["--preset=quick", "--steps=10", "--layers=2", "--d-model=16", "--merges=40", "--cpu"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def trained(source, tmp_path_factory):
    file = tmp_path_factory.mktemp("gpt") / "text.txt"
    file.write_text(source, encoding="utf-8")
    command = ["train", str(file), "--out", str(file.parent / "my gpt"), *SMALL]
    main(command)
    return command, file.parent / "my gpt"


def test_transformers_gives_the_same_ids_logits_and_greedy_text(trained):
    _, folder = trained
    ours, prompt = gpt.load(folder, device="cpu"), "It's the naïve 🙂 , way"
    theirs, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    tokenizer = AutoTokenizer.from_pretrained(folder)
    given = tokenizer(prompt, return_tensors="pt")
    ids = given["input_ids"]
    assert ids[0].tolist() == ours.tokenizer.encode(prompt) and tokenizer.decode(ids[0]) == prompt
    torch.testing.assert_close(theirs(**given).logits, ours.model(ids), atol=1e-4, rtol=0)
    torch.testing.assert_close(pretrained.load(folder)(ids), ours.model(ids), atol=1e-4, rtol=0)
    written = theirs.generate(**tokenizer("The", return_tensors="pt"), max_new_tokens=6)
    assert tokenizer.decode(written[0]) == ours.write("The", 6, temperature=0)


def test_the_same_command_again_changes_no_weight(trained, capsys):
    command, folder = trained
    before = contents(folder)["model.safetensors"]
    main(command)
    assert "after 10 of 10 steps" in capsys.readouterr().out
    assert contents(folder)["model.safetensors"] == before


def test_the_write_command_continues_a_prompt(trained, capsys):
    main(["write", str(trained[1]), "The object", "--tokens=5", "--cpu"])
    assert re.match(r"The object.+\n", capsys.readouterr().out, re.DOTALL)


def test_a_run_is_never_overwritten(trained):
    command, folder = trained
    before = contents(folder)
    with pytest.raises(SystemExit, match="holds a run with different steps, seed: name another"):
        main([*command, "--steps=11", "--seed=1"])
    with pytest.raises(SystemExit, match="different text or merges"):
        main([*command, "--merges=30"])
    with pytest.raises(gpt.GPTError, match="holds a training run"):
        gpt.save(gpt.load(folder), folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "checkpoint.pt"])
def test_other_files_are_never_overwritten(trained, tmp_path, name):
    command, folder = trained
    (tmp_path / name).write_text("{}")
    with pytest.raises(SystemExit, match="name another folder"):
        main([*command, "--out", str(tmp_path)])
    with pytest.raises(gpt.GPTError, match="name another folder"):
        gpt.save(gpt.load(folder), tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_folder_is_reported_and_can_be_saved_afresh(trained, tmp_path, name):
    model = gpt.load(trained[1])
    gpt.save(model, tmp_path)
    gpt.save(model, tmp_path)
    assert gpt.load(tmp_path).write("a", 5) == model.write("a", 5)
    (tmp_path / name).write_text("cut sho")
    with pytest.raises(gpt.GPTError, match=r"cannot be loaded|not a folder that holds"):
        gpt.load(tmp_path)


@pytest.mark.parametrize(
    "content, says",
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n\r\n", "is empty"),
        (b"A few words.", "too short, at 12 characters: it needs 2,000"),
        (b"a" * 2000, "too short for windows of 24 tokens"),
        (b"%PDF\x00\x01" * 900, "cannot be read as plain text"),
        (None, "does not exist"),
        (MAX_BYTES + 1, "too large, at 20,000,001 bytes: use a part of it, up to 20 MB"),
    ],
    ids=["empty", "blank", "short", "repetitive", "binary", "missing", "large"],
)
def test_an_unusable_text_gets_one_sentence_and_no_folder(tmp_path, content, says):
    file = tmp_path / "text.txt"
    if content is not None:
        with file.open("wb") as opened:
            opened.truncate(content) if isinstance(content, int) else opened.write(content)
    with pytest.raises(SystemExit, match=says):
        main(["train", str(file), "--out", str(tmp_path / "out"), *SMALL])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_text_reads_the_same_however_it_was_saved(source, tmp_path, encoding, newline):
    (tmp_path / "text.txt").write_text(source, encoding=encoding, newline=newline)
    assert gpt.read_text(tmp_path / "text.txt") == source


def test_the_split_loses_nothing_even_in_a_text_without_spaces(source):
    for whole in (source, "".join(source.split()).replace(".", "語")):
        text = gpt.prepare(whole, 20)
        train, validation = map(text.tokenizer.decode, (text.train, text.validation))
        assert train + validation == whole and len(train) == len(whole) * 9 // 10


def test_the_race_ends_with_its_ratio(trained, capsys):
    threads = str(torch.get_num_threads())
    language.main([trained[0][1], "--baseline-steps=2", "--threads", threads])
    assert re.fullmatch(r"\d+\.\dx", capsys.readouterr().out.splitlines()[-1])
