"""A run of each command for each kind of result that it gives. They run beside `examples/`."""

RELABEL = (
    "relabel examples/applicants.csv --target rating --ignore name --decreasing debt "
    "--order history=poor,fair,good --order rating=low,medium,high"
)
COMMANDS = {
    "verify-erratum": "verify ordinal.theorem-8 --profile quick --jobs 1",
    "verify-proofs": "verify ordinal.lemma-3 ordinal.equation-16 --profile quick --jobs 1",
    "verify-certificates": (
        "verify learning.lemma-3.2 learning.no-monotone-erm solver.regression.certificate "
        "--profile quick --jobs 1"
    ),
    "verify-own": "verify --claims examples/conjectures.py --profile quick --jobs 1",
    "loss-refuted": "loss examples/costs.csv --repair",
    "loss-proved": "loss --expr (y-k)**2 --classes 3 --repair",
    "loss-rectangular": "loss examples/triage.csv --repair",
    "loss-reject": "loss examples/costs_with_reject.csv --reject abstain",
    "loss-irrational": "loss --expr sqrt(abs(y-k)) --classes 3",
    "loss-family-refuted": "loss --expr min(abs(y-k),t) --classes 3 --param t=1:3",
    "loss-family-proved": "loss --expr min(abs(y-k),t) --classes 3 --param t=2:3",
    "loss-all-proved": "loss --expr max(y-k,2*(k-y)) --classes all",
    "loss-all-refuted": "loss --expr min(abs(y-k),2) --classes all",
    "training-probabilities": "training-loss label-smoothing --classes 3 --task absolute",
    "training-thresholds": "training-loss corn --classes 3 --ask monotone,ordered",
    "training-range": "training-loss distance-weighted --classes 3 --param a=1/2:2 --ask monotone",
    "curve-rising": "curve examples/rising_squared.toml --up-to 4",
    "curve-falling": "curve examples/two_shifts.toml --up-to 4",
    "curve-sampled": "curve examples/two_shifts.toml --up-to 3 --samples 30",
    "curve-search-refuted": "curve examples/rising_absolute.toml --up-to 3 --search",
    "curve-search-proved": "curve examples/two_shifts.toml --up-to 3 --search",
    "erm-refuted": "erm --hypotheses 00,01,11 --sizes 1:3",
    "erm-proved": "erm --hypotheses 00,11 --sizes 0:3",
    "erm-uneven-ties": "erm --hypotheses 00,01,11 --sizes 0:1",
    "conform": (
        "conform examples/conform/no_ties.py:fit --contract regression-1d --supports max-rows=100"
    ),
    "audit-refuted": "audit examples/credit_model.txt",
    "audit-harm": "audit examples/credit_model.txt --data examples/customers.csv --cutoff 1.4",
    "audit-proved": "audit examples/credit_model.txt --never-missing age",
    "audit-order-refuted": "audit examples/quantile_model.json --ordered-outputs",
    "audit-order-proved": "audit examples/quantile_model.json --ordered-outputs --range age=18:60",
    "audit-repair": "audit examples/credit_model.txt --repair -o repaired_model.txt",
    "relabel": RELABEL,
    "reproduce": "reproduce table2 --short",
}
