// What an operator can tell the console, and what is asked first.

import { button, byId, clockTime, counted } from "./dom.js";
import { agrees, notify } from "./notice.js";

const WORDS = {
  dangerous: (place) => `${place} marked dangerous`,
  safe: (place) => `${place} marked safe`,
  clear: (place) => `${place} cleared`,
  leak: (place) => `a leak at ${place}`,
  repair: (place) => `${place} repaired`,
  stuck: (place) => `${place} marked stuck`,
};
const PATHS = { leak: "leaks", repair: "repairs", stuck: "stuck" };

const inWords = (kind, place) => WORDS[kind](place);

const typed = () => ({ reason: byId("reason").value, until: byId("until").value || null });

export const emptyForm = () => byId("changes").reset();

/** These stand for entries by the whole of them, so they act on what was shown, whatever has been posted since. */
export function undoButton({ id, kind, place, who, at, reason, until }, text = "Undo") {
  const label = `${text}: entry ${id}, ${inWords(kind, place)}`;
  const entry = JSON.stringify({ id, kind, place, who, at, reason, until });
  return button("undo", entry, text, { class: "small", "aria-label": label, "data-writes": true });
}

export function restoreButton({ place, reason, until }) {
  const attributes = { class: "small", "aria-label": `Mark ${place} dangerous again`, "data-writes": true };
  return button("restore", JSON.stringify({ place, reason, until }), "Mark dangerous again", attributes);
}

export class Changes {
  /** `shown` gives the selected place's name and the situation, as they are on screen. */
  constructor(poster, shown) {
    Object.assign(this, { poster, shown });
  }

  async fromForm(kind) {
    const { place } = this.shown();
    const draft = typed();
    const what = inWords(kind, place);
    const expires = kind === "dangerous" || kind === "safe";
    if (expires && !byId("until").validity.valid) {
      byId("until").focus();
      return notify("failed", `Not saved: ${what}. Its last day is not a whole date. Finish it, or empty it.`);
    }
    if (!(await this.isMeant(kind, place))) return;
    const fields = { place, reason: draft.reason, ...(!PATHS[kind] && { mark: kind, until: expires ? draft.until : null }) };
    const offer = (entry) => undoButton(entry, "Take it back");
    const saved = await this.poster.send(PATHS[kind] ?? "marks", fields, what, offer);
    // The answer may be late, and by then the form may hold something else.
    if (saved && this.shown().place === place && JSON.stringify(typed()) === JSON.stringify(draft)) emptyForm();
  }

  async isMeant(kind, place) {
    const { marks, leaks } = this.shown().situation;
    const danger = marks.find((mark) => mark.place === place && mark.mark === "dangerous");
    if (danger && (kind === "safe" || kind === "clear")) return agreesToLift(danger);
    if (kind !== "leak" || !Object.hasOwn(leaks, place)) return true;
    return agrees(`${place} has ${counted(leaks[place], "leak")} already. Is this another one?`, "Report another leak");
  }

  async undo(entry) {
    const isDanger = entry.kind === "dangerous";
    if (isDanger && !(await agreesToLift(entry))) return;
    const what = `the undoing of entry ${entry.id} (${inWords(entry.kind, entry.place)})`;
    await this.poster.send("undo", { undoes: entry.id }, what, () => isDanger && restoreButton(entry));
  }

  restore(mark) {
    return this.poster.send("marks", { ...mark, mark: "dangerous" }, inWords("dangerous", mark.place));
  }

  stick(place) {
    return this.poster.send("stuck", { place }, inWords("stuck", place), (entry) => undoButton(entry, "Take it back"));
  }
}

function agreesToLift({ place, who, at, reason }) {
  const sentences = [
    `Remove the dangerous mark on ${place}?`,
    reason && `Its reason is “${reason}”.`,
    who ? `It was made by ${who} on ${clockTime(at)}.` : "It is from the file of marks, and stays unless it is dated before today.",
    "The route may then pass through the place.",
  ];
  return agrees(sentences.filter(Boolean).join(" "), "Remove the mark");
}
