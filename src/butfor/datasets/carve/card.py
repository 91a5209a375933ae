"""The dataset card, its manifest, and the paper's Figure 2."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from butfor.datasets.carve.tables import SCHEMAS, SPLITS

MANIFEST = "dataset.json"
PLACES = 100  # events shown in Figure 2, as in the paper
_SERIES = {"target": "#2a6fd7", "trigger": "#e0751a"}


def summary(counts: Counter[str], label_sets: list[str]) -> dict[str, Any]:
    def under(prefix: str) -> dict[str, int]:
        return {key.removeprefix(prefix): n for key, n in counts.items() if key.startswith(prefix)}

    summed: dict[str, Any] = {
        "videos": {split: counts[f"videos/{split}"] for split in SPLITS},
        "dropped": counts["dropped"],
        "objects": counts["objects"],
        "events": under("events/"),
    }
    for name in label_sets:
        summed[name] = {
            what: counts[f"{name}/{what}"] for what in ("targets", "causes", "untouching")
        }
        summed[name]["pairs"] = {split: counts[f"{name}/pairs/{split}"] for split in SPLITS}
    if "robust" in label_sets:
        summed["robust"] |= {"notable": counts["notable"], "recurring": counts["recurring"]}
    return summed


def write_card(folder: Path, settings: Mapping[str, Any], counts: Counter[str]) -> None:
    label_sets = settings["labels"]
    summed = summary(counts, label_sets)
    configs = []
    for table in SCHEMAS:
        configs += [
            f"- config_name: {table}",
            *["  default: true"] * (table == "pairs"),
            "  data_files:",
        ]
        for split in (split for split in SPLITS if summed["videos"][split]):
            configs += [f"  - split: {split}", f"    path: {table}/{split}/*.parquet"]
    rows = {"videos": summed["videos"]} | {
        f"`{name}` pairs": summed[name]["pairs"] for name in label_sets
    }
    card = Template(Path(__file__).with_name("card.md").read_text("utf-8")).substitute(
        configs="\n".join(configs),
        counts="\n".join(
            f"| {name} | {' | '.join(f'{n:,}' for n in (*row.values(), sum(row.values())))} |"
            for name, row in rows.items()
        ),
        dropped=f"{summed['dropped']:,}",
        events=f"{sum(summed['events'].values()):,}",
        settings=json.dumps(settings, indent=1),
    )
    (folder / "README.md").write_text(card, "utf-8")
    (folder / "figure2.svg").write_text(_figure(counts, label_sets), "utf-8")
    (folder / MANIFEST).write_text(json.dumps({**settings, "counts": summed}, indent=1), "utf-8")


def _figure(counts: Counter[str], label_sets: list[str]) -> str:
    """For each set of labels, how many pairs have their target, and their trigger, at each
    place."""
    left, width, height, panel = 70, 600, 150, 220
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 {panel * len(label_sets)}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for row, name in enumerate(label_sets):
        series = {
            role: [counts[f"{name}/{role}_at/{place}"] for place in range(1, PLACES + 1)]
            for role in _SERIES
        }
        top, base = max(1, *map(max, series.values())), row * panel + 30 + height
        parts.append(
            f'<text x="{left}" y="{base - height - 10}" font-weight="bold">{name} labels: '
            "pairs by the place of the event in its video</text>"
        )
        for index, (role, values) in enumerate(series.items()):
            bars = "".join(
                f"M{left + (place + index / 2) * width / PLACES:g} "
                f"{base}v{-height * value / top:.1f}h3V{base}z"
                for place, value in enumerate(values)
            )
            parts.append(f'<path d="{bars}" fill="{_SERIES[role]}"/>')
            parts.append(
                f'<text x="600" y="{base - height + 15 + 16 * index}" '
                f'fill="{_SERIES[role]}">&#9632; {role}</text>'
            )
        parts.append(
            f'<path d="M{left} {base - height}V{base}h{width}" fill="none" stroke="black"/>'
        )
        for value in (0, top // 2, top):
            parts.append(
                f'<text x="{left - 6}" y="{base + 4 - height * value / top:.1f}" '
                f'text-anchor="end">{value:,}</text>'
            )
        for place in (1, *range(20, PLACES + 1, 20)):
            parts.append(
                f'<text x="{left + (place - 0.5) * width / PLACES:g}" y="{base + 16}" '
                f'text-anchor="middle">{place}</text>'
            )
    return "\n".join([*parts, "</svg>\n"])
