// The route and the closures, in words. All that the map shows of them is here too, and no list is cut short.

import { box, byId, counted, element, fill, folded, item, note, paragraph, placeButton, strong } from "./dom.js";

const UNFOLDED = 15;

export function showAdvice({ warnings, checking, window, advice: routed, closures }, advice, places) {
  const { isolate, held_back: heldBack } = advice;
  const absent = checking ? "Checking the hydraulics…" : `The hydraulics are not checked${window === null ? "" : " in a replay"}.`;
  const effect = (key, check, lead = "") => places.hasNetwork && (check ? checkWords(key, check, lead) : box("", lead, absent));
  const closure = (step, ...more) =>
    item(
      placeButton(step.zone),
      `: ${step.reason}`,
      step.why && note(`Held back, as ${step.why}.`),
      step.valves && valveWords(step),
      listed(`cut ${step.zone}`, "Cuts off", step.cuts_off),
      effect(step.zone, step.hydraulics),
      ...more,
    );
  const onTop = (held) => isolate.length && effect(`all ${held.zone}`, held.hydraulics_together, "With the advised closures: ");

  fill("warnings", warnings.map((text) => box("", text)));
  byId("advice").hidden = !routed && !closures;
  byId("no-links").hidden = !byId("advice").hidden;
  fill("route", routeWords(advice, places));
  fill("together",
    !isolate.length && paragraph("No isolation is advised."),
    isolate.length && places.areZones && note("Schematic. Each of these zones loses its own supply."),
    isolate.length && !advice.sources.length && box("unknown", "With no source chosen, who else is cut off is not known."),
    isolate.length > 1 && effect("all", advice.hydraulics, "All together: "),
    listed("cut all", "Together they cut off", advice.cut_off),
  );
  fill("isolate", isolate.map((step) => closure(step)));
  fill("held", heldBack.length && [
    element("h3", {}, "Repair in service"),
    element("ul", {}, heldBack.map((held) => closure(held, onTop(held)))),
  ]);
}

/** A long list is folded under its count. */
export function listed(key, lead, names) {
  if (names.length <= UNFOLDED) return names.length && paragraph(`${lead}: ${names.join(", ")}.`);
  return folded(key, `${lead}: ${names.length.toLocaleString("en")} in all`, false, names.join(", "));
}

function routeWords({ sources, destination, route, route_cost: cost, no_route: whyNone }, places) {
  if (!sources.length || !destination) {
    const missing = [!sources.length && "“Route from here”", !destination && "“Route to here”"].filter(Boolean);
    return [
      sources.length && paragraph("From ", sources.flatMap((source) => [placeButton(source), " "])),
      destination && paragraph("To ", placeButton(destination)),
      note(`For a route, select a ${places.stopNoun} and choose ${missing.join(", then another and ")}.`),
    ];
  }
  if (!route) return box("loss", strong("There is no route. "), whyNone);
  const summary = `${counted(route.length, places.stopNoun)}, cost ${cost.toFixed(1)}`;
  return [
    paragraph(placeButton(route[0]), " to ", placeButton(destination)),
    folded("stops", summary, route.length <= UNFOLDED, element("p", { id: "stops" }, route.join(" → "))),
    places.areZones && note("Schematic: borders stand in for pipes."),
  ];
}

function valveWords({ zone, valves }) {
  if (!valves.length) return paragraph("No known valve parts it from the rest.");
  const buttons = valves.map((valve) => item(placeButton(`valve:${valve}`)));
  return folded(`valves ${zone}`, `${counted(valves.length, "valve")} to close`, false, element("ul", {}, buttons));
}

function checkWords(key, check, lead) {
  const low = Object.keys(check.low_pressure ?? {});
  const worse = Object.keys(check.unmet_m3 ?? {}).filter((node) => !Object.hasOwn(check.low_pressure, node));
  return element("div", { class: `check ${check.outcome.replace(" ", "-")}` },
    paragraph(lead && strong(lead), check.words),
    listed(`low ${key}`, "Newly under the minimum pressure", low),
    listed(`worse ${key}`, "Under it already, and now worse off", worse),
    check.outcome !== "no loss" && note(check.caveat), // the words for no loss hold it already
  );
}
