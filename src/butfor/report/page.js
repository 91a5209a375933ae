// Users' text enters the page only as textContent.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
const { stage, times } = data;
const state = { time: data.start, branch: 0, playing: false, zone: null };
const LEAD = 0.5; // seconds shown before a trigger
const PATIENCE = 1000; // milliseconds for a frame to follow its seek
const INK = "#e8590c"; // of marks on a picture, each over a white line so that it shows on any

function make(tag, text, onClick) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (onClick) element.addEventListener("click", onClick);
  return element;
}

// The panels

async function loaded(source) {
  const image = new Image();
  image.src = source;
  await image.decode();
  return image;
}

async function loadedVideo(base64) {
  const element = document.createElement("video");
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  Object.assign(element, { muted: true, playsInline: true, preload: "auto" });
  element.src = URL.createObjectURL(new Blob([bytes], { type: "video/mp4" }));
  element.load();
  return await new Promise((resolve) => {
    element.onloadeddata = () => resolve(element);
    element.onerror = () => resolve(null);
  });
}

const [video, background, ...sprites] = await Promise.all([
  stage?.video && loadedVideo(stage.video),
  stage?.background && loaded(stage.background),
  ...(stage?.things ?? []).map((thing) => loaded(thing.sprite)),
]);

function momentAt(time) {
  return Math.max(
    0,
    times.findLastIndex((each) => each <= time + 1e-4),
  );
}

function trace(pen, points, colour, width, dashes = []) {
  pen.beginPath();
  points.forEach((point, at) => {
    if (point) pen[points[at - 1] ? "lineTo" : "moveTo"](point[0], point[1]);
  });
  pen.setLineDash(dashes);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

function mark(pen, points, dashes) {
  trace(pen, points, "#ffffffb0", 4);
  trace(pen, points, INK, 2, dashes);
}

function posed(pen, pose, draw) {
  if (!pose) return;
  pen.save();
  pen.translate(pose[0], pose[1]);
  pen.rotate(pose[2]);
  draw();
  pen.restore();
}

function drawThings(pen, moment, paths = {}) {
  stage.things.forEach((thing, body) => {
    const half = sprites[body].width / 2;
    posed(pen, (paths[body] ?? thing.seen)[moment], () =>
      pen.drawImage(sprites[body], -half, -half),
    );
  });
}

function drawZone(pen, [name, left, top, right, bottom]) {
  mark(
    pen,
    [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
      [left, top],
    ],
    [],
  );
  pen.font = `600 ${Math.round(stage.size[0] / 42)}px system-ui, sans-serif`;
  const x = Math.max(26, Math.min(left, stage.size[0] - pen.measureText(name).width - 22));
  const y = top > 28 ? top - 8 : Math.min(bottom + 24, stage.size[1] - 8);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4, fillStyle: "#7a2e00" });
  pen.strokeText(name, x, y);
  pen.fillText(name, x, y);
}

function drawSeen(moment) {
  const pen = byId("seen").getContext("2d");
  if (video || background) pen.drawImage(video || background, 0, 0);
  if (!video) drawThings(pen, moment);
  for (const thing of byId("tracks")?.checked ? stage.things : []) {
    mark(pen, thing.seen, [2, 5]);
    posed(pen, thing.seen[moment], () => mark(pen, [...thing.outline, thing.outline[0]], []));
  }
  for (const zone of [...stage.zones, ...(state.zone ? [state.zone] : [])]) drawZone(pen, zone);
  const early = state.time < times[0] - 0.1 ? "(the excerpt starts later)" : "";
  const note = state.time > times[stage.filmed - 1] + 0.1 ? "(the clip has ended)" : early;
  byId("seen-note").textContent =
    stage.video && !video ? "(this browser cannot play the video)" : note;
}

function drawOther(moment) {
  const pen = byId("other").getContext("2d");
  const branch = stage.branches[state.branch];
  pen.drawImage(background, 0, 0);
  for (const path of branch.spread) trace(pen, path, "#88888826", 1.5);
  for (const zone of stage.zones) drawZone(pen, zone);
  pen.globalAlpha = 0.6;
  for (const { seen, outline } of branch.without.map((body) => stage.things[body])) {
    posed(pen, seen[moment], () => mark(pen, [...outline, outline[0]], [5, 4]));
  }
  pen.globalAlpha = 1;
  drawThings(pen, moment, branch.paths);
}

// A seek may end before its frame can be drawn, so this waits until the frame is handed over. One
// that comes after the wait is given up is drawn then.
let shownFrame = null;
function showFrame(index) {
  if (index === shownFrame) return;
  shownFrame = index;
  return new Promise((resolve) => {
    let isLate = false;
    const giveUp = () => {
      isLate = true;
      resolve();
    };
    const check = (_, { mediaTime }) => {
      if (index !== shownFrame) return;
      if (Math.round(mediaTime * stage.rate) !== index) video.requestVideoFrameCallback(check);
      else if (isLate) redraw();
      else resolve();
    };
    video.requestVideoFrameCallback?.(check);
    video.onseeked = () => setTimeout(giveUp, video.requestVideoFrameCallback ? PATIENCE : 0);
    video.currentTime = (index + 0.5) / stage.rate;
  });
}

