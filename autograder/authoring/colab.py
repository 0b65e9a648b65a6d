"""The first cell of every lesson, and its link, both from one setting in pyproject.toml."""

import re
import tomllib

from autograder.errors import UserError
from autograder.notebook import lookup
from autograder.spec.curriculum import curriculum

_INSTALL = """\
# On Colab this installs the course. Elsewhere it does nothing.
import sys

if "google.colab" in sys.modules:
    import importlib.util, pathlib, re, subprocess

    if not importlib.util.find_spec("{package}"):
{choose_source}
        command = [sys.executable, "-m", "pip", "install", "--quiet", source]
        done = subprocess.run(command, capture_output=True, text=True)
        importlib.invalidate_caches()
        print(done.stderr if done.returncode else "The course is installed.")"""

_ASK_FOR_WHEEL = """\
        from google.colab import files

        print("Choose the .whl file that came with your notebooks.")
        wheels = [name for name in files.upload() if name.endswith(".whl")]
        if not wheels:
            raise SystemExit("That was not a .whl file. Run this cell again.")
        source = re.sub(r" ?\\(\\d+\\)", "", wheels[0])  # pip refuses a copy named "x (1).whl"
        pathlib.Path(wheels[0]).replace(source)"""


def repository() -> str:
    """Where the course is published, or "" while it is not."""
    project = curriculum().root / "pyproject.toml"
    settings = tomllib.loads(project.read_text(encoding="utf-8")) if project.exists() else {}
    url = str(lookup(settings, "tool", curriculum().name, "repository") or "")
    if url and not re.fullmatch(r"(https|file)://[^\s\"\\]+", url):
        raise UserError(f"`repository` in pyproject.toml should be a git URL, not {url!r}")
    return url


def install_cell(repository: str) -> str:
    from_git = f'        source = "git+{repository}"'
    return _INSTALL.format(
        package=curriculum().reference_packages[0],
        choose_source=from_git if repository else _ASK_FOR_WHEEL,
    )


def open_link(repository: str, stem: str) -> str:
    """A Markdown link, or "" if the repository is not on GitHub, the one host that Colab reads."""
    project = re.fullmatch(r"https://github\.com/([^/]+/[^/]+?)(\.git)?/?", repository)
    if not project:
        return ""
    address = f"github/{project[1]}/blob/main/notebooks/{stem}.ipynb"
    return f"[Open in Colab](https://colab.research.google.com/{address})"


def with_links(readme: str, repository: str) -> str:
    """The README with a Colab link, or with none, after each link to a lesson."""

    def link(lesson: re.Match[str]) -> str:
        return " · ".join(filter(None, [lesson[1], open_link(repository, lesson[2])]))

    return re.sub(r"(\]\(notebooks/(\w+)\.ipynb\))( · \[Open in Colab\]\(.*?\))?", link, readme)
