"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "sees_the_future",
    "mixes_the_batch",
    "idle_parameters",
    "mended_sublayer",
    "BlankPageGPT",
]
