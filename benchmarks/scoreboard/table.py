"""The scoreboard as text and as Markdown. A row is a workload with its scores by number of threads."""

import statistics
from itertools import groupby


def duration(seconds):
    scale, unit = next(pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns"))
                       if seconds * pair[0] >= 0.9995 or pair[1] == "ns")
    return f"{seconds * scale:.3g} {unit}"


def cells(rows):
    counts = sorted({threads for _, scores in rows for threads in scores})
    lines = [["Workload", "weft", "To the best peer", "Share of the limit",
              f"On {counts[-1]} threads", "Share of their limit"][:2 + 2 * len(counts)]]
    for workload, scores in rows:
        line = [workload.title, duration(scores[1].seconds)]
        for one in map(scores.get, counts):
            line += [f"{one.ratio:.2f}x {one.peer}", one.share] if one else ["", ""]
        lines.append(line)
    if len(rows[0][1][1].ratios) > 1:
        ranges = [f"{scores[1].ratios[0]:.2f} to {scores[1].ratios[-1]:.2f}" for _, scores in rows]
        for line, cell in zip(lines, ["Range", *ranges]):
            line.insert(3, cell)
    return lines


def as_text(rows):
    lines = cells(rows)
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def markdown(lines, notes):
    head, *body = [f"| {' | '.join(line)} |" for line in lines]
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body, "", *(f"- {note}" for note in notes), ""])


def as_markdown(rows, notes):
    return markdown(cells(rows), notes)


def summary_cell(rows, threads):
    """The ratio of one workload, or the geometric mean of several and their lowest."""
    found = [(scores[threads], workload.title) for workload, scores in rows if threads in scores]
    if not found:
        return ""
    peers = ", ".join(dict.fromkeys(one.peer for one, _ in found))
    cell = f"{statistics.geometric_mean(one.ratio for one, _ in found):.2f}x {peers}"
    lowest, title = min(found, key=lambda pair: pair[0].ratio)
    return f"{cell}; lowest {lowest.ratio:.2f} ({title})" if len(found) > 1 else cell


def as_summary(rows, notes):
    """The table of the manual, which has one row for each group."""
    counts = sorted({threads for _, scores in rows for threads in scores})
    lines = [["Workload", "weft", "To the best peer", *(f"On {count} threads" for count in counts[1:])]]
    for name, (*members,) in groupby(rows, lambda row: row[0].group or row[0].title):
        workload, scores = members[0]
        start = [f"{len(members)} {name}", ""] if len(members) > 1 else [workload.title, duration(scores[1].seconds)]
        lines.append(start + [summary_cell(members, count) for count in counts])
    return markdown(lines, notes)
