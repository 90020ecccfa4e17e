"""The ratios as an SVG bar chart. The scale is logarithmic, and bars start at 1, so losses point left."""

import math
from html import escape

LEFT, WIDTH, RIGHT, TOP, STEP = 290, 440, 150, 50, 18


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(rows):
    powers = [math.log2(scores[1].ratio) for _, scores in rows]
    low, high = math.floor(min(-1, *powers)), math.ceil(max(1, *powers))
    bottom = TOP + STEP * len(rows)

    def x(power):
        return LEFT + WIDTH * (power - low) / (high - low)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + RIGHT}" height="{bottom + 10}" '
             'font-family="sans-serif" font-size="12" fill="#222">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(LEFT, 18, "weft's speed over the best peer's, on one thread or on the GPU")]
    for power in range(low, high + 1):
        parts.append(f'<path d="M{x(power):.0f} {TOP - 4}V{bottom}" stroke="{"#ddd" if power else "#222"}"/>')
        parts.append(text(x(power), TOP - 10, f"{2**power}x" if power >= 0 else f"1/{2**-power}", "middle"))
    for row, ((workload, scores), power) in enumerate(zip(rows, powers)):
        y = TOP + STEP * row
        start, end = sorted((x(0), x(power)))
        parts += [text(LEFT - 10, y + 12, workload.title, "end"),
                  f'<rect x="{start:.1f}" y="{y + 2}" width="{end - start:.1f}" height="{STEP - 5}" '
                  f'fill="{"#2a6fb0" if power >= 0 else "#d9730d"}"/>',
                  text(end + 5, y + 12, f"{scores[1].ratio:.2f}x {scores[1].peer}")]
    return "\n".join([*parts, "</svg>", ""])
