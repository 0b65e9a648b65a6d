"""What makes stock nbgrader agree with `grade`.

Every course folder's nbgrader_config.py calls `configure`, so its place and arguments are fixed.
"""

from functools import partial
from pathlib import Path

from traitlets.config import Config
from traitlets.utils.importstring import import_item

from autograder.notebook import DEMO_TAG

_PLUGINS = "autograder.integrations.nbgrader"


def _stock(*names: str) -> list[str]:
    return [f"nbgrader.preprocessors.{name}" for name in names]


def _ours(name: str) -> str:
    return f"{_PLUGINS}.preprocessors.{name}"


def _update_handout(folder: Path, **_: object) -> None:
    import_item(f"{_PLUGINS}.generate_command.update_handout")(folder)


def configure(c: Config, folder: Path) -> None:
    """Set nbgrader up for the course in `folder`. Classes are named, to load only when used."""
    c.CourseDirectory.root = str(folder.resolve())
    c.GenerateAssignment.preprocessors = [
        *_stock("IncludeHeaderFooter", "LockCells"),
        f"{_PLUGINS}.release.ClearAnswers",
        *_stock("ClearOutput", "CheckCellMetadata", "ComputeChecksums"),
        f"{_PLUGINS}.generate_command.SaveLessonCells",
        *_stock("ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"),
        f"{_PLUGINS}.generate_command.MarkForClass",
    ]
    c.GenerateAssignment.post_convert_hook = partial(_update_handout, folder.resolve())
    c.Autograde.sanitize_preprocessors = [
        _ours("Repair"),
        *_stock("ClearOutput", "DeduplicateIds", "OverwriteKernelspec", "OverwriteCells"),
        *_stock("CheckCellMetadata"),
    ]
    c.Autograde.exporter_class = f"{_PLUGINS}.confined_run.ConfinedRun"
    c.Autograde.autograde_preprocessors = [
        f"{_PLUGINS}.confined_run.RunSubmission",
        *_stock("IgnorePattern"),
        "nbconvert.preprocessors.ClearMetadataPreprocessor",
        *_stock("LimitOutput"),
        f"{_PLUGINS}.confined_run.SaveGrades",
        *_stock("AssignLatePenalties", "CheckCellMetadata"),
    ]
    # For `nbgrader validate`, which runs a notebook in a kernel.
    c.Execute.skip_cells_with_tag = DEMO_TAG
    c.GenerateFeedback.preprocessors = [
        *_stock("GetGrades"),
        _ours("ApplyPolicy"),
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]
    # Otherwise a page that was made before the last mark was entered would be kept.
    c.GenerateFeedback.force = True
    c.HTMLExporter.preprocessors = [f"{_PLUGINS}.marking_view.MarkingView"]
    c.MarkingView.folder = str(folder.resolve())
    c.ExportApp.plugin_class = f"{_PLUGINS}.export.PolicyExport"
