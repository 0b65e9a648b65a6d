"""A learner's own chats, from a two-column file or from JSON."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from course_lib.data.sheets import DataError, read_text
from course_lib.data.two_columns import read_pairs
from course_lib.errors import InputError
from course_lib.tuning.chat_model import Chat, pair

MOST_HELD_OUT = 20
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "bot"), "assistant"),
}
# A record without a list of messages has its turns under these keys. The user's are joined.
_ASKED = ("instruction", "prompt", "question", "user", "source", "context", "input")
_ANSWERED = ("completion", "response", "answer", "output", "assistant", "target")
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")


def read_examples(path: str | Path, header: bool | None = None) -> list[Chat]:
    """The chats in a JSONL or JSON file, or the pairs in a two-column file or workbook.

    header says whether the first row names the columns. By default usual names are recognised.
    """
    path = Path(path).expanduser()
    try:
        text = read_text(path)
        if not text.strip():
            raise InputError(f"{path} is empty.")
        if path.suffix.lower() in (".json", ".jsonl") or re.match(r'[\s\[]*\{\s*"', text):
            return [_chat(record, f"{path}, {place}") for place, record in _records(text, path)]
        if {"instruction", "input"} <= set(re.findall(r"\w+", text[:40].split("\n")[0].lower())):
            raise InputError(f"{path}: join the columns instruction and input into one.")
        return [pair(*cells) for _, cells in read_pairs(text, path, header)]
    except DataError as error:
        raise InputError(str(error)) from None


def hold_out(chats: Sequence[Chat]) -> tuple[list[Chat], list[Chat]]:
    """Chats to train on, and a tenth (at most 20) whose prompts none of those has."""
    by_prompt: dict[Chat, list[Chat]] = {}
    for chat in chats:
        by_prompt.setdefault(tuple(chat[:-1]), []).append(chat)
    if len(by_prompt) < 2:
        raise InputError("Give two different prompts at least, so that one can be held out.")
    groups = random.Random(0).sample(list(by_prompt.values()), len(by_prompt))
    count = min(max(len(groups) // 10, 1), MOST_HELD_OUT)
    return [chat for group in groups[count:] for chat in group], [g[0] for g in groups[:count]]


def _records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Each record and its place, whether they have a line each, are indented, or form a list."""
    decoder, end, line = json.JSONDecoder(), 0, 1
    while (gap := _BETWEEN_RECORDS.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: this is not valid JSON: {error}.") from None
        if isinstance(value, list) and not (value and _role(value[0])):
            yield from ((f"example {n}", each) for n, each in enumerate(value, start=1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start, end)


def _fields(record: Any) -> dict[str, Any]:
    items = record.items() if isinstance(record, dict) else ()
    return {key.strip().lower(): value for key, value in items if value not in (None, "")}


def _role(message: Any) -> str:
    fields = _fields(message)
    return str(fields.get("role", fields.get("from", ""))).strip().lower()


def _chat(record: Any, place: str) -> Chat:
    turns = tuple(_turn(message, place) for message in _messages(record))
    while turns and turns[-1][0] != "assistant":
        turns = turns[:-1]  # a question that was never answered teaches nothing
    if not any(role == "user" for role, _ in turns):
        raise InputError(
            f'{place}: expected "messages" in which the assistant answers the user, or a '
            '"prompt" and a "completion".'
        )
    return turns


def _messages(record: Any) -> list[Any]:
    if isinstance(record, list):
        return record
    fields = _fields(record)
    messages = [{"role": "system", "content": fields["system"]}] if "system" in fields else []
    for key in ("messages", "conversations", "conversation"):
        if isinstance(fields.get(key), list):
            return messages + fields[key]
    asked = [fields[key] for key in _ASKED if key in fields]
    answered = [fields[key] for key in _ANSWERED if key in fields][:1]
    for role, values in (("user", asked), ("assistant", answered)):
        if values and isinstance(values[0], list) and all(map(_role, values[0])):
            messages += values[0]
        elif values:
            messages.append({"role": role, "content": "\n\n".join(map(_text, values))})
    return messages


def _turn(message: Any, place: str) -> tuple[str, str]:
    fields, role = _fields(message), _role(message)
    if role not in _ROLES:
        raise InputError(f"{place}: the role {role[:40]!r} is not system, user or assistant.")
    if fields.get("weight") == 0 or fields.get("tool_calls"):
        raise InputError(f"{place}: turns with tool_calls or a weight of 0 are not supported.")
    content = fields.get("content", fields.get("value", ""))
    if isinstance(content, list) and all("type" in _fields(part) for part in content):
        if not all("text" in _fields(part) for part in content):
            raise InputError(f"{place}: a turn holds something other than text.")
        content = "".join(str(_fields(part)["text"]) for part in content)
    text = _text(content)
    if not text and _ROLES[role] != "system":
        raise InputError(f"{place}: a turn by the {_ROLES[role]} has no text.")
    return _ROLES[role], text


def _text(value: Any) -> str:
    """An answer may be a number or an object, which the model should write as JSON."""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
