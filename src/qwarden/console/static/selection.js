// The selected place: what is known of it, and which buttons apply to it.

import { byId, counted, write } from "./dom.js";

export function showSelection(place, places, { marks, stuck, leaks }, forecast, risk) {
  byId("selection").hidden = place === undefined;
  if (place === undefined) return;
  const [name, valve] = [places.names[place], places.valveAt(place)];
  const mark = [...marks, ...stuck].find((each) => each.place === name);
  const isSite = place < places.sites;
  const facts = [
    places.kinds[place],
    valve?.location,
    valve?.node && `on ${valve.link}, by node ${valve.node}`,
    mark && `marked ${mark.mark}${mark.who ? ` by ${mark.who}` : ""}`,
    Object.hasOwn(leaks, name) && counted(leaks[name], "leak"),
    isSite && forecast && `${forecast.expected[place].toPrecision(2)} of the next ${forecast.among} breaks`,
    isSite && risk && riskWords(risk, place),
  ];
  write("selected", name);
  write("about", facts.filter(Boolean).join(" · "));
  byId("ends").hidden = !places.canEndRoute(place);
  byId("marking").hidden = Boolean(valve);
  byId("records").hidden = !isSite;
  byId("sticking").hidden = !valve || Boolean(mark);
}

function riskWords({ expected, low, high, per_km: perKm, reasons }, pipe) {
  const year = `${expected[pipe].toPrecision(2)} breaks in the next year (90%: ${low[pipe]} to ${high[pipe]})`;
  return `${year}, or ${perKm[pipe].toPrecision(2)} a km. In the break log: ${reasons[pipe]}`;
}
