// How the image is shown: its bands and contrast, and the classes as a tint or as outlines.

import { byId, onPress, press } from "./dom.js";
import { state, update, watch } from "./state.js";

const STYLES = ["tint", "outline", "none"];

const form = byId("display");

export function nextStyle() {
  update({ style: STYLES[(STYLES.indexOf(state.style) + 1) % STYLES.length] });
}

function read() {
  const { tint, black, white, bands } = form.elements;
  const levels = { black: black.value, white: white.value };
  const numbers = (bands.value.match(/\d+/g) ?? []).map(Number);
  const fit = numbers.every((number) => number >= 1 && number <= state.image?.bands);
  bands.setCustomValidity(fit ? "" : "There is no such band.");
  if (bands.checkValidity()) levels.bands = numbers.map((number) => number - 1).join();
  update({ tint: Number(tint.value), levels: { bands: "", ...levels } });
}

form.oninput = read;
form.onreset = () => setTimeout(read);
form.onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
};
onPress("style", (style) => update({ style }));
watch(["style", "run"], () => press("style", state.style));
watch(["image"], () => {
  if (!state.image) return;
  const count = state.image.bands;
  byId("bands").hidden = count === 1;
  form.elements.bands.placeholder = `Such as ${count} or ${count >= 3 ? "3 2 1" : "2 1 1"}`;
  form.elements.bands.title = `One band, or three for red, green and blue, from 1 to ${count}`;
  read();
});
