// The server's JSON API.

export class Refusal extends Error {}

async function ask(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export const getText = async (path) => (await ask(path)).text();
export const get = async (path) => (await ask(path)).json();
export const getFile = async (path) => (await ask(path)).blob();

export async function post(path, body) {
  const response = await ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  return response.json();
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
