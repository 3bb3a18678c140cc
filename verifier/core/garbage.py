"""The garbage collector's pace, for processes that are our own. A user's is left alone."""

import gc

# At Python's default, proofs and imports spend a sixth of their time looking for garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
