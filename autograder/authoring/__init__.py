"""Lesson text and references in, solutions/ and notebooks/ out."""
