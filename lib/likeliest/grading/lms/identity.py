"""One student id for each person, the same in every assignment."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, count

from likeliest.grading.gradebook.roster import Identity, Roster, participant_key
from likeliest.grading.lms.names import name_key, safe_id, shared
from likeliest.grading.lms.sheets import Person

NAMESAKE = (
    "A namesake's id lasts for this assignment alone. The mark will reach the right row. "
    "To keep one id all term, collect with --roster WORKSHEET.csv."
)


@dataclass
class Registrar:
    """Finds people in the roster, and adds those who are new."""

    roster: Roster
    notes: list[tuple[str, str]]

    def __post_init__(self) -> None:
        # nbgrader's exchange or the instructor may have made a student's folder.
        folders = (path.name for path in self.roster.course.submitted.glob("*"))
        self._ids = {each.casefold(): each for each in (*folders, *self.roster.students)}
        self._by_key: dict[tuple[str, str], str] = {}
        self._by_name: dict[str, list[str]] = {}
        for student, each in self.roster.students.items():
            self._by_key |= dict.fromkeys(each.keys.items(), student)
            self._by_name.setdefault(name_key(each.name), []).append(student)

    def identify(
        self, system: str, assignment: str, names: Mapping[str, str], sheet: Mapping[str, Person]
    ) -> dict[str, str]:
        """Student ids, by the system's ids. `names` and `sheet` are by the system's ids too."""
        if system == "moodle":
            return self._moodle(participant_key(assignment), names, sheet)
        found = {}
        for owner, name in sorted(names.items()):
            student = self._by_key.get((system, owner)) or self._first_seen(system, owner, name)
            known = self.roster.students.get(student, Identity()).name
            if owner in sheet:
                name = sheet[owner].name
            elif known and system in ("canvas", "plain"):
                name = known  # Their files give only a rough form of it.
            found[owner] = self._record(student, name, {system: owner})
        return found

    def _first_seen(self, system: str, owner: str, name: str) -> str:
        if system == "brightspace":  # Its number appears nowhere that an instructor looks.
            return self._new(safe_id(name.casefold()), owner)
        wanted = name if system == "plain" else owner
        spelt = wanted if name_key(name) in self.roster.shared_names else safe_id(wanted)
        holder = self._holder_of(wanted, system) or self._holder_of(spelt, system)
        return holder or self._new(safe_id(wanted))

    def _holder_of(self, wanted: str, system: str) -> str | None:
        """The student who already has this id, unless this system knows them as someone else."""
        student = self._ids.get(wanted.casefold())
        known = self.roster.students.get(student or "", Identity())
        return None if system in known.keys else student

    def _moodle(
        self, key: str, names: Mapping[str, str], sheet: Mapping[str, Person]
    ) -> dict[str, str]:
        """Moodle's download has only a name that lasts. Its worksheet adds an email address."""
        self.roster.shared_names |= shared(names.values())
        # Numbers that are all new, for names that have one, mean a new copy of the assignment.
        numbered = [self._numbered(name, key) for name in names.values()]
        renumbered = sum(numbered) > 1 and not any((key, each) in self._by_key for each in names)
        found = {}
        for owner, name in sorted(names.items()):
            email = sheet[owner].email if owner in sheet else ""
            student = self._by_key.get((key, owner)) or self._by_key.get(("email", email))
            if student is None and not renumbered and self._numbered(name, key):
                self.roster.shared_names.add(name_key(name))
            student = student or self._only_one_called(name, email)
            if student is None:
                is_shared = name_key(name) in self.roster.shared_names
                suffix = safe_id(email.partition("@")[0]) if email else owner
                student = self._new(safe_id(name.casefold()), suffix, always=is_shared)
                if is_shared and not email:
                    self.notes.append((student, NAMESAKE))
            keys = {key: owner} | ({"email": email} if email else {})
            found[owner] = self._record(student, name, keys)
        return found

    def _numbered(self, name: str, key: str) -> bool:
        known = self._by_name.get(name_key(name), [])
        return any(key in self.roster.students[student].keys for student in known)

    def _only_one_called(self, name: str, email: str) -> str | None:
        known = self._by_name.get(name_key(name), [])
        if len(known) != 1 or name_key(name) in self.roster.shared_names:
            return None
        has_another_email = email and self.roster.students[known[0]].keys.get("email")
        return None if has_another_email else known[0]

    def _new(self, wanted: str, suffix: str = "", always: bool = False) -> str:
        longer = f"{wanted}-{suffix}" if suffix else wanted
        first = [longer] if always or wanted == "student" else [wanted, longer]
        options = chain(first, (f"{longer}-{number}" for number in count(2)))
        spelt = (self._ids.get(each.casefold(), each) for each in options)
        return next(each for each in spelt if each not in self.roster.students)

    def _record(self, student: str, name: str, keys: dict[str, str]) -> str:
        known = self.roster.students.setdefault(student, Identity())
        known.name = name or known.name
        known.keys |= keys
        self._ids[student.casefold()] = student
        return student