// Both panels are drawn in one step, once the video has its frame, so neither can run ahead.
let busy = false;
let stale = false;
async function redraw() {
  stale = true;
  if (busy || !stage) return;
  busy = true;
  while (stale) {
    stale = false;
    const moment = momentAt(state.time);
    if (video) await showFrame(Math.min(moment, stage.filmed - 1));
    drawSeen(moment);
    if (byId("other")) drawOther(moment);
    for (const canvas of all("canvas")) canvas.dataset.time = times[moment];
  }
  busy = false;
}

// Time

function seek(time) {
  state.time = Math.min(Math.max(time, data.start), data.end);
  const text = `${state.time.toFixed(2)} s`;
  const share = (state.time - data.start) / (data.end - data.start);
  byId("scrubber").value = state.time;
  byId("scrubber").setAttribute("aria-valuetext", text);
  byId("clock").textContent = text;
  byId("playhead")?.style.setProperty("transform", `translateX(${100 * share}%)`);
  redraw();
}

let tick = 0;
function play(playing) {
  state.playing = playing;
  byId("play").textContent = playing ? "Pause" : "Play";
  cancelAnimationFrame(tick);
  if (!playing) return;
  if (state.time >= data.end - 0.01) seek(data.start);
  let before = null;
  tick = requestAnimationFrame(function step(now) {
    seek(state.time + (now - (before ?? now)) / 1000);
    before = now;
    if (state.time >= data.end) play(false);
    else tick = requestAnimationFrame(step);
  });
}

function goTo(time) {
  play(false);
  seek(time);
}

function stepBy(key) {
  const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[key.key];
  if (!way) return;
  key.preventDefault();
  const next = state.time >= times[0] ? times[momentAt(state.time) + way] : undefined;
  goTo(next ?? state.time + (way * (data.end - data.start)) / 200);
}

// Events and causes

const markers = all("[data-event]");
const markersOf = (id) => markers.filter((marker) => Number(marker.dataset.event) === id);
let chain = [];

function drawLinks() {
  if (!document.querySelector(".objects")) return;
  const frame = document.querySelector(".overlay").getBoundingClientRect();
  const middle = (marker) => {
    const { x, y, width, height } = marker.getBoundingClientRect();
    return `${x + width / 2 - frame.x} ${y + height / 2 - frame.y}`;
  };
  const lines = chain.flatMap((id, at) => {
    const ours = markersOf(id);
    const next = markersOf(chain[at + 1]);
    const onward = ours.flatMap((one) =>
      next.filter((other) => other.parentNode === one.parentNode).map((other) => [one, other]),
    );
    return [ours, ...onward].filter((pair) => pair.length === 2);
  });
  byId("links").setAttribute("d", lines.map((pair) => `M${pair.map(middle).join("L")}`).join(""));
}

function highlight(ids, lost) {
  chain = ids.filter((id) => id in data.events);
  for (const marker of markers) {
    const id = Number(marker.dataset.event);
    const step = chain.indexOf(id) + 1;
    marker.classList.toggle("chained", step > 0);
    marker.classList.toggle("target", id === data.target);
    const sign = id === data.target ? "★" : step || (lost.includes(id) ? "×" : "");
    marker.querySelector(".badge").textContent = sign;
  }
  const steps = chain.map((id, at) => {
    const item = make("li", "");
    item.append(
      make(
        "button",
        `${id === data.target ? "★" : `${at + 1}.`} ${data.events[id][1]}${data.events[id][2] ? " (prevented)" : ""}`,
        () => pick(id),
      ),
    );
    return item;
  });
  byId("chain")?.replaceChildren(...steps);
  drawLinks();
}

function choose(choice) {
  const isReplay = choice.branch !== null;
  if (isReplay) {
    state.branch = choice.branch;
    [byId("other-title").textContent, byId("ending").textContent] = data.titles[choice.branch];
  }
  for (const button of all("[data-choice]")) {
    const own = data.choices[button.dataset.choice];
    button.setAttribute("aria-pressed", own.branch === choice.branch && own.event === choice.event);
  }
  highlight(choice.chain, isReplay ? stage.branches[choice.branch].lost : []);
}

function follow(choice) {
  choose(choice);
  if (choice.branch === null) return pick(choice.event);
  watchFrom(data.events[choice.chain[0]]?.[0] ?? data.start);
}

function watchFrom(time) {
  byId("player").scrollIntoView({ block: "nearest" });
  seek(time - LEAD);
  play(!matchMedia("(prefers-reduced-motion)").matches);
}

function makeCurrent(marker) {
  for (const each of all(".event[tabindex='0']")) each.tabIndex = -1;
  marker.tabIndex = 0;
  const box = byId("timeline");
  const offset = marker.getBoundingClientRect().top - box.getBoundingClientRect().top;
  if (offset < 0 || offset > box.clientHeight - 30) box.scrollTop += offset - box.clientHeight / 2;
}

