"""Working a notebook in a real kernel, in any order, as a learner does."""

import copy
from contextlib import contextmanager

import nbformat
from jupyter_client.manager import start_new_kernel

from autograder.notebook import SETUP_TAG
from autograder.spec.curriculum import curriculum


@contextmanager
def kernel(folder):
    manager, client = start_new_kernel(cwd=str(folder), startup_timeout=300)
    try:
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


class Learner:
    """One notebook. Its outputs and execution counts are the kernel's own."""

    def __init__(self, client, lesson):
        self.client = client
        self.notebook = nbformat.read(curriculum().notebooks / f"{lesson}.ipynb", 4)

    def begin(self):
        self.run(nbformat.v4.new_code_cell("%reset -f"))
        for cell in self.notebook.cells:
            if SETUP_TAG in cell.metadata.get("tags", ()):
                self.run(cell)
        return self

    def cell(self, cell_id):
        return next(cell for cell in self.notebook.cells if cell.id == cell_id)

    def run(self, cell):
        cell.outputs = []

        def keep(message):
            if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
                cell.outputs.append(nbformat.v4.output_from_msg(message))

        reply = self.client.execute_interactive(
            cell.source, output_hook=keep, stop_on_error=False, timeout=300
        )
        cell.execution_count = reply["content"]["execution_count"]
        return cell

    def type(self, cell_id, source):
        self.cell(cell_id).source = source
        return self.run(self.cell(cell_id))

    def add(self, source, below, run=True):
        """A new cell under the cell with that id, or at the end."""
        cell, cells = nbformat.v4.new_code_cell(source), self.notebook.cells
        cells.insert(cells.index(self.cell(below)) + 1 if below else len(cells), cell)
        return self.run(cell) if run else cell

    def check(self, exercise):
        return self.run(self.cell(f"check-{exercise}"))


def report_of(cell):
    return next(each for each in cell.outputs if each.output_type == "display_data")


def without_records(notebook):
    """As a course that saved no record left it."""
    notebook = copy.deepcopy(notebook)
    for output in (each for cell in notebook.cells for each in cell.get("outputs", ())):
        output.get("metadata", {}).clear()
    return notebook


def cleared(notebook):
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook
