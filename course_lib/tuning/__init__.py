"""Fine-tuning a chat model with LoRA, on the course's blocks."""

from course_lib.tuning.adapter import Adapter, new_adapter
from course_lib.tuning.chat_model import Chat, ChatModel, pair
from course_lib.tuning.examples import hold_out, read_examples
from course_lib.tuning.folder import load, save
from course_lib.tuning.parts import Parts
from course_lib.tuning.run import Recipe, Run

__all__ = [
    "Adapter",
    "Chat",
    "ChatModel",
    "Parts",
    "Recipe",
    "Run",
    "hold_out",
    "load",
    "new_adapter",
    "pair",
    "read_examples",
    "save",
]
