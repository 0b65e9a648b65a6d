"""A feedback page as the file that Canvas or Moodle passes on to whoever sent the work."""

import io
import json
import re
from dataclasses import dataclass
from html import escape, unescape
from zipfile import ZIP_DEFLATED, ZipFile

from autograder.grading.intake.senders import Sender

UPLOAD_WITH = {
    "canvas": '"Re-Upload Submissions"',
    "moodle": '"Upload multiple feedback files in a zip"',
}
# The page is our own, in which every value is quoted and all other < and " are escaped or text.
# An HTML parser would take most of the export's time.
_INSIDE = r'(?:"[^"]*+"|[^">]++)*+'
_TAG = f"<{_INSIDE}>"
_FORMULA_OR_TAG = re.compile(rf"<math\b(?P<formula>{_INSIDE})>(?:{_TAG}|[^<]++)*?</math>|{_TAG}")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


@dataclass(frozen=True)
class Address:
    """The upload that feedback answers."""

    sender: Sender
    serial: int  # Canvas's attachment id
    file: str  # its name in the download


def _as_tex(tag: re.Match[str]) -> str:
    """A formula between dollars, and any other tag as it is."""
    if tag["formula"] is None:
        return tag[0]
    attributes = dict(_ATTRIBUTE.findall(tag["formula"]))
    dollars = "$$" if attributes.get("display") == "block" else "$"
    return escape(f"{dollars}{unescape(attributes.get('alttext', ''))}{dollars}", quote=False)


def _as_notebook(page: str) -> str:
    """A notebook that shows the page. Jupyter would strip MathML, and typesets TeX itself."""
    body = _FORMULA_OR_TAG.sub(_as_tex, page.partition("<body>")[2].rpartition("</body>")[0])
    data = {"text/html": body, "text/plain": unescape(re.sub(_TAG, "", body))}
    cell = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {"editable": False},
        "source": "# Your feedback is below. Do not run this cell, which would clear it.",
        "outputs": [{"output_type": "display_data", "data": data, "metadata": {}}],
    }
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def _for_canvas(address: Address, name: str, page: str) -> tuple[str, bytes]:
    sender = address.sender
    # Canvas takes the first two numbers between underscores, so the name must hold none.
    who = sender.name.replace("_", "")
    if not sender.anonymous and (who in ("", "anon") or who.isdigit()):
        who = f"for{who}"
    prefix = f"{who}_{sender.system_id}_{address.serial}_{name}"
    # The learner gets the file under their own upload's name, so it must be of that kind.
    if re.search(r"\.zip(/|$)", address.file.partition(f"_{address.serial}_")[2], re.IGNORECASE):
        content = io.BytesIO()
        with ZipFile(content, "w", ZIP_DEFLATED) as archive:
            archive.writestr(f"{name}.html", page)
        return f"{prefix}.zip", content.getvalue()
    return f"{prefix}.ipynb", _as_notebook(page).encode()


def feedback_file(address: Address, lesson: str, page: str) -> tuple[str, bytes]:
    """The file's name in the zip, and its content."""
    sender, name = address.sender, f"feedback-{lesson}"
    if sender.system == "canvas":
        return _for_canvas(address, name, page)
    # Moodle takes the number after the first underscore. Before 4.1 it needs the last one too.
    folder = f"{sender.name.replace('_', ' ')}_{sender.system_id}_assignsubmission_file_"
    return f"{folder}/{name}.html", page.encode()
