"""The edited copies of `marks.xlsx` in an output folder, and the archive of earlier versions."""

from pathlib import Path

from autograder.classroom.marking.workbook import Workbook, digest
from autograder.model.errors import UserError
from autograder.model.storage import save


class Copies:
    """A version that Vidra wrote is archived as `STAMP.xlsx`, an edited copy as
    `STAMP-DIGEST.xlsx`.
    """

    def __init__(self, out: Path) -> None:
        self.path, self.archive = out / "marks.xlsx", out / "records" / "marks"
        self._latest, self._found = self.archive / "latest.xlsx", self._digests()
        self.latest = Workbook(self._latest) if self._latest.exists() else None
        self.new: list[Workbook] = []
        self.notes: list[str] = []
        known = {path.stem.rpartition("-")[2] for path in self.archive.glob("*.xlsx")}
        for path, found in self._found.items():
            is_latest = self.latest and found == digest(self.latest.content)
            if not is_latest and (path == self.path or found not in known):
                self._open(path)

    def _digests(self) -> dict[Path, str]:
        """`marks.xlsx` first, then any copies beside it, such as `marks-anna.xlsx`."""
        names = ((path, path.name.lower()) for path in self.path.parent.iterdir())
        paths = (path for path, name in names if name.startswith("marks") and name[-5:] == ".xlsx")
        ordered = sorted(paths, key=lambda path: (path != self.path, path))
        return {path: digest(path.read_bytes()) for path in ordered}

    def _open(self, path: Path) -> None:
        try:
            self.new.append(Workbook(path))
        except UserError as error:
            if path == self.path:
                raise
            self.notes.append(f"Passed over: {error}.")

    def is_stale(self) -> bool:
        """Whether someone has saved a copy since they were read."""
        return self._digests() != self._found

    def original_of(self, copy: Workbook) -> Workbook | None:
        """The version that this copy was made from, if known. Format 1 had no stamps."""
        if self.latest and copy.stamp == self.latest.stamp:
            return self.latest if copy.stamp or copy.path == self.path else None
        path = self.archive / f"{copy.stamp}.xlsx"
        return Workbook(path) if copy.stamp and path.exists() else None

    def siblings(self, copy: Workbook) -> list[Workbook]:
        """Copies of the same version that were merged earlier. This may be one of them, edited
        again.
        """
        paths = (
            p
            for p in self.archive.glob("*-*.xlsx")
            if p.stem.rpartition("-")[0] == _stamp_name(copy)
        )
        of_format_1 = [self.latest] if self.latest and not (self.latest.stamp or copy.stamp) else []
        return [*map(Workbook, paths), *of_format_1]

    def archive_path(self, copy: Workbook) -> Path:
        is_version = copy is self.latest and copy.stamp
        name = copy.stamp if is_version else f"{_stamp_name(copy)}-{digest(copy.content)}"
        return self.archive / f"{name}.xlsx"

    def keep(self, stamp: str, content: bytes) -> None:
        """Archives the new version, then the merged copies, so a crash only repeats the merge."""
        if self.latest:
            save(self.archive_path(self.latest), self.latest.content, durable=True)
        for path in (self.archive / f"{stamp}.xlsx", self._latest):
            save(path, content, durable=True)
        for copy in self.new:
            save(self.archive_path(copy), copy.content, durable=True)


def _stamp_name(copy: Workbook) -> str:
    return copy.stamp or "unstamped"
