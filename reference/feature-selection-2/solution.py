# Each cell fills the part of the same id in the solution notebook.


# %% q1.coefficients
def l1_coefficients(X, y, C=0.05):
    model = LogisticRegression(l1_ratio=1, C=C, solver="liblinear")
    return model.fit(X, y).coef_[0]


# %% q1.selection
def l1_select(X, y, C=0.05):
    selector = SelectFromModel(LogisticRegression(l1_ratio=1, C=C, solver="liblinear"))
    return selector.fit(X, y).get_support(indices=True)


# %% q1.zeros
l1_zeros = [int(np.sum(l1_coefficients(X, y, C=C) == 0)) for C in C_values]
l2_zeros = [int(np.sum(LogisticRegression(C=C).fit(X, y).coef_ == 0)) for C in C_values]


# %% q2.importance
def validation_importance(X, y, split, seed=0):
    X_train, y_train = X[split == "train"], y[split == "train"]
    X_valid, y_valid = X[split == "validation"], y[split == "validation"]
    model = LogisticRegression().fit(X_train, y_train)
    result = permutation_importance(model, X_valid, y_valid, scoring="roc_auc", random_state=seed)
    return result.importances_mean


# %% q3.encoding
def one_hot_summary(X):
    encoded = OneHotEncoder().fit_transform(X)
    n_bytes = encoded.data.nbytes + encoded.indices.nbytes + encoded.indptr.nbytes
    return encoded.shape, encoded.nnz, n_bytes


# %% q4.nested
def nested_auc(X, y, fold, ks):
    aucs, best_ks = [], []
    for outer in np.unique(fold):
        X_train, y_train = X[fold != outer], y[fold != outer]
        X_test, y_test = X[fold == outer], y[fold == outer]
        steps = [("filter", SelectKBest(f_classif)), ("classifier", LogisticRegression())]
        search = GridSearchCV(Pipeline(steps), {"filter__k": ks}, scoring="roc_auc", cv=3)
        search.fit(X_train, y_train)
        aucs.append(roc_auc_score(y_test, search.predict_proba(X_test)[:, 1]))
        best_ks.append(search.best_params_["filter__k"])
    return aucs, best_ks


# %% q5.nnz
q5_nnz = 1200

# %% q5.nnz:personal
q5_nnz = own_rows
