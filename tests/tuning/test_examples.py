"""A learner's examples, as people save them."""

import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from dateutil.parser import parse

from course_lib.data.dates import INSTRUCTION, date_pairs
from course_lib.errors import InputError
from course_lib.tuning import hold_out, pair, read_examples

PAIRS = [("José, who?", 'He said "hi"'), ("2 + 2", "4"), ("[a] b", "ça va")]
CHATS = [pair(*each) for each in PAIRS]


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def messages(q, a):
    return [{"role": "user", "content": q}, {"role": "assistant", "content": a}]


def lines(record, between="\n", **options):
    return between.join(json.dumps(record(*each), ensure_ascii=False, **options) for each in PAIRS)


FILES = {
    "plain.csv": table(PAIRS),
    "headed.csv": table([("Prompt", "Response"), *PAIRS]),
    "titled.csv": table([("My data",), (), ("question", "answer"), *PAIRS, ("", "")], ";"),
    "swapped.tsv": table([("id", "completion", "prompt"), *((1, a, q) for q, a in PAIRS)], "\t"),
    "chat.jsonl": lines(lambda q, a: {"messages": messages(q, a)}, "\r\n\r\n"),
    "chat.txt": lines(messages),
    "indented.jsonl": lines(lambda q, a: {"messages": messages(q, a)}, ",\n", indent=2),
    "list.json": json.dumps([{"instruction": q, "input": "", "output": a} for q, a in PAIRS]),
    "flat.JSONL": lines(lambda q, a: {"Prompt": q, "Completion": 4 if a == "4" else f" {a}\n"}),
    "split.jsonl": lines(
        lambda q, a: {"prompt": messages(q, a)[:1], "completion": messages(q, a)[1:]}
    ),
    "parts.jsonl": lines(lambda q, a: {"messages": messages([{"type": "text", "text": q}], a)}),
    "shared.jsonl": lines(
        lambda q, a: {"conversations": [{"from": "Human", "value": q}, {"from": "gpt", "value": a}]}
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_chats(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert read_examples(tmp_path / name) == CHATS


def test_a_workbook_gives_the_same_chats(tmp_path):
    book = openpyxl.Workbook()
    for row in [("user", "assistant"), *PAIRS]:
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert read_examples(tmp_path / "pairs.xlsx") == CHATS


def test_a_conversation_keeps_its_turns_and_lines(tmp_path):
    turns = [*messages("a", "b\n  c"), *messages("d", {"k": 1}), messages("unanswered", "")[0]]
    (tmp_path / "a.jsonl").write_text(json.dumps({"system": "s", "messages": turns}))
    chat = (("system", "s"), *pair("a", "b\n  c"), *pair("d", '{"k": 1}'))
    assert read_examples(tmp_path / "a.jsonl") == [chat]


GOOD = json.dumps({"messages": messages("q", "a")}) + "\n\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        ("one column\nonly", "two columns"),
        ("instruction,input,output\na,b,c", "join the columns"),
        (GOOD + '{"messages": [', "line 3: this is not valid JSON"),
        (GOOD + '{"text": "hello"}', "line 3: expected"),
        (GOOD + GOOD.replace("assistant", "tool"), "line 3: the role 'tool'"),
        (GOOD.replace('"a"', "null"), "assistant has no text"),
        (GOOD.replace('"q"', '[{"type": "image_url"}]'), "other than text"),
        (GOOD.replace('"a"', '"a", "weight": 0'), "weight of 0"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, text, cause):
    (tmp_path / "examples").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_examples(tmp_path / "examples")


def test_no_held_out_prompt_is_trained_on():
    train, held_out = hold_out([pair(str(n % 50), str(n)) for n in range(100)])
    assert (len(train), len(held_out)) == (90, 5)
    assert not {chat[0] for chat in train} & {chat[0] for chat in held_out}
    with pytest.raises(InputError, match="two different prompts"):
        hold_out(CHATS[:1] * 3)


def test_the_dates_are_all_different_and_dateutil_reads_them_alike():
    pairs = date_pairs(300)
    assert len({answer for _, answer in pairs}) == 300
    for question, answer in pairs:
        written = question.removeprefix(INSTRUCTION).removeprefix("the ")
        assert parse(written).date() == date.fromisoformat(answer)
