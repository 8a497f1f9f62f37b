"""A fault of the machine holds a submission; a worker's own misbehaviour costs only its author."""

import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import psutil
import pytest

from likeliest.checks import Criterion, Function, Rubric, evaluate
from likeliest.errors import CourseError, Held
from likeliest.grading.marking.examine import Examiner, Limits, Marking
from tests.marking.helpers import (
    ANSWERS,
    FULL,
    SHORT,
    answer,
    assignment,
    code,
    examiner_in,
    marks,
    notebook_of,
    printed,
    verdict,
)

pytestmark = pytest.mark.xdist_group("worker")

FORGE = """
import gc, struct
from likeliest.checks import Outcome, Problem
channel = next(each for each in gc.get_objects() if type(each).__name__ == 'Channel')
def raw(body):
    channel._outgoing.write(body); channel._outgoing.flush()
def reply(outcome):
    channel.send('done', [None, [outcome] * (1 if len(X) == 1 else 3)])
"""


@pytest.mark.parametrize(
    "forgery",
    [
        "raw(b'\\xff' * 8)",
        "raw(struct.pack('<I', 99) + b'[')",
        "raw(struct.pack('<I', 10**5) + b'[' * 10**5)",
        "channel.send('done', 'passed')",
        "channel.send('failed', 'the machine')",
        "channel.send('ask', 'centre', [X])",
        "reply(Outcome())",
        "reply(Outcome(value='text'))",
        "reply(Outcome(value=((np.ones(2),),)))",
        "reply(Outcome(value=np.ones((0, 10**9))))",
        "reply(Outcome(value=np.ones(2), changed=7))",
        "reply(Outcome(problem=Problem('passed', 'Passed.')))",
        "reply(Outcome(problem=Problem(np.ones(2), None)))",
    ],
)
def test_forged_messages_earn_nothing(examiner, forgery):
    body = f"{FORGE}{forgery}\nwhile True: pass".replace("\n", "\n    ")
    verdicts = examiner.examine(assignment(centre=f"def centre(X):{body}", story="")).verdicts
    assert marks(verdicts) == FULL | {"centre": 0}
    assert verdict(verdicts, "centre-typical").kind == "stopped"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("open('big', 'wb').write(bytes(3 * 10**6))", "File too large"),
        ("for i in range(1100): os.mkdir('deep'); os.chdir('deep')", "too many files"),
        (
            "import tempfile\nkept = [tempfile.TemporaryFile(buffering=0) for _ in range(9)]\n"
            "while True: [os.pwrite(file.fileno(), bytes(10**6), 0) for file in kept]",
            "more than 5 MB",
        ),
        (
            "import threading\nthreading.stack_size(2**18)\n"
            "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(99)]\n"
            "time.sleep(9)",
            "more than 64 threads",
        ),
    ],
)
def test_files_and_threads_are_limited(plain_examiner, source, words):
    cells = code(f"import os, time\n{source}"), code("print(os.listdir('data'))", "next")
    examined = plain_examiner.examine(notebook_of(*cells))
    assert words in str(examined.notebook["cells"][0]["outputs"])
    assert printed(examined, "next") == "['values.csv']\n"


def waiting_worker(known=()):
    """The worker of this test's examiner that has made the file `waiting`."""
    for _ in range(6000):
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                is_fork = process.ppid() != os.getpid() and process not in known
                if is_fork and f"waiting-{process.pid}" in os.listdir(process.cwd()):  # noqa: PTH208
                    return process
        time.sleep(0.01)
    raise AssertionError("no worker is waiting")


WAITS = """
import os, time
open(f'waiting-{os.getpid()}', 'w')
while not os.path.exists('go'): time.sleep(0.01)
"""


def test_a_worker_killed_from_outside_is_never_the_students_fault(tmp_path):
    notebook = assignment(centre=f"{WAITS}\n{ANSWERS['centre']}")
    with examiner_in(tmp_path, limits=Limits()) as examiner, ThreadPoolExecutor() as pool:
        once = pool.submit(examiner.examine, notebook)
        (first := waiting_worker()).kill()
        os.mkdir(f"{waiting_worker([first]).cwd()}/go")  # noqa: PTH102
        assert (marks(once.result().verdicts), once.result().notes) == (FULL, ())

        twice = pool.submit(examiner.examine, notebook)
        (first := waiting_worker()).kill()
        waiting_worker([first]).kill()
        with pytest.raises(Held, match="on this machine killed"):
            twice.result()

        orphaned = pool.submit(examiner.examine, notebook)
        waiting_worker().parent().kill()
        with pytest.raises(Held, match="starts the workers has stopped"):
            orphaned.result()


