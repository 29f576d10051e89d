// Ties the page to the server. The server holds all that matters; the address bar holds the ends of the route.

import { showAdvice } from "./advice.js";
import { Latest, PATIENCE_MS, get, getFile, oneAtATime, query, whyFailed } from "./api.js";
import { showBurst } from "./burst.js";
import { Changes, emptyForm } from "./changes.js";
import { byId, element, write } from "./dom.js";
import { PAGE, showLog, showMarks } from "./log.js";
import { CityMap } from "./map.js";
import { showMoment } from "./moment.js";
import { notify } from "./notice.js";
import { Places } from "./places.js";
import { Poster } from "./posting.js";
import { clearSearch, wireSearch } from "./search.js";
import { showSelection } from "./selection.js";

const POLL_MS = 700;
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

const places = new Places(await loadChart());
const map = new CityMap(byId("map"), places, (place) => select(place, { zoom: false }));
const address = new URLSearchParams(location.search);
const view = { source: address.getAll("source"), destination: address.get("destination"), window: null };
const [forecast, risk, shutdown] = ["forecast", "risk", "shutdown"].map((path) => new Latest(path, render, PATIENCE_MS.hydraulics));
const log = new Latest("entries", render);
const poster = new Poster(render);
const changes = new Changes(poster, () => ({ place: places.names[selected], situation }));

let situation; // as the server last gave it
let selected; // a place, by its number
let pipe = null; // the name of the link whose shutdown is shown
let logBefore = null; // the id that ends the page of the log; null for the newest

/** From the moment that the slider leaves Now, until the present is on screen again. */
const isPast = () => view.window !== null || situation.window !== null;

async function loadChart() {
  for (;;) {
    try {
      return await get("map", {}, PATIENCE_MS.hydraulics);
    } catch (error) {
      sound(whyFailed(error));
      await pause();
    }
  }
}

function sound(alarm) {
  write("alarm", alarm ?? "");
}

const refresh = oneAtATime(async () => {
  let latest;
  try {
    latest = await get("state", view);
  } catch (error) {
    return sound(`${whyFailed(error)} What is shown may be out of date.`);
  }
  sound(null);
  [forecast, risk, shutdown, log].forEach((each) => each.retryIfFailed());
  if (JSON.stringify(latest) === JSON.stringify(situation)) return;
  situation = latest;
  const { sources, destination, closures } = situation;
  const advice = situation.advice ?? { isolate: [], held_back: [], cut_off: [], ...closures, sources, destination };
  map.show(situation, advice);
  showAdvice(situation, advice, places);
  render();
});

/** Ask for whatever the present choices need, and show what is known. */
function render() {
  if (!situation) return;
  const { window, last_entry: lastEntry, last_report: lastReport, stuck } = situation;
  const byRisk = byId("shading").value === "risk";
  forecast.want({ window }, lastReport);
  risk.want(byRisk ? { window } : null, lastReport);
  shutdown.want(pipe && { pipe, window, stuck: stuck.map(({ entry }) => entry) }); // other valves, another question
  log.want({ before: logBefore, limit: PAGE }, lastEntry);
  poster.lookFor(log.answer?.entries ?? []);

  map.shade(byRisk ? risk.answer?.per_km : forecast.answer?.expected);
  map.showShutdown(shutdown.answer);
  write("shading-note", (byRisk ? risk : forecast).failure ?? risk.answer?.warnings.join(" ") ?? "");
  showMoment(situation, view.window);
  showSelection(selected, places, situation, forecast.answer, risk.answer);
  showBurst(pipe, shutdown, !isPast());
  showMarks(situation, !isPast());
  showLog(log, lastEntry, !isPast());
  byId("changes").hidden = isPast();
  byId("read-only").hidden = !isPast();
  for (const button of document.querySelectorAll("[data-writes]")) {
    if (poster.busy || isPast()) button.setAttribute("aria-disabled", "true");
    else button.removeAttribute("aria-disabled");
  }
}

function select(place, { zoom = true } = {}) {
  if (place !== selected) emptyForm();
  selected = place;
  // A valve is looked at for the sake of the burst, so that stays on screen.
  if (!places.valveAt(place)) pipe = places.isLink(place) && places.hasNetwork ? places.names[place] : null;
  map.select(place, zoom);
  render();
}

function selectAndFocus(place) {
  select(place);
  if (place === undefined) return;
  clearSearch();
  (isPast() ? byId("selected") : byId("reason")).focus();
}

function look(change) {
  Object.assign(view, change);
  // A reload always comes back to the present.
  if (!("window" in change)) history.replaceState(null, "", `?${query({ ...view, window: null })}`);
  render();
  return refresh();
}

async function exportPlan() {
  notify("working", "Preparing the export…");
  try {
    const file = await getFile("export", view);
    element("a", { href: URL.createObjectURL(file), download: file.name }).click();
    notify("done", `Exported ${file.name}.`);
  } catch (error) {
    notify("failed", `Not exported. ${whyFailed(error)}`);
  }
}

const ACTIONS = {
  post: (kind) => changes.fromForm(kind),
  undo: (entry) => changes.undo(JSON.parse(entry)),
  restore: (mark) => changes.restore(JSON.parse(mark)),
  stick: (valve) => changes.stick(valve),
  select: (name) => {
    select(places.find(name));
    byId("selection").scrollIntoView({ block: "nearest" });
  },
  find: (name) => selectAndFocus(places.find(name)),
  end: (end) => look({ [end]: places.names[selected] }),
  now: () => {
    byId("window").focus({ preventScroll: true }); // the button is about to go
    return look({ window: null });
  },
  turn: (before) => {
    logBefore = before || null;
    render();
  },
  export: exportPlan,
};

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  // The page may have changed under the pointer since a double click's first half, so its second does nothing.
  if (button && event.detail > 1 && button.dataset.action !== "turn") return event.preventDefault();
  if (!button?.dataset.action || button.matches("[aria-disabled=true]")) return;
  await ACTIONS[button.dataset.action](button.value);
  if ("writes" in button.dataset) refresh();
});
document.addEventListener("keydown", (event) => {
  if (byId("question").open) return;
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  if (event.key === "Escape") select(undefined);
  if (event.key === "/" && !event.target.matches("input:not([type=range])")) {
    event.preventDefault();
    byId("query").focus();
  }
});
wireSearch(places, selectAndFocus);
byId("changes").addEventListener("submit", (event) => event.preventDefault());
byId("window").addEventListener("input", ({ target }) => look({ window: target.value === target.max ? null : Number(target.value) }));
byId("shading").addEventListener("change", render);
byId("who").addEventListener("input", ({ target }) => localStorage.setItem("who", target.value));

byId("who").value = localStorage.getItem("who") ?? "";
write("title", places.title);
document.body.classList.toggle("zones", places.areZones);
byId("shading").disabled = !places.hasRisk;
await refresh();
setInterval(refresh, POLL_MS);
