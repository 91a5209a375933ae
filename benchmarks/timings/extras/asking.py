"""`ask` with its default models on your clips, and how fast frames are sampled.

Both also take a two-minute video that is made of the first clip.
"""

from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from timing import afresh, timed, whole

from butfor.files.video import Video, write_video
from butfor.language.sight import PIXELS
from butfor.vision.keyframes import stretches_of
from butfor.vision.narration import DESCRIBER
from timings.baselines import a_caption_a_second
from timings.cases import Bare, Use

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


def asking(path):
    baseline = Bare(a_caption_a_second, DESCRIBER, path).measure()
    uses = [Use("ask", path, question, options=OPTIONS) for question in QUESTIONS]
    with afresh():
        (first, one), (second, two) = (timed(use.call, 1) for use in uses)
    assert one.answer and two.answer, "a question that is declined costs too little"
    with afresh():
        (cold, peak), (warm, _) = (whole(*use.words()) for use in uses)
    print(f"{path.name}, {Video(path).seconds:.0f} s, against a caption a second")
    for how, theirs, one, two in (
        ("API", baseline.api, first, second),
        ("command", baseline.command, cold, warm),
    ):
        print(
            f"  {how}: first {one:.1f} s ({theirs / one:.1f} times as fast as {theirs:.1f} s), "
            f"second {two:.1f} s ({one / two:.1f} times as fast as the first)"
        )
    print(f"  peak memory {peak / 1024:.1f} GB", flush=True)


def main(clip, *more):
    clips = [Path(each).resolve() for each in (clip, *more)]
    Use("ask", clips[0], "what is this?", options=OPTIONS, frames=1).warm()
    with afresh():
        for path in (*clips, lengthened(clips[0], Path("two-minutes.mp4").resolve())):
            asking(path)


def sampling(clip):
    clip = Path(clip).resolve()
    with afresh():
        long = lengthened(clip, Path("two-minutes.mp4"))
        longer = repeated(long, Path("twenty-minutes.mp4"), 10)
        for path in (long, longer):
            every, _ = timed(lambda path=path: decode_all(path), 1)
            for name, work in (
                ("ask's frames", lambda path=path: stretches_of(Video(path, PIXELS))),
                ("8 segments of 16", lambda path=path: eight_segments(path)),
            ):
                seconds, _ = timed(work, 1)
                print(
                    f"{path.name}, {name}: {seconds:.2f} s, {every / seconds:.1f} times as fast "
                    f"as decoding all ({every:.1f} s)",
                    flush=True,
                )
