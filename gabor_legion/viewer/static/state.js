// What the page knows, in one place. Each part of the page watches the keys that it shows.

export const state = {
  // From the server.
  run: null, // The folder and its images.
  status: null, // The classes, the marks' revision, and the progress of Apply.
  image: null, // The shape, bands and classes of the image in view.
  imageError: "",
  unsaved: 0, // Changes that the server has not confirmed.
  connected: true,
  // The user's choices.
  mode: "correct",
  name: "",
  tool: "move",
  chosen: 1,
  style: "tint",
  tint: 0.35,
  levels: {},
};

const watchers = [];

export function watch(keys, act) {
  watchers.push({ keys, act });
}

export function update(changes) {
  const differs = (key) => JSON.stringify(state[key]) !== JSON.stringify(changes[key]);
  const changed = Object.keys(changes).filter(differs);
  Object.assign(state, changes);
  if (!state.run || !state.status) return;
  for (const { keys, act } of watchers) if (keys.some((key) => changed.includes(key))) act();
}

/** The folder's classes, or the image's own while the folder has none. */
export function classes() {
  const names = state.status.names.length ? state.status.names : (state.image?.names ?? []);
  return names.map((name, index) => ({ name, k: index + 1, colour: colourOf(index + 1) }));
}

export function colourOf(k) {
  const { names, colours } = state.status;
  if (names.length && k > names.length) return "#808080"; // The class "unknown".
  return colours[k] ?? state.run.palette[k] ?? state.run.palette[1 + (k % 64)];
}

export const chosenClass = () => classes()[state.chosen - 1];
