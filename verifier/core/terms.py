"""The type of code that is written once for numbers, z3 terms and sympy expressions."""

from typing import Any

# A number of any kind, a z3 term or a sympy expression; or what comparing two of them gives, which
# is a `bool`, a z3 formula or a sympy relation. A caller gets back the kind that it passed in. No
# union or protocol can say that, since every kind mixes with integers and compares in its own way.
type Term = Any
