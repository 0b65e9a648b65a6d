"""The seed that everyone sees, and the ones that only an instructor has."""

import hmac

VISIBLE_SEED = 0
# With a secret in this, `check` also tries the hidden inputs, as the benchmark's kernel must.
# No grader sets it, since submitted code could read it.
SECRET_VARIABLE = "TRANSFORMER_COURSE_SECRET"


def problem_key(secret: str, stem: str) -> str:
    """Public, in the notebook. Until that is handed out, nobody can work out their problems."""
    return hmac.digest(secret.encode(), f"problems of {stem}".encode(), "sha256")[:5].hex()


def hidden_seed(secret: str, exercise_id: str) -> int:
    """One exercise's hidden seed. It tells nothing of the secret, or of another exercise's."""
    return int.from_bytes(hmac.digest(secret.encode(), exercise_id.encode(), "sha256")[:7])
