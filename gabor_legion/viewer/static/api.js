// Talking to the server. Addresses are relative, so each carries the secret in the page's own.

import { complain } from "./dom.js";
import { state, update } from "./state.js";

const POLL_MILLISECONDS = 700;

/** The server understood, and said no. */
class Refusal extends Error {}

export const address = (route, query = {}) => `api/${route}?${new URLSearchParams(query)}`;

async function ask(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}

export const get = (route, query, signal) => ask(address(route, query), { signal });
export const getJson = async (...given) => (await get(...given)).json();

let latest = Promise.resolve();

/**
 * Send a change after those before it, and try again for as long as the server cannot be reached.
 * The promise gives the status after the change, or null if it was refused.
 */
export function change(route, body = {}) {
  update({ unsaved: state.unsaved + 1 });
  latest = latest.then(async () => {
    const status = await send(route, body).catch(complain);
    if (status) await accept(status).catch(complain);
    update({ unsaved: state.unsaved - 1 });
    return status ?? null;
  });
  return latest;
}

export const edit = (kind, fields) => change("edit", { kind, viewed: state.name, ...fields });

async function send(route, body) {
  for (;;) {
    try {
      return await (
        await ask(`api/${route}`, { method: "POST", body: JSON.stringify(body) })
      ).json();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      update({ connected: false });
      await pause();
    }
  }
}

async function accept(status) {
  const run = status.generation === state.run?.generation ? state.run : await getJson("run");
  // An answer may have been overtaken by a later one.
  if (status.revision < state.status?.revision) return;
  update({ run, status, connected: true });
}

/** Keep up with other tabs and with the progress of Apply. */
export async function follow() {
  for (;;) {
    try {
      await accept(await getJson("status"));
    } catch (error) {
      if (error instanceof Refusal) complain(error);
      update({ connected: false });
    }
    await pause();
  }
}

const pause = () => new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));

/** Keeps one answer up to date with a question that may change faster than it can be answered. */
export class Latest {
  query = null;
  value = null;
  error = "";
  #wanted = null;
  #running = null;

  constructor(load, onChange) {
    Object.assign(this, { load, onChange });
  }

  get busy() {
    return Boolean(this.#running);
  }

  want(query) {
    this.#wanted = query;
    if (!this.#running) this.#fetch();
  }

  /** Forget the answer, and do not wait for the one that is on its way. */
  clear() {
    this.#running?.abort();
    this.query = this.value = this.#running = null;
    this.error = "";
  }

  async #fetch() {
    const query = this.#wanted;
    if (JSON.stringify(query) === JSON.stringify(this.query)) return;
    const running = (this.#running = new AbortController());
    let [value, error] = [null, ""];
    try {
      value = await this.load(query, running.signal);
    } catch (failure) {
      error = failure instanceof Refusal ? failure.message : "The server does not answer.";
    }
    if (running.signal.aborted) return;
    Object.assign(this, { query, value, error });
    this.#running = null;
    this.#fetch();
    this.onChange();
  }
}
