"""Rows as lines of a Markdown table, and as a chart."""

import math
from html import escape

from harness import Row

HEADING = "| Job | Through | Ours | Peer | Its time | Ratio | Note |\n|---|---|--:|---|--:|--:|---|"
COLOURS = {"Rust": "#d55e00", "CLI": "#009e73", "OpenCL": "#0072b2", "hiprtc": "#cc79a7"}


def figure(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def duration(milliseconds: float) -> str:
    units = [(1e3, "s"), (1, "ms"), (1e-3, "µs"), (1e-6, "ns")]
    size, unit = next((pair for pair in units if milliseconds >= pair[0]), units[-1])
    return f"{figure(milliseconds / size)} {unit}"


def line(row: Row) -> str:
    times = [duration(row.ours), row.peer_name, duration(row.peer), figure(row.peer / row.ours)]
    return f"| {' | '.join([row.job, row.interface, *times, row.note])} |"


def chart(rows: list[Row]) -> str:
    """An SVG with a line for each job, and a dot for each interface at its ratio."""
    jobs = list(dict.fromkeys(f"{row.job} ({row.peer_name})" for row in rows))
    top, step, width = 60, 15, 960
    bottom = top + step * len(jobs)

    def x(ratio: float) -> int:
        return round(610 + 95 * math.log10(min(max(ratio, 0.1), 4000)))

    parts = [f'<rect x="-60" width="{width + 60}" height="{bottom + 10}" fill="white"/>']
    parts.append('<text x="10" y="20" font-size="14">Times faster than the peer</text>')
    for index, (name, colour) in enumerate(COLOURS.items()):
        parts.append(f'<text x="{560 + 80 * index}" y="20" fill="{colour}">● {name}</text>')
    for ratio in (0.1, 1, 2, 10, 100, 1000):
        colour = "#444" if ratio == 1 else "#ccc"
        parts.append(f'<path d="M{x(ratio)} {top - 12}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x(ratio)}" y="{top - 16}" text-anchor="middle">{ratio}</text>')
    for index, job in enumerate(jobs):
        y = top + step * index
        parts.append(f'<text x="500" y="{y + 4}" text-anchor="end">{escape(job)}</text>')
        parts.append(f'<path d="M505 {y}H{width}" stroke="#eee"/>')
    for row in rows:
        y = top + step * jobs.index(f"{row.job} ({row.peer_name})")
        colour = COLOURS[row.interface]
        parts.append(
            f'<circle cx="{x(row.peer / row.ours)}" cy="{y}" r="4" fill="{colour}" opacity=".8"/>'
        )
    size = f'viewBox="-60 0 {width + 60} {bottom + 10}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
