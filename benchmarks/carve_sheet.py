"""Draw a contact sheet of the layouts: python benchmarks/carve_sheet.py OUT.png [LAYOUT...]

Each tile shows a scene's start, with the path that each object then takes.
"""

import sys

import cv2
import numpy as np

from butfor.core.arrays import as_xy
from butfor.datasets.carve.build import PIXELS, CarveBuild
from butfor.datasets.carve.layouts import choose_layouts
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene_file import parse_scene

ACROSS = 5

layouts = choose_layouts(sys.argv[2:])
job, tiles = CarveBuild(len(layouts), 0, layouts, (), False, False), []
for id, name in enumerate(layouts):
    scene = parse_scene(job.scene_row(id)["scene"])
    record = simulate(scene)
    tile = next(draw(scene, record, width=PIXELS))
    for thing, path in zip(scene.things, record.centres.T * PIXELS / scene.size[0], strict=True):
        cv2.polylines(tile, [np.int32(as_xy(path))], False, thing.colour)
    tile = cv2.copyMakeBorder(tile, 22, 4, 4, 4, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    tiles.append(cv2.putText(tile, name, (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0)))
tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % ACROSS)
rows = [np.hstack(tiles[first : first + ACROSS]) for first in range(0, len(tiles), ACROSS)]
cv2.imwrite(sys.argv[1], np.vstack(rows)[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9])
