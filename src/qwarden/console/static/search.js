// Finding a place by name. Only a name that fits one place exactly is taken without asking.

import { button, byId, element, fill, item, note } from "./dom.js";

const MOST_CHOICES = 8;

export function wireSearch(places, onFound) {
  const input = byId("query");
  const offer = (lead, found) => {
    const choice = (place) => item(button("find", places.names[place], `${places.names[place]} (${places.kinds[place]})`));
    const more = found.length > MOST_CHOICES && note(`and ${found.length - MOST_CHOICES} more. Type more of the name.`);
    fill("matches", lead && element("p", { class: "check" }, lead), element("ul", {}, found.slice(0, MOST_CHOICES).map(choice)), more);
  };

  input.addEventListener("input", () => {
    const { exact, partial } = places.search(input.value);
    offer(null, [...exact, ...partial]);
  });
  byId("find").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const { exact, partial } = places.search(text);
    if (exact.length === 1) return onFound(exact[0]);
    if (!text) return;
    onFound(undefined); // or the last place's buttons would stand under this name
    if (exact.length) offer(`“${text}” fits ${exact.length} places. Which one?`, exact);
    else offer(`No place is called “${text}”.${partial.length ? " Is it one of these?" : ""}`, partial);
  });
  byId("find").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [input, ...byId("matches").querySelectorAll("button")];
    stops[stops.indexOf(event.target) + step]?.focus();
  });
}

export function clearSearch() {
  byId("query").value = "";
  fill("matches");
}
