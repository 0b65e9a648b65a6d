"""The vocabulary in which a curriculum describes its lessons and exercises."""
