"""Collects the written explanations, which the notebook brackets with invisible markers."""

import re

from autograder.model.work import Work

END = "<!-- /explanation -->"
# Both stand between the markers, so that an answer typed beside either of them is found.
INSTRUCTIONS = {
    "hu": "Néhány mondat elég. Kattintson duplán a következő cellára, és oda írja a válaszát.",
    "en": "A few sentences will do. Double-click the next cell, and write your answer there.",
}
PLACEHOLDERS = {
    "hu": "*Ide írja a magyarázatát.*",
    "en": "*Write your explanation here.*",
}
MAX_LENGTH = 10_000


def start_marker(exercise: str) -> str:
    return f"<!-- explanation {exercise} -->"


def cell_id(exercise: str) -> str:
    return f"explanation-{exercise}"


def collect(work: Work, exercises: list[str]) -> dict[str, str]:
    texts = [cell.source for cell in work.cells if not cell.is_code]
    # An exported script keeps its text cells only as comments or strings.
    if work.is_script and not texts:
        texts = [re.sub(r'^# ?(In\[.*\]:)?|"""', "", work.cells[0].source, flags=re.MULTILINE)]
    text = "\n\n".join(texts)
    found = {}
    for exercise in exercises:
        after = text.rpartition(start_marker(exercise))[2] if start_marker(exercise) in text else ""
        answer, end, _ = after.partition(END)
        if not end or "<!-- explanation " in answer:
            by_id = [cell.source for cell in work.cells if cell.id == cell_id(exercise)]
            answer = "\n\n".join(by_id) or re.split(r"^#|<!--", after, flags=re.MULTILINE)[0]
        for given in (*INSTRUCTIONS.values(), *PLACEHOLDERS.values()):
            answer = answer.replace(given, "").replace(given.strip("*"), "").strip()
        if answer:
            found[exercise] = answer[:MAX_LENGTH]
    return found
