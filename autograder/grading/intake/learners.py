"""Giving each sender's learners one id each, which is the roster's where it knows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.grading.intake.download import Download
from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Sender
from autograder.grading.model import Learner, Notice

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|[. ]+$|^[. ]+')
_MAX_ID_BYTES = 200


@dataclass(frozen=True)
class Register:
    senders: dict[Sender, list[Learner]]
    learners: list[Learner]
    notices: list[Notice]


def _free_id(wanted: str, taken: set[str]) -> str:
    """Safe as a file name, and unique even where letter case is ignored."""
    safe = _UNSAFE.sub("_", wanted).encode("utf-8")[-_MAX_ID_BYTES:].decode("utf-8", "ignore")
    free, copy = safe, 1
    while free.casefold() in taken:
        copy += 1
        free = f"{safe}-{copy}"
    taken.add(free.casefold())
    return free


def register(download: Download, roster: Sequence[Enrolled]) -> Register:
    files = {upload.sender: upload.file for upload in reversed(download.uploads)}
    senders: dict[Sender, list[Learner]] = {}
    matched: dict[Enrolled, Learner] = {}
    notices, suspected, taken = [], {}, set[str]()
    for sender, match in download.senders.items():
        senders[sender] = []
        for row in match.rows or (None,):
            wanted = row.id if row and (sender.system or match.group) else sender.label
            own = (sender.system, sender.system_id) if sender.system and not match.group else ()
            name = (row and row.name) or sender.name
            learner = (row and matched.get(row)) or Learner(_free_id(wanted, taken), name, *own)
            senders[sender].append(learner)
            if row:
                matched[row] = learner
            if match.doubt:
                message = f"{sender.label} {match.doubt}."
                notices.append(Notice(message, learner.id, needs_attention=True))
            if learner.id != wanted:
                message = f"{wanted!r} is recorded as {learner.id}, which is safe as a file name."
                notices.append(Notice(message, learner.id))
        suspected |= dict.fromkeys(match.possible, files.get(sender, sender.label))
    learners = list({learner for each in senders.values() for learner in each})
    for row in roster:
        if row not in matched:
            learners.append(learner := Learner(_free_id(row.id, taken), row.name))
            file = suspected.get(row, "")
            cause = f"they may have sent {file}" if file else "nothing that was sent matches them"
            message = f"{learner.id} is on the roster, and {cause}."
            notices.append(Notice(message, learner.id, file=file, needs_attention=bool(file)))
    return Register(senders, sorted(learners, key=lambda each: each.id), notices)
