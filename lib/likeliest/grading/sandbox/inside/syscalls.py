"""The system calls that a worker may make. Any other fails with "Operation not permitted".

Left out on purpose: new processes and programs, sockets, signals (even to itself, so a worker that
was killed was killed from outside), and changes to a file's mode, owner or times.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Iterator

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2
THREAD = 0x10000 | 0x400  # CLONE_THREAD and CLONE_FILES: open files stay where the grader looks
INSTRUCTION_BYTES = 8

# Those that take a path are safe because Landlock checks the path.
ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile
    close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate fadvise64
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    brk mmap munmap mremap mprotect madvise msync mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack restart_syscall pause alarm setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    eventfd2 sendto recvfrom getsockname getsockopt shutdown
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp getrlimit
    uname sysinfo getrandom wait4 exit exit_group
"""
# The C library falls back on an older call only if it is told that the kernel lacks the newer.
ABSENT = "clone3 close_range openat2 copy_file_range flock"
FILE_CONTROLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD),
    *(fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)
DEVICE_CONTROLS = (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)


def _allowed_if() -> Iterator[tuple[str, list[Arg]]]:
    yield "clone", [Arg(0, MASKED_EQ, THREAD, THREAD)]
    yield "prlimit64", [Arg(0, EQ, 0)]
    # For asyncio. Unlike a datagram socket, one of a stream pair cannot reach a third.
    yield "socketpair", [Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)]
    yield from (("fcntl", [Arg(1, EQ, command)]) for command in FILE_CONTROLS)
    yield from (("ioctl", [Arg(1, EQ, command)]) for command in DEVICE_CONTROLS)
    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only for reading.
    for call, flags in ("open", 1), ("openat", 2):
        yield call, [Arg(flags, MASKED_EQ, os.O_TRUNC, 0)]
        for mode in os.O_WRONLY, os.O_RDWR:
            yield call, [Arg(flags, MASKED_EQ, os.O_ACCMODE, mode)]


def compiled() -> bytes:
    """The filter as the kernel takes it. Compiling takes far longer than loading."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for action, call, conditions in (
        *((seccomp.ALLOW, call, []) for call in ALLOWED.split()),
        *((seccomp.ALLOW, call, conditions) for call, conditions in _allowed_if()),
        *((seccomp.ERRNO(errno.ENOSYS), call, []) for call in ABSENT.split()),
    ):
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:  # ARM lacks the oldest
            rules.add_rule(action, call, *conditions)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def can_filter() -> bool:
    """A kernel that takes filters complains of a missing one's address, not of the request."""
    try:
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def load(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // INSTRUCTION_BYTES, ctypes.addressof(instructions))
    description = ctypes.create_string_buffer(described)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(description))


def prctl(option: int, first: int, second: int = 0) -> None:
    checked(LIBC.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def checked(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
