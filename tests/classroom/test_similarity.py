import re

import pytest

from autograder.authoring import corpus
from autograder.classroom.similarity import fingerprint, groups
from tests.helpers import ANSWERS, ASSIGNMENT

CASES = [c.code for c in corpus.read(ASSIGNMENT, [ASSIGNMENT.reference / "corpus/q2-right.toml"])]
SOLUTION = "\n".join(ANSWERS.values())
LONGEST = max(CASES, key=len)
OTHERS = {str(n): code for n, code in enumerate(CASES[:20]) if code != LONGEST}


def similar(works):
    prints = {name: fingerprint(code.split("\n")) for name, code in works.items()}
    return [set(group.shares) for group in groups(prints, fingerprint(SOLUTION.split("\n")))]


def test_a_renamed_copy_stands_out():
    disguised = re.sub(r"\b(X|y|seed|k)\b", r"\1_mine", LONGEST).replace("\n", "  # enyém\n")
    assert similar(OTHERS | {"source": LONGEST, "copy": disguised}) == [{"source", "copy"}]


@pytest.mark.parametrize("ring", ["abcd", "abcde", "abcdefghijkl"])
def test_a_ring_is_one_group(ring):
    assert similar(OTHERS | dict.fromkeys(ring, LONGEST)) == [set(ring)]


def test_a_ring_is_found_though_each_member_changed_a_line():
    lines = LONGEST.split("\n")
    ring = {
        name: "\n".join([*lines[: 2 * n], f"{name.upper()}()", *lines[2 * n + 1 :]])
        for n, name in enumerate("abcdef")
    }
    assert similar(OTHERS | ring) == [set(ring)]


def test_two_rings_stay_apart():
    other = "\n".join(f"print({n} * len(str({n + 1})) - abs({n + 2}))" for n in range(12))
    found = similar(OTHERS | dict.fromkeys("abcde", LONGEST) | dict.fromkeys("xy", other))
    assert sorted(found, key=len) == [set("xy"), set("abcde")]


def test_the_solution_and_what_many_share_are_no_evidence():
    assert similar({"a": SOLUTION, "b": SOLUTION}) == []
    assert similar(dict.fromkeys("abcdefgh", LONGEST)) == []
    silent = {f"blank {n}": "" for n in range(200)}
    assert similar(silent | {f"common {n}": LONGEST for n in range(40)}) == []


def test_common_steps_in_common_combinations_are_no_evidence():
    steps = [f"print({n} * len(str({n + 1})) - abs({n + 2}), {n + 3})" for n in range(12)]
    alike = dict.fromkeys("abcdef", "\n".join(steps))
    partly = {f"part {n}": "\n".join(steps[n : n + 2]) for n in range(11)}
    assert similar(OTHERS | alike) == [set(alike)]
    assert similar(OTHERS | alike | partly) == []
