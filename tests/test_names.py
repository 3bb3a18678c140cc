"""Features and classes go by the user's names and values, never by a position that was guessed."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, ROOT, python
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from verifier import InputError, Loss, audit_model, check_loss, isotonic_classification
from verifier.estimators import IsotonicClassifier, IsotonicRegressor

WORDS = ["low", "medium", "high"]
X = np.linspace(0, 3, 90, endpoint=False)[:, None]
NUMBERS = X[:, 0].astype(int)
NAMED = np.array(WORDS)[NUMBERS]


@pytest.fixture
def labels_under(monocheck, tmp_path):
    def run(table, costs, *options):
        (tmp_path / "in.csv").write_text(table)
        (tmp_path / "costs.csv").write_text(costs)
        done = monocheck("relabel", "in.csv", "--target=y", "--loss=costs.csv", *options)
        if done.code:
            return done
        return pd.read_csv(tmp_path / "reports/latest/relabelled.csv").y_least.tolist()

    return run


@pytest.mark.parametrize("costs", ["costs_rising.csv", "costs_falling.csv"])
def test_a_matrix_file_is_matched_by_its_names(labels_under, costs):
    texts = ((CASES / "tables" / name).read_text() for name in ("two_rows.csv", costs))
    assert labels_under(*texts) == [2, 2]


def test_names_of_every_kind_are_matched_or_refused(labels_under):
    assert labels_under("x,y\n1,10\n2,0\n", ",10,0\n10,0,10\n0,1,0\n") == [10, 10]
    assert labels_under("x,y\n1,2\n2,1\n", ",pred 2,pred 1\ntrue 1,1,0\ntrue 2,0,10\n") == [2, 2]
    assert labels_under("x,y\n1,1\n2,0\n", "0,1\n10,0\n") == [1, 1]
    assert labels_under("x,y\n1,2\n2,1\n", "pred,2,1\ntrue,,\n2,0,10\n1,1,0\n") == [2, 2]
    turned = ("x,y\n1,2\n2,1\n", "predicted \\ true,1,2\n1,0,10\n2,1,0\n")
    assert labels_under(*turned).is_refusal("--true-class columns")
    assert labels_under(*turned, "--true-class=columns") == [2, 2]
    words = ("x,y\n1,good\n2,bad\n", ",Good,Bad\nGood,0,10\nBad,1,0\n")
    assert labels_under(*words, "--order=y=bad,good") == ["good", "good"]
    assert labels_under("x,y\n1,2\n2,1\n", words[1]).is_refusal("'Good', 'Bad'")
    assert labels_under("x,y\n1,2\n2,1\n", ",0,1\n0,0,1\n1,9,0\n").is_refusal("the target has '2'")
    assert labels_under(words[0], ",2,1\n2,0,10\n1,1,0\n", "--order=y=bad,good") == ["good"] * 2
    other = (words[0], ",a,b\na,0,1\nb,1,0\n", "--order=y=bad,good")
    assert labels_under(*other).is_refusal("names the classes 'a', 'b'")


def test_a_data_frame_is_matched_by_its_names():
    falling = pd.DataFrame([[0, 10], [1, 0]], index=[2, 1], columns=[2, 1])
    assert Loss(falling) == Loss(falling[[1, 2]]) == Loss([[0, 1], [10, 0]])
    assert isotonic_classification([1, 2], [2, 1], falling).least.tolist() == [2, 2]
    assert IsotonicClassifier(loss=falling).fit([[1], [2]], [2, 1]).predict([[1]]) == [2]
    worded = falling.set_axis(["good", "bad"]).set_axis(["good", "bad"], axis=1)
    model = IsotonicClassifier(loss=worded, classes=["bad", "good"]).fit(
        [[1], [2]], ["good", "bad"]
    )
    assert model.predict([[1], [2]]).tolist() == ["good", "good"]
    with pytest.raises(InputError, match="names the classes"):
        isotonic_classification([1, 2], [2, 1], worded)


def test_an_object_of_objects_needs_to_say_which_side_is_true(monocheck, tmp_path):
    costs = pd.DataFrame([[0, 1], [10, 0]], index=["a", "b"], columns=["a", "b"])
    costs.to_json(path := tmp_path / "costs.json")
    assert monocheck("loss", path).is_refusal("--true-class columns")
    assert check_loss(path, true_class="columns").values["matrix"] == [["0", "1"], ["10", "0"]]
    assert check_loss(path, true_class="rows").values["matrix"] == [["0", "10"], ["1", "0"]]
    (costs + costs.T).to_json(path)
    assert monocheck("loss", path).code == 0


def test_the_declared_classes_count_even_if_no_row_has_them(monocheck, tmp_path):
    (tmp_path / "in.csv").write_text("x,y\n1,high\n2,medium\n")
    monocheck("relabel", "in.csv", "--target=y", "--order=y=low,medium,high", "--loss=zero-one")
    assert pd.read_csv(tmp_path / "reports/latest/relabelled.csv").y_least.tolist() == WORDS[:2]


@pytest.mark.parametrize(
    "first",
    [
        0,
        np.int64(0),
        [0],
        np.array([0]),
        {0},
        "a",
        pd.Index(["a"]),
        [True, False],
        np.array([1, 0]) > 0,
    ],
    ids=repr,
)
def test_every_way_to_name_a_feature(first):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]})
    for estimator in (IsotonicClassifier, IsotonicRegressor):
        assert estimator(decreasing=first).fit(frame, [3, 2, 1]).signs_.tolist() == [-1, 1]
    (result,) = audit_model(DecisionTreeRegressor().fit(frame, [3, 2, 1]), decreasing=first)
    assert (result.id, result.values["direction"]) == ("audit.a", "decreasing")


@pytest.mark.parametrize("selection", [[True], True, [0, True], 2, -1, 0.0, {"a": 1}], ids=repr)
def test_what_names_no_feature_is_refused(selection):
    with pytest.raises(InputError):
        IsotonicRegressor(decreasing=selection).fit([[1, 2], [3, 4]], [1, 2])


def test_words_need_an_order():
    with pytest.raises(InputError, match="`classes`"):
        IsotonicClassifier().fit(X, NAMED)
    assert IsotonicClassifier().fit([[1], [2]], ["9", "10"]).predict([[2]]) == ["10"]
    with pytest.raises(InputError, match="not among"):
        IsotonicClassifier(classes=WORDS).fit(X, NUMBERS)


def test_scorers_see_words_as_they_see_numbers():
    noisy = X + np.random.default_rng(0).normal(size=X.shape) / 2
    worded, plain = IsotonicClassifier(classes=WORDS), IsotonicClassifier()
    assert worded.fit(noisy, NAMED).classes_.tolist() == sorted(WORDS)
    for scoring in ("roc_auc_ovr", "neg_log_loss", "accuracy"):
        expected = cross_val_score(plain, noisy, NUMBERS, scoring=scoring)
        assert cross_val_score(worded, noisy, NAMED, scoring=scoring) == pytest.approx(expected)
    expected = cross_val_predict(plain, noisy, NUMBERS)
    assert cross_val_predict(worded, noisy, NAMED).tolist() == np.array(WORDS)[expected].tolist()
    expected = cross_val_predict(plain, noisy, NUMBERS, method="predict_proba")
    found = cross_val_predict(worded, noisy, NAMED, method="predict_proba")
    assert found == pytest.approx(expected[:, np.argsort(WORDS)])
    with pytest.raises(InputError, match="`classes`"):
        cross_val_predict(plain, noisy, pd.Categorical(NAMED, WORDS, True), method="predict_proba")


@pytest.mark.parametrize("kind", [HistGradientBoostingClassifier, DecisionTreeClassifier])
def test_an_audit_needs_the_order_of_word_classes(kind):
    model = kind().fit(X, NAMED)
    with pytest.raises(InputError, match="classes="):
        audit_model(model, 0)
    results = audit_model(model, 0, classes=WORDS)
    assert results[1].verdict != "refuted"
    assert [result.values["classes"] for result in results] == [WORDS, WORDS]
    assert [result.verdict for result in results] == [
        result.verdict for result in audit_model(kind().fit(X, NUMBERS), 0)
    ]
    backwards = audit_model(model, 0, classes=WORDS[::-1])[1]
    assert backwards.verdict == "refuted"
    assert WORDS.index(backwards.values["predict_gives"][0]) < WORDS.index(
        backwards.values["predict_gives"][1]
    )


@pytest.mark.parametrize(
    "around",
    [
        lambda model: VotingClassifier([("isotonic", model)]),
        lambda model: StackingClassifier([("isotonic", model)]),
        lambda model: BaggingClassifier(model, random_state=0),
    ],
)
def test_ensembles_that_encode_words_keep_their_order(around):
    model = around(IsotonicClassifier(classes=WORDS)).fit(X, NAMED)
    assert model.predict([[0.5], [1.5], [2.5]]).tolist() == WORDS
    with pytest.raises(InputError, match="`classes`"):
        around(IsotonicClassifier()).fit(X, pd.Categorical(NAMED, WORDS, True))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_categories_in_an_array_count_by_their_values():
    frame = pd.DataFrame({"grade": pd.Categorical([3, 2, 1], [3, 2, 1], ordered=True)})
    model = IsotonicClassifier().fit(frame, [1, 2, 3])
    assert model.predict(frame.to_numpy()).tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="none of the categories"):
        model.predict([[0]])


def test_a_position_that_is_another_features_name_is_refused():
    frame = pd.DataFrame([[1, 2], [3, 4]], columns=[1, 2])
    with pytest.raises(InputError, match="give the name as text"):
        IsotonicRegressor(decreasing=1).fit(frame, [1, 2])
    assert IsotonicRegressor(decreasing="1").fit(frame, [1, 2]).signs_.tolist() == [-1, 1]


def test_two_word_classes_have_an_order_too():
    y = np.where(NUMBERS > 0, "high", "low")
    model = DecisionTreeClassifier().fit(X, y)
    with pytest.raises(InputError, match="classes="):
        audit_model(model, 0)
    assert audit_model(model, 0, classes=["low", "high"])
    assert audit_model(model, 0, classes=["high", "low"])[0].values["predict_gives"] == [1, 0]
    constrained = DecisionTreeClassifier(monotonic_cst=[-1]).fit(X, y)
    assert "of the class 'low' never rises" in audit_model(constrained)[0].statement
    (result,) = audit_model(constrained, classes=["low", "high"])
    assert (result.verdict, result.values["direction"]) == ("proved", "increasing")


def test_every_name_in_the_docs_follows_from_one_import(tmp_path):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    names = {"verifier.Result", "verifier.Verdict", "verifier.certificates"}
    names |= set(re.findall(r"`(verifier(?:\.\w+)+)", text))
    done = python("-c", "\n".join(["import verifier", *sorted(names)]), cwd=tmp_path)
    assert done.code == 0, done.err
