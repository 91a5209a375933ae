from fractions import Fraction

import av
import numpy as np
import pytest

from butfor import InputError
from butfor.files.video import Video, write_video

FORMATS = [
    ("mp4", "libx264", "yuv420p"),
    ("mov", "libx265", "yuv420p10le"),
    ("mkv", "libx264", "yuv444p"),
    ("webm", "libvpx-vp9", "yuv420p"),
    ("avi", "mjpeg", "yuvj420p"),
    ("avi", "mpeg4", "yuv420p"),
    ("ts", "libx264", "yuv420p"),
    ("mpg", "mpeg2video", "yuv420p"),
    ("gif", "gif", "rgb8"),
]


def picture(index=0):
    """96 wide and 64 high, red at the top left, with some detail that changes."""
    pixels = np.full((64, 96, 3), 128, np.uint8)
    pixels[32:] = np.random.default_rng(index).integers(100, 156, (32, 96, 1))
    pixels[:16, :16] = (255, 0, 0)
    return pixels


def encode(
    path, codec="libx264", layout="yuv420p", stamps=range(50), rate=25, setup=None, **options
):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate)
        settings = stream.codec_context
        settings.width, settings.height, settings.pix_fmt = 96, 64, layout
        if setup:
            setup(stream)
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(picture(stamp), "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def is_red(pixel):
    return pixel[0] > 200 and pixel[1] < 70


@pytest.mark.parametrize(("suffix", "codec", "layout"), FORMATS)
def test_usual_formats(tmp_path, suffix, codec, layout):
    frames = list(Video(encode(tmp_path / f"a.{suffix}", codec, layout)).stream())
    assert [time for time, _ in frames] == pytest.approx(np.arange(50) / 25, abs=0.002)
    assert all(pixels.shape == (64, 96, 3) and is_red(pixels[5, 5]) for _, pixels in frames)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_each_frame_has_its_own_time(tmp_path, suffix):
    stamps = [0, 1, 2, 7, 8, 20, 21, 22, 23, 40]
    video = Video(encode(tmp_path / f"a.{suffix}", stamps=stamps))
    assert [time for time, _ in video.frames()] == pytest.approx(np.divide(stamps, 25))


@pytest.mark.parametrize(
    ("degrees", "red_corner"), [(90, (-5, 5)), (180, (-5, -5)), (-90, (5, -5))]
)
def test_rotation_flags(tmp_path, degrees, red_corner):
    video = Video(
        encode(tmp_path / "a.mp4", setup=lambda stream: stream.set_display_rotation(degrees))
    )
    _, pixels = next(video.frames())
    assert video.size == ((96, 64) if degrees == 180 else (64, 96)) == pixels.shape[1::-1]
    assert is_red(pixels[red_corner])


def test_phone_videos_stand_upright(data):
    sizes = [Video(data / "rotated" / f"video_{turn}.mov").size for turn in (0, 90, 180, 270)]
    assert sizes == [(568, 320), (320, 568)] * 2


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video = Video(encode(tmp_path / "a.mp4", setup=widen))
    _, pixels = next(video.frames())
    assert video.size == (192, 64) == pixels.shape[1::-1]
    assert is_red(pixels[5, 28]) and not is_red(pixels[5, 36])


@pytest.mark.parametrize(
    ("suffix", "codec", "layout", "options"),
    [("mp4", "libx264", "yuv420p", {"movflags": "faststart"})]
    + [(*entry, {}) for entry in FORMATS if entry[0] not in ("ts", "mpg")],  # those state no length
)
def test_a_cut_off_file_is_refused(tmp_path, suffix, codec, layout, options):
    path = encode(tmp_path / f"a.{suffix}", codec, layout, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        list(Video(path).stream())


def add_sound(container, seconds):
    stream = container.add_stream("aac", 8000)

    def write():
        frame = av.AudioFrame.from_ndarray(np.zeros((2, 8000 * seconds), "f4"), "fltp", "stereo")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux(stream.encode(frame) + stream.encode())

    return write


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        add_sound(container, 1)()
    with pytest.raises(InputError, match="sound only"):
        Video(tmp_path / "a.mp4")


def test_sound_may_outlast_the_picture(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", 25, width=96, height=64)
        add_sound(container, 5)()
        for index in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(index), "rgb24")))
        container.mux(stream.encode())
    assert len(list(Video(tmp_path / "a.mkv").frames())) == 10


def test_a_playlist_opens_no_other_file(tmp_path):
    encode(tmp_path / "real.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(InputError, match="cannot be read as a video"):
        Video(tmp_path / "list.mp4")


def test_writing_replaces_nothing_and_leaves_nothing_half_done(tmp_path):
    def failing():
        yield picture()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_video(tmp_path / "a.mp4", failing(), 25)
    assert not list(tmp_path.iterdir())
    (tmp_path / "a.mp4").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_video(tmp_path / "a.mp4", [picture()], 25)
    assert (tmp_path / "a.mp4").read_text() == "mine"


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    path = encode(tmp_path / "a.avi", "mpeg4")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(list(Video(path).frames())) == 50


@pytest.mark.parametrize(("suffix", "codec", "layout"), FORMATS)
@pytest.mark.parametrize("opened", [False, True])
def test_sampled_frames_are_those_of_a_whole_decode(tmp_path, suffix, codec, layout, opened):
    def setup(stream):
        stream.codec_context.gop_size = 12
        if codec in ("libx264", "libx265"):
            groups = f"keyint=12:scenecut=0:bframes=3:b-adapt=0:open-gop={int(opened)}"
            stream.codec_context.options = {f"{codec[3:]}-params": groups}

    stamps = [*range(7, 40), *range(45, 90, 2)]
    video = Video(encode(tmp_path / f"a.{suffix}", codec, layout, stamps, setup=setup))
    times, every = map(np.array, zip(*video.frames(), strict=True))
    assert video.timing()[0].tolist() == times.tolist()
    chance = np.random.default_rng(0)
    for count in (1, 2, 3, 5, 8, 30):
        moments = np.r_[chance.choice(times, count), chance.uniform(0, times[-1] + 0.3, count // 2)]
        frames, shown = video.frames_at(moments)
        wanted = every[np.searchsorted(times, moments).clip(max=len(times) - 1)]
        assert np.array_equal(np.array(frames)[shown], wanted)


def test_sampling_decodes_little(tmp_path):
    def setup(stream):
        stream.codec_context.gop_size = 10

    video = Video(encode(tmp_path / "a.mp4", stamps=range(200), setup=setup))
    late = video.timing()[0][-15]
    assert late in (decoded := [time for time, _ in video._decode(lambda: late)])
    assert len(decoded) < 30
