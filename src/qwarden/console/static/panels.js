// The advice, the marks and the log, in words. All that the map shows is here too.

import { counted, element, fill, some } from "./dom.js";

const LOG_LINES = 100;
const ENTRY_WORDS = { dangerous: "Dangerous", safe: "Safe", clear: "Cleared", leak: "Leak", repair: "Repaired" };

const paragraph = (...children) => element("p", {}, ...children);
const note = (text) => text && element("p", { className: "note" }, text);
const strong = (text) => element("strong", {}, text);

/** A click on one of these selects the place. */
const placeButton = (name) => element("button", { className: "place", value: name }, name);

export function showSituation(situation, places) {
  const { advice, marks, warnings, checking } = situation;
  const markLine = ({ place, mark, reason, until }) =>
    element("li", {}, placeButton(place), ` ${mark}`, until && ` until ${until}`, note(reason));
  fill("marks", ...(marks.length ? marks.map(markLine) : [element("li", { className: "note" }, "None.")]));
  fill("warnings", ...warnings.map((text) => element("p", { className: "check" }, text)));
  fill("route", ...routeWords(advice, places));

  const hydraulics = (check, lead) => !places.areZones && checkWords(check, checking, lead);
  const closureLine = (step) =>
    element("li", {}, placeButton(step.zone), `: ${step.reason}`, valveWords(step.valves),
      step.cuts_off.length && paragraph(`Cuts off ${some(step.cuts_off)}.`), hydraulics(step.hydraulics));
  const heldLine = (held) => element("li", {}, placeButton(held.zone), `: ${held.reason}`, note(`Held back, as ${held.why}.`));
  const { isolate = [], held_back: held = [], cut_off: cutOff = [] } = advice ?? {};
  fill("together",
    advice && !isolate.length && paragraph("No isolation is advised."),
    isolate.length && places.areZones && note("Schematic. Each of these zones loses its own supply."),
    isolate.length > 1 && hydraulics(advice.hydraulics, "All together. "),
    cutOff.length && paragraph(strong(`Together they cut off ${some(cutOff)}.`)));
  fill("isolate", ...isolate.map(closureLine));
  fill("held", held.length && element("h3", {}, "Repair in service"), element("ul", {}, ...held.map(heldLine)));
}

export function showLog(entries) {
  const undone = new Set(entries.map((entry) => entry.undoes));
  const line = ({ id, at, kind, who, place, reason, undoes }) => {
    const undo = element("button", { className: "undo", value: id, ariaLabel: `Undo entry ${id}` }, "Undo");
    return element("li", { className: undone.has(id) ? "undone" : "" },
      kind !== "undo" && !undone.has(id) && undo,
      element("span", {}, `${id}. `, ...(kind === "undo" ? [`Undid entry ${undoes}`] : [`${ENTRY_WORDS[kind]}: `, placeButton(place)])),
      note([who, at.slice(0, 16).replace("T", " "), reason].filter(Boolean).join(" · ")));
  };
  const lines = entries.slice(-LOG_LINES).reverse().map(line);
  fill("log", ...(lines.length ? lines : [element("li", { className: "note" }, "Nothing yet.")]));
}

function routeWords(advice, places) {
  if (!advice) return [paragraph(`Select a place, and choose ${places.areZones ? "“Route from here”, then another and " : ""}“Route to here”.`)];
  if (!advice.route) return [element("p", { className: "check loss" }, strong("There is no route. "), advice.no_route)];
  const { route } = advice;
  const summary = `${counted(route.length, places.areZones ? "zone" : "node")}, cost ${advice.route_cost.toFixed(1)}`;
  return [
    paragraph(placeButton(route[0]), " to ", placeButton(advice.destination)),
    element("details", { open: route.length <= 15 }, element("summary", {}, summary), element("p", { id: "stops" }, route.join(" → "))),
    places.areZones && note("Schematic: borders stand in for pipes."),
  ];
}

function valveWords(valves) {
  if (!valves) return null;
  return element("details", {}, element("summary", {}, `Close ${counted(valves.length, "valve")}`), valves.join(", "));
}

function checkWords(check, checking, lead = "") {
  const box = (kind, headline, rest) => element("p", { className: `check ${kind}` }, lead, strong(headline), rest);
  if (!check) return box("pending", checking ? "Checking the hydraulics…" : "Hydraulics not checked.");
  if (check.outcome === "unknown") return box("unknown", "Effect unknown: ", `${check.why_unknown}.`);
  const drops = Object.entries(check.tanks_drawn_down).map(([tank, drop]) => `tank ${tank} is ${drop.toFixed(1)} m lower`);
  const tanks = drops.length ? ` At the day’s end ${some(drops, 3)}.` : "";
  if (check.outcome === "no loss") return box("", "", `No loss in 24 hours.${tanks}`);
  const low = Object.keys(check.low_pressure).sort((one, other) => check.low_pressure[one] - check.low_pressure[other]);
  const pressure = low.length ? ` ${counted(low.length, "junction")} newly under the minimum pressure: ${some(low, 3)}.` : "";
  return box("loss", `Loses ${(100 * check.demand_lost).toFixed(2)}% of demand`, ` at the worst.${pressure}${tanks}`);
}
