// All of the page is built through `element`, which never parses markup, so a name is only ever text.

export const byId = (id) => document.getElementById(id);

/** Children that are false, null or empty are left out, and lists are flattened. */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Replace what is in a panel, and keep what someone has opened or has the keyboard on. Both go by `data-key`. */
export function fill(id, ...children) {
  const panel = byId(id);
  const fresh = element("div", {}, ...children);
  const twin = (node) => fresh.querySelector(`[data-key="${CSS.escape(node.dataset.key)}"]`);
  for (const summary of panel.querySelectorAll("summary")) {
    twin(summary)?.parentNode.toggleAttribute("open", summary.parentNode.open);
  }
  if (fresh.innerHTML === panel.innerHTML) return;
  // If the focused button is gone, the panel takes the focus: a neighbour must not get the next Enter.
  const focus = panel.contains(document.activeElement) && (twin(document.activeElement) ?? panel);
  panel.replaceChildren(...fresh.childNodes);
  if (focus === panel) panel.tabIndex = -1;
  if (focus) focus.focus({ preventScroll: true });
}

/** Setting the same text again would make a screen reader say it again. */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const paragraph = (...children) => element("p", {}, ...children);
export const item = (...children) => element("li", {}, ...children);
export const strong = (text) => element("strong", {}, text);
export const note = (text) => text && element("p", { class: "note" }, text);
export const box = (kind, ...children) => element("p", { class: `check ${kind}` }, ...children);

export function folded(key, summary, open, ...children) {
  return element("details", { open }, element("summary", { "data-key": key }, summary), ...children);
}

/** A press runs the action of that name in main.js, with the value. */
export function button(action, value, text, attributes = {}) {
  const does = { "data-action": action, "data-key": `${action} ${value}`, value };
  return element("button", { type: "button", ...does, ...attributes }, text);
}

export const placeButton = (name) => button("select", name, name, { class: "place" });

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const clockTime = (stamp) => stamp.slice(0, 16).replace("T", " ");
