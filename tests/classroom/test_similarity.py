import re

from autograder.authoring import corpus
from autograder.classroom.similarity import fingerprint, similar_pairs
from tests.helpers import ANSWERS, ASSIGNMENT

CASES = [c.code for c in corpus.read(ASSIGNMENT, [ASSIGNMENT.reference / "corpus/q2-right.toml"])]
SOLUTION = "\n".join(ANSWERS.values())
LONGEST = max(CASES, key=len)


def pairs(works):
    prints = {name: fingerprint(code.split("\n")) for name, code in works.items()}
    found = similar_pairs(prints, fingerprint(SOLUTION.split("\n")))
    return [set(pair.works) for pair in found]


def test_a_renamed_copy_stands_out():
    disguised = re.sub(r"\b(X|y|seed|k)\b", r"\1_mine", LONGEST).replace("\n", "  # enyém\n")
    works = {str(n): code for n, code in enumerate(CASES[:20]) if code != LONGEST}
    assert pairs(works | {"source": LONGEST, "copy": disguised}) == [{"source", "copy"}]


def test_the_solution_and_what_many_share_are_no_evidence():
    assert pairs({"a": SOLUTION, "b": SOLUTION}) == []
    assert pairs(dict.fromkeys("abcdefgh", LONGEST)) == []
