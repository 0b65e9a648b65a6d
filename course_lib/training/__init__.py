"""Training the reference Transformer, or a learner's own."""

from course_lib.training.batching import batches_by_length
from course_lib.training.checkpoints import CheckpointError, load_checkpoint
from course_lib.training.clipping import clip_gradients
from course_lib.training.evaluation import Evaluation, beam_decode, evaluate, predict
from course_lib.training.hardware import best_device, choose_device, has_native_bfloat16
from course_lib.training.history import History
from course_lib.training.loop import Run, train
from course_lib.training.muon import Muon, orthogonalize
from course_lib.training.parts import Parts
from course_lib.training.presets import PRESETS, Preset
from course_lib.training.recipe import Recipe, Size, initialize, new_model
from course_lib.training.schedule import learning_rate
from course_lib.training.scoring import edit_distance, error_rates
from course_lib.training.smoothing import label_smoothed_loss

__all__ = [
    "PRESETS",
    "CheckpointError",
    "Evaluation",
    "History",
    "Muon",
    "Parts",
    "Preset",
    "Recipe",
    "Run",
    "Size",
    "batches_by_length",
    "beam_decode",
    "best_device",
    "choose_device",
    "clip_gradients",
    "edit_distance",
    "error_rates",
    "evaluate",
    "has_native_bfloat16",
    "initialize",
    "label_smoothed_loss",
    "learning_rate",
    "load_checkpoint",
    "new_model",
    "orthogonalize",
    "predict",
    "train",
]
