"""What someone is in a course."""

from enum import StrEnum


class CourseRole(StrEnum):
    LEARNER = "learner"
    TESTER = "tester"  # Canvas's test student, who hands in but is on no list
    ASSISTANT = "assistant"  # may mark, but not change rules or delete data
    INSTRUCTOR = "instructor"
    GUEST = "guest"  # an observer, a designer or an administrator


STUDENTS = (CourseRole.LEARNER, CourseRole.TESTER)
STAFF = (CourseRole.ASSISTANT, CourseRole.INSTRUCTOR)
INSTRUCTORS = (CourseRole.INSTRUCTOR,)
EVERYONE = (*STUDENTS, *STAFF)
