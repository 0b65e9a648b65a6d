"""Saying where an answer goes wrong when no known mistake matches. Only a kernel runs this."""
