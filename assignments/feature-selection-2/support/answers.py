"""Reads what the student's functions return. Each public test raises the same findings."""

import numpy as np

from autograder.model.finding import Finding


def numbers(value):
    """The finite numbers of a sequence, or None."""
    if value.kind != "sequence" or not all(item.is_number for item in value.items):
        return None
    found = np.array([item.number for item in value.items])
    return found if np.isfinite(found).all() else None


def per_column(name, value, width):
    """One number a column. A matrix of one row, like `coef_`, will do."""
    found = numbers(value.items[0] if len(value.items) == 1 else value)
    if found is None or len(found) != width:
        raise Finding("form.per_column", name=name)
    return found


def summary(name, value):
    """Rows, columns, nnz and bytes. The shape may be a pair or two items."""
    items = [leaf for item in value.items for leaf in item.items or [item]]
    is_whole = all(item.is_number and item.number.is_integer() for item in items)
    if value.kind != "sequence" or len(items) != 4 or not is_whole:
        raise Finding("form.summary", name=name)
    return [int(item.number) for item in items]


def per_fold(name, value, folds, ks):
    """The AUC and the chosen k of each outer fold."""
    lists = [numbers(item) for item in value.items] if value.kind == "sequence" else []
    if len(lists) != 2 or any(found is None or len(found) != folds for found in lists):
        raise Finding("form.per_fold", name=name)
    aucs, chosen = lists
    if not np.isin(chosen, ks).all():
        raise Finding("form.chosen_k", name=name)
    if not 0 <= aucs.min() <= aucs.max() <= 1:
        raise Finding("form.scale", name=name)
    return aucs, chosen
