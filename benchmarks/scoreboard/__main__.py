"""Times weft beside the peers that are installed, and fails if their results disagree."""

import argparse
import os
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

import machine
import page
from chart import chart
from programs import Absent, Failed, Programs
from scores import middle, score
from table import as_markdown, as_summary, as_text
from workloads import WORKLOADS


def parse_arguments():
    parser = argparse.ArgumentParser("cmake/bootstrap.sh bench", usage="%(prog)s [cpu|gpu] [FILTER] [--runs N] [--publish]",
                                     description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("part", choices=["all", "cpu", "gpu"], help=argparse.SUPPRESS)
    parser.add_argument("filter", metavar="FILTER", nargs="?", default="",
                        help="a regular expression for a workload's or a program's name, such as 'resnet|vision'")
    parser.add_argument("--runs", metavar="N", type=int, default=1,
                        help="repeat everything, and give the middle ratio of each workload with the range")
    parser.add_argument("--publish", action="store_true", help="also write the table into docs/performance.md")
    arguments = parser.parse_intermixed_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.publish and arguments.part == "all":
        parser.error("--publish needs cpu or gpu, since each has a table of its own")
    try:
        pattern = re.compile(arguments.filter, re.IGNORECASE)
    except re.error as error:
        parser.error(f'"{arguments.filter}" is not a regular expression: {error}')
    chosen = [w for w in WORKLOADS
              if arguments.part in ("all", w.part) and (pattern.search(w.title) or pattern.search(w.program))]
    if not chosen:
        parser.error(f'no workload matches "{arguments.filter}"')
    return arguments.build, arguments.part, chosen, arguments.runs, arguments.publish


def main():
    build, part, chosen, runs, publishes = parse_arguments()
    programs = Programs(build)
    load = os.getloadavg()[0]
    absent, failures, measured, versions = [], [], {}, {}

    def attempt(what, function, *arguments):
        try:
            return function(*arguments) or True
        except Absent as reason:
            absent.append(f"{what} ({reason})")
        except Failed as reason:
            failures.append(f"{what}: {reason}")
        return None

    gpu = attempt("the GPU", programs.gpu_limits) if any(w.part == "gpu" for w in chosen) else None
    names = dict.fromkeys(w.program for w in chosen if w.part == "cpu" or gpu)
    names = [name for name in names if attempt(name, programs.require, name)]
    # Nothing is compiled while something is timed.
    programs.build(names)
    for name in names * runs:
        workloads = [w for w in chosen if w.program == name]
        results = attempt(name, programs.run, name, workloads)
        if not results:
            continue
        versions |= machine.peer_versions(results["context"])
        for workload in workloads:
            scores = attempt(workload.title, score, workload, results["benchmarks"], gpu)
            if scores:
                measured.setdefault(workload, []).append(scores)
    rows = [(workload, middle(scores)) for workload, scores in measured.items()]

    notes = machine.describe(programs, names, versions, gpu, load)
    if runs > 1:
        notes.append(f"Each figure is from the run with the middle ratio of {runs}. The range is that of one thread.")
    if absent:
        notes.append(f"Not measured: {'; '.join(dict.fromkeys(absent))}.")
    if rows:
        print(as_text(rows), end="\n\n")
    print(*notes, sep="\n")
    if failures:
        sys.exit("\n".join(f"FAILED {failure}" for failure in dict.fromkeys(failures)))
    if not rows:
        sys.exit("Nothing could be measured.")
    stem = build / f"scoreboard_{part}"
    stem.with_suffix(".md").write_text(as_markdown(rows, notes), encoding="utf-8")
    stem.with_suffix(".svg").write_text(chart(rows), encoding="utf-8")
    print(f"Wrote {stem}.md and {stem}.svg")
    if publishes:
        page.publish(part, as_summary(rows, [note for note in notes if note.startswith(("CPU:", "GPU:", "Versions:"))]))
        if part == "cpu":
            (page.DOCS / "pictures" / "scoreboard.svg").write_text(chart(rows), encoding="utf-8")


try:
    main()
except Failed as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
