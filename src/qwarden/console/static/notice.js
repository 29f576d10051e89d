// The line that says what became of the last press, and the question that comes before a risky one.

import { byId, fill } from "./dom.js";

/** `state` is "working", "done" or "failed". A button may follow the words. */
export function notify(state, words, offer = null) {
  byId("notice").className = state;
  fill("notice", words, offer);
}

/** Whether the operator agrees. The focus starts on Cancel, so a second Enter agrees to nothing. */
export function agrees(question, yes) {
  const dialog = byId("question");
  byId("asked").textContent = question;
  byId("yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
