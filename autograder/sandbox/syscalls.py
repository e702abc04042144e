"""Which system calls student code may make, enforced by seccomp. All others fail with EPERM."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios

import pyseccomp as seccomp
from py_landlock.prctl import set_no_new_privs
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

ALLOWED = """
    read readv pread64 preadv write writev pwrite64 pwritev lseek sendfile fsync fdatasync
    ftruncate close close_range dup dup2 dup3 pipe pipe2 umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 readlink readlinkat getcwd chdir fchdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise msync mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom getsockname getsockopt shutdown
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit getrandom
    getpid gettid getppid getuid geteuid getgid getegid getgroups uname sysinfo exit exit_group
"""
CLONE_THREAD = 0x10000
PR_SET_SECCOMP, SECCOMP_MODE_FILTER, INSTRUCTION_BYTES = 22, 2, 8
ANY_PID = 0x7A5B3C1D  # larger than any real one
# Without taking locks and F_SETOWN, which reach other processes.
FILE_CONTROLS = (
    fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD,
    fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_GETLK,
)  # fmt: skip
FILE_LOCKS = (fcntl.F_SETLK, fcntl.F_SETLKW)
DEVICE_CONTROLS = (
    termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO,
)  # fmt: skip


class _Program(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


def restrict(template: bytes) -> None:
    set_no_new_privs()
    code = template.replace(struct.pack("=I", ANY_PID), struct.pack("=I", os.getpid()))
    program, libc = (
        _Program(len(code) // INSTRUCTION_BYTES, code),
        ctypes.CDLL(None, use_errno=True),
    )
    if libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.byref(program), 0, 0):
        raise OSError(ctypes.get_errno(), "the system call filter was refused")


def compiled() -> bytes:
    """The filter, made once for all forks. Each puts in its own process id."""
    own = Arg(0, EQ, ANY_PID)
    rules: list[tuple[str, list[Arg]]] = [
        *((name, []) for name in ALLOWED.split()),
        ("clone", [Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD)]),
        ("kill", [own]),
        ("tgkill", [own]),
        ("prlimit64", [Arg(2, EQ, 0)]),  # reading only
        # For asyncio. A stream pair, unlike a datagram pair, cannot be pointed anywhere else.
        ("socketpair", [Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)]),
        *(("fcntl", [Arg(1, EQ, command)]) for command in FILE_CONTROLS),
        *(("ioctl", [Arg(1, EQ, request)]) for request in DEVICE_CONTROLS),
    ]
    # Before Linux 6.2, Landlock lets a file opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        rules.append((name, [Arg(flags, MASKED_EQ, os.O_TRUNC, 0)]))
        rules += [(name, [Arg(flags, MASKED_EQ, 3, mode)]) for mode in (os.O_WRONLY, os.O_RDWR)]

    policy = seccomp.SyscallFilter(ERRNO(errno.EPERM))
    policy.add_rule(ERRNO(errno.ENOSYS), "clone3")  # the C library then falls back on `clone`
    for command in FILE_LOCKS:  # SQLite needs them to succeed; they do nothing
        policy.add_rule(ERRNO(0), "fcntl", Arg(1, EQ, command))
    for name, conditions in rules:
        if seccomp.resolve_syscall(seccomp.system_arch(), name) != -1:
            policy.add_rule(ALLOW, name, *conditions)
    with tempfile.TemporaryFile() as file:
        policy.export_bpf(file)
        file.seek(0)
        return file.read()
