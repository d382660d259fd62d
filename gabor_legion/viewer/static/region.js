// What lies under the pointer: the pixel's values and class, and its region's row of regions.csv.

import { Latest, getJson } from "./api.js";
import { byId, make, say } from "./dom.js";
import { camera, classMap, onDraw, patchOf } from "./stage.js";
import { classes, state, watch } from "./state.js";
import { numberAt } from "./tint.js";

const MOST_VALUES = 6;
const LENGTHS = ["centroid", "box", "perimeter", "wavelength", "equivalent_diameter"];

const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }).format;
const shorten = (value) =>
  value === null
    ? "none"
    : Math.abs(value) >= 1e4
      ? Math.round(value).toLocaleString("en")
      : format(value);
const list = (values) =>
  values.slice(0, MOST_VALUES).map(shorten).join("; ") + (values.length > MOST_VALUES ? " …" : "");

/** The pixel that was last pointed at, as {row, column}. */
export let pointed = null;

const pixel = new Latest((query, signal) => getJson("pixel", query, signal), show);

export function pointAt(place) {
  const [column, row] = camera.toImage(place).map(Math.floor);
  const [height, width] = state.image?.shape ?? [0, 0];
  if (row < 0 || row >= height || column < 0 || column >= width) return;
  pointed = { row, column };
  pixel.want({ image: state.image.name, ...pointed, generation: state.run.generation });
}

/** Columns that go together, such as centroid_x and centroid_y, share a line. */
function grouped(columns) {
  const lines = new Map();
  for (const [key, value] of Object.entries(columns)) {
    const heading = key.replace(/_(x|y|width|height|\d+)$/, "");
    lines.set(heading, [...(lines.get(heading) ?? []), value]);
  }
  return lines;
}

function unitOf(heading, unit) {
  if (heading === "area") return ` ${unit}²`;
  if (heading === "orientation") return "°";
  return LENGTHS.includes(heading) ? ` ${unit}` : "";
}

function show() {
  const { values = [], region = {}, unit } = pixel.value ?? {};
  const { row, column } = pixel.query ?? {};
  const k = pixel.value && classMap.value && numberAt(patchOf(classMap), row, column);
  const parts = [
    `row ${row}, column ${column}`,
    values.length ? `value ${list(values)}` : "no data",
    k && (classes()[k - 1]?.name ?? "unknown"),
  ];
  byId("pointed").textContent = pixel.value ? parts.filter(Boolean).join(" · ") : "";

  // The saved regions are not those of a preview.
  const { label, ...measures } = state.status.pending ? {} : region;
  byId("region-title").textContent = label ? `Region ${label}` : "Region";
  const lines = [...grouped(measures)].map(([heading, numbers]) => {
    const text = list(numbers) + (numbers.includes(null) ? "" : unitOf(heading, unit));
    return make("div", {}, make("dt", {}, heading.replaceAll("_", " ")), make("dd", {}, text));
  });
  byId("region").replaceChildren(...lines);
  const hint = state.status.pending
    ? "Apply measures the new regions."
    : "Point at a region for its row of regions.csv.";
  say(byId("no-region"), label ? "" : hint);
}

// A click holds the region until the pointer has left the image, so that it can reach the row.
let isHeld = false;
let pressedAt = [0, 0];
byId("stage").addEventListener(
  "pointerdown",
  (event) => (pressedAt = [event.clientX, event.clientY]),
);
byId("stage").addEventListener("pointermove", (event) => {
  if (!isHeld && !event.buttons) pointAt(camera.place(event));
});
byId("stage").addEventListener("click", (event) => {
  pointAt(camera.place(event));
  isHeld =
    state.tool === "move" &&
    Math.hypot(event.clientX - pressedAt[0], event.clientY - pressedAt[1]) < 4;
});
byId("stage").addEventListener("pointerenter", () => (isHeld = false));
watch(["name"], () => {
  pixel.clear();
  pointed = null;
});
onDraw(show);
