"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "shapes_on_paper",
    "counts_to_chances",
    "chances_along_words",
    "likeness_of_rows",
    "one_step_on_paper",
    "LetterPairModel",
    "fit_letter_pairs",
]
