// The list of classes: choosing, adding, naming, recolouring and merging them, and undo.

import { change, edit } from "./api.js";
import { byId, keyOf, say, showChoices } from "./dom.js";
import { chosenClass, classes, state, update, watch } from "./state.js";

let merging = null; // The class that waits to be told which one to join.
let naming = null;
const listeners = [];

/** `act` is called with each class that the user picks, even if it is the chosen one already. */
export function onChoice(act) {
  listeners.push(act);
}

export function stopMerging() {
  merging = null;
  show();
}

function choose(choice) {
  if (merging) {
    if (merging.k !== choice.k) edit("rename", { name: merging.name, to: choice.name });
    update({ chosen: Math.min(merging.k, choice.k) });
    return stopMerging();
  }
  update({ chosen: choice.k });
  for (const act of listeners) act(choice);
}

function show() {
  const { names, pending, based, marked, undoable, redoable } = state.status;
  const listed = classes();
  if (listed.length && state.chosen > listed.length) return update({ chosen: listed.length });
  const shares = !pending && state.mode === "correct" && state.image?.shares;
  const choices = listed.map((each) => ({
    ...each,
    key: keyOf(each.k),
    chosen: each.k === state.chosen,
    note: shares ? `${(100 * (shares[each.k] ?? 0)).toFixed(1)}%` : "",
  }));
  showChoices(byId("classes"), choices, choose);

  say(
    byId("merging"),
    merging ? `Choose the class that ${merging.name} joins, or press Escape.` : "",
  );
  byId("merge").setAttribute("aria-pressed", Boolean(merging));
  byId("merge").disabled = listed.length < 2;
  byId("rename").disabled = byId("recolour").disabled = !listed.length;
  byId("undo").disabled = !undoable && !state.unsaved;
  byId("redo").disabled = !redoable && !state.unsaved;

  const fromFound = based || !names.length;
  byId("origin").textContent = !names.length
    ? "These are this image's own classes. Your first change makes them the folder's."
    : based
      ? "Your marks correct the classes that were found."
      : "The classes are learnt from your marks alone.";
  say(
    byId("start"),
    fromFound ? "Use my marks alone" : marked.length ? "" : "Start from the classes found",
  );
  byId("start").onclick = () => edit("start", { found: !fromFound });
}

function startNaming() {
  naming = chosenClass();
  Object.assign(byId("new-name"), { hidden: false, value: naming.name }).select();
  byId("new-name").focus();
}

function stopNaming(keep) {
  const [named, to] = [naming, byId("new-name").value.trim()];
  naming = null;
  byId("new-name").hidden = true;
  if (keep && named && to && to !== named.name) edit("rename", { name: named.name, to });
}

byId("add").onclick = async () => {
  const status = await edit("add");
  if (status) update({ chosen: status.names.length });
};
byId("rename").onclick = startNaming;
byId("classes").ondblclick = () => state.mode === "correct" && startNaming();
byId("new-name").onblur = () => stopNaming(true);
byId("new-name").onkeydown = ({ key, isComposing }) => {
  if ((key === "Enter" || key === "Escape") && !isComposing) stopNaming(key === "Enter");
};
byId("recolour").onclick = () =>
  Object.assign(byId("colour"), { value: chosenClass().colour }).click();
byId("colour").onchange = ({ target }) =>
  edit("recolour", { name: chosenClass().name, colour: target.value });
byId("merge").onclick = () => {
  merging = merging ? null : chosenClass();
  show();
};
byId("undo").onclick = () => change("undo");
byId("redo").onclick = () => change("redo");

// Whoever picks a class while looking at an image wants to paint with it.
onChoice(() => {
  if (state.mode === "correct" && state.tool !== "fill") update({ tool: "brush" });
});
watch(["status", "image", "chosen", "mode", "unsaved"], show);
