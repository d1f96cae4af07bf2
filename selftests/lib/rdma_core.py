#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""rdma_core.py DEVICE WORK_DIRECTORY [PATTERN]: run rdma-core's own tests, as Debian ships them.

Each runs in a process of its own, and gets a line: its name, and pass, skip or fail.
"""

import gzip
import importlib
import os
import re
import signal
import sys
import unittest
from pathlib import Path

SOURCE = Path("/usr/share/doc/rdma-core/tests")
VENDORS = re.compile("mlx5|efa|cuda")
PATIENCE_S = 120
VERDICTS = ["pass", "fail", "skip"]


def unpack(work):
    (work / "tests").mkdir()
    for file in SOURCE.glob("*.py*"):
        data = file.read_bytes()
        packed = file.suffix == ".gz"
        name = file.stem if packed else file.name
        (work / "tests" / name).write_bytes(gzip.decompress(data) if packed else data)
    # The package's own loads every module.
    (work / "tests/__init__.py").write_text("")
    sys.path[:0] = [str(work), str(work / "tests")]


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def load(work):
    for file in sorted(work.glob("tests/test_*.py")):
        if not VENDORS.search(file.stem):
            module = importlib.import_module(f"tests.{file.stem}")
            yield from flatten(unittest.defaultTestLoader.loadTestsFromModule(module))


def run_here(test):
    signal.alarm(PATIENCE_S)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    result = unittest.TestResult()
    test(result)
    for _, text in result.errors + result.failures + result.skipped:
        print(f"{test.id()}: {text}", file=sys.stderr)
    return "fail" if not result.wasSuccessful() else "skip" if result.skipped else "pass"


def run(test):
    child = os.fork()
    if child == 0:
        os._exit(VERDICTS.index(run_here(test)))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return VERDICTS[code] if code >= 0 else "fail"


def main():
    device, work, pattern = sys.argv[1], Path(sys.argv[2]), (sys.argv[3:] or [""])[0]
    unpack(work)
    sys.argv[1:] = ["--dev", device]
    importlib.import_module("args_parser").parser.parse_args()
    for name, test in {test.id(): test for test in load(work)}.items():
        if re.search(pattern, name):
            print(name.removeprefix("tests."), run(test), flush=True)


main()
