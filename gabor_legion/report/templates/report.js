const byId = (id) => document.getElementById(id);
const collator = new Intl.Collator(undefined, { numeric: true });
const cards = [...byId("gallery").children].map((node) => ({
  node,
  name: node.querySelector("h3").textContent,
}));
cards.sort((a, b) => collator.compare(a.name, b.name));
let shown = cards;
let viewed = 0;

function arrange() {
  const key = byId("sort").value;
  const wanted = byId("search").value.toLowerCase();
  shown = cards.filter((card) => card.name.toLowerCase().includes(wanted));
  for (const card of shown) card.value = Number(card.node.dataset[key] ?? 0);
  shown.sort((a, b) => b.value - a.value);
  if (byId("reverse").checked) shown.reverse();
  byId("gallery").replaceChildren(...shown.map((card) => card.node));
  byId("count").textContent = wanted ? `${shown.length} of ${cards.length}` : "";
}

function view(index) {
  viewed = (index + shown.length) % shown.length;
  const card = shown[viewed].node.cloneNode(true);
  card.querySelector(".picture").disabled = true;
  byId("viewed").replaceChildren(card);
  if (!byId("viewer").open) byId("viewer").showModal();
}

for (const id of ["search", "sort", "reverse"]) {
  byId(id).addEventListener(id === "search" ? "input" : "change", arrange);
}

const sliders = document.querySelectorAll("input[type=range]");
for (const slider of sliders) {
  slider.addEventListener("input", () => {
    for (const other of sliders) other.value = slider.value;
    document.body.style.setProperty("--overlay", slider.value / 100);
  });
}

byId("gallery").addEventListener("click", ({ target }) => {
  const card = target.closest(".picture")?.parentNode;
  if (card) view(shown.findIndex(({ node }) => node === card));
});
byId("viewer").addEventListener("click", ({ target }) => {
  if (target.dataset.step) view(viewed + Number(target.dataset.step));
});
byId("viewer").addEventListener("keydown", ({ key, target }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && target.type !== "range") view(viewed + step);
});

arrange();
