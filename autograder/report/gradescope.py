"""A result in Gradescope's `results.json` format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.message import Catalogue, Message
from autograder.model.result import CheckResult, Outcome, PartResult, Result
from autograder.report.feedback import Feedback


def results(assignment: Assignment, words: Catalogue, result: Result) -> dict[str, Any]:
    feedback = Feedback(assignment, words, result)

    def test(part: PartResult, check: CheckResult) -> dict[str, Any]:
        output = words.text(f"outcome.{check.outcome}")
        if check.message and check.outcome is not Outcome.SKIPPED:
            output = str(feedback.note(check.message, part.id))
        diagnosis = check.message.key if check.message else None
        return {
            "name": f"{part.id}: {feedback.title(check.id)}",
            "score": check.score if part.score else 0,  # it may be all or nothing
            "max_score": check.points,
            "status": "passed" if check.outcome is Outcome.PASSED else "failed",
            "output": output,
            "output_format": "text",
            # Visible hidden checks would let students find the right choices by resubmitting.
            "visibility": "after_published" if check.is_hidden else "visible",
            "tags": [part.id],
            "extra_data": {"check": check.id, "outcome": check.outcome, "diagnosis": diagnosis},
        }

    # An ungraded submission has no `score`, so that nothing can take it for a zero.
    head = {} if result.total is None else {"score": assignment.total(result.total)}
    groups = list(dict.fromkeys(doubt.group for doubt in result.doubts))
    about = result.cause or Message("page.file", {"file": result.file})
    return head | {
        "output": "\n\n".join([str(feedback.note(about)), *feedback.held_for(result.doubts)]),
        "output_format": "text",
        "extra_data": {"status": result.status, "file": result.file, "doubts": groups},
        "tests": [test(part, check) for part in result.parts for check in part.checks],
    }


def upload(
    assignment: Assignment, words: Catalogue, result: Result, shortages: Sequence[str] = ()
) -> dict[str, Any]:
    """As `results`, but always with a score, which Gradescope demands. An unsure one gets a note.

    `shortages` are the resources that the container ran out of. They are reported even if they cost
    no points, since reporting them only then would reveal the hidden results.
    """
    # A doubt about a part reveals that it lost points, so it is published with the hidden checks.
    general = tuple(doubt for doubt in result.doubts if not doubt.parts)
    document = results(assignment, words, replace(result, doubts=general))
    if held := Feedback(assignment, words, result).held_for(d for d in result.doubts if d.parts):
        test = {"name": held[0], "output": "\n\n".join(held[1:]), "status": "failed"}
        document["tests"].insert(0, test | {"visibility": "after_published"})
    groups = dict.fromkeys(doubt.group for doubt in result.doubts)
    document["extra_data"]["doubts"] = [*groups, *shortages]
    marks = ["fault", *shortages] if result.fault else shortages
    notes = [words.text(f"gradescope.{mark}") for mark in marks]
    output = "\n\n".join([*notes, document["output"]])
    return {"score": 0} | document | {"output": output, "stdout_visibility": "hidden"}
