"""What the scripts that time a peer in Python share. With --benchmark_out=FILE, each also writes its results there,
in the form of Google Benchmark's JSON. Those with many cases also take --benchmark_filter=REGEX."""

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

arguments = [argument for argument in sys.argv[1:] if not argument.startswith("--benchmark_")]
options = dict(argument.split("=", 1) for argument in sys.argv[1:] if argument.startswith("--benchmark_"))


def is_chosen(name):
    return re.search(options.get("--benchmark_filter", ""), name)


def weft_milliseconds(*command):
    """Runs a program that uses batch_time.hpp."""
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def time_calls(function, batch, wait=lambda: None, warms_up=True):
    """The seconds for each call of a batch."""
    if warms_up:
        function()
    wait()
    start = time.perf_counter()
    for _ in range(batch):
        function()
    wait()
    return (time.perf_counter() - start) / batch


def milliseconds(function, wait, batch):
    """As batch_time.hpp times weft."""
    return 1e3 * statistics.median(time_calls(function, batch, wait, turn == 0) for turn in range(9))


def median_milliseconds(timers, turns):
    """Calls each timer, which gives seconds, in turn."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(turns)]
    return {name: 1e3 * statistics.median(turn[name] for turn in times) for name in timers}


class Report:
    def __init__(self, context):
        self.results = {"context": context, "benchmarks": []}
        self.wrong = []
        print(", ".join(f"{key} {value}" for key, value in context.items()))

    def add(self, name, weft, peers, difference, tolerance):
        """Times are in milliseconds. Without a tolerance, the results were not compared."""
        times = {"weft": weft} | peers
        print(f"{name:28}", *(f"{key} {value:7.4f} ms " for key, value in times.items()),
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
        if "--benchmark_out" in options:
            Path(options["--benchmark_out"]).write_text(json.dumps(self.results), encoding="utf-8")
        elif self.wrong:
            sys.exit("\n".join(self.wrong))
