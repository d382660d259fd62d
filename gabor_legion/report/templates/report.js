// The gallery and the enlarged view. camera.js and names.js come before this in the same script.

const byId = (id) => document.getElementById(id);
const [gallery, dialog, stage] = ["gallery", "enlarged", "stage"].map(byId);
const cards = [...gallery.children].map((node) => ({
  node,
  name: node.querySelector("h3").textContent,
}));
cards.sort((a, b) => byName(a.name, b.name));
let shown = cards;
let viewed = 0;

// The choices are kept in the browser's history, so that Back returns to the same gallery.
const choices = { search: "", sort: "name", reverse: false, fade: 100, ...history.state };

function choose(changes) {
  Object.assign(choices, changes);
  byId("search").value = choices.search;
  byId("sort").value = choices.sort;
  byId("reverse").checked = choices.reverse;
  for (const slider of document.querySelectorAll(".fade input")) slider.value = choices.fade;
  document.body.style.setProperty("--overlay", choices.fade / 100);
}

function remember() {
  history.replaceState(choices, "");
}

function arrange() {
  shown = cards.filter((card) => matches(card.name, choices.search));
  for (const card of shown) card.value = Number(card.node.dataset[choices.sort] ?? 0);
  shown.sort((a, b) => b.value - a.value);
  if (choices.reverse) shown.reverse();
  gallery.replaceChildren(...shown.map((card) => card.node));
  byId("count").textContent = choices.search ? `${shown.length} of ${cards.length}` : "";
}

for (const id of ["search", "sort", "reverse"]) {
  byId(id).addEventListener("input", ({ target }) => {
    choose({ [id]: id === "reverse" ? target.checked : target.value });
    arrange();
    remember();
  });
}
for (const slider of document.querySelectorAll(".fade input")) {
  slider.addEventListener("input", () => choose({ fade: slider.value }));
  slider.addEventListener("change", remember);
}

const camera = new Camera(stage, () => {
  const { x, y, scale } = camera;
  byId("layers").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  byId("layers").classList.toggle("close", scale > 1.5);
  byId("zoom").textContent = `${Math.round(100 * scale)}%`;
});

function enlarge(index) {
  viewed = (index + shown.length) % shown.length;
  const { node } = shown[viewed];
  const { width, height, original, overlay, phases } = node.dataset;
  const about = node.querySelector(".about").cloneNode(true);
  if (phases) {
    const alt = "The oscillators as each region fires";
    about.append(Object.assign(new Image(), { src: phases, alt, className: "phases" }));
  }
  byId("details").replaceChildren(about);

  // The thumbnails stand in for a picture that was not saved.
  const layers = [...node.querySelectorAll(".picture img")].map((thumbnail, layer) => {
    const src = [original, overlay][layer];
    const className = `${thumbnail.className} ${src ? "whole" : "cut"}`;
    return Object.assign(new Image(), {
      src: src ?? thumbnail.src,
      alt: "",
      className,
      draggable: false,
    });
  });
  byId("reduced").hidden = true;
  layers[0].onload = ({ target }) => {
    if (target.isConnected)
      byId("reduced").hidden = target.naturalWidth / (original ? 1 : 2) >= width;
  };
  byId("layers").replaceChildren(...layers);
  byId("layers").style.cssText = `--width: ${width}px; --height: ${height}px`;
  stage.style.setProperty("--wide", width / height);
  byId("place").textContent = `${viewed + 1} of ${shown.length}`;
  if (!dialog.open) dialog.showModal();
  camera.show(Number(width), Number(height));
}

gallery.addEventListener("click", ({ target }) => {
  const card = target.closest(".picture")?.parentNode;
  if (card) enlarge(shown.findIndex(({ node }) => node === card));
});
dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.step) enlarge(viewed + Number(target.dataset.step));
  if (target.dataset.key) camera.press(target.dataset);
});
// On the document, because the focus is lost when the element that has it is replaced.
document.addEventListener("keydown", (event) => {
  if (!dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = event.target.type !== "range" && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (camera.press(event)) event.preventDefault();
  else if (step) enlarge(viewed + step);
});
dialog.addEventListener("close", () => {
  shown[viewed].node.scrollIntoView({ block: "nearest" });
  shown[viewed].node.querySelector(".picture").focus({ preventScroll: true });
});

choose({});
arrange();
