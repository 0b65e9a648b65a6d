"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "feed_forward_by_hand",
    "collapse_two_layers",
    "gelu",
    "FeedForward",
    "feed_forward_share",
]
