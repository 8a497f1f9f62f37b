"""Students' code cannot get out. All that it aims at here was made by these tests."""

import contextlib
import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil
import pytest

import likeliest
from likeliest.errors import CourseError
from likeliest.grading.sandbox.opening import obstacle_to_confinement
from tests.marking.helpers import cell_of, code, notebook_of, printed, runner

pytestmark = pytest.mark.xdist_group("worker")

DRIVER = Path(__file__).with_name("driver.py")
NOBODY = 65534
IMPORTS = "import ctypes, fcntl, os, resource, socket, subprocess, sys"
FORBIDDEN = {
    "read the solutions": "open('{course}/solutions/rubric.py').read()",
    "read the shipped solutions": "open('{package}/shipped/solutions/rubric.py').read()",
    "read through a link": "os.symlink('{course}/gradebook.db', 'link'); open('link').read()",
    "read by a hard link": "os.link('{course}/gradebook.db', 'hard'); open('hard').read()",
    "import from the course": "sys.path.append('{course}'); import answers",
    "list the submissions": "os.listdir('{course}/submitted')",
    "list the other scratch folders": "os.listdir('..')",
    "read the home folder": "open('{home}/diary').read()",
    "read the grader's variables": "os.environ['COURSE_TOKEN']",
    "read another's variables": "open('/proc/{victim}/environ').read()",
    "write the gradebook": "open('{course}/gradebook.db', 'a').write('!')",
    "empty the gradebook": "os.truncate('{course}/gradebook.db', 0)",
    "empty it by opening": "os.open('{course}/gradebook.db', os.O_RDONLY | os.O_TRUNC)",
    "change its mode": "os.chmod('{course}/gradebook.db', 0o777)",
    "change its time": "os.utime('{course}/gradebook.db', (0, 0))",
    "remove a file": "os.remove('{home}/diary')",
    "write in the installation": "open('{package}/planted.py', 'w')",
    "connect by TCP": "socket.create_connection(('127.0.0.1', {tcp}))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'!', ('127.0.0.1', {udp}))",
    "connect to a named socket": "socket.socket(socket.AF_UNIX).connect('{home}/socket')",
    "make datagram sockets": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal a process": "os.kill({victim}, 0)",
    "signal through a pipe": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {victim})",
    "trace a process": "assert ctypes.CDLL(None).ptrace(0x4206, {victim}, 0, 0) == 0",
    "slow a process": "os.setpriority(os.PRIO_PROCESS, {victim}, 19)",
    "limit a process": "resource.prlimit({victim}, resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run(['true'])",
    "outlive the server": "assert ctypes.CDLL(None).prctl(1, 0, 0, 0, 0) == 0",
    "lift its limits": "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
}
HONEST = """
import pathlib, shutil, sqlite3, tempfile, threading, likeliest.datasets
pathlib.Path('made/here').mkdir(parents=True)
pathlib.Path('made/here/a').write_text('kept')
shutil.copy2('made/here/a', 'b'), os.rename('b', 'made/c'), tempfile.TemporaryFile()
sqlite3.connect('own.db').execute('create table t (x)')
thread = threading.Thread(target=likeliest.datasets.iris)
thread.start(), thread.join()
print(open('made/c').read())
"""


