"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "is_equivariant",
    "position_by_hand",
    "sinusoidal_positions",
    "position_rotation",
    "padding_mask",
    "EncoderBlock",
    "Encoder",
]
