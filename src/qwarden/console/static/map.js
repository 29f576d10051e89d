// The map. From the bottom up: the ground, the marks, the route, a shutdown's segment, those who are harmed, and pins.

import { element } from "./dom.js";
import { Ground } from "./ground.js";

const [BLUE, RED, GREEN, ORANGE, INK] = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#1c2430"];
const MOST_PINS = 400;
const PANES = { segment: 410, harm: 420, highlight: 430 }; // Leaflet draws lines at 400, and markers at 600
const CLOSE_UP = 110; // pixels. Going to a place enlarges it, or a typical pipe if that is shorter, to at most this

export class CityMap {
  constructor(container, places, onPick) {
    Object.assign(this, { places, onPick });
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const map = L.map(container, {
      crs: L.CRS.Simple, minZoom: -30, zoomSnap: 0.25, zoomAnimation: !calm, fadeAnimation: false, attributionControl: false,
    });
    map.fitBounds(asBounds(places.haveMap ? places.bounds : [0, 0, 1, 1]), { padding: [16, 16] });
    map.setMinZoom(map.getZoom() - 1).setMaxZoom(Math.max(map.getZoom() + 4, 3));
    for (const [name, zIndex] of Object.entries(PANES)) map.createPane(name).style.zIndex = zIndex;
    this.leaflet = map;
    this.ground = new Ground(places).addTo(map);
    [this.advice, this.adviceHarm, this.shutdown, this.highlight] = Array.from({ length: 4 }, () => L.layerGroup().addTo(map));
    this.canvas = L.canvas({ padding: 0.2, pane: "harm" });
    if (places.haveMap) L.control.scale({ imperial: false }).addTo(map);
    else container.append(element("p", { class: "check" }, "These files hold no coordinates. Find each place by its name."));

    const placeAt = ({ lat, lng }) => places.at(lng, lat, 2 ** -map.getZoom(), this.ground.showsValves(Math.round(map.getZoom())));
    map.on("click", (event) => onPick(placeAt(event.latlng)));
    map.on("keydown", ({ originalEvent: event }) => {
      if (event.key === "Enter" && event.target === container) onPick(placeAt(map.getCenter()));
    });
    map.on("mousemove", (event) => {
      if (!event.originalEvent.buttons) container.title = places.names[placeAt(event.latlng)] ?? "";
    });
    new ResizeObserver(() => map.invalidateSize()).observe(container);
  }

  /** Without figures, the last shades stay. */
  shade(figures) {
    if (figures && figures !== this.shadedBy) this.ground.shade((this.shadedBy = figures));
  }

  select(place, zoom) {
    this.highlight.clearLayers();
    const middle = this.middle(place);
    this.follows = zoom;
    if (!middle) return;
    const style = { color: INK, weight: 2, fill: false, pane: "highlight", interactive: false };
    this.outline([place], { ...style, weight: 3 }).addTo(this.highlight);
    if (!this.places.areZones) L.circleMarker(middle, { ...style, radius: 17 }).addTo(this.highlight);
    if (zoom && !this.places.areZones) this.zoomTo([place]);
    else if (!this.leaflet.getBounds().contains(middle)) this.leaflet.panTo(middle);
  }

  zoomTo(places) {
    const edges = this.places.around(places);
    const across = Math.hypot(edges[2] - edges[0], edges[3] - edges[1]) || Infinity;
    const maxZoom = Math.log2(CLOSE_UP / (Math.min(across, this.ground.typicalLength) || 1));
    if (Number.isFinite(edges[0])) this.leaflet.fitBounds(asBounds(edges), { padding: [48, 48], maxZoom, animate: false });
  }

