"""Runs functions in a child process, so that a web worker never loads numpy and its participants never wait for it.

The child is started on first use, takes one call at a time, and ends when it has been idle for a while.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import analysis.errors
import explainers.errors
from studyplatform.child_processes import python_module
from studyplatform.errors import InputError

T = TypeVar("T")
IDLE_SECONDS = 300
MOST_SECONDS = 600
_TAKEN = b"+"

_lock = threading.Lock()
# One fewer than a web worker has threads, so that one is always left for participants.
_callers = threading.Semaphore(3)
_child: subprocess.Popen[bytes] | None = None


def call(function: Callable[..., T], *arguments: Any) -> T:
    """`function` is at the top of a module that needs no Django. Its bad input is raised here as InputError."""
    request = pickle.dumps((function, arguments))
    with _turn():
        # A child that ended while idle is only noticed now.
        child = _hand_over(request) or _hand_over(request)
        if child is None or child.stdout is None:
            raise RuntimeError("The child process did not start")
        try:
            state, value = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            _discard()
            raise InputError(f"This took more than {MOST_SECONDS // 60} minutes, or ran out of memory.") from None
    if state == "refused":
        raise InputError(value)
    if state == "failed":
        logging.getLogger(__name__).error("Building failed: %s", value)
        raise RuntimeError(value)
    return value


@contextmanager
def _turn() -> Iterator[None]:
    if not _callers.acquire(blocking=False):
        raise InputError("The server is busy building other studies. Try again in a moment.")
    try:
        with _lock:
            yield
    finally:
        _callers.release()


def _hand_over(request: bytes) -> subprocess.Popen[bytes] | None:
    global _child
    if _child is None:
        command, environment = python_module(__name__)
        environment.setdefault("OMP_NUM_THREADS", "1")
        _child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    assert _child.stdin and _child.stdout
    with suppress(OSError):
        _child.stdin.write(request)
        _child.stdin.flush()
        if _child.stdout.read(1) == _TAKEN:
            return _child
    _discard()
    return None


def _discard() -> None:
    global _child
    child, _child = _child, None
    if child:
        with suppress(OSError), child:
            child.kill()


def _end_after(seconds: float) -> threading.Timer:
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
    return timer


def _serve() -> None:
    # A library that prints must not write into the replies.
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        idle = _end_after(IDLE_SECONDS)
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        idle.cancel()
        replies.write(_TAKEN)
        replies.flush()
        limit = _end_after(MOST_SECONDS)
        try:
            reply = ("done", function(*arguments))
        except (InputError, analysis.errors.InputError, explainers.errors.InputError) as error:
            reply = ("refused", str(error))
        except Exception as error:
            # Its text could quote someone's data, so only its kind and place reach the log.
            stack = (f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__))
            reply = ("failed", f"{type(error).__name__} at {', '.join(stack)}")
        limit.cancel()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
