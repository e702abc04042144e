"""The history of grades, in words and as `changes.csv`."""

from collections.abc import Iterable, Mapping

from autograder.gradebook.state import Move
from autograder.model.grade import Person
from autograder.model.message import Catalogue, Message
from autograder.report import catalogues, tables
from autograder.report.titles import title_message

HEADER = "time", "student", "name", "from", "to", "why", "by", "neptun"
OF_EXERCISES = "why.explanation", "why.marked", "why.unmarked"


def in_words(why: Iterable[Message], words: Catalogue) -> str:
    def worded(message: Message) -> str:
        if hold := message.params.get("hold"):
            return words.text(message.key, hold=words.text(f"hold.{hold}"))
        return words(message).text

    return "; ".join(map(worded, why))


def in_plain_words(why: Iterable[Message], words: Catalogue) -> list[str]:
    """The reasons with titles in place of ids. A message `history.X` is preferred to `why.X`."""

    def worded(message: Message) -> str:
        params, own = dict(message.params), message.key.replace("why.", "history.")
        if item := params.get("item"):
            is_exercise = message.key in OF_EXERCISES
            params["item"] = title_message(item, words, is_exercise=is_exercise)
        if group := params.get("group"):
            cause, _, subject = group.partition(":")
            params["group"] = words.text(f"history.cause.{cause}", subject=subject)
        return in_words([Message(own if own in words.entries else message.key, params)], words)

    return list(map(worded, why))


def csv_text(moves: Iterable[Move], people: Mapping[str, Person]) -> str:
    words = catalogues.of_engine("en")

    def row(move: Move) -> list[tables.Cell]:
        person, time = people[move.student], move.at.isoformat(timespec="seconds")
        why = in_words(move.why, words)
        return [time, move.student, person.name, move.before, move.after, why, move.by, person.code]

    return tables.csv_text([HEADER, *map(row, moves)])
