"""The scoreboard as text and as Markdown. A row is a workload with its scores by number of threads."""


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


def as_markdown(rows, notes, with_shares=True):
    columns = [column for column in zip(*cells(rows)) if with_shares or not column[0].startswith("Share")]
    head, *body = [f"| {' | '.join(line)} |" for line in zip(*columns)]
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, "", *(f"- {note}" for note in notes), ""])
