"""The report, in a real browser; and replays as films."""

import gc
import json
import pickle
import re
import shlex
import shutil

import av
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import butfor
from butfor.api.demo import SCENE
from butfor.cake.settings import ENCODER
from butfor.cli.main import main
from butfor.files.video import Video, write_video

ZONES, TARGET = {"goal": (784, 160, 800, 340)}, "red enters goal"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
MARKUP = "<img src=x onerror=alert(1)></script><script>alert(2)</script>{{7*7}}&amp;"
# Where a canvas shows a colour: the middle of its pixels, and their count.
FIND = """([id, rgb]) => {
  const canvas = document.getElementById(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let [x, y, count] = [0, 0, 0];
  for (let at = 0; at < data.length / 4; at++) {
    if (rgb.every((level, c) => Math.abs(data[4 * at + c] - level) < 30)) {
      [x, y, count] = [x + (at % canvas.width), y + Math.floor(at / canvas.width), count + 1];
    }
  }
  return count > 300 ? [x / count, y / count] : null;
}"""
RED, BLUE, YELLOW = (173, 35, 35), (42, 75, 215), (255, 238, 51)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser):
    """Opens a page from its file. The test fails on any request, error or dialogue."""
    contexts, faults = [], []

    def opened(path, **looks):
        contexts.append(browser.new_context(**looks))
        page, own = contexts[-1].new_page(), ("data:", "blob:", path.as_uri())
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: said.type != "error" or faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda asked: (faults.append(asked.message), asked.dismiss()))
        page.goto(path.as_uri())
        page.frames[-1].wait_for_selector("body[data-ready]", timeout=20_000)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    answer = butfor.demo(folder / "demo.mp4", folder / "demo.html")
    assert str(folder / "demo.html") in answer.notes[-1]
    return folder


def scrub(page, time):
    page.locator("#scrubber").fill(f"{time:g}")
    drawn = page.locator("#seen")
    for _ in range(200):
        if -1e-3 <= time - float(drawn.get_attribute("data-time") or -1) < 0.11:
            return
        page.wait_for_timeout(20)
    raise AssertionError(f"the panel never came to {time}")


def now(page):
    return float(page.locator("#scrubber").input_value())


def test_the_two_panels_show_the_same_moment(show, demo):
    page = show(demo / "demo.html")
    expect(page.locator("h1")).to_have_text(
        "The blue ball and the green ball caused \u201cred ball enters goal\u201d."
    )
    places = []
    for time in (2.5, 0.4, 4.9, 1.0) * 4:  # the yellow ball rolls, and no removal touches it
        scrub(page, time)
        seen, other = (page.evaluate(FIND, [id, YELLOW]) for id in ("seen", "other"))
        assert seen == pytest.approx(other, abs=0.7)
        places.append(seen)
    assert np.abs(np.diff(places, axis=0)).sum(1).min() > 10
    scrub(page, 3.5)
    assert (
        page.evaluate(FIND, ["seen", RED])[0] > 700 > 500 > page.evaluate(FIND, ["other", RED])[0]
    )
    assert page.evaluate(FIND, ["seen", BLUE])
    assert page.evaluate(FIND, ["other", BLUE]) is None
    assert (demo / "demo.html").stat().st_size < 1e6


def test_playing_and_clicking_through_a_chain(show, demo):
    page = show(demo / "demo.html")
    scrub(page, 0)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#other")).to_have_attribute("data-time", re.compile(r"^[1-5]"))
    assert len(set(page.evaluate("[seen, other].map((each) => each.dataset.time)"))) == 1
    steps = page.locator("#chain button")
    expect(steps).to_have_text(
        [
            "1. blue ball hits green ball",
            "2. green ball hits red ball",
            "\u2605 red ball enters goal",
        ]
    )
    for at, time in enumerate((0.79, 1.32, 3.86)):
        steps.nth(at).click()
        assert now(page) == pytest.approx(time, abs=0.02)
    expect(page.locator("#play")).to_have_text("Play")
    page.get_by_label("green ball hits red ball").first.click()
    causes = page.locator("#picked .choice")
    expect(causes).to_have_text([re.compile("The blue ball"), re.compile("The red ball")])
    causes.last.click()
    expect(page.locator("#other-title")).to_have_text("Without the red ball")
    page.get_by_role("button", name="The yellow ball").click()
    expect(page.locator("#ending")).to_contain_text("happens at 3.8")


