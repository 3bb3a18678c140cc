"""Verdicts, witnesses and harm on random pipelines, against their own `predict` on every input."""

import numpy as np
import pytest
from generated_pipelines import DIRECTIONS, EVERY_ROW, VALUES, frame, generate

from verifier import audit_model
from verifier.audit import Domain

pytestmark = pytest.mark.filterwarnings("ignore")

DOMAIN = {"income": Domain(-1, 4, integer=True), "debt": Domain(1, 4, integer=True, missing=False)}
SHAPE = [len(values) for values in VALUES.values()]
CUTOFF = 0.55
# Some libraries predict in float32.
ROUNDING = 1e-7


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("generated_pipelines")))


def wrong_moves(outputs, name):
    """For every row, its output and those that moving the feature the wrong way gives; else NaN."""
    axis = list(VALUES).index(name)
    lines = np.moveaxis(outputs.reshape(SHAPE), axis, -1)
    places = np.array([np.nan if value != value else at for at, value in enumerate(VALUES[name])])
    ways = np.sign(places[None, :] - places[:, None]) * DIRECTIONS[name]
    changes = lines[..., None, :] - lines[..., :, None]
    moved = np.where(ways * changes < -ROUNDING, lines[..., None, :], np.nan)
    return np.moveaxis(moved, -2, axis).reshape(len(outputs), -1)


def is_listed(row):
    return row["grade"] is not None and row["town"] in VALUES["town"]


def test_a_generated_pipeline(seed):
    made = generate(seed)
    outputs = made.outputs(EVERY_ROW)
    domain = DOMAIN | dict.fromkeys(["grade", "town"], Domain(missing=False))
    results = audit_model(
        made.model, ["income", "grade"], ["debt"], data=EVERY_ROW, domain=domain, cutoff=CUTOFF
    )
    assert [result.id for result in results] == [f"audit.{name}" for name in DIRECTIONS]
    for name, result in zip(DIRECTIONS, results, strict=True):
        values = result.values
        assert values["import_check"].startswith("agrees")
        moved = wrong_moves(outputs, name)
        is_harmed = ~np.isnan(moved).all(axis=1)
        if result.verdict == "proved":
            assert not is_harmed.any()
        else:
            assert result.verdict == "refuted", result.scope
            assert_it_replays(made, result, DIRECTIONS[name], is_harmed.any())
        assert values["rows_affected"] == is_harmed.sum()
        crosses = (moved >= CUTOFF) != (outputs[:, None] >= CUTOFF)
        assert values["decisions_flipped"] == (crosses & ~np.isnan(moved)).any(axis=1).sum()
        if is_harmed.any():
            largest = np.nanmax(abs(moved - outputs[:, None]))
            assert values["largest_change"] == pytest.approx(largest, abs=1e-6)


def assert_it_replays(made, result, direction, is_seen_in_the_list):
    """Only a category that the list does not have can refute where the list shows no fall."""
    witness = result.witness
    rows = [witness["lower"], witness["upper"]]
    assert is_seen_in_the_list or "any other" in rows[0]
    assert ("witness_row" in result.values) == is_seen_in_the_list
    lower, upper = made.outputs(frame(rows))
    assert direction * (upper - lower) < 0


def test_a_generated_pipeline_without_data_or_domain(seed):
    if seed % 2:
        return
    made = generate(seed)
    outputs = made.outputs(EVERY_ROW)
    for name, result in zip(DIRECTIONS, audit_model(made.model, "income", "debt"), strict=False):
        assert result.values["import_check"].startswith("agrees")
        if result.verdict == "refuted":
            lower, upper = made.outputs(frame([result.witness["lower"], result.witness["upper"]]))
            assert DIRECTIONS[name] * (upper - lower) < 0
        else:
            assert result.verdict in ("proved", "sampled")
            assert np.isnan(wrong_moves(outputs, name)).all()
