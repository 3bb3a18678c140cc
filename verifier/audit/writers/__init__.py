"""Writers that put new values into the leaves of each library's models."""

from verifier.audit.writers import catboost, lightgbm, sklearn, xgboost

# By the name that a reader gives its library.
WRITERS = {
    "catboost": catboost.WRITER,
    "lightgbm": lightgbm.WRITER,
    "sklearn": sklearn.WRITER,
    "xgboost": xgboost.WRITER,
}
