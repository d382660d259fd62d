// Starts the page, and keeps its mode and its image in the address, for a reload to return to.

import { follow } from "./api.js";
import "./apply.js";
import "./check.js";
import { all, byId, onPress, press } from "./dom.js";
import "./images.js";
import "./keys.js";
import { state, update, watch } from "./state.js";
import "./suggest.js";

function showMode() {
  press("mode", state.mode);
  for (const part of all("[data-modes]")) part.hidden = !part.dataset.modes.includes(state.mode);
  history.replaceState(
    null,
    "",
    `#${new URLSearchParams({ mode: state.mode, image: state.name })}`,
  );
}

function showSaving() {
  const { connected, unsaved, status } = state;
  const lost = unsaved ? "Not saved: the server does not answer" : "The server does not answer";
  const kept = status.undoable || status.marked.length || state.mode === "check" ? "All saved" : "";
  byId("saved").textContent = connected ? (unsaved ? "Saving…" : kept) : lost;
  byId("saved").classList.toggle("alarm", !connected);
}

onPress("mode", (mode) => update({ mode }));
byId("open-help").onclick = () => byId("help").showModal();
addEventListener("beforeunload", (event) => state.unsaved && event.preventDefault());
watch(["run", "mode", "name"], showMode);
watch(["status", "unsaved", "connected", "mode"], showSaving);
watch(["run"], () => {
  byId("folder").textContent = state.run.folder;
  document.title = `${state.run.folder} · gabor-legion`;
});

const kept = new URLSearchParams(location.hash.slice(1));
const modes = all("[data-mode]").map((button) => button.dataset.mode);
update({
  mode: modes.find((mode) => mode === kept.get("mode")) ?? state.mode,
  name: kept.get("image") ?? "",
});
follow();
