// The places of the city: their names, their shapes, and which one lies under a point.

const LINKS = ["pipe", "pump", "valve"];
const PREFIX = /^(link|valve):/;

/** A place is a number: the sites come first, and the isolation valves last. */
export class Places {
  constructor({ title, site, sites, names, kinds, paths, middles, valves, has_network: hasNetwork, has_risk: hasRisk }) {
    Object.assign(this, { title, sites, valves, hasNetwork, hasRisk });
    this.areZones = site === "zone";
    this.stopNoun = this.areZones ? "zone" : "node";
    this.firstValve = names.length;
    this.names = names.concat(valves.map(({ place }) => place));
    this.kinds = kinds.concat(valves.map(() => "isolation valve"));
    this.paths = paths.concat(valves.map(() => []));
    this.middles = middles.concat(valves.map(({ point }) => point));
    this.positions = new Map(this.names.map((name, place) => [name, place]));
    this.keys = this.names.map(searchKey);
    this.locations = this.names.map((_, place) => searchKey(this.valveAt(place)?.location ?? ""));
    this.boxes = this.paths.map((own, place) => box(own.length ? own.flat() : this.middles[place] ?? []));
    this.bounds = this.around([...this.names.keys()]);
    this.haveMap = Number.isFinite(this.bounds[0]);
  }

  find(name) {
    return this.positions.get(name);
  }

  valveAt(place) {
    return this.valves[place - this.firstValve];
  }

  isLink(place) {
    return LINKS.includes(this.kinds[place]);
  }

  canEndRoute(place) {
    return !this.isLink(place) && !this.valveAt(place);
  }

  /** Those whose name or bare ID is the text, and the others that hold it. A valve is also found by its location. */
  search(text) {
    const key = searchKey(text);
    const found = [...this.keys.keys()].filter((place) => key && (this.keys[place].includes(key) || this.locations[place].includes(key)));
    const isExact = (place) => this.keys[place] === key || this.keys[place].replace(PREFIX, "") === key;
    return { exact: found.filter(isExact), partial: found.filter((place) => !isExact(place)) };
  }

  /** The box around some places, as west, south, east and north. */
  around(places) {
    return box(places.flatMap((place) => this.boxes[place]).filter(Number.isFinite));
  }

  within([west, south, east, north]) {
    const found = [];
    this.boxes.forEach((edges, place) => {
      if (edges[0] <= east && edges[2] >= west && edges[1] <= north && edges[3] >= south) found.push(place);
    });
    return found;
  }

  /** The zone around a point, or the drawn place nearest to it. `pixel` is the width of one, in metres. */
  at(x, y, pixel, withValves) {
    const reach = 12 * pixel;
    const near = this.within([x - reach, y - reach, x + reach, y + reach]).filter((place) => withValves || !this.valveAt(place));
    if (this.areZones) return near.find((place) => encloses(this.paths[place], x, y));
    let [nearest, least] = [undefined, reach];
    for (const place of near) {
      const [line] = this.paths[place];
      // A node lies on its links, and needs a head start to be picked at all.
      const gap = line ? distanceToLine(line, x, y) + 3 * pixel : Math.hypot(x - this.middles[place][0], y - this.middles[place][1]);
      if (gap < least) [nearest, least] = [place, gap];
    }
    return nearest;
  }
}

function searchKey(name) {
  return name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

function box(numbers) {
  const edges = [Infinity, Infinity, -Infinity, -Infinity];
  numbers.forEach((number, at) => {
    edges[at % 2] = Math.min(edges[at % 2], number);
    edges[2 + (at % 2)] = Math.max(edges[2 + (at % 2)], number);
  });
  return edges;
}

function* segments(line) {
  for (let at = 2; at < line.length; at += 2) yield line.slice(at - 2, at + 2);
}

function encloses(rings, x, y) {
  const crossed = ([x0, y0, x1, y1]) => y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  return rings.flatMap((ring) => [...segments(ring)]).filter(crossed).length % 2 === 1;
}

function distanceToLine(line, x, y) {
  const gap = ([x0, y0, x1, y1]) => L.LineUtil.pointToSegmentDistance(L.point(x, y), L.point(x0, y0), L.point(x1, y1));
  return Math.min(...[...segments(line)].map(gap));
}
