// How the report and the viewer order and filter the names of images.

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Whether `typed` is part of the name. Results are named without a suffix, which may be typed. */
export function matches(name, typed) {
  [name, typed] = [name.toLowerCase(), typed.trim().toLowerCase()];
  const stem = typed.replace(/(\.ome)?\.([a-z][a-z0-9]{0,3})?$/, "");
  const ended = (text) => `${text}.`.replace(/[^\p{L}\p{N}]/gu, ".");
  return name.includes(typed) || (stem !== typed && ended(name).includes(ended(stem)));
}
