"""From the work in a notebook to its results: jobs, their pool, their cache and scoring."""
