"""Showing something in a notebook, or in a terminal when there is none."""

import sys
from typing import Any


def notebook_shell() -> Any:
    """IPython's shell, or None if this process is not a notebook's kernel."""
    # Without IPython loaded there can be no notebook, and loading it would only cost time.
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def show(
    text: str, rich: str, mime_type: str = "text/html", metadata: dict[str, Any] | None = None
) -> None:
    """A notebook saves `metadata` with the output, and does not show it."""
    if notebook_shell():
        data = {"text/plain": text, mime_type: rich}
        sys.modules["IPython"].display.display(data, raw=True, metadata=metadata)
    else:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text.encode(encoding, errors="replace").decode(encoding))


def show_markdown(text: str) -> None:
    show(text, text, "text/markdown")