def test_the_keyboard_reaches_everything(show, demo):
    page = show(demo / "demo.html", reduced_motion="reduce")
    press, before = page.keyboard.press, now(page)
    for key in ("Tab", "Tab", "ArrowLeft", "ArrowLeft"):
        press(key)
    assert 1 / 30 < before - now(page) < 3 / 30
    for key in ("Tab", "Tab", "Tab", "Enter"):
        press(key)
    expect(page.locator("#other-title")).to_have_text("Without the green ball")
    for key in ("Tab", "Tab", "ArrowLeft", "Enter"):
        press(key)
    expect(page.locator("#picked p")).to_contain_text("green ball hits red ball at 1.3")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_in_light_and_dark(show, demo, scheme):
    page = show(demo / "demo.html", viewport={"width": 340, "height": 700}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340

    def luminance(selector, part):
        colour = page.locator(selector).first.evaluate(f"(e) => getComputedStyle(e).{part}")
        levels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
        return ((levels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    paper = luminance("body", "backgroundColor")
    assert (paper > 0.5) == (scheme == "light")
    pairs = [(luminance(each, "color"), paper) for each in ("h1", ".legend", ".choice span")]
    pairs.append(tuple(luminance(".chained .badge", p) for p in ("color", "backgroundColor")))
    assert min(max(pair) / min(pair) for pair in pairs) >= 4.5
    # The chain, the target and what is lost are told by signs, and not by colour alone.
    assert set(page.locator(".badge").all_text_contents()) == {"", "1", "2", "\u2605", "\u00d7"}


def test_a_drawn_zone_and_the_command_work_as_they_are_copied(show, demo, monkeypatch, capsys):
    large = np.array(
        [f.repeat(2, 0).repeat(2, 1) for _, f in Video(demo / "demo.mp4").frames(lambda n: n < 50)]
    )
    write_video(demo / "large.mp4", large[:-1], 30)
    butfor.events(demo / "large.mp4", report=demo / "events.html")
    page = show(demo / "events.html")
    box = page.locator("#seen").bounding_box()
    for x, y, act in ((0.5, 0.8, page.mouse.down), (0.25, 0.4, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        act()
    page.get_by_label("Name").fill("my goal")
    option, zone = shlex.split(page.locator("#zone-option").inner_text())
    name, corners = zone.split("=")
    assert (option, name) == ("--zone", "my goal")
    assert json.loads(f"[{corners}]") == pytest.approx([400, 400, 800, 800], abs=4)
    monkeypatch.chdir(demo)
    assert main(shlex.split(show(demo / "demo.html").locator("#command").inner_text())[1:]) == 0
    assert "The blue ball caused it" in capsys.readouterr().out


def test_users_text_stays_text(show, tmp_path):
    log = tmp_path / "<b onclick=alert(3)>'&.csv"
    log.write_text(f'start,text\n0,"{MARKUP} one"\n1,"{MARKUP} two"\n2,"<!-- {MARKUP}"\n')
    butfor.why(log, method="words", report=tmp_path / "log.html")
    page = show(tmp_path / "log.html")
    page.locator(".event").nth(1).click()
    for part in ("h1", "#timeline", "#picked", "#chain", ".groups"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(".source")).to_contain_text(log.name)
    assert page.locator("img, [onclick]").count() == 0
    assert str(tmp_path) not in (tmp_path / "log.html").read_text("utf-8")
    scene = json.loads(SCENE.read_text())
    scene["objects"][0]["name"] = MARKUP
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    butfor.why(tmp_path / "scene.json", TARGET, report=tmp_path / "scene.html")
    page = show(tmp_path / "scene.html")
    expect(page.locator("#other-title")).to_contain_text(MARKUP)
    scrub(page, 2)
    seen, other = (page.evaluate(FIND, [id, YELLOW]) for id in ("seen", "other"))
    assert seen and seen == pytest.approx(other, abs=0.1)


def test_a_log_with_its_video_and_2000_events(show, tmp_path):
    shades = (np.full((32, 48, 3), (n % 2 * 200, 0, 200), np.uint8) for n in range(400))
    write_video(tmp_path / "day.mp4", shades, 2)
    rows = "".join(f"{n / 10},{n / 10 + 0.1},someone does thing {n}\n" for n in range(2000))
    (tmp_path / "day.csv").write_text("start,end,text\n" + rows)
    given = {"method": "words", "video": tmp_path / "day.mp4", "report": tmp_path / "a.html"}
    butfor.why(tmp_path / "day.csv", 1900, **given)
    page = show(tmp_path / "a.html")
    assert page.locator(".event").count() == 2000
    page.locator("#timeline").scroll_into_view_if_needed()
    expect(page.locator(".target")).to_be_in_viewport()
    for time, colour in ((100, (0, 0, 200)), (100.5, (200, 0, 200))):
        scrub(page, time)
        assert page.evaluate(FIND, ["seen", colour])
    page.locator("[data-event='1895']").click()
    expect(page.locator("#picked .choice").first).to_contain_text("someone does thing 18")
    page.locator("[data-event='5']").click()
    expect(page.locator("#picked")).to_contain_text("--target 5")


def test_cannot_tell_shows_what_was_seen(show, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(20, 48, 64, 3), dtype=np.uint8)
    write_video(tmp_path / "a.mp4", noise, 10)
    answer = butfor.why(tmp_path / "a.mp4", report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    expect(page.locator("h1")).to_contain_text("Cannot tell")
    expect(page.locator(".sureness")).to_contain_text(answer.reason)
    scrub(page, 1)
    assert page.locator("#other").count() == 0


def test_tracks_with_no_size_and_why_not(show, tmp_path):
    rows = [
        f"{t / 30},{name},{x},{y},10"
        for t in range(60)
        for name, x, y in (("a", -500 + 4 * t, -90), ("b", -400, -200 + t))
    ]
    (tmp_path / "a.csv").write_text("\n".join(["time,id,x,y,radius", *rows]))
    butfor.why(tmp_path / "a.csv", "a hits b", report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    expect(page.locator("h1")).to_contain_text("did not happen, and no other object prevented it")
    page.get_by_label("Tracks").check()


def test_an_object_is_cut_out_where_it_is_seen(show, demo, tmp_path):
    """The clip opens blank, and the red ball then rests for a second."""
    frames = [frame for _, frame in Video(demo / "demo.mp4").frames()]
    blank = butfor.Clip(demo / "demo.mp4").shots[0].picture.image
    write_video(tmp_path / "a.mp4", [blank, *frames], 30)
    butfor.why(tmp_path / "a.mp4", TARGET, zones=ZONES, report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    assert page.evaluate(FIND, ["other", RED])
    scrub(page, 0)
    assert [page.evaluate(FIND, [id, RED]) for id in ("seen", "other")] == [None, None]


def test_what_was_prevented_is_not_said_to_have_happened(show, tmp_path):
    balls = [
        {"colour": "red", "radius": 20, "at": [100, 200], "velocity": [150, 0]},
        {"colour": "blue", "radius": 20, "at": [300, 215]},
    ]
    scene = {"butfor_scene": 1, "size": [600, 400], "duration": 4, "objects": balls}
    (tmp_path / "a.json").write_text(json.dumps(scene))
    zones = {"goal": (500, 190, 540, 210)}
    butfor.why(tmp_path / "a.json", TARGET, zones=zones, report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    expect(page.locator("h1")).to_contain_text("The blue ball prevented")
    page.locator("#chain button", has_text="(prevented)").last.click()
    expect(page.locator("#picked")).to_contain_text("red ball enters goal did not happen")


def test_ask_has_a_page(show, demo, hub, tmp_path):
    hub(ENCODER)
    (tmp_path / "c.txt").write_text("A ball rolls.\nA ball falls into a hole.\n")
    given = {
        "captions": tmp_path / "c.txt",
        "model": "captions-only",
        "report": tmp_path / "a.html",
    }
    butfor.ask(demo / "demo.mp4", "where does the ball go", ["into a hole", "to Paris"], **given)
    page = show(tmp_path / "a.html")
    expect(page.locator("h1")).to_have_text("Where does the ball go? Into a hole.")
    page.get_by_role("button", name="falls into a hole").click()
    expect(page.locator("#seen")).to_have_attribute("data-time", "1")


def test_a_notebook_shows_the_page(show, demo, tmp_path):
    answer = butfor.why(demo / "demo.mp4", TARGET, zones=ZONES)
    (tmp_path / "cell.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{answer._repr_html_()}', "utf-8"
    )
    frame = show(tmp_path / "cell.html").frames[-1]
    expect(frame.locator("#other")).to_have_attribute("data-time", re.compile(r"^3\.8"))
    assert frame.evaluate(FIND, ["seen", BLUE])
    assert pickle.loads(pickle.dumps(answer)) == answer  # as a pool of processes would pass it


def test_an_answer_keeps_no_clip_in_memory(demo):
    def clips():
        gc.collect()
        return sum(type(each) is butfor.Clip for each in gc.get_objects())

    before = clips()
    answers = butfor.why(demo / "demo.mp4"), butfor.events(demo / "demo.mp4")
    assert (clips(), len(answers)) == (before, 2)


def test_a_page_replaces_no_file(demo):
    for name, words in (("demo.html", "already exists"), ("demo.txt", "must end in .html")):
        with pytest.raises(butfor.InputError, match=words):
            butfor.why("unread.mp4", report=demo / name)


@pytest.mark.parametrize(
    ("source", "suffix"), [("demo.mp4", ".mp4"), ("demo.mp4", ".gif"), (SCENE, ".mp4")]
)
def test_a_replay_as_a_film(demo, tmp_path, source, suffix):
    butfor.what_if(demo / source, "blue", TARGET, zones=ZONES, out=(out := tmp_path / f"a{suffix}"))
    with av.open(str(out)) as film:
        frames = [(each.time, each.to_ndarray(format="rgb24")) for each in film.decode(video=0)]
    assert frames[-1][0] == pytest.approx(6, abs=0.2)
    picture = min(frames, key=lambda frame: abs(frame[0] - 3.5))[1].astype(int)
    half = (picture.shape[1] - 8) // 2

    def place(side, colour):
        found = np.argwhere((abs(side - colour) < 30).all(2))
        return found.mean(0)[::-1] / half if len(found) > 100 else None

    left, right = picture[:, :half], picture[:, -half:]
    assert place(left, YELLOW) == pytest.approx(place(right, YELLOW), abs=0.003)
    assert place(left, RED)[0] > 0.85 > 0.6 > place(right, RED)[0]
    assert (place(left, BLUE) is None, place(right, BLUE) is None) == (False, True)
