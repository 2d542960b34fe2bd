"""fit, show and compare."""

import numpy as np
import pandas as pd
import pytest

from r2hybrid import AdditiveR2Regressor, R2Regressor, load


def test_fit_prints_what_show_prints(run, table, model):
    fitted, saved = run("fit", "--data", table, "--target", "mpg"), load(model)
    assert isinstance(saved, AdditiveR2Regressor)
    assert fitted.out == run("show", model).out
    assert fitted.out.startswith(str(saved.theory_))
    assert f"200 held-out rows, by cross-validation: MAE {saved.held_out_error_.mae:.4g}" in fitted.out
    assert "not saved" in fitted.err


def test_fit_says_how_it_took_each_column(run, cars, write):
    frame = cars.assign(
        mpg=cars.mpg.mask(cars.index < 3),
        sold=pd.date_range("2024-01-01", periods=200),
        doors=[2, 4, 4, None] * 50,
        plate=[f"AB{n}" for n in range(200)],
        **{"a,b": 1, "share": 2, "owner": cars.index // 10},
    )
    options = "--nominal", "doors", "--ignore", "colour,weight", "--ignore", "a,b", "--groups", "owner"
    lines = run("fit", write(frame), "--target", "MPG", "--weights", "share", *options).err.splitlines()
    assert lines[0] == "Left out 3 rows without a value for mpg."
    taken = dict(line.split(maxsplit=1) for line in lines if line.startswith("  "))
    assert list(taken) == ["origin", "sold", "doors", "plate", "mpg", "share", "owner"]
    assert taken["sold"] == "dates, 2024-01-04 to 2024-07-18"
    assert taken["doors"].startswith("2 levels") and taken["doors"].endswith("50 missing")
    assert "too rare" in taken["plate"] and taken["owner"] == "20 groups"


@pytest.mark.parametrize(("learner", "engine"), [("r2", "prolog"), ("r2-numeric", "numeric")])
def test_other_learners_and_their_trace(run, table, tmp_path, learner, engine):
    outcome = run("fit", table, "-t", "mpg", "--learner", learner, "--trace", "-o", tmp_path / "m")
    saved = load(tmp_path / "m")
    assert isinstance(saved, R2Regressor) and saved.engine == engine and not saved.trace
    assert "candidate" in outcome.err and "candidate" not in outcome.out


def test_settings_reach_the_learner(run, table, tmp_path):
    run("fit", table, "-t", "mpg", "--max-rules", 1, "--detail", 0.5, "--committees", 2, "-o", tmp_path / "m")
    saved = load(tmp_path / "m")
    assert (saved.max_rules, saved.detail, saved.n_committees) == (1, 0.5, 2)


def test_detail_reaches_the_learner_in_a_comparison(run, write, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 200)
    path = write(pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.2, 200)}))

    def size(*options):
        run("compare", path, "-t", "y", "--folds", 2, "-o", tmp_path / "c.csv", *options)
        return pd.read_csv(tmp_path / "c.csv", index_col="learner").loc["additive", "size"]

    assert size("--detail", 0.001) < size()


@pytest.mark.parametrize("command", ["fit", "compare"])
@pytest.mark.parametrize("value", ["0", "-1", "1001", "nan", "inf", "high"])
def test_a_bad_detail_is_a_misused_option(run, table, command, value):
    outcome = run(command, table, "-t", "mpg", "--detail", value)
    assert outcome.status == 2 and "Invalid value for '--detail'" in outcome.err


def test_a_background_file_constrains_the_rules(run, table, write):
    outcome = run("fit", table, "-t", "mpg", "--background", write("forbid(condition(origin)).\n", "known.pl"))
    assert outcome.status == 0 and "origin" not in outcome.out


@pytest.mark.parametrize("rows", ["1,5\n", "1,5\n2,7\n"])
def test_the_smallest_tables(run, write, tmp_path, rows):
    path = write("x,y\n" + rows)
    assert run("fit", path, "-t", "y", "-o", tmp_path / "m").status == 0
    assert run("predict", tmp_path / "m", path).frame.prediction.between(5, 7).tolist() == [True] * rows.count("\n")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x,yield\n1,2\n", ["-t", "yeild"], "no column 'yeild'. Did you mean 'yield'?"),
        ("x,y\n1,a\n2,b\n", [], "Column 'y', line 2: 'a' is not a number"),
        ("x,y\n1,\n2,NA\n", [], "no row has a target"),
        ("x,y\n1,2\n2,inf\n", [], "Column 'y', line 3: the value is infinite"),
        ("x,y\n1,2\n-inf,3\n", [], "Column 'x', line 3: the value is infinite"),
        ("x,w,y\n1,1,2\n2,-1,3\n", ["--weights", "w"], "Column 'w', line 3: the weight is negative"),
        ("x,y\n", [], "no rows"),
        ("y\n1\n2\n", [], "no column to predict 'y' from"),
        ("x,y\n1,2\n", ["--ignore", "y"], "two options"),
        ("x,y\n1,2\n", ["--learner", "r2", "--max-rules", "2"], "need --learner additive"),
        ("x,y\n1,2\n", ["--learner", "r2-numeric", "--detail", "1"], "--detail and --committees need --learner"),
    ],
)
def test_bad_input_is_named_and_leaves_the_old_model(run, write, text, options, cause):
    old = write("old", "model.json")
    assert cause in run("fit", write(text), "-t", "y", "-o", old, *options).error
    assert old.read_text() == "old"


def test_compare_prints_saves_and_draws(run, table, tmp_path):
    outcome = run("compare", table, "-t", "mpg", "--folds", 2, "-o", tmp_path / "c.csv", "--plot", tmp_path / "c.png")
    scores = pd.read_csv(tmp_path / "c.csv", index_col="learner")
    assert set(scores.index) == {"additive", "r2", "M5", "M5a", "M5b", "M5c", "M5d"}
    assert all(name in outcome.out for name in scores.index) and np.isfinite(scores.rmse).all()
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_fit_and_show_name_typos_copies_totals_and_the_error_on_the_latest_rows(run, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "x": rng.random(200).round(3)})
    frame["y"] = (10 + 5 * frame.x + rng.normal(size=200)).round(2).mask(frame.index == 3, 999_999)
    pd.concat([frame, frame]).to_csv(tmp_path / "sales.csv", index=False)
    fitted = run("fit", tmp_path / "sales.csv", "-t", "y", "-o", tmp_path / "model.json")
    assert fitted.out == run("show", tmp_path / "model.json").out
    assert (fitted.out + fitted.err).count("Set aside line 5: its target, 999999,") == 1
    assert "200 rows are copies" in fitted.out
    assert "Error on the 40 latest rows, learned from day <= 2024-06-08: MAE" in fitted.out
    assert fitted.out.count("The predictions sum to") == 2
    frame.drop(index=3).assign(y=2 * frame.y).to_csv(tmp_path / "doubled.csv", index=False)
    assert "sum to 0.500 of the targets" in run("evaluate", tmp_path / "model.json", tmp_path / "doubled.csv").out
