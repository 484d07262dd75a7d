// The page's only way to the server. Addresses are relative, so a proxy may add a prefix.

export class Refusal extends Error {
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : `The server answered ${status}.`);
    this.status = status;
  }
}

export const address = (parts, query = {}) =>
  `${["api/streams", ...parts.map(encodeURIComponent)].join("/")}?${new URLSearchParams(query)}`;

/** `get([stream, "stories"], {limit: 10})`. Follows a merged story to its survivor. */
export const get = (parts, query = {}, headers = {}) => ask(address(parts, query), { headers });

export const post = (parts, body) => ask(address(parts), { method: "POST", body: JSON.stringify(body) });

async function ask(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(15_000) });
  if (response.ok) return response.json();
  throw new Refusal(response.status, (await response.json().catch(() => ({}))).detail);
}

const SILENCE_MS = 25_000; // the server speaks at least every 10 s
const RETRY = 2000;

/** Calls back with every change and every failure, until the returned function is called. */
export function follow(stream, { onChanges, onTrouble }) {
  let source, timer;
  const stop = () => {
    clearTimeout(timer);
    source.close();
  };
  // The browser's own retry gives up after an error status, and never notices a silent peer.
  const lost = () => {
    stop();
    onTrouble("The server cannot be reached.");
    timer = setTimeout(connect, RETRY);
  };
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
  };
  function connect() {
    source = new EventSource(address([stream, "live"]));
    source.onerror = lost;
    for (const type of ["changes", "unavailable"]) source.addEventListener(type, expectMore);
    let isResumed = true; // whatever changed while there was no connection goes unreported
    source.addEventListener("changes", ({ data }) => {
      onChanges({ ...JSON.parse(data), ...(isResumed && { complete: false }) });
      isResumed = false;
    });
    source.addEventListener("unavailable", ({ data }) => onTrouble(JSON.parse(data).detail));
    expectMore();
  }
  connect();
  return stop;
}

/** Wraps `task` so that runs never overlap: calls during one lead to a single further run. */
export function coalesced(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
