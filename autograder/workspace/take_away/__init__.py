"""A learner's passed answers from all lessons, as one Python file that needs only torch."""
