"""The `ordinal-model` contract for mord and statsmodels. Each is imported when it is called."""

import numpy as np

from verifier.conformance import Supports

# mord refuses labels that skip a number.
MORD = Supports(label_gaps=False)


@MORD
def mord_all_thresholds():
    from mord import LogisticAT

    return LogisticAT()


@MORD
def mord_immediate_thresholds():
    from mord import LogisticIT

    return LogisticIT()


@MORD
def mord_squared_error():
    from mord import LogisticSE

    return LogisticSE()


class OrderedLogit:
    """statsmodels takes the data in its constructor, and its `predict` gives probabilities."""

    link = "logit"
    method = "bfgs"

    def fit(self, X, y):
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        model = OrderedModel(y, X, distr=self.link)
        self.result = model.fit(method=self.method, disp=False)
        self.classes_ = model.labels

    def predict_proba(self, X):
        return self.result.predict(X)

    def predict(self, X):
        return self.classes_[np.argmax(self.predict_proba(X), axis=1)]


class OrderedProbit(OrderedLogit):
    """With the defaults of statsmodels."""

    link = "probit"
    method = "nm"
