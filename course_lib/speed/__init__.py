"""Machinery for speed. No lesson asks for it, and results are the same without it."""
