"""To and from tokenizer.json, the file that `tokenizers` and `transformers` read."""

import json
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from course_lib.tokens.bpe import Merges
from course_lib.tokens.tokenizer import BYTES, BytePairTokenizer

# The file writes each byte as a visible character: itself if it is one, else the next from 256.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(BYTES) if byte not in _VISIBLE]
_SIGNS = [chr(byte if byte in _VISIBLE else BYTES + _HIDDEN.index(byte)) for byte in range(BYTES)]


def as_json(tokenizer: BytePairTokenizer) -> str:
    """The contents of a tokenizer.json that gives the same ids."""
    names = ["".join(_SIGNS[byte] for byte in piece) for piece in tokenizer.pieces]
    in_order = sorted(tokenizer.merges, key=tokenizer.merges.__getitem__)
    merges = [(names[left], names[right]) for left, right in in_order]
    published = Tokenizer(models.BPE({name: token for token, name in enumerate(names)}, merges))
    published.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    published.decoder = decoders.ByteLevel()
    return published.to_str()


def read_merges(path: Path) -> tuple[Merges, list[int]]:
    """The merges of a byte-level tokenizer.json, and the file's own id for each of our ids.

    GPT-2's file numbers the 256 bytes in another order. Its merged tokens have our numbers.
    """
    try:
        model = json.loads(path.read_text(encoding="utf-8"))["model"]
        ours = {sign: byte for byte, sign in enumerate(_SIGNS)}
        merges: Merges = {}
        for merge in model["merges"]:
            left, right = merge.split(" ") if isinstance(merge, str) else merge
            merges[ours[left], ours[right]] = ours[left + right] = len(ours)
        return merges, [model["vocab"][name] for name in ours]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not a byte-level BPE tokenizer like GPT-2's.") from error
