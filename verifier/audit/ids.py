"""The ids of an audit's results."""

from collections.abc import Container

from verifier.audit.questions import PredictedClass

ORDER_ID = "audit.outputs-ordered"
PROBABILITIES_ID = "audit.probabilities-valid"
REPAIR_ID = "audit.repair"
WHOLE_MODEL_IDS = (ORDER_ID, PROBABILITIES_ID, REPAIR_ID)


def result_id(feature: str, question: str) -> str:
    return f"audit.{feature}.class" if question == PredictedClass.name else f"audit.{feature}"


def id_beside(feature_id: str, taken: Container[str]) -> str:
    """A feature may be named as a result about the whole model is, and then gives way."""
    return f"{feature_id}.feature" if feature_id in taken else feature_id
