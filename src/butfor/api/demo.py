"""A complete example that needs no files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from butfor.api.questions import why
from butfor.api.reports import check_report
from butfor.core.answers import Explanation
from butfor.files.paths import Where
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene_file import read_scene

SCENE = Path(__file__).with_name("demo.json")
TARGET = "red enters goal"
FRAME_RATE = 30


def demo(out: Where | None = None, report: Where | None = None) -> Explanation:
    """Draw a scene to a video, kept at ``out`` if that is given, and explain it from the pixels."""
    scene = read_scene(SCENE)
    zone = scene.zones[0]
    option = f"--zone {zone.name}={zone.left:g},{zone.top:g},{zone.right:g},{zone.bottom:g}"
    check_report(report)
    with TemporaryDirectory() as scratch:
        video = Path(out or Path(scratch, "demo.mp4"))
        write_video(video, draw(scene, simulate(scene), FRAME_RATE), FRAME_RATE)
        answer = why(video, TARGET, zones=scene.zones, report=report)
    drawn = (
        f"drew {scene.duration:g} s of {len(scene.bodies)} balls on a table, and explained the "
        "video from its pixels alone"
    )
    keep = "" if out else "butfor demo --out demo.mp4 && "
    again = (
        f"try it yourself: {keep}butfor what-if {out or 'demo.mp4'} {option} --without blue "
        f'--target "{TARGET}"'
    )
    written = [f"to watch the evidence, open {Path(report).resolve()}"] if report else []
    return replace(answer, notes=(drawn, again, *answer.notes, *written))
