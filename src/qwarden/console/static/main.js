// Ties the page to the server. The server holds all that matters; the address bar holds the ends of the route.

import { Refusal, get, getFile, getText, oneAtATime, post } from "./api.js";
import { byId, counted, element, fill } from "./dom.js";
import { CityMap } from "./map.js";
import { showLog, showSituation } from "./panels.js";
import { Places } from "./places.js";

const POLL_MS = 700;

const places = new Places(await get("map"));
const map = new CityMap(byId("map"), places, select);
const entries = [];
let view = new URLSearchParams(location.search);
let [situation, situationText, forecast, forecastFor, selected] = [];

const refresh = oneAtATime(async () => {
  try {
    const text = await getText(`state?${view}`);
    byId("alarm").hidden = true;
    if (text !== situationText) await show(JSON.parse(text));
    situationText = text;
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "The server is not answering.";
    Object.assign(byId("alarm"), { hidden: false, textContent: `${cause} What is shown may be out of date.` });
  }
});

const refreshForecast = oneAtATime(async () => {
  const { records, window } = situation;
  const asked = [records, window, entries.findLast(({ kind }) => kind === "leak" || kind === "undo")?.id].join();
  if (asked === forecastFor) return;
  forecast = await get(window === null ? "forecast" : `forecast?window=${window}`);
  forecastFor = asked;
  map.shade(forecast.expected);
  describeSelected();
});

async function show(latest) {
  situation = latest;
  const { as_of: day, records, window, windows } = latest;
  map.show(latest);
  showSituation(latest, places);
  describeSelected();
  byId("standing").textContent = `${counted(records, "break")}, up to ${day}`;
  const moment = window === null ? "Now" : `Window ${window + 1} of ${windows}, ${day}`;
  byId("moment").textContent = byId("window").ariaValueText = moment;
  Object.assign(byId("window"), { max: windows, value: view.get("window") ?? windows });
  document.body.classList.toggle("replaying", window !== null);
  byId("changes").disabled = window !== null;
  const seen = entries.at(-1)?.id ?? 0;
  if (latest.last_entry > seen) entries.push(...(await get(`entries?after=${seen}`)).entries);
  showLog(entries);
  refreshForecast();
}

function select(place) {
  selected = place;
  map.select(place);
  byId("selection").hidden = place === undefined;
  notify("");
  describeSelected();
}

function describeSelected() {
  if (selected === undefined) return;
  const name = places.names[selected];
  const mark = situation?.marks.find(({ place }) => place === name);
  const [leaks, expected] = [new Map(Object.entries(situation?.leaks ?? {})).get(name), forecast?.expected[selected]];
  const facts = [
    places.kinds[selected],
    mark && `marked ${mark.mark}`,
    leaks && counted(leaks, "leak"),
    expected !== undefined && `${expected.toPrecision(2)} of the next ${forecast.among} breaks`,
    view.has("window") && "return the slider to Now to make changes",
  ];
  byId("selected").textContent = name;
  byId("about").textContent = facts.filter(Boolean).join(" · ");
  byId("ends").hidden = !places.canEndRoute(selected);
  byId("records").hidden = selected >= places.sites;
}

function notify(text, className = "") {
  Object.assign(byId("notice"), { textContent: text, className });
}

function look(key, value) {
  view = new URLSearchParams(view);
  if (value === null) view.delete(key);
  else view.set(key, value);
  // A reload always comes back to the present.
  const kept = new URLSearchParams([...view].filter(([name]) => name !== "window"));
  if (key !== "window") history.replaceState(null, "", `?${kept}`);
  return refresh();
}

async function send(path, body) {
  const who = byId("who").value.trim();
  if (!who) {
    byId("who").focus();
    return notify("First say who you are, at the top. The log keeps it.", "error");
  }
  try {
    const { entry, new: isNew } = await post(path, { ...body, who });
    notify(isNew ? `Saved as entry ${entry.id}.` : `That is entry ${entry.id} already. If it is new, give another reason.`);
    byId("reason").value = byId("until").value = "";
  } catch (error) {
    const lost = "The server did not answer. Look in the log to see whether it was saved.";
    notify(error instanceof Refusal ? `Not saved. ${error.message}` : lost, "error");
  }
  await refresh();
}

async function exportPlan() {
  notify("Preparing the plan…");
  try {
    const href = URL.createObjectURL(await getFile(`export?${view}`));
    element("a", { href, download: "plan.zip" }).click();
    notify("Exported plan.zip.");
  } catch (error) {
    notify(`Not exported. ${error.message}`, "error");
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { mark, record } = button.dataset;
  const about = { place: places.names[selected], reason: byId("reason").value };
  if (mark) send("marks", { ...about, mark, until: (mark !== "clear" && byId("until").value) || null });
  if (record) send(record, about);
  if (button.matches(".undo")) send("undo", { undoes: Number(button.value) });
  if (button.matches(".place")) select(places.find(button.value));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(undefined);
  if (event.key === "/" && !event.target.matches("input:not([type=range])")) {
    event.preventDefault();
    byId("query").focus();
  }
});
byId("query").addEventListener("input", ({ target }) => {
  const found = target.value ? places.search(target.value, 12) : [];
  fill("matches", ...found.map((place) => element("option", { value: places.names[place] })));
});
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = byId("query").value;
  const [place] = text ? places.search(text, 1) : [];
  select(place);
  if (place === undefined) return notify(`No place is called “${text}”.`, "error");
  byId("query").value = "";
  byId("reason").focus();
});
byId("window").addEventListener("input", ({ target }) => look("window", target.value === target.max ? null : target.value));
byId("as-source").addEventListener("click", () => look("source", places.names[selected]));
byId("as-destination").addEventListener("click", () => look("destination", places.names[selected]));
byId("export").addEventListener("click", exportPlan);
byId("who").addEventListener("input", ({ target }) => localStorage.setItem("who", target.value));

byId("who").value = localStorage.getItem("who") ?? "";
byId("title").textContent = places.title;
await refresh();
setInterval(refresh, POLL_MS);
