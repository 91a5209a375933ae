"""Videos as streams of frames, the way a player shows them."""

from __future__ import annotations

import bisect
import copy
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from butfor.core.arrays import Floats, Image, Ints
from butfor.core.errors import InputError
from butfor.core.limits import MAX_FRAME_PIXELS, MAX_FRAMES, MAX_SECONDS, MAX_VIDEO_BYTES, within
from butfor.files.paths import check_new, new_file, open_input

# Self-contained formats only: a playlist would make the decoder open other files or URLs.
CONTAINERS = (
    "mov,matroska,avi,gif,apng,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,ivf,nut,yuv4mpegpipe"
)
CONTAINERS += ",h264,hevc,m4v,mp3,wav,flac,aac,aiff"
WRITTEN = (".mp4", ".mov", ".mkv", ".gif")
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
TIMED = ("mov", "matroska")  # whose packets say truly when their frames are shown
MISSING_END = 0.25  # seconds by which the packets may stop short of the stated duration
GLIMPSE = 48, 32  # pixels
READ_AHEAD = 4  # frames a batch; two batches are decoded ahead of the consumer


class Video:
    """A video file. Frames come upright, with square pixels, shrunk to at most ``max_pixels``."""

    def __init__(self, path: Path, max_pixels: float = math.inf) -> None:
        self.path = path
        self._span = -math.inf, math.inf
        self._onlooker: Callable[[float, Image], None] | None = None
        with self._open() as container:
            stream = _picture_stream(container, path)
            codec = stream.codec_context
            within(codec.width * codec.height, MAX_FRAME_PIXELS, "pixels a frame", path)
            self.seconds = (container.duration or 0) / av.time_base
            within(self.seconds, MAX_SECONDS, "seconds", path)
            self.rate = float(stream.average_rate or stream.guessed_rate or 25)
            self.expected_frames = stream.frames or int(self.seconds * (stream.average_rate or 0))
            within(self.expected_frames, MAX_FRAMES, "frames", path)
            first = next(container.decode(stream), None)
            if first is None:
                raise InputError(f"{path}: holds no frame that can be decoded; is it cut off?")
            width = max(1, round(first.width * (stream.sample_aspect_ratio or 1)))
            within(max(width, first.width) * first.height, MAX_FRAME_PIXELS, "pixels a frame", path)
            self._origin = first.time or 0.0
            self._turns = round(first.rotation / 90) % 4
        self._whole = width, first.height
        self.shrink(max_pixels)
        self.size = (first.height, width) if self._turns % 2 else (width, first.height)
        """The width and height in a player."""

    def part(self, start: float, end: float, frames: int | None = None) -> Video:
        """The frames from one time to another. They keep their times."""
        part = copy.copy(self)
        part._span = max(start, self._span[0]), min(end, self._span[1])
        share = (min(end, self.seconds) - max(start, 0)) / self.seconds if self.seconds else 1
        part.expected_frames = frames or round(self.expected_frames * share)
        return part

    def glimpsed_by(self, onlooker: Callable[[float, Image], None]) -> Video:
        """The same, but a tiny copy of every frame that goes by is shown to ``onlooker``."""
        watched = copy.copy(self)
        watched._onlooker = onlooker
        return watched

    def shrink(self, max_pixels: float) -> None:
        (width, height), share = (
            self._whole,
            min(1.0, math.sqrt(max_pixels / math.prod(self._whole))),
        )
        self._stored = max(1, round(width * share)), max(1, round(height * share))

    def frames(
        self, wanted: Callable[[int], bool] = lambda _: True
    ) -> Generator[tuple[float, Image], None, None]:
        """Seconds from the first frame, and pixels, of the ``wanted`` frames and of the last."""
        return self._picked(lambda index, _: wanted(index))

    def frames_at(self, moments: Floats) -> tuple[list[Image], Ints]:
        """Some frames, and for each moment the index of the first that is not before it, or else
        of the last. Only what they depend on is decoded."""
        times, frames = zip(*self._reaching(np.sort(moments).tolist()), strict=True)
        return list(frames), np.searchsorted(times, moments).clip(max=len(times) - 1)

    def sampled(self, times: Floats) -> Iterator[Image]:
        """The frames at some of ``timing``'s times, one by one."""
        return (frame for _, frame in _ahead(self._reaching(times.tolist())))

    def _reaching(self, rising: list[float]) -> Generator[tuple[float, Image], None, None]:
        reached = 0

        def wanted(_: int, time: float) -> bool:
            nonlocal reached
            before, reached = reached, bisect.bisect_right(rising, time)
            return reached > before

        with closing(self._picked(wanted, lambda: rising[min(reached, len(rising) - 1)])) as picked:
            while reached < len(rising) and (entry := next(picked, None)):
                yield entry

    def timing(self) -> tuple[Floats, Floats]:
        """The time of every frame, and of those that are cheapest to reach."""
        with self._open() as container:
            stream = _picture_stream(container, self.path)
            if container.format.name.startswith(TIMED):
                marks = [
                    (time, packet.is_keyframe)
                    for packet in _whole_packets(container, stream, self.path)
                    if (time := self._time_of(packet)) is not None and time >= 0
                ]
                within(len(marks), MAX_FRAMES, "frames", self.path)
                if marks:
                    times, keys = np.array(sorted(marks)).T
                    within(times[-1], MAX_SECONDS, "seconds", self.path)
                    return times, times[keys > 0]
        return np.array([time for time, _ in self._decode()]), np.zeros(1)

    def _time_of(self, packet: av.Packet[av.VideoStream]) -> float | None:
        """To the last bit as its frame's will be."""
        unit = packet.time_base
        if packet.pts is None or not unit:
            return None
        return float(packet.pts) * unit.numerator / unit.denominator - self._origin

    def _picked(
        self, wanted: Callable[[int, float], bool], upcoming: Callable[[], float] | None = None
    ) -> Generator[tuple[float, Image], None, None]:
        converter = VideoReformatter()

        def upright(frame: av.VideoFrame) -> Image:
            rgb = converter.reformat(frame, *self._stored, "rgb24", interpolation="AREA")
            return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), self._turns))

        skipped, glimpser, (start, end) = None, VideoReformatter(), self._span
        decoded = self._decode(upcoming or ((lambda: start) if start > 0 else None))
        within_span = takewhile(
            lambda each: each[0] <= end, dropwhile(lambda each: each[0] < start, decoded)
        )
        for index, (time, frame) in enumerate(within_span):
            if self._onlooker:
                self._onlooker(
                    time,
                    glimpser.reformat(frame, *GLIMPSE, "rgb24", interpolation="POINT").to_ndarray(),
                )
            skipped = None if wanted(index, time) else (time, frame)
            if skipped is None:
                yield time, upright(frame)
        if skipped:
            yield skipped[0], upright(skipped[1])

    def stream(self) -> Iterator[tuple[float, Image]]:
        """Every frame, decoded on another thread while the caller works on the one before."""
        return _ahead(self.frames())

    def _decode(
        self, upcoming: Callable[[], float] | None = None
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames before the ``upcoming`` time may be left out."""
        with self._open() as container:
            stream = _picture_stream(container, self.path)
            period = float(1 / (stream.guessed_rate or 25))
            last, packets = -period, _whole_packets(container, stream, self.path)
            if upcoming and container.format.name.startswith(TIMED):
                stream.thread_type = "AUTO"
                packets = self._needed(packets, stream, upcoming)
            frames = (frame for packet in packets for frame in stream.decode(packet))
            for count, frame in enumerate(frames, 1):
                within(count, MAX_FRAMES, "frames", self.path)
                within(frame.width * frame.height, MAX_FRAME_PIXELS, "pixels a frame", self.path)
                time = last + period if frame.pts is None else frame.time - self._origin
                within(time, MAX_SECONDS, "seconds", self.path)
                if time > last:
                    last = time
                    yield time, frame

    def _needed(
        self,
        packets: Iterable[av.Packet[av.VideoStream]],
        stream: av.VideoStream,
        upcoming: Callable[[], float],
    ) -> Iterator[av.Packet[av.VideoStream]]:
        """Reading a packet costs next to nothing, so this is as fast as seeking, and is exact."""
        codec = stream.codec_context
        held: list[tuple[float | None, av.Packet[av.VideoStream]]] = []
        for packet in packets:
            time = self._time_of(packet)
            if held and time is not None and packet.is_keyframe and time <= upcoming():
                held = []
                codec.flush_buffers()
            held.append((time, packet))
            if time is None or time >= upcoming():
                for shown, waiting in held:
                    early = time is not None and shown is not None and shown < upcoming()
                    codec.skip_frame = "NONREF" if early else "DEFAULT"
                    yield waiting
                held = []

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
        with open_input(self.path) as file:
            within(self.path.stat().st_size, MAX_VIDEO_BYTES, "bytes", self.path)
            try:
                with av.open(file, "r", container_options=options, **_ANY_TAGS) as held:
                    yield held
            except (av.FFmpegError, OSError):
                problem = (
                    "cannot be read as a video: it is cut off, damaged or another kind of file"
                )
                raise InputError(f"{self.path}: {problem}") from None


def _ahead(frames: Generator[tuple[float, Image], None, None]) -> Iterator[tuple[float, Image]]:
    with closing(frames), ThreadPoolExecutor(1) as pool:

        def batch() -> list[tuple[float, Image]]:
            return list(islice(frames, READ_AHEAD))

        ahead = deque(pool.submit(batch) for _ in range(2))
        while ready := ahead.popleft().result():
            ahead.append(pool.submit(batch))
            yield from ready


def _picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise InputError(f"{path}: there is no decoder for its video codec")
            return stream
    held = "sound only" if container.streams.audio else "no stream"
    raise InputError(f"{path}: has no video; it holds {held}")


def _whole_packets(
    container: InputContainer, stream: av.VideoStream, path: Path
) -> Iterator[av.Packet[av.VideoStream]]:
    """The stream's packets; fails if the file stops before its header says that it does."""
    stated = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # the duration of a cut-off AVI is that of what is left
        stated = float(stream.frames * (stream.time_base or 0))
    start, end, longest, broken = 0.0, 0.0, 0.0, False
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            unit = float(packet.time_base)
            longest = max(longest, (packet.duration or 0) * unit)
            start = min(start, stamp * unit)
            end = max(end, (stamp + (packet.duration or 0)) * unit)
        if packet.stream is stream:
            broken |= packet.is_corrupt
            yield packet  # type: ignore[misc]
    if end and end - start < stated - max(MISSING_END, 3 * longest):
        raise InputError(f"{path}: is cut off: it stops at {end:.1f} s of {stated:.1f} s")
    if broken or (container.format.name == "gif" and not _gif_is_closed(path)):
        raise InputError(f"{path}: is cut off or damaged: part of a frame is missing")


def _gif_is_closed(path: Path) -> bool:
    """A GIF states no length, but ends with a block terminator and a semicolon."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 64))
        return b"\0;" in file.read()


def write_video(
    path: Path, frames: Iterable[Image], rate: float, quality: int = 18, quick: bool = False
) -> None:
    """Write RGB frames of even size as H.264 or GIF. ``quality`` is x264's CRF: lower is better.
    A ``quick`` one uses every core, so its bytes depend on the machine."""
    check_new(path, WRITTEN)
    kind = {".mkv": "matroska"}.get(path.suffix.lower(), path.suffix.lower()[1:])
    with new_file(path) as scratch:
        encode_video(
            str(scratch), kind, frames, rate, {"crf": quality, "preset": "veryfast"}, quick
        )


def encode_video(
    file: str | BinaryIO,
    kind: str,
    frames: Iterable[Image],
    rate: float,
    x264: Mapping[str, object],
    quick: bool = False,
) -> None:
    frames = iter(frames)
    first, fraction = next(frames), Fraction(rate).limit_denominator(1001)
    pictures = map(_as_yuv if quick and kind != "gif" else _as_rgb, chain([first], frames))
    with av.open(file, "w", kind) as container:
        if kind == "gif":
            stream: Any = container.add_stream("gif", fraction)
            stream.pix_fmt = "pal8"
        else:
            stream = container.add_stream("libx264", fraction, {k: str(v) for k, v in x264.items()})
        codec = stream.codec_context
        codec.height, codec.width = first.shape[:2]
        codec.thread_count, codec.thread_type = (0, "FRAME") if quick else (1, "SLICE")
        for picture in _in_one_palette(pictures, first, fraction) if kind == "gif" else pictures:
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def _as_rgb(pixels: Image) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(pixels, "rgb24")


def _as_yuv(pixels: Image) -> av.VideoFrame:
    import cv2  # several times as fast at this as FFmpeg, but slow to load

    planes = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420), np.uint8)
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


def _in_one_palette(
    pictures: Iterable[av.VideoFrame], first: Image, rate: Fraction
) -> Iterator[av.VideoFrame]:
    graph, (height, width) = av.filter.Graph(), first.shape[:2]
    source = graph.add_buffer(width=width, height=height, format="rgb24", time_base=1 / rate)
    split, palette, painted, sink = (
        graph.add(*step)
        for step in (["split"], ["palettegen"], ["paletteuse", "dither=none"], ["buffersink"])
    )
    graph.link_nodes(source, split, painted, sink)
    split.link_to(palette, 1)
    palette.link_to(painted, 0, 1)
    graph.configure()
    for index, picture in enumerate(pictures):
        picture.pts, picture.time_base = index, 1 / rate
        graph.vpush(picture)
    graph.vpush(None)
    with suppress(av.EOFError):
        while True:
            yield graph.vpull()
