// Small helpers for the page's elements. Text is only ever set as text, so names cannot be markup.

export const byId = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Show the text in the element, or hide the element if there is none. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/** Of the buttons with this data attribute, the one with this value is pressed. */
export function press(attribute, value) {
  for (const button of all(`[data-${attribute}]`)) {
    button.setAttribute("aria-pressed", button.dataset[attribute] === value);
  }
}

export function onPress(attribute, act) {
  for (const button of all(`[data-${attribute}]`))
    button.onclick = () => act(button.dataset[attribute]);
}

/** The key of class k: 1 to 9, and then the capital letters. */
export const keyOf = (k) => "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[k - 1] ?? "";

/** Fill a list with a button for each choice. The buttons stay, so that the focus does. */
export function showChoices(list, choices, choose) {
  while (list.children.length > choices.length) list.lastChild.remove();
  while (list.children.length < choices.length) {
    list.append(
      make("li", {}, make("button", {}, ...["i", "span", "small", "kbd"].map((tag) => make(tag)))),
    );
  }
  choices.forEach((choice, index) => {
    const button = list.children[index].firstChild;
    const [, name, note, key] = button.children;
    name.textContent = button.title = choice.name;
    note.textContent = choice.note ?? "";
    say(key, choice.key.replace(/[A-Z]/, "⇧$&").toUpperCase());
    button.dataset.key = choice.key;
    button.style.setProperty("--class", choice.colour ?? "");
    button.setAttribute("aria-pressed", Boolean(choice.chosen));
    button.onclick = () => choose(choice);
  });
}

let messageTimer;

export function complain(error) {
  say(byId("message"), error.message);
  byId("message").onclick = () => say(byId("message"), "");
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => say(byId("message"), ""), 10_000);
}
