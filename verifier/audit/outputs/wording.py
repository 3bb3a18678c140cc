"""The statement and the scope of the order of outputs, for an audit and its recheck alike."""

from verifier.audit.model import Outputs
from verifier.audit.outputs.ladder import Ladder
from verifier.audit.wording import whole_scope


def statement(ladder: Ladder) -> str:
    if ladder.is_of_classes:
        return "The cumulative probabilities never cross: no class has a negative probability."
    model = ladder.model
    outputs = "outputs, once sorted," if model.outputs is Outputs.SORTED else "outputs"
    never = "never rises" if ladder.falls else "never falls"
    along = "from one output to the next"
    if ladder.levels:
        along = f"as the level rises through {', '.join(map(str, sorted(set(ladder.levels))))}"
    return f"The {outputs} never cross: on any one input, the {model.output_name} {never} {along}."


def exact_scope(ladder: Ladder) -> str:
    if ladder.model.outputs is Outputs.SOFTMAX:
        return "every input of the domain: the probabilities are a softmax, which is positive"
    if ladder.model.outputs is Outputs.SORTED:
        return "every input of the domain: the library sorts the outputs, whatever the trees give"
    trees = len(ladder.problem.ensemble.roots)
    return (
        f"the exact sums of the leaves of {trees:,} trees, with their intercepts, on every input "
        "of the domain"
    )


def proved_scope(ladder: Ladder) -> str:
    return whole_scope(ladder.problem, exact_scope(ladder))
