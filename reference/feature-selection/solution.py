# Each cell fills the part of the same id in the solution notebook.

# %% q1.numbers
expected_false_positives = 118 * 0.05
prob_any_false_positive = 1 - (1 - 0.05) ** 118

# %% q1.numbers:personal
expected_false_positives = own_p * own_alpha
prob_any_false_positive = 1 - (1 - own_alpha) ** own_p


# %% q1.formula
def fwer(p, alpha):
    return 1 - (1 - alpha) ** p


# %% q2.function
def select_and_evaluate(X, y, k=10, test_size=0.25, seed=42):
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=test_size, random_state=seed
    )
    steps = [("filter", SelectKBest(f_classif, k=k)), ("classifier", LogisticRegression())]
    model = Pipeline(steps).fit(X_train, y_train)
    late_probability = model.predict_proba(X_test)[:, 1]
    return roc_auc_score(y_test, late_probability)


# %% q2.summary
auc_seeds = list(range(10))
auc_scores = [select_and_evaluate(X, y, seed=seed) for seed in auc_seeds]
auc_mean = np.mean(auc_scores)
auc_std = np.std(auc_scores)


# %% q3.fix
def fixed_evaluate(X, y, seed=42):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
    selector = SelectKBest(f_classif, k=10)
    selector.fit(X_train, y_train)
    model = LogisticRegression(max_iter=1000)
    model.fit(selector.transform(X_train), y_train)
    scores = model.predict_proba(selector.transform(X_test))[:, 1]
    return roc_auc_score(y_test, scores)


# %% q4.jaccard
def jaccard(a, b):
    return len(a & b) / len(a | b)


# %% q4.selection
def select_features(X, y, k=10, seed=0):
    X_train, _, y_train, _ = train_test_split(X, y, train_size=0.8, random_state=seed)
    information = mutual_info_classif(X_train, y_train, random_state=seed)
    return np.argsort(information)[-k:].tolist()


# %% q4.overlap
from itertools import combinations

selected_sets = [set(select_features(X, y, seed=seed)) for seed in range(5)]
mean_jaccard = np.mean([jaccard(a, b) for a, b in combinations(selected_sets, 2)])
