"""Learning curves: can more data make a learner worse?"""

from verifier.learning import wrapper, wrapper_risks
from verifier.learning.learners import ERM, Learner, Mixture

__all__ = ["ERM", "Learner", "Mixture", "wrapper", "wrapper_risks"]
