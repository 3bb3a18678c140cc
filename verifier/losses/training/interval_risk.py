"""An expected loss and its gradient, enclosed on a box of predictions."""

from collections.abc import Sequence
from fractions import Fraction

from mpmath.ctx_iv import ivmpf

from verifier.engines.intervals import Encloser, End
from verifier.losses.signs import Span
from verifier.losses.training.terms import Row, Terms

# A closed interval for each coordinate.
type Box = Sequence[Span]


class IntervalRisk:
    def __init__(self, terms: Terms, risk: Row) -> None:
        self.forms = terms.forms
        self.expression = terms.as_expression(risk)
        symbols = self.expression.free_symbols
        self._partials = {f: self.expression.diff(f) for f in self.forms.vectors if f in symbols}

    def encloser(self, box: Box, margin: Fraction = Fraction(0)) -> Encloser:
        """For what lies in the domain and within the margin of the box."""
        domain = self.forms.span
        ranges = {}
        for form in self._partials:
            low: End = Fraction(0)
            high: End = Fraction(0)
            for weight, span in zip(self.forms.vectors[form], box, strict=True):
                if weight:
                    ends = (weight * (span.low - margin), weight * (span.high + margin))
                    low += min(ends)
                    high += max(ends)
            ranges[form] = Span(max(low, domain.low), min(high, domain.high))
        return Encloser(ranges, where_defined=True)

    def gradient(self, enclose: Encloser) -> list[ivmpf]:
        gradient = [enclose.exact(0) for _ in self.forms.coordinates]
        for form, partial in self._partials.items():
            for at, weight in enumerate(self.forms.vectors[form]):
                if weight:
                    gradient[at] += enclose(partial) * enclose.exact(weight)
        return gradient
