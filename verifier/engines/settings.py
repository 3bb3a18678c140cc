"""How hard a run tries."""

from dataclasses import dataclass, replace

from verifier.core.errors import InputError
from verifier.core.exact import shown, whole

MAX_SWEEP_POINTS = 10


@dataclass(frozen=True)
class Settings:
    two_label_points: int
    three_label_points: int
    examples: int
    max_classes: int
    # How fine the finite families of losses and distributions are, from 0 up.
    grid_level: int
    sample_sizes: tuple[int, ...]
    # Shrinking a random witness often takes longer than finding it.
    shrink: bool = True
    seed: int = 0
    # The size that the user asked for, which their own claims take whatever their labels.
    max_points: int | None = None

    def for_hunting(self) -> Settings:
        """A search that stops at its first find can afford the same wide scope in every profile."""
        return replace(
            self,
            two_label_points=5,
            three_label_points=5,
            examples=10_000,
            max_classes=4,
            grid_level=1,
        )


PROFILES = {
    "quick": Settings(5, 3, 10, 4, 0, (20, 1_000), shrink=False),
    "standard": Settings(7, 5, 200, 12, 1, (100, 3_000, 100_000)),
    "deep": Settings(9, 7, 1_000, 16, 2, (100, 1_000, 10_000, 100_000)),
}


def choose_settings(
    profile: str = "standard", seed: int = 0, max_points: int | None = None
) -> Settings:
    if profile not in PROFILES:
        raise InputError(f"unknown profile {shown(profile)}; choose from {', '.join(PROFILES)}")
    settings = replace(PROFILES[profile], seed=whole(seed, "the seed", 0))
    if max_points is not None:
        points = whole(max_points, "the number of points", 1, MAX_SWEEP_POINTS)
        settings = replace(settings, two_label_points=points, max_points=points)
    return settings
