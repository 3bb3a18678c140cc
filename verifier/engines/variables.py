"""Any one value of a domain as z3 variables, for a query that is written by hand."""

from verifier.core.distribution import Distribution
from verifier.domains.distributions import Distributions
from verifier.domains.domain import RealDomain, Shape
from verifier.engines.smt import Model, reals


class AnyValue[Value]:
    def __init__(self, domain: RealDomain[Value], shape: Shape, name: str) -> None:
        self._domain = domain
        self._shape = shape
        self.coordinates = reals(name, domain.dimension(shape))
        self.premises = list(domain.premises(self.coordinates, shape))

    def value_in(self, model: Model) -> Value:
        return self._domain.build(model(self.coordinates), self._shape)


class AnyDistribution(AnyValue[Distribution]):
    def __init__(self, classes: int, name: str) -> None:
        domain = Distributions()
        super().__init__(domain, Shape(classes), name)
        self.probabilities = domain.probabilities(self.coordinates)
