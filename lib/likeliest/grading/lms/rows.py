"""Which row of a marks sheet is each student's. Where two could be, neither is chosen."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from likeliest.errors import CourseError
from likeliest.grading.gradebook.roster import Roster, Student, participant_key
from likeliest.grading.lms.names import name_key, unaccented, words
from likeliest.grading.lms.sheets import Person, Sheet, alias

LINK = "sheet"


@dataclass
class Placing:
    rows: dict[str, Person] = field(default_factory=dict)
    unplaced: dict[str, str] = field(default_factory=dict)
    """The reason, for each student who has no row."""
    doubtful: set[int] = field(default_factory=set)
    """Rows that may be those students'."""


class Finder:
    def __init__(self, sheet: Sheet, roster: Roster, assignment: str) -> None:
        self.sheet, self.roster, self.assignment = sheet, roster, assignment
        self.by_id = self._index(lambda p: [p.id])
        self.by_alias = self._index(lambda p: [p.id, *p.aliases, p.email.partition("@")[0]])
        # Some institutions put the username beside the name in Brightspace's folders.
        self.by_name = self._index(lambda p: [name_key(f"{p.name} {a}") for a in ("", *p.aliases)])
        self.by_plain_name = self._index(lambda p: [name_key(unaccented(p.name))])

    def _index(self, keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index: dict[str, list[Person]] = {}
        for person in self.sheet.people:
            for key in set(keys(person)) - {""}:
                index.setdefault(key, []).append(person)
        return index

    def candidates(self, student: str) -> list[Person]:
        known = self.roster.students.get(student, Student())
        system = self.sheet.system
        if linked := self.by_alias.get(known.keys.get(LINK, "")):
            return linked
        if number := known.keys.get(participant_key(self.assignment)) if system == "moodle" else "":
            return [each for each in self.by_id.get(alias(number), []) if self._agrees(known, each)]
        if system in ("canvas", "blackboard") and system in known.keys:
            return self.by_id.get(alias(known.keys[system]), [])
        if "brightspace" not in known.keys or system != "brightspace":
            # A participant's number is no one's id, and lasts for one assignment.
            for key in filter(None, (known.keys.get("email"), known.keys.get("plain"), student)):
                found = self.by_alias.get(alias(key), [])
                if found := [p for p in found if system != "moodle" or p.id != alias(key)]:
                    return found
        name = known.name or student
        return self.by_name.get(name_key(name)) or self.by_plain_name.get(
            name_key(unaccented(name)), []
        )

    def _agrees(self, known: Student, person: Person) -> bool:
        """A check that the worksheet is this assignment's: its row has the download's name."""
        row = "".join(words(unaccented(" ".join(self.sheet.table.rows[person.row]))))
        return all(word in row for word in words(unaccented(known.name)))

    def link(self, pairs: Sequence[str], students: Iterable[str]) -> None:
        """Remember the instructor's word on whose row is whose."""
        known = set(students)
        for pair in pairs:
            student, _, key = pair.partition("=")
            if student not in known:
                raise CourseError(f"--match {pair}: no student has the id '{student}'.")
            if len(found := self.by_alias.get(alias(key), [])) != 1:
                raise CourseError(
                    f"--match {pair}: {len(found)} rows have the id, username or email '{key}'."
                )
            lasting = found[0].email if self.sheet.system == "moodle" else alias(key)
            keys = {LINK: lasting} if lasting else {participant_key(self.assignment): found[0].id}
            self.roster.students.setdefault(student, Student()).keys.update(keys)


def place(finder: Finder, students: Iterable[str]) -> Placing:
    options = {student: finder.candidates(student) for student in students}
    claims = Counter(found[0].row for found in options.values() if len(found) == 1)
    placing = Placing()
    for student, found in options.items():
        if len(found) == 1 and claims[found[0].row] == 1:
            placing.rows[student] = found[0]
            continue
        placing.doubtful |= {person.row for person in found}
        if not found:
            placing.unplaced[student] = (
                "No row of the sheet is theirs. --match STUDENT=ID names one."
            )
            continue
        if len(found) == 1:
            cause = f"Another student also fits the row {found[0].label}."
        else:
            cause = f"They could be {' or '.join(person.label for person in found[:5])}."
        placing.unplaced[student] = f"{cause} Name the row with --match {student}=ID."
    return placing


def remember(roster: Roster, sheet: Sheet, placing: Placing) -> None:
    """A Moodle worksheet shows what a download cannot: emails, and namesakes who sent nothing."""
    if sheet.system == "moodle":
        counts = Counter(name_key(person.name) for person in sheet.people)
        roster.shared_names |= {name for name, number in counts.items() if number > 1}
        for student, person in placing.rows.items():
            if person.email and student in roster.students:
                roster.students[student].keys.setdefault("email", person.email)
