// Running the whole folder with the marks, and the command that does the same.

import { Latest, change, getJson } from "./api.js";
import { byId, complain, say } from "./dom.js";
import { state, watch } from "./state.js";

const dialog = byId("apply");
const command = new Latest((query, signal) => getJson("command", query, signal), show);

function show() {
  const { pending, progress, outcome, failed, revision, generation } = state.status;
  const [stage, done, total] = progress ?? [];
  byId("open-apply").textContent = progress ? `Applying… ${done}/${total}` : "Apply…";
  if (!dialog.open) return;
  command.want({ revision, generation, pending });

  byId("apply-says").textContent = pending
    ? "This replaces the folder's maps, tables and report. The same from a terminal:"
    : "The saved results are up to date. This command repeats them:";
  byId("command").textContent = command.value ?? command.error;
  byId("running").hidden = byId("stop").hidden = !progress;
  byId("run").hidden = Boolean(progress) || !pending;
  if (progress) {
    Object.assign(byId("running").firstChild, { max: total, value: done });
    byId("running").lastChild.textContent = `${stage}: ${done} of ${total}`;
  }
  say(byId("outcome"), progress || (pending && !failed) ? "" : outcome);
  byId("outcome").classList.toggle("alarm", failed);
}

byId("open-apply").onclick = () => {
  byId("run").hidden = !state.status.pending;
  dialog.showModal();
  show();
};
byId("run").onclick = () => change("apply");
byId("stop").onclick = () => change("stop");
byId("copy").onclick = () =>
  navigator.clipboard.writeText(byId("command").textContent).catch(complain);
watch(["status"], show);