def test_waiting_for_a_core_is_not_charged(plain_examiner):
    """Each cell needs under half of its limit, but eight share a core."""
    source = """
import time
began, used = time.time(), time.process_time()
while time.process_time() < used + 0.12: pass
print(time.time() - began)
"""
    plain_examiner.examine(notebook_of(code("'the server is ready'")))
    cores = psutil.Process().cpu_affinity()
    servers = [
        each for each in psutil.Process().children() if "inside.server" in str(each.cmdline())
    ]
    for server in servers:
        server.cpu_affinity(cores[:1])
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(plain_examiner.examine, [notebook_of(code(source, "slow"))] * 8))
    for server in servers:
        server.cpu_affinity(cores)
    assert [each.notes for each in results] == [()] * 8
    assert max(float(printed(each, "slow")) for each in results) > SHORT.cell_seconds


def test_a_submission_past_its_whole_limit_is_held():
    with Examiner(None, limits=replace(SHORT, submission_seconds=0.2), confined=False) as examiner:
        notebook = notebook_of(code("while True: pass"))
        with pytest.raises(Held, match="submission_seconds"):
            examiner.examine(notebook)


@pytest.mark.parametrize("setup", ["import absent_package", "import os; os._exit(1)"])
def test_a_failure_before_any_answer_holds(examiner, setup):
    notebook = assignment()
    notebook["cells"][0]["source"] = setup
    with pytest.raises(Held, match="Cell 1, which came with the assignment"):
        examiner.examine(notebook)


def test_a_worker_that_can_run_nothing_holds(plain_examiner, monkeypatch):
    monkeypatch.setattr("likeliest.grading.sandbox.session.frame", lambda _: b"\1\0\0\0?")
    with pytest.raises(Held, match="could not run an empty cell"):
        plain_examiner.examine(notebook_of(answer("x = 1")))


def test_what_the_grader_refuses_or_lacks_is_noted(plain_examiner):
    cells = code("import absent_package"), code("import os; os.fork()")
    assert plain_examiner.examine(notebook_of(*cells)).notes == (
        "Cell 1 needs something that the grader lacks: No module named 'absent_package'.",
        "Cell 2 was refused a file, the network or a new process.",
    )


def test_a_missing_file_holds(plain_examiner, tmp_path):
    with pytest.raises(Held, match=r"gone\.csv"):
        plain_examiner.examine(notebook_of(code("1")), {"gone.csv": tmp_path / "gone.csv"})


def test_a_students_arguments_cannot_hang_or_swell_a_reference():
    def steps(k, x):
        while x != 0:
            x = max(x - 1, 0) if x > 0 else x
        return np.ones(k)

    def total(k, x):
        return steps(k, x).sum()

    criteria = [Criterion("typical", lambda rng: [(int(rng.integers(2, 9)), 3.0)], 1, "any")]
    rubric = Rubric(
        [
            Function(steps, criteria=criteria),
            Function(total, criteria=criteria, builds_on=["steps"]),
        ]
    )
    source = """
def total(k, x):
    for arguments in (10**9, x), (k, -1.0):
        try: steps(*arguments)
        except ValueError: pass
        else: return 0
    return steps(k, x).sum()
"""
    with Examiner(Marking(rubric, evaluate(rubric), 5), limits=SHORT, confined=False) as examiner:
        verdicts = examiner.examine(notebook_of(answer(source, "total"))).verdicts
    assert [each.passed for each in verdicts] == [False, True]


def test_unconfined_workers_give_the_same_marks(tmp_path):
    source = "import os; os._exit(0)\ndef centre(X):\n    while True: pass"
    limits = replace(SHORT, story_seconds=2)
    with examiner_in(tmp_path, confined=False, limits=limits) as examiner:
        assert marks(examiner.examine(assignment(centre=source)).verdicts) == FULL | {"centre": 0}


@pytest.mark.parametrize("value", [0, -1, "5", float("inf"), None])
def test_a_bad_limit_is_named(value):
    with pytest.raises(CourseError, match="memory_mb must be a number above 0"):
        Limits(memory_mb=value)
