"""The process in which a learner's code runs, and all that watches over it."""
