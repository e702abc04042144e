"""The Jaccard index, and the formulas that students mistake it for."""


def true_index(a, b):
    return len(a & b) / len(a | b)


MISTAKES = {
    "jaccard.distance": lambda a, b: 1 - true_index(a, b),
    "jaccard.dice": lambda a, b: 2 * len(a & b) / (len(a) + len(b)),
    "jaccard.sum_of_sizes": lambda a, b: len(a & b) / (len(a) + len(b)),
}