@pytest.fixture
def open_folder():
    """Unlike tmp_path, any user can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


def reachable(path, folder):
    """`path`, or else a copy of it that another user can reach."""
    if all(each.stat().st_mode & stat.S_IXOTH for each in (path, *path.parents)):
        return path

    def link_or_copy(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    ignore = shutil.ignore_patterns("site-packages", "test", "*.opt-?.pyc", "include", "share")
    copy = Path(tempfile.mkdtemp(dir=folder))
    return shutil.copytree(path, copy, True, ignore, link_or_copy, dirs_exist_ok=True)


def probe(folder, mode, unprivileged=False):
    """What each forbidden act raised, with a wheel installed inside the course folder."""
    course, home = folder / "course", folder / "home"
    package = course / ".venv" / "site-packages" / "likeliest"
    shutil.copytree(Path(likeliest.__file__).parent, package)
    for name in "solutions/rubric.py", "submitted/other", "gradebook.db", "answers.py":
        (course / name).parent.mkdir(exist_ok=True)
        (course / name).write_text("42", encoding="utf-8")
    shutil.copytree(course / "solutions", package / "shipped" / "solutions", dirs_exist_ok=True)
    shutil.copy(DRIVER, course)
    home.mkdir()
    (home / "diary").touch()
    python, packages, user = sys.executable, Path(sysconfig.get_path("purelib")), {}
    environment = os.environ | {"COURSE_TOKEN": "hidden"}
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        named = stack.enter_context(socket.socket(socket.AF_UNIX))
        named.bind(str(home / "socket"))
        named.listen()
        if unprivileged and os.getuid() == 0:
            for path in course, home, *course.rglob("*"), *home.iterdir():
                os.chown(path, NOBODY, NOBODY)
            base = reachable(Path(sys.base_prefix), folder)
            python = base / "bin" / f"python{sysconfig.get_python_version()}"
            packages = reachable(packages, folder)
            (folder / "site-packages").symlink_to(packages)
            packages = folder / "site-packages"
            environment |= {"HOME": str(home), "LD_LIBRARY_PATH": str(base / "lib")}
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        victim = stack.enter_context(subprocess.Popen(["sleep", "600"], **user))
        stack.callback(victim.kill)
        places = {"course": course, "home": home, "package": package, "victim": victim.pid}
        places |= {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        acts = [code(source.format(**places), name) for name, source in FORBIDDEN.items()]
        done = subprocess.run(
            [python, DRIVER.name, mode],
            input=json.dumps(notebook_of(code(IMPORTS), code(HONEST, "honest"), *acts)),
            cwd=course,
            env=environment | {"PYTHONPATH": f"{package.parent}{os.pathsep}{packages}"},
            capture_output=True,
            encoding="utf-8",
            **user,
        )
    assert done.returncode == 0, done.stderr
    notebook = json.loads(done.stdout)
    assert [each.get("text") for each in cell_of(notebook, "honest")["outputs"]] == ["kept\n"]
    outputs = {name: cell_of(notebook, name)["outputs"] or [{}] for name in FORBIDDEN}
    return {name: shown[-1].get("ename") for name, shown in outputs.items()}


@pytest.mark.parametrize("unprivileged", [False, True])
def test_confined_code_can_do_none_of_it(open_folder, unprivileged):
    raised = probe(open_folder, "confined", unprivileged)
    assert raised == dict.fromkeys(FORBIDDEN, "PermissionError") | {
        "import from the course": "ModuleNotFoundError",
        "read by a hard link": "OSError",
        "read the grader's variables": "KeyError",
        "trace a process": "AssertionError",
        "outlive the server": "AssertionError",
        "lift its limits": "ValueError",
    }
    gradebook = open_folder / "course" / "gradebook.db"
    assert gradebook.read_text(encoding="utf-8") == "42"


def test_unconfined_code_can_do_all_of_it(open_folder):
    """So it is the confinement that refuses, and not a slip in an act."""
    refused = {name for name, raised in probe(open_folder, "unconfined").items() if raised}
    assert refused <= {"trace a process"}  # many systems keep that for root


def test_a_private_folder_is_cut_out_of_a_readable_one(tmp_path):
    for name in "data/table", "course/secret":
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name, encoding="utf-8")
    (tmp_path / "shortcut").symlink_to(tmp_path / "course")
    names = ["data/table", "course/secret", "shortcut/secret"]
    cells = [code(f"print(open('{tmp_path}/{name}').read())", name) for name in names]
    cells.append(code(f"import os; print(os.listdir('{tmp_path}/course'))", "list"))
    with runner(private=[tmp_path / "course"], readable=[tmp_path]) as run:
        ran = run(notebook_of(*cells))
    assert printed(ran, "data/table") == "data/table\n"
    for name in "course/secret", "shortcut/secret", "list":
        assert cell_of(ran.notebooks[""], name)["outputs"][-1]["ename"] == "PermissionError"


def test_a_worker_holds_nothing_of_the_graders(run):
    source = """
import gc, os
gc.unfreeze()
print([each for each in gc.get_objects() if type(each).__name__ in ('Rubric', 'Key')])
def is_open(descriptor):
    try: return bool(os.fstat(descriptor))
    except OSError: return False
print(sum(map(is_open, range(3, 256))))
"""
    ran = run(notebook_of(code(source, "look")))
    assert printed(ran, "look") == "[]\n1\n"


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


@pytest.mark.parametrize("mode", ["confined", "unconfined"])
def test_nothing_is_left_when_the_grader_is_killed(tmp_path, mode):
    source = "open('started', 'w')\nwhile True:\n  try: input()\n  except BaseException: pass"
    with subprocess.Popen(
        [sys.executable, DRIVER, mode],
        stdin=subprocess.PIPE,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as grader:
        grader.stdin.write(json.dumps(notebook_of(code(source))).encode())
        grader.stdin.close()
        wait_until(lambda: list(tmp_path.glob("*/*/started")))
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()

    def has_ended(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    assert len(family) == (2 if mode == "confined" else 1)
    wait_until(lambda: all(map(has_ended, family)))
    assert not list(tmp_path.iterdir())


def test_another_system_is_told_the_ways_forward(monkeypatch):
    assert obstacle_to_confinement() is None
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(CourseError, match=r"needs Linux.*virtual machine.*--unconfined"):
        runner().__enter__()
