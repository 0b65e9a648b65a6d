"""Reading cells of Python without running them: their statements, and what each one needs."""
