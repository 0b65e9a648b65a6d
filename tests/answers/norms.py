"""Mutants of a norm's reference that only change what it does in 16 bits."""

from tests.answers import IN_FLOAT32

SAME_IN_FLOAT32 = dict.fromkeys(
    [
        "without: x = x.to(torch.promote_types(x.dtype, torch.float32))",
        "x = x",
        "x = x.to()",
        "x = x.to(x.dtype)",
        "x = x.to(torch.promote_types(torch.float32, x.dtype))",
        "return y",
    ],
    IN_FLOAT32,
)
