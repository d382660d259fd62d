// The image in view: its pixels, classes and marks, fetched for the part that the camera shows.

import { Latest, get } from "./api.js";
import { byId, onPress, say } from "./dom.js";
import { Camera } from "./shared/camera.js";
import { colourOf, state, watch } from "./state.js";
import { drawNumbers } from "./tint.js";

const GRID = 128; // Fetched windows start at multiples of this many of their own pixels.
const MARK_OPACITY = 0.9;

const stage = byId("stage");
const painters = [];
let frame = null;
let shown = "";
let whole = null; // The first, coarse picture, which fills in while a finer one is on its way.
let cover = null; // Drawn in place of the classes: {patch, colour(number), opacity(number)}.

export const drags = (event) => state.tool === "move" || event.button !== 0 || event.shiftKey;
export const camera = new Camera(stage, refresh, drags);

async function loadPicture(query, signal) {
  return createImageBitmap(await (await get("pixels", query, signal)).blob());
}

const loadNumbers = (route) => async (query, signal) =>
  new Uint16Array(await (await get(route, query, signal)).arrayBuffer());

const pixels = new Latest(loadPicture, redraw);
export const classMap = new Latest(loadNumbers("classes"), redraw);
export const marks = new Latest(loadNumbers("marks"), redraw);

/** `paint` is called with every frame, after the image has been drawn. */
export function onDraw(paint) {
  painters.push(paint);
}

export function coverWith(layer) {
  cover = layer;
  redraw();
}

/** The part of the image to fetch, or the one that is held if that still covers the stage. */
export function visibleWindow(held) {
  const [height, width] = state.image.shape;
  const density = camera.scale * Math.min(devicePixelRatio, 1.5);
  const step = 2 ** Math.max(Math.round(-Math.log2(density)), 0);
  const [left, top] = camera.toImage([0, 0]).map((at) => Math.max(at, 0));
  const [x, y] = camera.toImage([stage.clientWidth, stage.clientHeight]);
  const [right, bottom] = [Math.min(x, width), Math.min(y, height)];
  if (
    held?.step === step &&
    held.left <= left &&
    held.top <= top &&
    held.right >= right &&
    held.bottom >= bottom
  ) {
    return {
      image: held.image,
      top: held.top,
      left: held.left,
      bottom: held.bottom,
      right: held.right,
      step,
    };
  }
  const grid = GRID * step;
  const down = (at, length) => Math.floor(Math.min(at, length - 1) / grid) * grid;
  const up = (at, length) => Math.min((Math.floor(at / grid) + 1) * grid, length);
  return {
    image: state.image.name,
    top: down(top, height),
    left: down(left, width),
    bottom: up(bottom, height),
    right: up(right, width),
    step,
  };
}

function refresh() {
  if (state.image && state.mode === "correct") {
    const { revision, generation, pending } = state.status;
    pixels.want({ ...visibleWindow(pixels.query), ...state.levels });
    marks.want({ ...visibleWindow(marks.query), revision });
    // After a stroke only what is visible is worth waiting for, however much was held before.
    const held = pending && classMap.query?.revision !== revision ? null : classMap.query;
    classMap.want({ ...visibleWindow(held), generation, revision, pending });
  }
  redraw();
}

export function redraw() {
  stage.setAttribute("aria-busy", true);
  frame ??= requestAnimationFrame(() => {
    frame = null;
    if (!state.status || !stage.clientWidth || !stage.clientHeight) return;
    drawPixels();
    drawClasses();
    describe();
    for (const paint of painters) paint();
  });
}

/** The canvas's context, cleared, and set to draw in the image's own coordinates. */
export function imageContext(canvas) {
  canvas.width = Math.round(stage.clientWidth * devicePixelRatio);
  canvas.height = Math.round(stage.clientHeight * devicePixelRatio);
  canvas.style.width = `${stage.clientWidth}px`;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.transform(camera.scale, 0, 0, camera.scale, camera.x, camera.y);
  return context;
}

function drawPixels() {
  const context = imageContext(byId("pixels"));
  const patch = patchOf(pixels);
  if (
    patch &&
    patch.right - patch.left === state.image.shape[1] &&
    patch.bottom - patch.top === state.image.shape[0]
  ) {
    whole = patch;
  }
  for (const { values, left, top, right, bottom, step } of new Set(
    [whole, patch].filter(Boolean),
  )) {
    context.imageSmoothingEnabled = camera.scale * step < 1.5;
    context.imageSmoothingQuality = "high";
    const size = [right - left, bottom - top];
    context.drawImage(values, 0, 0, size[0] / step, size[1] / step, left, top, ...size);
  }
}

function drawClasses() {
  const outline = state.style === "outline";
  const layers = [
    {
      patch: patchOf(classMap),
      colour: colourOf,
      opacity: () => (outline ? 1 : state.tint),
      outline,
    },
    { patch: patchOf(marks), colour: colourOf, opacity: () => MARK_OPACITY, rim: true },
  ];
  const wanted = cover ? [cover] : state.style === "none" ? [] : layers;
  drawNumbers(
    byId("tint"),
    camera,
    wanted.filter(({ patch }) => patch),
  );
}

export const patchOf = ({ query, value }) => value && { ...query, values: value };

function describe() {
  byId("zoom").textContent = `${(100 * camera.scale).toFixed(camera.scale < 0.1 ? 1 : 0)}%`;
  say(
    byId("note"),
    state.status.problem || pixels.error || classMap.error || state.imageError || "",
  );
  const settled = state.status.pending ? "Preview of Apply" : "Saved result";
  const busy = classMap.busy || state.unsaved > 0 || !(state.image || state.imageError);
  say(
    byId("showing"),
    busy ? (state.status.pending || state.unsaved ? "Learning…" : "Loading…") : settled,
  );
  stage.setAttribute("aria-busy", busy || pixels.busy || marks.busy);
}

watch(["image"], () => {
  const identity = state.image ? `${state.image.shape} ${state.image.name}` : "";
  if (identity !== shown) {
    for (const layer of [pixels, classMap, marks]) layer.clear();
    [shown, whole] = [identity, null];
    if (state.image) camera.show(state.image.shape[1], state.image.shape[0]);
  }
  refresh();
});
watch(["status", "levels", "mode"], refresh);
watch(["style", "tint", "unsaved", "imageError"], redraw);
onPress("camera", (key) => camera.press({ key }));
