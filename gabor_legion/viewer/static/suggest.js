// Typical spots from the whole folder. Naming one makes a small mark there.

import { Latest, edit, getJson } from "./api.js";
import { onChoice } from "./classes.js";
import { byId } from "./dom.js";
import { answer, ask } from "./quiz.js";
import { classes, state, watch } from "./state.js";

const SPOTS_PER_CLASS = 16;
const TASK =
  "Name the class at the cross with its key, and skip a spot that you are not sure of. Each answer is saved as a mark.";

const field = byId("find-spots").elements.count;
let count = 0;

const spots = new Latest((query, signal) => getJson("spots", query, signal), show);

function show() {
  // While answers are on their way, the page knows more than the list that it was sent.
  if (state.mode !== "suggest" || (spots.value && (state.unsaved || spots.busy))) return;
  ask({
    task: spots.value ? TASK : spots.error || "Looking through the folder for typical spots…",
    points: spots.value ?? [],
    save: ({ image, row, column }, name) =>
      edit("spot", { image, row, column, name: name || null }),
    colour: (name) => classes().find((each) => each.name === name)?.colour,
  });
}

function refresh() {
  if (state.mode !== "suggest") return spots.clear();
  if (!count && (state.image || state.imageError || state.status.names.length)) {
    field.value = count = Math.min(SPOTS_PER_CLASS * Math.max(classes().length, 2), field.max);
  }
  if (count && !state.unsaved) spots.want({ count, revision: state.status.revision });
  show();
}

byId("find-spots").onsubmit = (event) => {
  event.preventDefault();
  count = field.valueAsNumber;
  document.activeElement.blur();
  spots.clear();
  refresh();
};
onChoice(({ name }) => state.mode === "suggest" && answer(name));
watch(["mode", "status", "unsaved", "image", "imageError"], refresh);
