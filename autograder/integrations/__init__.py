"""Other people's systems: nbgrader, Canvas, Moodle, Gradescope and Dask."""
