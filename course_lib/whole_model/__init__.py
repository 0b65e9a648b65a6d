"""The whole model: its outline as the course's map, and a real one opened up on a typed input."""

from course_lib.whole_model.lessons import course_map
from course_lib.whole_model.view import open_up

__all__ = ["course_map", "open_up"]
