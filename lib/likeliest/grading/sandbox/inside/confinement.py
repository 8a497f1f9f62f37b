"""Shut a forked worker in, without privileges: Landlock, seccomp and resource limits."""

import ctypes
import os
import resource
import shutil
import signal
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil
from landlockpy import AccessFS, Ruleset

import likeliest
from likeliest.course import Course
from likeliest.files import MB
from likeliest.grading.sandbox.inside import syscalls
from likeliest.grading.sandbox.limits import MAX_OPEN_FILES, Limits

READ = AccessFS.READ_FILE | AccessFS.READ_DIR
WRITE_FILE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
OWN = (
    READ
    | WRITE_FILE
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.MAKE_SYM
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER
)
SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache
    /usr/share/fonts /usr/local/share/fonts /usr/share/zoneinfo /etc/localtime /etc/mime.types
    /dev/zero /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
ABOUT_ITSELF = ("maps", "stat", "statm", "status")  # scikit-learn and psutil read these
PR_SET_PDEATHSIG = 1
CAPABILITY_VERSION = 0x20080522
CAP_DAC_READ_SEARCH = 2


class Confinement:
    """Made once, in the server. `root` holds the scratch folders of all workers.

    A worker takes on two sets of Landlock rules, and may do only what both allow. The shared set
    has the hundreds of rules that cut the private folders out of the readable ones. The worker's
    own set is quick to make, and narrows `root` and /proc to what is its own.
    """

    def __init__(
        self, root: Path, limits: Limits, private: Sequence[Path], readable: Sequence[Path]
    ) -> None:
        self._limits = limits
        self._server = os.getpid()
        self._filter = syscalls.compiled()
        places = {path.resolve() for path in (*_installation(), *readable) if path.exists()}
        if any(root.is_relative_to(place) for place in places):
            raise ValueError(f"workers may read {root.parent}, so set TMPDIR to another folder")
        self._outermost = [
            (str(place), _reading(place)) for place in places if places.isdisjoint(place.parents)
        ]
        self._shared = _ruleset(root)
        self._shared.allow_path("/proc", AccessFS.READ_FILE)
        hidden = {*private, *_shipped_solutions()}
        for place in places:
            for path, access in _all_but(place, hidden, unlisted=private):
                self._shared.allow_path(path, access)

    def enter(self, folder: Path, keep: int) -> None:
        """Confine this process for good. Of its open files, only `keep` stays open."""
        self._set_limits()
        own = _ruleset(folder)
        for path, access in self._outermost:
            own.allow_path(path, access)
        for name in ABOUT_ITSELF:
            own.allow_path(f"/proc/self/{name}", AccessFS.READ_FILE)
        os.dup2(1, 2)  # the server's log
        _drop_capabilities()
        for ruleset in self._shared, own:
            ruleset.restrict()
            ruleset.close()
        os.closerange(3, keep)
        os.closerange(keep + 1, MAX_OPEN_FILES)
        syscalls.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._server:
            raise ProcessLookupError("the server has died")
        syscalls.load(self._filter)
        tempfile.tempdir = str(folder)
        _require_grants()
        # Landlock cannot keep chmod to one folder, so it is refused. Copying must still work.
        shutil.copymode = shutil.copystat = lambda *_, **__: None

    def _set_limits(self) -> None:
        # The grader stops a worker that fills its memory limit. This one is for sudden demands.
        address_space = psutil.Process().memory_info().vms + (2 * self._limits.memory_mb + 256) * MB
        for kind, wanted in {
            resource.RLIMIT_AS: int(address_space),
            resource.RLIMIT_FSIZE: int(self._limits.file_mb * MB),
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }.items():
            resource.setrlimit(kind, (wanted, wanted))


def _require_grants() -> None:
    """Landlock's grants fail on some file systems. Imports would then fail, and cost marks."""
    try:
        for name in "os", "numpy", "scipy", "matplotlib", "IPython", "likeliest":
            Path(str(sys.modules[name].__file__)).open("rb").close()
    except PermissionError as error:
        raise PermissionError(
            f"it cannot read {error.filename}, which is installed. Keep Python and .venv on "
            "Linux's own disk (under WSL, outside /mnt), or list it in c.Likeliest.readable"
        ) from None


def _installation() -> Iterator[Path]:
    """Python, its packages and the system's libraries. Not `sys.path`, which may hold anything."""
    yield from map(Path, SYSTEM.split())
    yield from map(Path, _package_folders())
    yield from (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    yield from (Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib"))
    yield Path(likeliest.__file__).parent


def _package_folders() -> list[str]:
    on_path = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return [*site.getsitepackages([sys.prefix, sys.base_prefix]), *on_path]


def _shipped_solutions() -> list[Path]:
    """Those of this installation, and of any other that a worker could read."""
    others = [Course(Path(folder, "likeliest", "shipped")) for folder in _package_folders()]
    folders = [course.solutions for course in (Course.shipped(), *others)]
    return [folder.resolve() for folder in folders if folder.exists()]


def _all_but(
    place: Path, hidden: set[Path], unlisted: Sequence[Path]
) -> Iterator[tuple[Path, AccessFS]]:
    """Rules for reading `place`, apart from what is hidden in it. Landlock can only allow."""
    if place in hidden:
        return
    if not any(place in path.parents for path in hidden):
        yield place, _reading(place)
        return
    # Imports list folders. The right passes down, and shows the names in the hidden ones.
    if not any(place in path.parents for path in unlisted):
        yield place, AccessFS.READ_DIR
    for child in place.iterdir():
        if not child.is_symlink():
            yield from _all_but(child, hidden, unlisted)


def _reading(path: Path) -> AccessFS:
    return READ if path.is_dir() else AccessFS.READ_FILE


def _ruleset(writable: Path) -> Ruleset:
    ruleset = Ruleset()
    ruleset.allow_path(writable, OWN)
    ruleset.allow_path(os.devnull, WRITE_FILE)
    return ruleset


def _drop_capabilities() -> None:
    """Root keeps only the right to read, or it could not import from a user's installation."""
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable; low words first
    syscalls.checked(syscalls.LIBC.capget(header, sets))
    kept = sets[0] & 1 << CAP_DAC_READ_SEARCH
    syscalls.checked(syscalls.LIBC.capset(header, (ctypes.c_uint32 * 6)(kept, kept)))
