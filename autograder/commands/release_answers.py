"""Let learners see a lesson's model answers, once its work is in."""

import argparse
from dataclasses import replace
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="COURSE", help="a folder from new-course")
    parser.add_argument("lessons", nargs="+", metavar="LESSON", help="such as 1-3, or quiz_1")
    parser.add_argument("--undo", action="store_true", help="withhold them from later wheels")


def run(options: argparse.Namespace) -> int:
    from autograder.course_folder.choice import lessons_named
    from autograder.course_folder.refresh import refresh
    from autograder.grading.contents import read_contents
    from autograder.grading.course import course_stems, require_course_folder

    require_course_folder(options.folder)
    named = set(lessons_named(options.lessons, course_stems(options.folder)))
    before = set(read_contents(options.folder).released)
    released = tuple(sorted(before - named if options.undo else before | named))
    done = refresh(options.folder, change=lambda contents: replace(contents, released=released))
    print(*done.notes, f"Answers are released for: {', '.join(released) or 'no lesson'}.", sep="\n")
    print(done.what_to_hand_out(options.folder))
    return 0
