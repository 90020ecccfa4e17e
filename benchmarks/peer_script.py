"""What the scripts that time a peer in Python share. With --benchmark_out=FILE, each also writes its results there,
in the form of Google Benchmark's JSON."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

OPTION = "--benchmark_out="
arguments = [argument for argument in sys.argv[1:] if not argument.startswith(OPTION)]


def weft_milliseconds(*command):
    """Runs a program that uses batch_time.hpp."""
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def milliseconds(function, wait, batch):
    """As batch_time.hpp times weft."""
    function()
    times = []
    for _ in range(9):
        wait()
        start = time.perf_counter()
        for _ in range(batch):
            function()
        wait()
        times.append(1e3 * (time.perf_counter() - start) / batch)
    return statistics.median(times)


class Report:
    def __init__(self, context):
        self.results = {"context": context, "benchmarks": []}
        self.wrong = []
        print(", ".join(f"{key} {value}" for key, value in context.items()))

    def add(self, name, weft, peers, difference, tolerance):
        """Times are in milliseconds. Without a tolerance, the results were not compared."""
        times = {"weft": weft} | peers
        print(f"{name:18}", *(f"{key} {value:7.4f} ms " for key, value in times.items()),
              f"speedup {min(peers.values()) / weft:5.2f} ",
              "" if tolerance is None else f"difference {difference:.1e}")
        counters = {"name": name} | {f"{key}_us": 1e3 * value for key, value in times.items()}
        if tolerance is not None and not difference <= tolerance:
            message = f"{name} differs from its peer's by {difference:.1e}, which is over {tolerance:.1e}"
            counters |= {"error_occurred": True, "error_message": message}
            self.wrong.append(message)
        self.results["benchmarks"].append(counters)

    def finish(self):
        """A difference fails the script, unless there is a file to report it in."""
        files = [argument.removeprefix(OPTION) for argument in sys.argv if argument.startswith(OPTION)]
        if files:
            Path(files[-1]).write_text(json.dumps(self.results), encoding="utf-8")
        elif self.wrong:
            sys.exit("\n".join(self.wrong))
