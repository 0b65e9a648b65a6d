"""What the exercises of several lessons share, a module a topic."""
