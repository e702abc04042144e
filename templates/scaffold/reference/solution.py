# Each cell fills the part of the same id in the solution notebook.

# %% q1.function
def evaluate(X, y, seed=42):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_train, y_train)
    return roc_auc_score(y_test, model.decision_function(X_test))
