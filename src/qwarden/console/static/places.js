// The places of the city: their names, their shapes, and which one lies under a point.

export class Places {
  constructor(chart) {
    Object.assign(this, chart);
    this.areZones = this.site === "zone";
    this.positions = new Map(this.names.map((name, place) => [name, place]));
    this.keys = this.names.map(searchKey);
    this.boxes = this.paths.map((paths, place) => box(paths.length ? paths.flat() : this.middles[place] ?? []));
    this.bounds = box(this.boxes.flat().filter(Number.isFinite));
    this.haveMap = Number.isFinite(this.bounds[0]);
  }

  find(name) {
    return this.positions.get(name);
  }

  canEndRoute(place) {
    return !["pipe", "pump", "valve"].includes(this.kinds[place]);
  }

  /** The places whose names hold the text, those that are spelled just so first. */
  search(text, most) {
    const key = searchKey(text);
    const rank = (place) => [this.names[place] === text, this.keys[place] === key, this.keys[place] === `link:${key}`, true].indexOf(true);
    const found = [...this.keys.keys()].filter((place) => this.keys[place].includes(key));
    return found.sort((one, other) => rank(one) - rank(other)).slice(0, most);
  }

  within([west, south, east, north]) {
    const found = [];
    this.boxes.forEach((edges, place) => {
      if (edges[0] <= east && edges[2] >= west && edges[1] <= north && edges[3] >= south) found.push(place);
    });
    return found;
  }

  /** The zone around a point, or the link or node nearest to it. `pixel` is the width of one, in metres. */
  at(x, y, pixel) {
    const reach = 12 * pixel;
    const near = this.within([x - reach, y - reach, x + reach, y + reach]);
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
