// All of the page is built through `element`, which never parses markup, so a name is only ever text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Replace what is in a panel, and keep what someone has opened or has the keyboard on. */
export function fill(id, ...children) {
  const panel = byId(id);
  const fresh = element("div", {}, ...children);
  const opened = [...panel.querySelectorAll("details")].map((details) => details.open);
  fresh.querySelectorAll("details").forEach((details, at) => (details.open = opened[at] ?? details.open));
  if (fresh.innerHTML === panel.innerHTML) return;
  const controls = () => [...panel.querySelectorAll("button, summary")];
  const focused = controls().indexOf(document.activeElement);
  panel.replaceChildren(...fresh.childNodes);
  controls()[Math.min(focused, controls().length - 1)]?.focus();
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function some(names, most = 5) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${(names.length - most).toLocaleString("en")} more` : "");
}
