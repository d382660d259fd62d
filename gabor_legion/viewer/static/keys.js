// The keyboard. Most keys click the visible button that names them in its data-key.

import { stopMerging } from "./classes.js";
import { nextStyle } from "./display.js";
import { all, byId } from "./dom.js";
import { stopWatching } from "./oscillators.js";
import { pointAt } from "./region.js";
import { camera } from "./stage.js";
import { state } from "./state.js";
import { resizeBrush, useAtCentre } from "./tools.js";

const ON_THE_IMAGE = { t: nextStyle, "[": () => resizeBrush(-1), "]": () => resizeBrush(1) };

function isForControl({ target, key }) {
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  if (target.matches("select")) return key.length > 1;
  return target.matches("input:not([type=color])");
}

function click(key) {
  const button = all("[data-key]").find((each) => each.dataset.key === key && each.offsetParent);
  button?.click();
  return Boolean(button);
}

/** Act on a key, and say whether it meant anything. */
function act(event) {
  const { key, shiftKey, target } = event;
  // Some keyboards type brackets with AltGr, which Windows reports as Control and Alt.
  if (event.metaKey || (event.ctrlKey && !event.altKey)) {
    return key.toLowerCase() === "z" && click(shiftKey ? "y" : "u");
  }
  if (event.altKey && !"[]".includes(key)) return false;
  if (key === "Escape") {
    stopMerging();
    stopWatching();
  } else if (state.mode !== "correct") {
    // A key that is held down must not answer points that nobody has looked at.
    return (event.repeat && key.length === 1) || click(key);
  } else if (key in ON_THE_IMAGE) {
    ON_THE_IMAGE[key]();
  } else if (key === "Enter" && (target === byId("stage") || target === document.body)) {
    pointAt(camera.centre);
    useAtCentre();
  } else if (camera.press(event)) {
    if (shiftKey && key.startsWith("Arrow")) byId("stage").focus({ preventScroll: true });
  } else {
    return click(key);
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  if (!state.status || isForControl(event) || document.querySelector("dialog[open]")) return;
  if (act(event)) event.preventDefault();
});
