// The check points. The server does not send their mapped classes, so nothing can sway an answer.

import { Latest, change, get, getJson } from "./api.js";
import { byId, complain, keyOf, showChoices } from "./dom.js";
import { answer, ask } from "./quiz.js";
import { state, watch } from "./state.js";

const TASK =
  "Give the true class of the pixel at the cross with its key. The mapped class is hidden, and the answers never teach the classifier.";
const NO_POINTS =
  "Draw some points and give each its true class. That corrects the shares, and gives them error bars.";
const PENDING = " Your latest corrections are not applied yet: the points check the saved result.";

const points = new Latest((query, signal) => getJson("points", query, signal), show);

/** The first answer is for a point off the specimen, and the last for none of the classes. */
function choices(answers) {
  const colour = (name, k) =>
    (state.status.names[k - 1] === name && state.status.colours[k]) || state.run.palette[k];
  const named = answers
    .slice(1, -1)
    .map((name, index) => ({ name, key: keyOf(index + 1), colour: colour(name, index + 1) }));
  return [
    ...named,
    { name: answers.at(-1), key: "x", note: "no such class" },
    { name: answers[0], key: "0", note: "off the specimen" },
  ];
}

function show() {
  if (state.mode !== "check" || (points.value && (state.unsaved || points.busy))) return;
  const listed = points.value ? choices(points.value.answers) : [];
  const drawn = points.value?.points ?? [];
  showChoices(byId("answers"), listed, ({ name }) => answer(name));
  byId("open-figures").disabled = !drawn.some((point) => point.answer);
  ask({
    task: points.value
      ? (drawn.length ? TASK : NO_POINTS) + (state.status.pending ? PENDING : "")
      : points.error,
    points: drawn,
    save: ({ image, row, column }, truth) => change("answer", { image, row, column, truth }),
    colour: (name) => listed.find((each) => each.name === name)?.colour,
  });
}

function refresh() {
  if (state.mode !== "check") return points.clear();
  if (!state.unsaved)
    points.want({ generation: state.status.generation, checked: state.status.checked });
  show();
}

byId("draw").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
  change("draw", { count: event.target.elements.count.valueAsNumber });
};
byId("open-figures").onclick = async () => {
  try {
    await change("report");
    // This is the report's own section, in which the server has escaped every name.
    byId("figures").firstElementChild.innerHTML = await (await get("figures")).text();
    byId("figures").showModal();
  } catch (error) {
    complain(error);
  }
};
watch(["mode", "status", "unsaved"], refresh);
