// What shutting off the selected pipe takes and does: the answer of `water isolate`.

import { listed } from "./advice.js";
import { box, button, byId, counted, element, fill, item, note, paragraph, placeButton, strong, write } from "./dom.js";

/** `pipe` is null where none is selected. */
export function showBurst(pipe, { answer, failure }, canWrite) {
  byId("burst").hidden = pipe === null;
  if (pipe === null) return;
  write("burst-title", `To shut off ${pipe}`);
  if (!answer) return fill("shutdown", failure ? box("unknown", `Not known. ${failure}`) : box("", "Working it out…"));
  const { words, hydraulics, segment_links: links, segment_nodes: nodes, cuts_off: cutOff } = answer;
  const [headline, ...outlook] = words.effect;
  fill("shutdown",
    words.alarms.map((text) => box("loss", strong(text))),
    closing(answer, canWrite),
    listed("segment", "The segment", [...links, ...nodes]),
    listed("cut off", "Cut off", cutOff),
    box(hydraulics.outcome.replace(" ", "-"), headline),
    words.whom_to_warn.map((text) => paragraph(text)),
    listed("low", "Newly under the minimum pressure", Object.keys(hydraulics.low_pressure ?? {})),
    outlook.map(note),
    note("This closure alone, with everything else in service."),
  );
}

function closing({ pipes, valves, valve_places: valvePlaces }, canWrite) {
  if (valves === null) return paragraph(`Shut ${pipes[0]} at both ends, with the nearest valves on the ground.`);
  if (!valves.length) return paragraph("No known valve parts this segment from the rest.");
  const line = ({ valve, link, node, location, live }) => {
    const place = `valve:${valve}`;
    const attributes = { class: "small", "aria-label": `Mark ${place} stuck`, "data-writes": true };
    const where = [location, node === null ? link : `on ${link}, by node ${node}`, live ? "live beyond" : "drains back"];
    return item(canWrite && button("stick", place, "Stuck", attributes), placeButton(place), note(where.filter(Boolean).join(" · ")));
  };
  return [paragraph(strong(`Close ${counted(valves.length, "valve")}:`)), element("ol", { id: "valves" }, valvePlaces.map(line))];
}
