"""`vidra grade`: from the paths on the command line to the files in the output folder."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from autograder.classroom.batch import Finished, grade_all
from autograder.classroom.store import Store
from autograder.intake import handins
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.storage import save
from autograder.report import catalogues, gradescope, tables
from autograder.report.feedback import Feedback


def grade_class(
    assignment: Assignment, paths: Sequence[Path], out: Path, options: Options, jobs: int
) -> list[Finished]:
    found = handins.distinct([h for path in paths for h in handins.plain(path, {out.resolve()})])
    if not found:
        raise UserError("no submissions found")
    words, done = catalogues.load(assignment), []
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock", timeout=0), tqdm(total=len(found)) as bar:
        for finished in grade_all(
            assignment, found, Store(out, assignment.name), options, jobs, bar.reset
        ):
            result, name = finished.record.result, handins.file_name(finished.hand_in.student)
            feedback = Feedback(assignment, words, result)
            save(out / "results" / f"{name}.json", gradescope.results_json(result, feedback, words))
            save(out / "feedback" / f"{name}.html", feedback.html(finished.hand_in.name))
            done.append(finished)
            bar.update()
    rows = [["student", "name", "status", *(p.id for p in assignment.parts), "total"]]
    for f in sorted(done, key=lambda f: f.hand_in.student):
        r = f.record.result
        rows.append(
            [
                f.hand_in.student,
                f.hand_in.name,
                r.status,
                *([p.score for p in r.parts] or [None] * len(assignment.parts)),
                r.total,
            ]
        )
    save(out / "grades.csv", tables.csv_text(rows))
    return done
