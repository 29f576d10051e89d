// One press, one entry. A post keeps its key until it is answered, so that pressing again cannot save it twice.

import { Refusal, post } from "./api.js";
import { byId } from "./dom.js";
import { notify } from "./notice.js";

const SETTLE_MS = 500; // the second tap of a double tap comes sooner

export class Poster {
  /** `onChange` is called when `busy` changes. */
  constructor(onChange) {
    this.onChange = onChange;
    this.busy = false;
    this.unanswered = new Map();
  }

  /** The entry, or null if it is not known to be saved. `what` names the action and the place. */
  async send(path, fields, what, offerFor = () => null) {
    if (this.busy) return null;
    const who = byId("who").value.trim();
    if (!who) {
      byId("who").focus();
      notify("failed", `Not saved: ${what}. First say who you are, at the top.`);
      return null;
    }
    const said = JSON.stringify([path, fields, who]);
    if (!this.unanswered.has(said)) this.unanswered.set(said, { key: crypto.randomUUID(), what, offerFor });
    const settled = new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    this.setBusy(true);
    notify("working", `Saving: ${what}…`);
    try {
      const { entry } = await post(path, { ...fields, who, key: this.unanswered.get(said).key });
      this.acknowledge(said, entry);
      return entry;
    } catch (error) {
      this.fail(said, error);
      return null;
    } finally {
      settled.then(() => this.setBusy(false));
    }
  }

  /** A post that got no answer may turn up in the log after all. */
  lookFor(entries) {
    for (const [said, { key }] of this.unanswered) {
      const entry = entries.find((each) => each.key === key);
      if (entry && !this.busy) this.acknowledge(said, entry);
    }
  }

  acknowledge(said, entry) {
    const { what, offerFor } = this.unanswered.get(said);
    this.unanswered.delete(said);
    notify("done", `Saved: ${what}, as entry ${entry.id}.`, offerFor(entry));
  }

  fail(said, error) {
    const { what } = this.unanswered.get(said);
    if (error instanceof Refusal) {
      this.unanswered.delete(said);
      notify("failed", `Not saved: ${what}. ${error.message}`);
    } else {
      notify("failed", `No answer, so perhaps NOT saved: ${what}. Press again: it cannot be saved twice.`);
    }
  }

  setBusy(busy) {
    this.busy = busy;
    this.onChange();
  }
}
