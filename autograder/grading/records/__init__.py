"""What an output folder remembers of a term, and the grades that follow from it."""
