"""A notebook output that is a picture, with a script that replaces it where scripts run."""

import base64
import html
import json
import zlib
from importlib.resources import files
from typing import Any

from course_lib.typed import well_formed


def embedded(
    package: str, name: str, data: Any, picture: bytes, alt: str, still: str, zoom: float = 1
) -> str:
    """HTML that needs nothing from outside, and has no ids to clash with another output's.

    `name` is the element's class, and names a .js and a .css file in `package`. The script defines
    mount(data), which returns what to show. `still` is the markup that goes with the picture,
    which was drawn `zoom` times as large as it is shown.
    """
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(zlib.compress(text.encode())).decode()
    style = _source(__package__, "embedding.css") + _source(package, f"{name}.css")
    script = _source(package, f"{name}.js") + _source(__package__, "embedding.js")
    source = "data:image/png;base64," + base64.b64encode(picture).decode()
    width = round(int.from_bytes(picture[16:20]) / zoom)  # from the PNG's header
    return well_formed(
        f'<div class="{name} tex2jax_ignore mathjax_ignore" data-packed="{packed}">'
        f'<img src="{source}" alt="{html.escape(alt)}" width="{width}">{still}'
        f"<script>(() => {{const NAME = {json.dumps(name)}, STYLE = {json.dumps(style)};\n"
        f"{script}}})();</script></div>"
    )


def _source(package: str, name: str) -> str:
    """A file without its indents and comment lines, since every output carries a copy."""
    lines = map(str.strip, files(package).joinpath(name).read_text(encoding="utf-8").splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(("//", "/*")))
