// The server's JSON API. Every request gives up after a while, so that a silent server is noticed.

export const PATIENCE_MS = { usual: 8_000, hydraulics: 120_000, export: 900_000 };

/** The server answered, and said no. After any other error, a post may or may not have been saved. */
export class Refusal extends Error {}

export const whyFailed = (error) => (error instanceof Refusal ? error.message : "The server is not answering.");

async function ask(path, read, patience, options = {}) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), patience);
  try {
    const response = await fetch(`api/${path}`, { ...options, signal: controller.signal });
    if (!response.ok) throw new Refusal((await response.json()).error);
    return await read(response);
  } finally {
    clearTimeout(timer);
  }
}

const asJson = (response) => response.json();

/** Parameters that are null are left out, and a list is repeated. */
export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null));
}

export function get(path, parameters = {}, patience = PATIENCE_MS.usual) {
  return ask(`${path}?${query(parameters)}`, asJson, patience);
}

export function getFile(path, parameters) {
  const asFile = async (response) => {
    const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
    return new File([await response.blob()], name);
  };
  return ask(`${path}?${query(parameters)}`, asFile, PATIENCE_MS.export);
}

export function post(path, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return ask(path, asJson, PATIENCE_MS.usual, options);
}

/** A task that never runs twice at once. Calls that come meanwhile are served by one more run. */
export function oneAtATime(task) {
  let last = Promise.resolve();
  let waiting = null;
  return () => {
    waiting ??= last.then(() => {
      waiting = null;
      return task();
    });
    last = waiting.catch(() => {});
    return waiting;
  };
}

/** The answer to the latest question put to one path. An answer to an earlier question is never shown. */
export class Latest {
  constructor(path, onAnswer, patience) {
    Object.assign(this, { answer: null, failure: null, question: null, version: null });
    this.load = oneAtATime(async () => {
      const { question, parameters } = this;
      if (question === null) return;
      const outcome = await get(path, parameters, patience).then(
        (answer) => ({ answer, failure: null }),
        (error) => ({ answer: null, failure: whyFailed(error) }),
      );
      if (question !== this.question) return;
      Object.assign(this, outcome);
      onAnswer();
    });
  }

  /** With the same `parameters` and a new `version`, the old answer stays until the new one has come. */
  want(parameters, version = null) {
    const question = parameters && JSON.stringify(parameters);
    if (question === this.question && version === this.version) return;
    if (question !== this.question) Object.assign(this, { answer: null, failure: null });
    Object.assign(this, { question, version, parameters });
    this.load();
  }

  retryIfFailed() {
    if (this.failure) this.load();
  }
}
