"""Packing the installed course as a wheel again, with no build tools and no network."""

from importlib import metadata
from pathlib import Path

from autograder.spec.curriculum import curriculum

# Where a wheel keeps notebooks/ and solutions/.
_BUNDLED = Path(__file__).parent / "_materials"
_WHEEL = (
    "Wheel-Version: 1.0\nGenerator: transformer-course\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)


def materials_root(clone: Path) -> Path:
    """The folder that holds notebooks/ and solutions/: the clone, unless a wheel is installed."""
    return _BUNDLED if _BUNDLED.is_dir() else clone


def build_wheel(folder: Path, with_solutions: bool = False) -> Path:
    """A learner's wheel leaves out solutions/, which holds the written questions' answers."""
    from wheel.wheelfile import WheelFile

    installed = metadata.distribution(curriculum().name)
    name = f"{installed.name.replace('-', '_')}-{installed.version}"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for package in curriculum().code_folders:
            for file in sorted(package.rglob("*")):
                if file.is_file() and not {"__pycache__", _BUNDLED.name} & set(file.parts):
                    wheel.write(file, file.relative_to(package.parent).as_posix())
        for source in (
            (curriculum().notebooks, curriculum().solutions)
            if with_solutions
            else (curriculum().notebooks,)
        ):
            for file in sorted(source.glob("*.ipynb")):
                wheel.write(file, f"autograder/{_BUNDLED.name}/{source.name}/{file.name}")
        for record in ("METADATA", "entry_points.txt"):
            wheel.writestr(f"{name}.dist-info/{record}", installed.read_text(record) or "")
        wheel.writestr(f"{name}.dist-info/WHEEL", _WHEEL)
    return path
