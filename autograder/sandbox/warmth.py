"""Uses the libraries once before forking, so that no fork pays for their lazy imports."""

import io
import sys

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline


def use_scikit_learn() -> None:
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = make_pipeline(SelectKBest(k=2), LogisticRegression()).fit(X_train, y_train)
    roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
    mutual_info_classif(X, y)


def use_tables_and_plots() -> None:
    from matplotlib import pyplot

    means = pd.read_csv(io.StringIO("a,b\n1,x")).groupby("b").mean()
    means.plot(title=repr(means)).figure.savefig(io.BytesIO())
    pyplot.close("all")
    if express := sys.modules.get("plotly.express"):
        for plot in (express.line, express.scatter, express.bar, express.histogram):
            plot(means, y="a")
