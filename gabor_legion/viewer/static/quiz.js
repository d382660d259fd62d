// One point after another with its surround, each answered by one key, for Suggest and Check.

import { address } from "./api.js";
import { byId, make } from "./dom.js";
import { state, watch } from "./state.js";

const [NEAR, WIDE] = [32, 160]; // Pixels on each side of the point.

const sheet = byId("sheet");
let quiz = null;
let current = 0;

const surround = ({ image, row, column }, reach) =>
  address("surround", { image, row, column, reach, ...state.levels });
const identity = (points = []) =>
  JSON.stringify(points.map(({ image, row, column }) => [image, row, column]));

/**
 * `points` have an image, a row, a column and an answer, which is "" if there is none.
 * `save(point, answer)` keeps an answer, and `colour(answer)` gives its colour.
 */
export function ask(given) {
  const isNew = identity(given.points) !== identity(quiz?.points);
  quiz = given;
  byId("task").textContent = quiz.task;
  byId("question").hidden = byId("walk").hidden = !quiz.points.length;
  if (isNew) {
    current = Math.max(
      quiz.points.findIndex(({ answer }) => !answer),
      0,
    );
    build();
  }
  show();
}

/** Answer the current point, and go on to the next that has no answer. */
export function answer(text) {
  const point = quiz.points[current];
  if (!point) return;
  point.answer = text;
  quiz.save(point, text);
  const open = quiz.points
    .map((each, index) => (each.answer ? -1 : index))
    .filter((index) => index >= 0);
  if (text) current = open.find((index) => index > current) ?? open[0] ?? current;
  show();
}

function build() {
  const items = quiz.points.map((point, index) => {
    const picture = make("img", {
      loading: "lazy",
      alt: `Point ${index + 1}`,
      src: surround(point, NEAR),
    });
    const properties = { className: "spot", tabIndex: -1, onclick: () => goTo(index) };
    return make(
      "li",
      {},
      make("button", properties, picture, make("i", { className: "cross" }), make("b")),
    );
  });
  sheet.replaceChildren(...items);
}

function goTo(index) {
  current = (index + quiz.points.length) % quiz.points.length;
  show();
}

/** The last point's picture is hidden while the next loads, lest it get the next one's answer. */
function load(picture, src) {
  if (picture.getAttribute("src") === src) return;
  picture.style.visibility = "hidden";
  picture.onload = () => (picture.style.visibility = "");
  picture.src = src;
}

function show() {
  const { points, colour } = quiz;
  if (!points.length) return;
  points.forEach((point, index) => {
    const button = sheet.children[index].firstChild;
    button.setAttribute("aria-current", index === current);
    button.lastChild.textContent = point.answer;
    button.style.setProperty("--class", colour(point.answer) ?? "");
  });
  const point = points[current];
  load(byId("near"), surround(point, NEAR));
  load(byId("wide"), surround(point, WIDE));
  const place = `${current + 1}. ${point.image}, row ${point.row}, column ${point.column}`;
  byId("where").textContent = point.answer ? `${place}: ${point.answer}` : place;
  const done = points.filter((each) => each.answer).length;
  Object.assign(byId("answered"), { max: points.length, value: done });
  byId("tally").textContent = `${done} of ${points.length} answered`;

  const [outer, inner] = [sheet, sheet.children[current]].map((element) =>
    element.getBoundingClientRect(),
  );
  const beyond = (start, end) =>
    Math.min(inner[start] - outer[start] - 5, 0) + Math.max(inner[end] - outer[end] + 5, 0);
  sheet.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

byId("back").onclick = () => goTo(current - 1);
byId("skip").onclick = () => goTo(current + 1);
byId("clear").onclick = () => answer("");
watch(["levels"], () => {
  if (!quiz) return;
  build();
  show();
});
