// The marks that stand and the log, a page at a time. Each line says who made it.

import { restoreButton, undoButton } from "./changes.js";
import { button, clockTime, element, fill, item, note, paragraph, placeButton, write } from "./dom.js";

export const PAGE = 20;
const KINDS = { dangerous: "Dangerous", safe: "Safe", clear: "Cleared", leak: "Leak", repair: "Repaired", stuck: "Stuck" };

const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function showMarks({ marks, stuck, window, as_of: day }, canWrite) {
  const line = ({ place, mark: kind, reason, until, entry: id, who, at }) =>
    item(
      canWrite && id && undoButton({ id, kind, place, who, at, reason, until }),
      placeButton(place),
      ` ${kind}`,
      until && ` until ${until}`,
      note(id ? joined(who, clockTime(at), reason) : joined("from the file of marks", reason)),
    );
  const lines = [...marks, ...stuck].map(line);
  write("marks-title", window === null ? "Marks in force" : `Marks as they were on ${day}`);
  fill("marks", lines.length ? lines : item(note(window === null ? "None." : "None then. Later ones are not shown.")));
}

/** `entries` is one page, oldest first, and `last` is the id of the log's last entry. */
export function showLog({ answer, failure }, last, canWrite) {
  const entries = answer?.entries ?? [];
  const empty = failure ?? (answer ? "Nothing yet." : "Loading…");
  fill("log", entries.length ? entries.map((entry) => logLine(entry, canWrite)).reverse() : item(note(empty)));
  if (!answer) return;
  const [from, to] = [entries[0]?.id, entries.at(-1)?.id];
  const turn = (text, before, isOff) => button("turn", before, text, { "data-key": text, "aria-disabled": isOff && "true" });
  fill("pages", last > PAGE && [
    turn("Newest", "", to >= last),
    turn("Newer", to + PAGE >= last ? "" : to + PAGE + 1, to >= last),
    turn("Older", from, from <= 1),
    turn("Oldest", PAGE + 1, from <= 1),
    note(`Entries ${from.toLocaleString("en")} to ${to.toLocaleString("en")} of ${last.toLocaleString("en")}`),
  ]);
}

function logLine(entry, canWrite) {
  const { id, at, kind, who, place, reason, until, time, undoes, undone_by: undoneBy } = entry;
  const said = kind === "undo" ? `Undid entry ${undoes}` : [`${KINDS[kind]}: `, placeButton(place)];
  return item(
    canWrite && kind !== "undo" && !undoneBy && undoButton(entry),
    element(undoneBy ? "s" : "span", {}, `${id}. `, said, until && ` until ${until}`, time && ` at ${clockTime(time)}`),
    note(joined(who, clockTime(at), reason, undoneBy && `undone by entry ${undoneBy}`)),
    canWrite && kind === "dangerous" && undoneBy && paragraph(restoreButton(entry)),
  );
}
