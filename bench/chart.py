#!/usr/bin/env python3
"""Draws the speed-ups in bench_warm's table as SVG: bench_warm | bench/chart.py > chart.svg"""

import math
import sys
from typing import Iterable
from xml.sax.saxutils import escape

SHOWN = ("1 item, in a stream", "1024 items, in a stream |", "16777213", "4096²", "64 MiB, zeroed", "16 MiB", "256 MiB", "write 4 B", "read 4 B")
LEFT, TOP, ROW, DECADE = 290, 56, 24, 170


def parse(lines: Iterable[str]) -> tuple[str, list[tuple[str, float]]]:
    """The device, and each shown row's time with opencl.hpp divided by its time with Clinch."""
    device, rows = "", []
    for line in lines:
        cells = [cell.strip() for cell in line.split("|")]
        if line.startswith("Device: "):
            device = line.removeprefix("Device: ").strip()
        elif len(cells) == 9 and cells[6][:1].isdigit() and any(part in line for part in SHOWN):
            rows.append((cells[1], float(cells[6])))
    return device, rows


def draw(device: str, rows: list[tuple[str, float]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 36}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="16" y="28" font-size="16">Times as fast as opencl.hpp: {escape(device)}</text>',
    ]
    for tick in (1, 2, 5, 10, 20, 50, 100):
        x = LEFT + DECADE * math.log10(tick)
        parts.append(f'<path d="M{x:.0f} {TOP - 6}V{bottom}" stroke="{"#555" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 18}" text-anchor="middle">{tick}×</text>')
    for index, (name, ratio) in enumerate(rows):
        y, length = TOP + ROW * index, DECADE * math.log10(ratio)
        parts.append(f'<text x="{LEFT - 60}" y="{y + 13}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="{LEFT + min(length, 0):.1f}" y="{y}" width="{abs(length):.1f}" '
                     f'height="17" fill="{"#2b6cb0" if ratio >= 1 else "#c05621"}"/>')
        parts.append(f'<text x="{LEFT + max(length, 0) + 6:.0f}" y="{y + 13}">{ratio:.3g}×</text>')
    return "\n".join(parts + ["</svg>"])


if __name__ == "__main__":
    print(draw(*parse(sys.stdin)))
