"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "draw",
    "temperature_softmax",
    "nucleus_by_hand",
    "top_k",
    "top_p",
    "beam_step",
    "best_beam",
    "beam_search",
    "CachedProjection",
    "cached_step",
]