  show({ marks, stuck, leaks }, advice) {
    const marked = (kind) => this.find(marks.filter(({ mark }) => mark === kind).map(({ place }) => place));
    const weight = this.places.areZones ? 2.5 : 6;
    this.advice.clearLayers();
    this.outline(marked("safe"), { color: GREEN, weight, fillOpacity: 0.3 }).addTo(this.advice);
    this.outline(marked("dangerous"), { color: RED, weight, dashArray: "7 4", lineCap: "butt", fillOpacity: 0.5 }).addTo(this.advice);
    this.drawRoute(this.find(advice.route ?? []), this.find(advice.route_links ?? []));
    this.drawHarm(this.adviceHarm.clearLayers(), advice.cut_off, advice.hydraulics);
    const pinned = (places, kind, text) => places.map((place) => ({ place, kind, text }));
    this.drawPins(this.advice, [
      ...pinned(this.find(advice.sources), "source", "S"),
      ...pinned(this.find(advice.destination ? [advice.destination] : []), "destination", "D"),
      ...pinned(marked("dangerous"), "dangerous", "✕"),
      ...pinned(this.find(stuck.map(({ place }) => place)), "stuck", "!"),
      ...pinned(this.find(Object.keys(leaks)), "leak", "●"),
      ...pinned(marked("safe"), "safe", "✓"),
      ...advice.isolate.map(({ zone }, rank) => ({ place: this.places.find(zone), kind: "rank", text: rank + 1 })),
    ]);
  }

  /** While one is shown, the harm on the map is its own, and not that of the advice. */
  showShutdown(shutdown) {
    if (shutdown === this.shown) return;
    this.shown = shutdown;
    this.shutdown.clearLayers();
    if (!shutdown) return this.adviceHarm.addTo(this.leaflet);
    this.adviceHarm.remove();
    const segment = this.find(shutdown.segment_links);
    const valves = this.find(shutdown.valve_places.map(({ valve }) => `valve:${valve}`));
    this.outline(segment, { color: ORANGE, weight: 12, opacity: 0.75, pane: "segment", className: "segment" }).addTo(this.shutdown);
    this.drawHarm(this.shutdown, shutdown.cuts_off, shutdown.hydraulics);
    this.drawPins(this.shutdown, valves.map((place, at) => ({ place, kind: "valve", text: `#${at + 1}` })));
    if (this.follows) this.zoomTo([...segment, ...valves]);
  }

  drawRoute(stops, links) {
    const lines = links.length ? links.flatMap((link) => this.lines(link)) : [stops.map((stop) => this.middle(stop)).filter(Boolean)];
    L.polyline(lines, { color: "#fff", weight: 8, interactive: false }).addTo(this.advice);
    L.polyline(lines, { color: BLUE, weight: 4.5, interactive: false, className: "route" }).addTo(this.advice);
  }

  /** There can be thousands, so they go on a canvas. */
  drawHarm(layer, cutOff, check) {
    const style = { renderer: this.canvas, radius: 5, color: INK, weight: 2, fillColor: "#fff", fillOpacity: 1, interactive: false };
    const harmed = new Set([...cutOff, ...Object.keys({ ...check?.low_pressure, ...check?.unmet_m3 })]);
    for (const middle of this.find([...harmed]).map((place) => this.middle(place)).filter(Boolean)) {
      L.circleMarker(middle, style).addTo(layer);
    }
  }

  /** Those of one place stand side by side, and a click on them selects it. */
  drawPins(layer, pins) {
    const rows = new Map();
    for (const { place, kind, text } of pins.filter((pin) => this.middle(pin.place))) {
      if (!rows.has(place)) rows.set(place, element("div", { class: "pins" }));
      rows.get(place).append(element("i", { class: `pin ${kind}` }, text));
    }
    for (const [place, html] of [...rows].slice(0, MOST_PINS)) {
      const icon = L.divIcon({ html, className: "", iconSize: [20, 20] });
      const zIndexOffset = html.querySelector(".dangerous, .valve") ? 1000 : 0;
      const options = { icon, zIndexOffset, keyboard: false, title: this.places.names[place] };
      L.marker(this.middle(place), options).on("click", () => this.onPick(place)).addTo(layer);
    }
  }

  outline(places, style) {
    const shapes = places.map((place) => this.lines(place)).filter((lines) => lines.length);
    const options = { ...style, interactive: false };
    return this.places.areZones ? L.polygon(shapes, options) : L.polyline(shapes.flat(), options);
  }

  find(names) {
    return names.map((name) => this.places.find(name));
  }

  lines(place) {
    return this.places.paths[place].map((path) => Array.from({ length: path.length / 2 }, (_, at) => [path[2 * at + 1], path[2 * at]]));
  }

  middle(place) {
    const point = this.places.middles[place];
    return point && [point[1], point[0]];
  }
}

function asBounds([west, south, east, north]) {
  return L.latLngBounds([south, west], [north, east]);
}
