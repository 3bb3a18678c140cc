"""The definitions of Kotłowski and Słowiński, by brute force and in exact arithmetic.

These are for small cases and for reading beside the paper, whose equation numbers they use.
For real data use `verifier.isotonic_regression` and its two siblings.
"""

from verifier.reference.bayes import bayes_label, bayes_labels, expected_losses, quantiles
from verifier.reference.classification import isotonic_classifications, total_loss
from verifier.reference.extension import blended_extension, maximal_extension, minimal_extension
from verifier.reference.labels import consistent, lower_labels, upper_labels
from verifier.reference.linear_program import linear_program
from verifier.reference.plug_in import multiple_isotonic_regression, plug_in_classifier
from verifier.reference.regression import isotonic_regression
from verifier.reference.sets import lower_sets, monotone_vectors, upper_sets

__all__ = [
    "bayes_label",
    "bayes_labels",
    "blended_extension",
    "consistent",
    "expected_losses",
    "isotonic_classifications",
    "isotonic_regression",
    "linear_program",
    "lower_labels",
    "lower_sets",
    "maximal_extension",
    "minimal_extension",
    "monotone_vectors",
    "multiple_isotonic_regression",
    "plug_in_classifier",
    "quantiles",
    "total_loss",
    "upper_labels",
    "upper_sets",
]
