// The map: the ground, and over it the marks, the leaks and the advice.

import { element } from "./dom.js";
import { Ground } from "./ground.js";

const [BLUE, RED, GREEN, INK] = ["#0072b2", "#d55e00", "#009e73", "#1c2430"];
const MOST_PINS = 400;

export class CityMap {
  constructor(container, places, onPick) {
    this.places = places;
    const [west, south, east, north] = places.haveMap ? places.bounds : [0, 0, 1, 1];
    const whole = L.latLngBounds([south, west], [north, east]);
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const map = L.map(container, { crs: L.CRS.Simple, minZoom: -30, zoomSnap: 0.25, zoomAnimation: !calm, fadeAnimation: false, attributionControl: false });
    map.fitBounds(whole, { padding: [16, 16] }).setMinZoom(map.getZoom() - 1).setMaxZoom(Math.max(map.getZoom() + 4, 3));
    this.leaflet = map;
    this.ground = new Ground(places).addTo(map);
    this.advice = L.layerGroup().addTo(map);
    this.highlight = L.layerGroup().addTo(map);
    this.canvas = L.canvas({ padding: 0.2 });
    if (places.haveMap) L.control.scale({ imperial: false }).addTo(map);
    else container.append(element("p", { className: "check" }, "These files hold no coordinates. Find each place by its name."));

    const placeAt = ({ lat, lng }) => places.at(lng, lat, 2 ** -map.getZoom());
    map.on("click", (event) => onPick(placeAt(event.latlng)));
    map.on("keydown", ({ originalEvent: event }) => {
      if (event.key === "Enter" && event.target === container) onPick(placeAt(map.getCenter()));
    });
    map.on("mousemove", (event) => {
      if (!event.originalEvent.buttons) container.title = places.names[placeAt(event.latlng)] ?? "";
    });
    new ResizeObserver(() => map.invalidateSize()).observe(container);
  }

  shade(expected) {
    this.ground.shade(expected);
  }

  select(place) {
    this.highlight.clearLayers();
    const middle = this.middle(place);
    if (!middle) return;
    this.outline([place], { color: INK, weight: 3, fill: false }).addTo(this.highlight);
    if (!this.places.areZones) L.circleMarker(middle, { radius: 17, color: INK, weight: 2, fill: false, interactive: false }).addTo(this.highlight);
    if (!this.leaflet.getBounds().contains(middle)) this.leaflet.panTo(middle);
  }

  show({ marks, leaks, advice }) {
    const find = (names) => names.map((name) => this.places.find(name));
    const marked = (kind) => find(marks.filter(({ mark }) => mark === kind).map(({ place }) => place));
    const weight = this.places.areZones ? 2.5 : 6;
    this.advice.clearLayers();
    this.outline(marked("safe"), { color: GREEN, weight, fillOpacity: 0.3 }).addTo(this.advice);
    this.outline(marked("dangerous"), { color: RED, weight, dashArray: "7 4", lineCap: "butt", fillOpacity: 0.5 }).addTo(this.advice);
    const pins = [
      ...marked("dangerous").map((place) => [place, "dangerous", "✕"]),
      ...marked("safe").map((place) => [place, "safe", "✓"]),
      ...find(Object.keys(leaks)).map((place) => [place, "leak", "●"]),
    ];
    if (advice) {
      this.drawHarm(find([...new Set([...advice.cut_off, ...Object.keys(advice.hydraulics?.low_pressure ?? {})])]));
      this.drawRoute(find(advice.route ?? []), find(advice.route_links ?? []));
      pins.unshift(...find(advice.sources).map((place) => [place, "source", "S"]), [this.places.find(advice.destination), "destination", "D"]);
      pins.push(...advice.isolate.map(({ zone }, rank) => [this.places.find(zone), "rank", rank + 1]));
    }
    [...Map.groupBy(pins, ([place]) => place)].slice(0, MOST_PINS).forEach(([place, own]) => this.drawPins(place, own));
  }

  drawRoute(stops, links) {
    const lines = links.length ? links.flatMap((link) => this.lines(link)) : [stops.map((stop) => this.middle(stop)).filter(Boolean)];
    L.polyline(lines, { color: "#fff", weight: 8, interactive: false }).addTo(this.advice);
    L.polyline(lines, { color: BLUE, weight: 4.5, interactive: false, className: "route" }).addTo(this.advice);
  }

  /** There can be thousands, so they go on a canvas. */
  drawHarm(harmed) {
    for (const middle of harmed.map((place) => this.middle(place)).filter(Boolean)) {
      L.circleMarker(middle, { renderer: this.canvas, radius: 4, color: INK, weight: 1.5, fillColor: "#fff", fillOpacity: 1, interactive: false }).addTo(this.advice);
    }
  }

  drawPins(place, pins) {
    if (!this.middle(place)) return;
    const html = element("div", { className: "pins" }, ...pins.map(([, kind, text]) => element("i", { className: `pin ${kind}` }, text)));
    const icon = L.divIcon({ html, className: "", iconSize: [20, 20] });
    L.marker(this.middle(place), { icon, interactive: false, keyboard: false }).addTo(this.advice);
  }

  outline(places, style) {
    const shapes = places.map((place) => this.lines(place)).filter((lines) => lines.length);
    const options = { ...style, interactive: false };
    return this.places.areZones ? L.polygon(shapes, options) : L.polyline(shapes.flat(), options);
  }

  lines(place) {
    return this.places.paths[place].map((path) => Array.from({ length: path.length / 2 }, (_, at) => [path[2 * at + 1], path[2 * at]]));
  }

  middle(place) {
    return this.places.middles[place]?.toReversed();
  }
}