function pick(id) {
  if (!(id in data.events)) return;
  const [start, text, prevented] = data.events[id];
  const causes = data.causes[id];
  goTo(start);
  for (const marker of all("[aria-current]")) marker.removeAttribute("aria-current");
  for (const marker of markersOf(id)) marker.setAttribute("aria-current", "true");
  if (!document.activeElement.dataset.event) makeCurrent(markersOf(id)[0]);
  const when = `${start.toFixed(2)} s`;
  const none = causes
    ? "No cause was found."
    : `For its causes, run butfor why with --target ${id}.`;
  const ending = causes?.length ? "Its causes:" : data.asks ? none : "";
  const line = make(
    "p",
    prevented
      ? ` did not happen. It would have at ${when}, but was prevented. `
      : ` at ${when}. ${ending} `,
  );
  line.prepend(make("b", text.replace(/\.$/, "")));
  if (stage) line.append(make("button", "Watch", () => watchFrom(start)));
  const list = make("ul", "");
  list.className = "choices";
  for (const cause of causes ?? []) {
    const button = make("button", "", () => follow(cause));
    button.className = "choice";
    button.append(make("b", cause.title), " ", make("span", cause.detail));
    list.appendChild(make("li", "")).append(button);
  }
  const hadFocus = byId("picked").contains(document.activeElement);
  byId("picked").replaceChildren(line, list);
  if (hadFocus) markersOf(id)[0].focus({ preventScroll: true });
}

function moveAmongEvents(key) {
  const at = markers.indexOf(key.target);
  const places = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1 };
  const next = markers[{ ...places, Home: 0, End: markers.length - 1 }[key.key]];
  if (!next) return;
  key.preventDefault();
  makeCurrent(next);
  next.focus();
}

// Zones

const quoted = (word) => (/^[\w=,.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function readZone() {
  const corners = all(".corner").map((field) => field.valueAsNumber);
  const name = byId("zone-name").value.trim() || "zone";
  const pixels = corners.map((value, at) => (value - stage.origin[at % 2]) * stage.scale);
  state.zone = corners.every(Number.isFinite) ? [name, ...pixels] : null;
  byId("zone-option").textContent = state.zone ? `--zone ${quoted(`${name}=${corners}`)}` : "";
  redraw();
}

function offerZones(canvas) {
  const digits = Math.max(0, Math.ceil(Math.log10(stage.scale)));
  const pointOf = (pointer) => {
    const box = canvas.getBoundingClientRect();
    const shares = [(pointer.clientX - box.x) / box.width, (pointer.clientY - box.y) / box.height];
    return shares.map((share, axis) => {
      const pixel = Math.min(Math.max(share, 0), 1) * stage.size[axis];
      return Number((stage.origin[axis] + pixel / stage.scale).toFixed(digits));
    });
  };
  let first = null;
  canvas.addEventListener("pointerdown", (pointer) => {
    first = byId("zone").open ? pointOf(pointer) : null;
    canvas.setPointerCapture(pointer.pointerId);
  });
  canvas.addEventListener("pointermove", (pointer) => {
    if (!first || !pointer.buttons) return;
    const last = pointOf(pointer);
    all(".corner").forEach((field, at) => {
      field.value = (at < 2 ? Math.min : Math.max)(first[at % 2], last[at % 2]);
    });
    readZone();
  });
  const arm = () => canvas.classList.toggle("drawing", byId("zone").open);
  byId("zone").addEventListener("toggle", arm);
  byId("zone").addEventListener("input", readZone);
  arm();
}

async function copy(button) {
  const source = byId(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => button.replaceChildren("Copy"), 1500);
}

// The start

for (const button of all("[data-copy]")) button.addEventListener("click", () => copy(button));
if (byId("zone")) offerZones(byId("seen"));
if (byId("player")) {
  byId("play").addEventListener("click", () => play(!state.playing));
  byId("scrubber").addEventListener("input", (input) => goTo(input.target.valueAsNumber));
  byId("scrubber").addEventListener("keydown", stepBy);
  byId("tracks")?.addEventListener("change", redraw);
  byId("timeline")?.addEventListener("keydown", moveAmongEvents);
  for (const each of markers)
    each.addEventListener("click", () => pick(Number(each.dataset.event)));
  for (const button of all("[data-choice]")) {
    button.addEventListener("click", () => follow(data.choices[button.dataset.choice]));
  }
  addEventListener("resize", drawLinks);
  const usable = data.choices.find((choice) => choice.branch !== null || choice.event !== null);
  choose(
    (data.target || data.titles.length ? usable : null) ?? {
      branch: data.titles.length ? 0 : null,
      event: null,
      chain: [],
    },
  );
  if (markers.length) makeCurrent(markersOf(data.target)[0] ?? markers[0]);
  seek(data.opening ?? data.start);
}
document.body.dataset.ready = "true";
