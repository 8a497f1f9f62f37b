"""A question's answer is a variable. The worker gives it as text, and it is judged out here."""

from collections.abc import Mapping

from likeliest.checks import Verdict
from likeliest.checks.questions.carrying import judge_replies
from likeliest.grading.marking.scheme import Scheme
from likeliest.grading.sandbox import replies
from likeliest.grading.sandbox.channel import frame
from likeliest.grading.sandbox.session import Session
from likeliest.grading.sandbox.steps import State
from likeliest.grading.sandbox.watched import Stopped


def typed(session: Session, name: str, state: State) -> str:
    session.reach(name, state)
    try:
        request = frame(["typed", {"name": name}])
        return session.ask(request, session.limits.check_seconds, replies.bounded)
    except Stopped:
        return ""


def judged(session: Session, scheme: Scheme, at_checks: Mapping[str, str]) -> tuple[Verdict, ...]:
    """An answer counts as it stood at its check or, if it was blank there, at the end."""
    answers = {name: text or typed(session, name, "end") for name, text in at_checks.items()}
    return judge_replies(scheme.questions, (scheme.secret or scheme.key).questions, answers)
