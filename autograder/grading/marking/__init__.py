"""Marking written answers as a team: splitting them among markers, and merging what comes back."""
