// Which moment is on screen. The past changes the whole frame of the page, and offers one press back.

import { byId, counted, write } from "./dom.js";

/** `asked` is the window that the slider asks for, which may not have come yet. */
export function showMoment({ as_of: day, today, records, window, windows }, asked) {
  const isPast = window !== null || asked !== null;
  const moment = window === null ? "Now" : `Window ${window + 1} of ${windows}, ${day}`;
  const past = window === null ? "THE PAST is loading." : `THE PAST: ${day}. Do not act on it. Later marks and leaks are not shown.`;
  write("standing", isPast ? past : `Now, ${today}. ${counted(records, "break")}, from a log up to ${day} and this console.`);
  write("moment", moment);
  write("export", isPast ? "Export the past" : "Export the plan");
  Object.assign(byId("window"), { max: windows, value: asked ?? windows }).setAttribute("aria-valuetext", moment);
  byId("back").hidden = !isPast;
  document.body.classList.toggle("past", isPast);
  document.title = isPast ? "THE PAST · qwarden console" : "qwarden console";
}
