"""The instructor's word that a mark in doubt is right as it stands."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from likeliest.errors import CourseError
from likeliest.grading.doubt import Doubt
from likeliest.grading.gradebook.database import Database, for_students
from likeliest.grading.gradebook.manual import forget_points
from likeliest.grading.gradebook.rows import set_grade
from likeliest.grading.gradebook.standing import POINTS_CHANGED, Standing


def read_accepted(db: Database, assignment: str, student: str | None) -> dict[str, set[str]]:
    accepted = defaultdict(set)
    query = "SELECT student, what FROM likeliest_accepted WHERE assignment = :assignment"
    for who, what in for_students(db, query, assignment, student):
        accepted[who].add(what)
    return accepted


def settle(
    db: Database, standings: Sequence[Standing], name: str, students: Collection[str], scale: bool
) -> list[str]:
    """All or none: a name that matches nothing is more likely a slip than not."""
    every = [(standing, doubt) for standing in standings for doubt in standing.doubts]
    chosen = [
        (s, d) for s, d in every if d.name == name and (not students or s.student in students)
    ]
    settled = sorted({standing.student for standing, _ in chosen})
    if scale and name != POINTS_CHANGED:
        raise CourseError(f"--scale goes only with {POINTS_CHANGED}.")
    if clear := sorted({*students} - {*settled}):
        raise CourseError(f"{clear[0]} is not held by {name!r}. Nothing was accepted.")
    if not chosen:
        names = ", ".join(sorted({doubt.name for _, doubt in every if doubt.can_accept})) or "none"
        raise CourseError(f"No mark is held by {name!r}. The doubts to accept are: {names}.")
    for standing, doubt in chosen:
        assignment = standing.assignment.name
        if not doubt.can_accept:
            raise CourseError(
                f"{standing.student} has no mark to accept. {doubt.advice(assignment)}"
            )
        if name == POINTS_CHANGED:
            _count_as_out_of_new_points(db, standing, doubt, scale)
            continue
        for place in doubt.places or [None]:
            row = assignment, standing.student, standing.acceptance(doubt, place)
            db.execute("INSERT OR IGNORE INTO likeliest_accepted VALUES (?, ?, ?)", row)
    return settled


def _count_as_out_of_new_points(
    db: Database, standing: Standing, doubt: Doubt, scale: bool
) -> None:
    for place in doubt.places:
        given = standing.scores[place].manual_score
        if scale and given and standing.rows and (then := standing.out_of[place, given]):
            scaled = round(given * standing.assignment.points[place] / then, 2)
            set_grade(db, standing.rows, place, "manual_score", scaled)
        forget_points(db, (standing.assignment.name, standing.student, *place))
