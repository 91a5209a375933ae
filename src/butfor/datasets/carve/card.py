"""The dataset card, its manifest, and the paper's Figure 2."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from butfor.datasets.carve.tables import SCHEMAS, SPLITS
from butfor.datasets.manifest import write_manifest
from butfor.files.charts import line_charts

PLACES = 100  # events shown in Figure 2, as in the paper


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
    write_manifest(folder, settings, summed)


def _figure(counts: Counter[str], label_sets: list[str]) -> str:
    return line_charts(
        {
            f"{name} labels: pairs by the place of the event in its video": {
                role: [counts[f"{name}/{role}_at/{place}"] for place in range(1, PLACES + 1)]
                for role in ("target", "trigger")
            }
            for name in label_sets
        }
    )
