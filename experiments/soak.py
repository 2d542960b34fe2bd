"""Fit both learners thousands of times across threads and processes, among interrupts and injected errors.

    python experiments/soak.py [--fits 10000] [--accidents 500]

Each round also has a long stretch of fits on the main thread alone, inside an open query of the program's own pyswip.
It fails on a wrong theory or answer, a lost interrupt or growing memory. A crash or a hang shows as such.
"""

import argparse
import faulthandler
import itertools
import multiprocessing
import os
import random
import resource
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout

from pyswip import Prolog

from r2hybrid import AdditiveR2Regressor, R2Regressor, datasets

CASES = list(itertools.product((AdditiveR2Regressor, R2Regressor), [datasets.make(name) for name in datasets.NAMES]))
ROUNDS = 10
WAYS = 3
"""The main thread, a pool of threads and a pool of processes each get a share of the fits."""
ALLOWED_GROWTH_MB = 25


def theory_of(number: int, trace: bool = False):
    learner, table = CASES[number % len(CASES)]
    return learner(trace=trace).fit(*table).theory_


class FailingOutput:
    """A trace is printed from inside the search, so this raises an error in the middle of one."""

    def __init__(self, writes: int) -> None:
        self._writes = writes

    def write(self, _: str) -> None:
        self._writes -= 1
        if self._writes < 0:
            raise ZeroDivisionError

    def flush(self) -> None:
        pass


def inject_error(number: int) -> None:
    try:
        with redirect_stdout(FailingOutput(random.randrange(8))):
            theory_of(number, trace=True)
    except ZeroDivisionError:
        return
    raise AssertionError("an error was lost")


def interrupt(number: int) -> None:
    timer = threading.Timer(random.uniform(0, 0.01), os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            theory_of(number)
    except KeyboardInterrupt:
        timer.join()
        return
    raise AssertionError("an interrupt was lost")


def theories_inside_a_query(count: int):
    """One fit for each answer to a query that stays open."""
    for answer in Prolog.query(f"between(1, {count}, Next), Number is Next - 1"):
        yield theory_of(answer["Number"])


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def soak(fits: int, accidents: int) -> float:
    """Returns by how many megabytes the peak memory grew after the second round."""
    expected, peaks = [theory_of(number) for number in range(len(CASES))], []

    def check(numbers: range, theories) -> None:
        assert list(theories) == [expected[number % len(CASES)] for number in numbers], "a fit went wrong"

    numbers = range(-(-fits // ROUNDS // WAYS))
    for turn in range(ROUNDS):
        faulthandler.dump_traceback_later(300, exit=True)
        check(numbers, theories_inside_a_query(len(numbers)))
        with ThreadPoolExecutor(4) as threads:
            background = threads.map(theory_of, numbers)
            for number in range(accidents // ROUNDS):
                (interrupt if number % 3 else inject_error)(number)
                check(range(number, number + 1), [theory_of(number)])
                assert list(Prolog.query(f"succ({number}, X)")) == [{"X": number + 1}], "a query went wrong"
            check(numbers, background)
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork" if turn else "spawn")) as processes:
            check(numbers, processes.map(theory_of, numbers, chunksize=10))
        peaks.append(peak_megabytes())
    faulthandler.cancel_dump_traceback_later()
    print("Peak memory after each round, in MB:", *(f"{peak:.0f}" for peak in peaks))
    return peaks[-1] - peaks[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fits", type=int, default=10_000)
    parser.add_argument("--accidents", type=int, default=500)
    arguments = parser.parse_args()
    random.seed(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    growth = soak(arguments.fits, arguments.accidents)
    print(f"{arguments.fits} fits and {arguments.accidents} accidents: all right; memory grew by {growth:.1f} MB.")
    sys.exit(growth > ALLOWED_GROWTH_MB)
