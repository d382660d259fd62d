// The folder's images, to filter, sort and step through.

import { Latest, address, getJson } from "./api.js";
import { byId, make } from "./dom.js";
import { byName, matches } from "./shared/names.js";
import { state, update, watch } from "./state.js";

let rows = [];
let shown = [];

const opened = new Latest(
  (query, signal) => getJson("image", query, signal),
  () => update({ image: opened.value, imageError: opened.error }),
);

function build() {
  const { images, generation } = state.run;
  rows = images.map(({ name, doubt, pictured }) => {
    const src = pictured ? address("thumbnail", { image: name, generation }) : "icon.svg";
    const note = make("span", { className: "quiet" });
    const parts = [make("img", { loading: "lazy", alt: "", src }), make("b", {}, name), note];
    const button = make("button", { title: name, onclick: () => update({ name }) }, ...parts);
    return { name, doubt, note, button, item: make("li", {}, button) };
  });
  rows.sort((a, b) => byName(a.name, b.name));
  arrange();
  if (!rows.some(({ name }) => name === state.name)) update({ name: rows[0].name });
}

function arrange() {
  shown = rows.filter(({ name }) => matches(name, byId("search").value));
  if (byId("sort").value === "doubt") shown.sort((a, b) => b.doubt - a.doubt);
  byId("image-list").replaceChildren(...shown.map(({ item }) => item));
  annotate();
}

function annotate() {
  const marked = new Set(state.status.marked);
  for (const { name, doubt, note, button } of rows) {
    const notes = [doubt !== null && `doubt ${doubt.toFixed(2)}`, marked.has(name) && "marked"];
    note.textContent = notes.filter(Boolean).join(" · ");
    button.setAttribute("aria-current", name === state.name);
  }
}

function open() {
  if (opened.query?.image !== state.name) opened.clear();
  opened.want({ image: state.name, generation: state.run.generation });
  if (state.image?.name !== state.name) update({ image: null, imageError: "" });
  byId("name").textContent = state.name;
  // Only the list is scrolled: on a phone it lies far below the image.
  const [list, row] = [byId("image-list"), shown.find(({ name }) => name === state.name)];
  if (!row) return;
  const [outer, inner] = [list, row.item].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}

function step(by) {
  const index = shown.findIndex(({ name }) => name === state.name);
  if (shown.length) update({ name: shown.at((index + by) % shown.length).name });
}

byId("search").oninput = byId("sort").oninput = arrange;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
watch(["run"], build);
watch(["run", "name"], open);
watch(["status", "name"], annotate);
