# SPDX-License-Identifier: GPL-2.0
"""One run's network, built by the kselftests' own shell functions."""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self


def shell_command(host: int) -> list[str]:
    """Between two machines, BENCH_HOSTS has their addresses and BENCH_RSH reaches them."""
    hosts = os.environ.get("BENCH_HOSTS")
    if not hosts:
        return [str(Path(__file__).with_name("shell"))]
    command = shlex.join(["env", "-C", os.getcwd(), f"BENCH_HOSTS={hosts}", "scripts/bench/shell"])
    return [*shlex.split(os.environ["BENCH_RSH"]), hosts.split()[host - 1], command]


class RunFailed(Exception):
    """The traffic or its set-up failed, so the run has no figures."""


@dataclass(frozen=True)
class Variant:
    """One of the contestants in a scenario."""

    name: str
    # Whether rxe_flow is loaded. Targets apply to these variants only.
    module: bool = True
    # Whether our rdma_rxe takes the place of the distribution's.
    engine: bool = False
    # Words for "rxeflow set", which Lab.setup gives to every host.
    settings: str = ""
    # What carries the traffic in place of rxe: "tcp" or "iwarp", and TCP's congestion control.
    rival: tuple[str, str] | None = None


STOCK = Variant("stock", module=False)
RXEFLOW = Variant("rxeflow")
ENGINE = Variant("engine", engine=True)


class Lab:
    """A shell with selftests/lib loaded. Leaving the "with" block undoes all that it set up."""

    def __init__(self, variant: Variant, host: int = 1) -> None:
        self.variant = variant
        self._command = shell_command(host)
        # Anything that a plot needs beyond the figures, such as a timeline. It must suit JSON.
        self.details: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile("w+")
        pipe = subprocess.PIPE
        self._shell = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=self._log)
        return self

    def __exit__(self, *exception: object) -> None:
        self._shell.communicate()
        self._log.close()

    def sh(self, command: str) -> str:
        """Runs shell commands and returns what they print. Variables last between calls."""
        assert self._shell.stdin and self._shell.stdout
        self._shell.stdin.write(command.encode() + b"\0")
        self._shell.stdin.flush()
        answer = b""
        while not answer.endswith(b"\0"):
            chunk = os.read(self._shell.stdout.fileno(), 1 << 16)
            if not chunk:
                self._log.seek(0)
                raise RunFailed(self._log.read().strip() or f"failed: {command}")
            answer += chunk
        return answer[:-1].decode().strip()

    def number(self, command: str) -> float:
        return float(self.sh(command))

    def setup(self, topology: str) -> None:
        """Builds a topology, such as "path_setup loss 1%", and applies the variant to it."""
        if self.variant.module:
            self.sh("need_rxeflow")
        else:
            self.sh("own_module rxe_flow")
        if self.variant.engine:
            self.sh("use_engine")
        if self.variant.rival:
            transport, algorithm = self.variant.rival
            self.sh(f"use_{transport} {algorithm}")
        self.sh(topology)
        if self.variant.settings:
            self.sh(f'host_set "${{!DEV[*]}}" {self.variant.settings}')

    def perf(self, sources: int | str, target: int | str, options: str) -> dict[str, Any]:
        """Runs rxeflow-perf as perf_run does, and returns its report."""
        self.sh(f"perf_try {sources} {target} {options}")
        report: dict[str, Any] = json.loads(self.sh('cat "$TMP/perf.out"'))
        if not report["ok"]:
            raise RunFailed(", ".join(report["errors"]))
        return report
