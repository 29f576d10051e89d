// Every zone or pipe, shaded by the forecast. It is drawn in tiles, so that a pan draws only what is new,
// and a mark draws none of it.

const ZONE_SHADES = ["#faf6ea", "#f4e8c8", "#e9d09c", "#d8b06c", "#bf8a43"];
const PIPE_SHADES = ["#98a2ad", "#a89a78", "#b88f3e", "#a9701f", "#7a4406"];
const BOW_TIE = [[-5, -4], [5, 4], [5, -4], [-5, 4]];
const QUANTILES = [0.5, 0.75, 0.9, 0.97];
const ROOMY = 14; // nodes are shown once a typical pipe is this many pixels long
const ROOMY_FOR_VALVES = 70;

export const Ground = L.GridLayer.extend({
  initialize(places) {
    L.GridLayer.prototype.initialize.call(this, { minZoom: -30, maxZoom: 30, updateWhenZooming: false });
    this.places = places;
    this.grades = [];
    const spans = places.boxes.slice(0, places.sites).map(([west, south, east, north]) => Math.hypot(east - west, north - south));
    this.typicalLength = Float64Array.from(spans).sort()[spans.length >> 1];
  },

  showsValves(zoom) {
    return this.typicalLength * 2 ** zoom >= ROOMY_FOR_VALVES;
  },

  /** By one figure for each site. */
  shade(expected) {
    const sorted = Float64Array.from(expected).sort();
    const steps = QUANTILES.map((share) => sorted[Math.floor(share * (sorted.length - 1))]);
    this.grades = expected.map((value) => steps.filter((step) => value > step).length);
    // Leaflet's own redraw takes the tiles away first, which flickers.
    for (const tile of this.getContainer().querySelectorAll("canvas")) this.paint(tile);
  },

  createTile(coords) {
    const tile = Object.assign(document.createElement("canvas"), { coords });
    this.paint(tile);
    return tile;
  },

  paint(tile) {
    const { places } = this;
    const size = this.getTileSize().x;
    const scale = 2 ** tile.coords.z;
    const [west, north, margin] = [(tile.coords.x * size) / scale, (-tile.coords.y * size) / scale, 8 / scale];
    const shown = places.within([west - margin, north - size / scale - margin, west + size / scale + margin, north + margin]);
    const toPixels = (x, y) => [(x - west) * scale, (north - y) * scale];

    tile.width = tile.height = Math.round(size * devicePixelRatio);
    const pen = tile.getContext("2d");
    pen.scale(tile.width / size, tile.width / size);
    pen.lineJoin = "round";
    const trace = (path) => {
      pen.moveTo(...toPixels(path[0], path[1]));
      for (let at = 2; at < path.length; at += 2) pen.lineTo(...toPixels(path[at], path[at + 1]));
    };

    if (places.areZones) {
      pen.strokeStyle = "#8d96a1";
      for (const place of shown) {
        pen.beginPath();
        places.paths[place].forEach(trace);
        pen.fillStyle = ZONE_SHADES[this.grades[place] ?? 0];
        pen.fill("evenodd");
        pen.stroke();
      }
      return;
    }
    const nodes = shown.filter((place) => places.canEndRoute(place));
    const crowded = this.typicalLength * scale < ROOMY;
    PIPE_SHADES.forEach((shade, grade) => {
      pen.beginPath();
      for (const place of shown) if ((this.grades[place] ?? 0) === grade) places.paths[place].forEach(trace);
      Object.assign(pen, { strokeStyle: shade, lineWidth: crowded ? 1 + grade * 0.3 : 2.2 + grade * 0.6 });
      pen.stroke();
    });
    pen.fillStyle = "#55606e";
    for (const node of nodes) {
      const half = places.kinds[node] !== "junction" ? 4 : crowded ? 0 : 1.5;
      const [x, y] = toPixels(...places.middles[node]);
      if (half) pen.fillRect(x - half, y - half, 2 * half, 2 * half);
    }
    if (!this.showsValves(tile.coords.z)) return;
    for (const valve of shown.filter((place) => places.valveAt(place))) {
      const [x, y] = toPixels(...places.middles[valve]);
      pen.beginPath();
      for (const [across, down] of BOW_TIE) pen.lineTo(x + across, y + down);
      pen.fill();
    }
  },
});
