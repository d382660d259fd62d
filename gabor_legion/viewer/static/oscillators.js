// Plays the oscillators of the visible part: each of the largest regions lights up as it fires.

import { getJson } from "./api.js";
import { byId, complain } from "./dom.js";
import { pointed } from "./region.js";
import { coverWith, visibleWindow } from "./stage.js";
import { classes, colourOf, state, watch } from "./state.js";

const FRAME_MILLISECONDS = 650;
const [DARK, DARK_OPACITY, LIT_OPACITY] = ["#10131c", 0.78, 0.6];

const caption = byId("firing");
let playing = null;

export function stopWatching() {
  if (!playing) return;
  playing.request.abort();
  clearInterval(playing.timer);
  playing = null;
  caption.hidden = true;
  byId("watch").setAttribute("aria-pressed", false);
  coverWith(null);
}

async function startWatching() {
  const { signal } = (playing = { request: new AbortController() }).request;
  byId("watch").setAttribute("aria-pressed", true);
  const window = visibleWindow();
  try {
    play(window, await getJson("firing", { ...window, ...pointed }, signal));
  } catch (error) {
    if (signal.aborted) return;
    complain(error);
    stopWatching();
  }
}

/** `map` has 1 for groups that are not followed, and 2 and up for those of `groups`. */
function play(window, { map, groups, count, trace }) {
  const patch = { ...window, values: Uint8Array.from(atob(map), (byte) => byte.charCodeAt(0)) };
  const across = (time) => (200 * time) / trace.times.at(-1);
  const points = trace.times.map((time, index) => `${across(time)},${15 - 4.5 * trace.x[index]}`);
  caption.querySelector("polyline").setAttribute("points", points.join(" "));

  let turn = 0;
  const showNext = () => {
    const { time, x, label, k } = groups[turn++ % groups.length];
    const isActive = (number) => x[number - 2] > 0;
    coverWith({
      patch,
      colour: (number) => (isActive(number) ? colourOf(groups[number - 2].k) : DARK),
      opacity: (number) => (isActive(number) ? LIT_OPACITY : DARK_OPACITY),
    });
    const name = classes()[k - 1]?.name ?? "unknown";
    const among =
      groups.length < count
        ? `${groups.length} of ${count.toLocaleString("en")} are shown`
        : `${count} take turns`;
    caption.firstChild.textContent = `t = ${Math.round(time)}: ${label ? `region ${label}` : "a region"} (${name}) fires · ${among}`;
    for (const end of ["x1", "x2"]) caption.querySelector("line").setAttribute(end, across(time));
    caption.hidden = false;
  };
  showNext();
  playing.timer = setInterval(showNext, FRAME_MILLISECONDS);
}

byId("watch").onclick = () => (playing ? stopWatching() : state.image && startWatching());
watch(["name", "mode", "tool", "unsaved"], stopWatching);
