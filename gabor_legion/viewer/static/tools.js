// The brush, the eraser and the click on a region. A stroke is drawn here at once, and gives way to
// the server's marks when those hold it.

import { edit } from "./api.js";
import { byId, complain, onPress, press } from "./dom.js";
import { camera, drags, imageContext, marks, onDraw, redraw } from "./stage.js";
import { chosenClass, state, update, watch } from "./state.js";

const WIDTHS = [1, 2, 3, 5, 8, 12, 18, 28, 40, 64, 100, 160, 256];
const MOST_POINTS = 5000;
const ERASER_COLOUR = "#ffffff";

const stage = byId("stage");
let strokes = [];
let drawing = null;

const width = () => WIDTHS[byId("size").value];
const paints = () => state.tool === "brush" || state.tool === "eraser";

/** The point's place in the image. A thin brush goes through pixels' centres, lest it miss them. */
function pointAt(place) {
  const point = camera.toImage(place);
  return point.map((at) => (width() < 3 ? Math.floor(at) + 0.5 : Math.round(at * 10) / 10));
}

function begin(place, pointer) {
  if (!state.image) return;
  const chosen = chosenClass();
  if (state.tool !== "eraser" && !chosen) return complain(new Error("Add a class first."));
  if (state.tool === "fill") {
    const [column, row] = camera.toImage(place).map(Math.floor);
    drawing = { pointer, fill: { name: chosen.name, row, column } };
  } else if (paints()) {
    const { name, colour } =
      state.tool === "brush" ? chosen : { name: null, colour: ERASER_COLOUR };
    drawing = {
      pointer,
      image: state.image.name,
      name,
      colour,
      radius: width() / 2,
      path: [pointAt(place)],
    };
    strokes.push(drawing);
    redraw();
  }
}

async function finish() {
  const done = drawing;
  drawing = null;
  if (done?.fill && done.fill.row >= 0 && done.fill.column >= 0) edit("fill", done.fill);
  if (!done?.path) return;
  const { image, name, radius, path } = done;
  done.revision = (await edit("stroke", { viewed: image, name, radius, path }))?.revision ?? 0;
  redraw();
}

function abandon() {
  strokes = strokes.filter((stroke) => stroke !== drawing);
  drawing = null;
  redraw();
}

export function useAtCentre() {
  begin(camera.centre);
  finish();
}

export function resizeBrush(steps) {
  byId("size").stepUp(steps);
  redraw();
}

stage.addEventListener("pointerdown", (event) => {
  // A second finger means a pinch, and what the first has drawn was not meant.
  if (!event.isPrimary) abandon();
  else if (!drags(event)) begin(camera.place(event), event.pointerId);
});
stage.addEventListener("pointermove", (event) => {
  const [left, top] = camera.place(event);
  Object.assign(byId("brush").style, { left: `${left}px`, top: `${top}px` });
  byId("brush").hidden = !paints() || event.pointerType === "touch";
  if (drawing?.pointer !== event.pointerId || !drawing.path) return;
  drawing.path.push(pointAt([left, top]));
  if (drawing.path.length >= MOST_POINTS) {
    finish();
    begin([left, top], event.pointerId);
  }
  drawStrokes();
});
stage.addEventListener("pointerup", finish);
stage.addEventListener("pointercancel", abandon);
stage.addEventListener("pointerleave", () => (byId("brush").hidden = true));
stage.addEventListener("contextmenu", (event) => event.preventDefault());

function drawStrokes() {
  strokes = strokes.filter(({ revision }) => !(revision <= marks.query?.revision));
  const context = imageContext(byId("strokes"));
  context.lineCap = context.lineJoin = "round";
  for (const { path, colour, radius } of strokes.filter(
    ({ image }) => image === state.image?.name,
  )) {
    context.beginPath();
    context.moveTo(path[0][0] - 0.01, path[0][1]);
    for (const point of path) context.lineTo(...point);
    context.lineWidth = Math.max(2 * radius, 1 / camera.scale);
    context.strokeStyle = colour;
    context.stroke();
  }
}

onDraw(() => {
  drawStrokes();
  byId("size-shown").textContent = `${width()} px`;
  byId("brush").style.width = byId("brush").style.height = `${width() * camera.scale}px`;
});
byId("size").oninput = redraw;
onPress("tool", (tool) => update({ tool }));
watch(["tool", "run"], () => {
  press("tool", state.tool);
  stage.dataset.using = state.tool;
  byId("brush").hidden = true;
});
