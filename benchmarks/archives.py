"""The estimators on the time series archives. Usage: archives.py [PART ...]

The model was tuned on every second set by name, and the others are reported apart. Times are CPU
seconds of one thread to fit and predict, after a warm-up. The part `minirocket` needs aeon, and
not fdaselect, so it can run in an environment of its own.
"""

import time

import numpy as np
import pandas as pd
from common import DATA, main, show

FIRST_TUNED = {"ucr": 1, "uea": 0, "tser": 1}


def run(archive, model, measure, prepare=np.asarray):
    """By set: the measure of the predictions, the seconds, and whether it was tuned on."""
    rows, rng = {}, np.random.default_rng(0)
    for n_variables in (1, 2):
        X = prepare(rng.normal(size=(20, 30, n_variables)))
        model.fit(X, np.arange(20) % 2).predict(X)
    for k, path in enumerate(sorted((DATA / "archives" / archive).glob("*.npz"))):
        data = dict(np.load(path))
        train, test, start = prepare(data["X_train"]), prepare(data["X_test"]), time.process_time()
        predicted = model.fit(train, data["y_train"]).predict(test)
        seconds = time.process_time() - start
        rows[path.stem] = measure(predicted, data), seconds, k % 2 == FIRST_TUNED[archive]
    table = pd.DataFrame.from_dict(rows, "index", columns=["this", "seconds", "tuned"])
    return table.join(pd.read_csv(DATA / "archives" / f"{archive}_published.csv", index_col=0))


def report(archive, table, mean):
    scores = table.drop(columns=["seconds", "tuned"])
    show(archive, *scores, "CPU s")
    for name, rows in {"all": table.index, "tuned": table.tuned, "others": ~table.tuned}.items():
        means = (f"{each:.4f}" for each in mean(scores.loc[rows]))
        show(name, *means, table.loc[rows, "seconds"].sum())


def accuracy(predicted, data):
    return np.mean(predicted == data["y_test"])


def classifier():
    import fdaselect as fs

    for archive in ("ucr", "uea"):
        report(
            archive, run(archive, fs.FunctionalClassifier(n_jobs=1), accuracy), pd.DataFrame.mean
        )


def minirocket():
    from aeon.classification.convolution_based import MiniRocketClassifier

    def channels_first(X):
        return np.ascontiguousarray(X.transpose(0, 2, 1), float)

    for archive in ("ucr", "uea"):
        table = run(archive, MiniRocketClassifier(random_state=0), accuracy, channels_first)
        report(archive, table, pd.DataFrame.mean)


def regressor():
    """RMSE over that of the training mean; geometric means."""
    import fdaselect as fs

    guesses = []

    def rmse(predicted, data):
        guesses.append(np.sqrt(np.mean(np.square(data["y_train"].mean() - data["y_test"]))))
        return np.sqrt(np.mean(np.square(predicted - data["y_test"])))

    table = run("tser", fs.FunctionalRegressor(n_jobs=1), rmse)
    scores = table.columns.drop(["seconds", "tuned"])
    table[scores] = table[scores].div(guesses, axis=0)
    report("tser", table, lambda each: np.exp(np.log(each).mean()))


if __name__ == "__main__":
    main({part.__name__: part for part in (classifier, regressor, minirocket)})
