"""A seed for each use of randomness, so that a resumed run draws what an unbroken one would."""

import random


def seed_for(seed: int, purpose: str, index: int = 0) -> int:
    """A hash of all three. It has 32 bits, since torch's CPU generator keeps no more."""
    return random.Random(f"{seed} {purpose} {index}").getrandbits(32)
