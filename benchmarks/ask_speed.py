"""How fast `ask` is, by the command and the API, and how fast frames are sampled.

    python benchmarks/ask_speed.py CLIP...

Besides each clip, it times a two-minute video that is made of the first.
"""

import os
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from timing import BUTFOR, in_turn, timed

import butfor
from butfor.files.video import Video, write_video
from butfor.language.sight import PIXELS
from butfor.vision.keyframes import stretches_of
from butfor.vision.narration import REQUEST, Narrator

QUESTIONS = ["why is the woman standing there?", "how is the woman moving her arms?"]
OPTIONS = ["to play a game", "to cook", "to wait for a bus", "slowly", "on a bicycle"]


def lengthened(clip, out, seconds=120):
    """Each pass is cropped in its own way, so that no frame repeats."""
    video = Video(clip)

    def turn(number):
        for _, frame in video.frames():
            margin = 8 + 16 * number
            yield cv2.resize(frame[margin:, :-margin][:, :: (-1) ** number], (640, 480))

    frames = chain.from_iterable(map(turn, range(round(seconds / video.seconds))))
    write_video(out, frames, video.expected_frames / video.seconds, 23)
    return out


def repeated(clip, out, times):
    with av.open(str(out), "w") as written:
        for turn in range(times):
            with av.open(str(clip)) as read:
                given = read.streams.video[0]
                stream = written.streams[0] if turn else written.add_stream_from_template(given)
                for packet in read.demux(given):
                    if packet.dts is not None:
                        shift = turn * given.duration
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        written.mux(packet)
    return out


def decode_all(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def eight_segments(path):
    video = Video(path, PIXELS)
    times, _ = video.timing()
    firsts = ((np.arange(8) + 0.5) * len(times) / 8).astype(int)
    return video.frames_at(times[(firsts[:, None] + np.arange(16)).ravel()])


def each_second(path, describer):
    video = Video(path, PIXELS)
    return describer.describe(video.frames_at(np.arange(0.5, video.seconds))[0], REQUEST)


def asking(path, scratch):
    def afresh():
        os.environ["BUTFOR_CACHE"] = tempfile.mkdtemp(dir=scratch)

    afresh()
    began = time.perf_counter()
    describer = Narrator().describer
    each_second(path, describer)
    baseline = time.perf_counter() - began
    afresh()
    (first, one), (second, two) = (
        timed(lambda q=q: butfor.ask(path, q, OPTIONS), 1) for q in QUESTIONS
    )
    assert one.answer and two.answer, "a question that is declined costs too little"
    afresh()
    options = [word for option in OPTIONS for word in ("--option", option)]
    commands = [[BUTFOR, "ask", path, question, *options] for question in QUESTIONS]
    start = [
        sys.executable,
        "-c",
        "import butfor.vision.narration as n; n.Narrator().describer.model",
    ]
    (cold, peak), (warm, _), (loading, _) = in_turn(*commands, start, runs=1, warm=0)
    print(f"{path.name}, {Video(path).seconds:.0f} s: a caption a second takes {baseline:.1f} s")
    for how, whole, one, two in (
        ("API", baseline, first, second),
        ("command", baseline + loading, cold, warm),
    ):
        print(
            f"  {how}: first {one:.1f} s ({whole / one:.1f} times as fast as {whole:.1f} s), "
            f"second {two:.1f} s ({one / two:.1f} times as fast as the first)"
        )
    print(f"  peak memory {peak / 1024:.1f} GB", flush=True)


if __name__ == "__main__":
    clips = list(map(Path, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as scratch:
        long = lengthened(clips[0], Path(scratch) / "two-minutes.mp4")
        longer = repeated(long, Path(scratch) / "twenty-minutes.mp4", 10)
        for path in (long, longer):
            whole, _ = timed(lambda path=path: decode_all(path), 1)
            for name, work in (
                ("ask's frames", lambda path=path: stretches_of(Video(path, PIXELS))),
                ("8 segments of 16", lambda path=path: eight_segments(path)),
            ):
                seconds, _ = timed(work, 1)
                print(
                    f"{path.name}, {name}: {seconds:.2f} s, {whole / seconds:.1f} times as fast "
                    f"as decoding all ({whole:.1f} s)",
                    flush=True,
                )
        os.environ["BUTFOR_CACHE"] = scratch
        butfor.ask(clips[0], "what is this?", OPTIONS, frames=1)  # the API's models are loaded once
        for path in (*clips, long):
            asking(path, scratch)
