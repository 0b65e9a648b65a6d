"""What several of this lesson's exercises share."""

from autograder.spec.wording import Wording

MASKS_SWAPPED = Wording(
    "masks_swapped",
    "Your two masks are in each other's places.",
    "A mask belongs with the keys that it describes: the target's, or the memory's.",
)
MEMORY_MASK_NOT_PASSED = Wording(
    "memory_mask_not_passed",
    "`memory_mask` never reaches cross-attention, so the source's padding gets read.",
    "Each attention has a mask of its own.",
)
