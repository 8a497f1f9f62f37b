"""A fault of the machine holds a submission; a worker's own misbehaviour costs only its author."""

import contextlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import scipy

from likeliest.checks import Criterion, Function, Rubric, evaluate
from likeliest.errors import Held
from likeliest.grading.marking.scheme import Scheme
from likeliest.grading.sandbox.limits import Limits
from tests.marking.helpers import (
    ANSWERS,
    FULL,
    SHORT,
    answer,
    assignment,
    code,
    marks,
    notebook_of,
    printed,
    runner,
    runner_in,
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
        "reply(Outcome())",
        "reply(Outcome(value='text'))",
        "reply(Outcome(value=((np.ones(2),),)))",
        "reply(Outcome(value=np.ones((0, 10**9))))",
        "reply(Outcome(value=np.ones(2), changed=7))",
        "reply(Outcome(problem=Problem('passed', 'Passed.')))",
        "reply(Outcome(problem=Problem(np.ones(2), None)))",
    ],
)
def test_a_forged_message_costs_even_a_right_answer_its_marks(run, forgery):
    body = f"{FORGE}{forgery}\nreturn X.mean(axis=0)".replace("\n", "\n    ")
    verdicts = run(assignment(centre=f"def centre(X):{body}", story="")).verdicts
    assert marks(verdicts) == FULL | {"centre": 0}
    assert "interfered with the process" in verdict(verdicts, "centre-typical").message


def test_the_grader_does_not_answer_for_a_function_that_it_is_marking(run):
    asks = "channel.send('ask', 'centre', [X])\nreturn channel.receive()"
    body = f"{FORGE}{asks}".replace("\n", "\n    ")
    verdicts = run(assignment(centre=f"def centre(X):{body}", story="")).verdicts
    assert "returned None" in verdict(verdicts, "centre-typical").message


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
def test_files_and_threads_are_limited(run_plain, source, words):
    cells = code(f"import os, time\n{source}"), code("print(os.listdir('data'))", "next")
    ran = run_plain(notebook_of(*cells))
    assert words in str(ran.notebooks[""]["cells"][0]["outputs"])
    assert printed(ran, "next") == "['values.csv']\n"


def waiting_worker(known=()):
    """The worker of this test that has made the file `waiting`."""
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
    with runner_in(tmp_path, limits=Limits()) as run, ThreadPoolExecutor() as pool:
        once = pool.submit(run, notebook)
        (first := waiting_worker()).kill()
        os.mkdir(f"{waiting_worker([first]).cwd()}/go")  # noqa: PTH102
        assert (marks(once.result().verdicts), once.result().notes) == (FULL, [])

        twice = pool.submit(run, notebook)
        (first := waiting_worker()).kill()
        waiting_worker([first]).kill()
        with pytest.raises(Held, match="on this machine killed"):
            twice.result()

        orphaned = pool.submit(run, notebook)
        waiting_worker().parent().kill()
        with pytest.raises(Held, match="starts the workers has stopped"):
            orphaned.result()


def test_waiting_for_a_core_is_not_charged(run_plain):
    """Each cell needs under half of its limit, but eight share a core."""
    source = """
import time
began, used = time.time(), time.process_time()
while time.process_time() < used + 0.12: pass
print(time.time() - began)
"""
    run_plain(notebook_of(code("'the server is ready'")))
    cores = psutil.Process().cpu_affinity()
    servers = [
        each for each in psutil.Process().children() if "inside.server" in str(each.cmdline())
    ]
    for server in servers:
        server.cpu_affinity(cores[:1])
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(run_plain, [notebook_of(code(source, "slow"))] * 8))
    for server in servers:
        server.cpu_affinity(cores)
    assert [each.notes for each in results] == [[]] * 8
    assert max(float(printed(each, "slow")) for each in results) > SHORT.cell_seconds


def test_a_submission_past_its_whole_limit_is_held():
    with runner(limits=replace(SHORT, submission_seconds=0.2), confined=False) as run:
        notebook = notebook_of(code("while True: pass"))
        with pytest.raises(Held, match=r"more than 0\.2 s in all"):
            run(notebook)


@pytest.mark.parametrize("setup", ["import absent_package", "import os; os._exit(1)"])
def test_a_failure_before_any_answer_holds(run, setup):
    notebook = assignment()
    notebook["cells"][0]["source"] = setup
    with pytest.raises(Held, match="`, which came with the assignment"):
        run(notebook)


def test_a_worker_that_can_run_nothing_holds(tmp_path, monkeypatch):
    """Its Python has been set up to die at the first cell."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'exec' and '<ipython' in repr(args[0])"
        " and os._exit(1))",
        encoding="utf-8",
    )
    (tmp_path / "scipy").symlink_to(Path(scipy.__file__).parent)  # so that workers look here
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "scipy")
    with runner(confined=False) as run, pytest.raises(Held, match="could not run an empty cell"):
        run(notebook_of(answer("x = 1")))


def test_a_missing_file_holds(run_plain, tmp_path):
    with pytest.raises(Held, match=r"gone\.csv"):
        run_plain(notebook_of(code("1")), {"gone.csv": tmp_path / "gone.csv"})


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
    with runner(Scheme.of(rubric, evaluate(rubric), 5), limits=SHORT, confined=False) as run:
        verdicts = run(notebook_of(answer(source, "total"))).verdicts
    assert [each.passed for each in verdicts] == [False, True]


def test_unconfined_workers_give_the_same_marks(tmp_path):
    source = "import os; os._exit(0)\ndef centre(X):\n    while True: pass"
    limits = replace(SHORT, story_seconds=2)
    with runner_in(tmp_path, confined=False, limits=limits) as run:
        assert marks(run(assignment(centre=source)).verdicts) == FULL | {"centre": 0}
