"""Readers that misbehave, importable by the reading subprocess."""

import os
import signal
import time

import psutil

from sources.parsing.formats import parse


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def hang(progress):
    progress(os.getpid(), 0)
    time.sleep(600)


def hoard(size):
    held = b"x" * size
    time.sleep(600)
    return len(held)


def parse_dying_on_even_pages(*args, skip, progress):
    def report(page, pages):
        progress(page, pages)
        if page and page % 2 == 0 and page not in skip:
            die()

    return parse(*args, skip=skip, progress=report)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
