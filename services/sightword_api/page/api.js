// The public HTTP API: the page has no other way to the server.

const KEY = "sightword.key";
const IDS_AT_ONCE = 5000; // half the server's limit
const OUTAGE_POLL_SECONDS = 1;

/**
 * Fires "locked" when the key stops working, and "changed" after this page has written. The
 * `detail` of that lists the outcomes, where they are known.
 */
export const events = new EventTarget();

export const announce = (detail = []) =>
  events.dispatchEvent(new CustomEvent("changed", { detail }));

export class ApiError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export function setKey(key, remember = false) {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(KEY);
  if (key) (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

export const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);

/** JSON in which integers past 2^53, such as ids from other systems, keep every digit. */
export function parse(json) {
  return JSON.parse(json, (_, value, context) => {
    return isRounded(value) && context ? JSON.rawJSON(context.source) : value;
  });
}

export function toParameters(fields) {
  return new URLSearchParams(entries(fields));
}

function entries(fields) {
  return Object.entries(fields)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value !== undefined && value !== null);
}

// Not FormData, which rewrites the line breaks in a text, and so would name another id.
function multipart(fields) {
  const boundary = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const parts = entries(fields).flatMap(([name, value]) => {
    const file = value instanceof Blob && (value.name ?? "picture").replace(/["\\\r\n]/g, "_");
    const about = `name="${name}"${file === false ? "" : `; filename="${file}"`}`;
    return [`--${boundary}\r\nContent-Disposition: form-data; ${about}\r\n\r\n`, value, "\r\n"];
  });
  const type = `multipart/form-data; boundary=${boundary}`;
  return new Blob([...parts, `--${boundary}--\r\n`], { type });
}

const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** In parts that each fit into one request. */
function slices(items) {
  const length = Math.ceil(items.length / IDS_AT_ONCE);
  return Array.from({ length }, (_, index) =>
    items.slice(index * IDS_AT_ONCE, (index + 1) * IDS_AT_ONCE),
  );
}

async function send(method, path, { query, form, json, signal } = {}) {
  const key = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const address = `v1/${path}${query ? `?${toParameters(query)}` : ""}`;
  const body = form
    ? multipart(form)
    : json && new Blob([JSON.stringify(json)], { type: "application/json" });
  for (;;) {
    const response = await fetch(address, { method, headers, body, signal }).catch((error) => {
      throw signal?.aborted ? error : new ApiError("The server cannot be reached.", "unavailable");
    });
    if (response.ok) return response;
    if (response.status === 401) events.dispatchEvent(new Event("locked"));
    if (response.status !== 429) {
      const problem = await response.json().catch(() => ({}));
      const code = problem.code ?? (response.status >= 502 ? "unavailable" : "error"); // a proxy's
      throw new ApiError(problem.error ?? `The server answered ${response.status}.`, code);
    }
    await sleep(Number(response.headers.get("Retry-After")) || 1);
  }
}

const call = async (...request) => parse(await (await send(...request)).text());

export const rights = () => call("GET", "access");
export const collections = async () => (await call("GET", "collections")).collections;
export const examples = async () => (await call("GET", "examples")).examples;

export async function example(name) {
  const response = await send("GET", `examples/${encodeURIComponent(name)}`);
  return response.blob();
}

export const isOutage = (error) => error.code === "unavailable";

let outage = null; // all who wait share one poll

/** Resolves once the server answers again. */
export function serverBack() {
  const poll = async () => {
    do await sleep(OUTAGE_POLL_SECONDS);
    while (await collections().then(() => false, isOutage));
    outage = null;
  };
  return (outage ??= poll());
}

export class Collection {
  #cancelled = new Set(); // jobs

  constructor(name, writable = false) {
    this.name = name;
    this.writable = writable;
    this.path = `collections/${encodeURIComponent(name)}`;
  }

  status(signal) {
    return call("GET", this.path, { signal });
  }

  page(query, signal) {
    return call("GET", `${this.path}/images`, { query, signal });
  }

  /** The keys that filters can test, each with its commonest values. */
  async keys() {
    return new Map(Object.entries((await call("GET", `${this.path}/keys`)).keys));
  }

  record(id) {
    return call("GET", `${this.path}/image`, { query: { id } });
  }

  /** A record for each id, or null where the picture is gone or about to change. */
  async records(ids, signal) {
    const lookUp = (some) =>
      call("POST", `${this.path}/lookups`, {
        query: { links: true },
        json: { files: some.map((id) => ({ id })) },
        signal,
      });
    const answers = await Promise.all(slices(ids).map(lookUp));
    return answers.flatMap(({ files }) => files.map((known) => known.by_id));
  }

  async everyMissing() {
    const records = [];
    for (let after = ""; after !== null; ) {
      const page = await this.page({ missing: true, after, limit: IDS_AT_ONCE, links: false });
      records.push(...page.images);
      after = page.next;
    }
    return records;
  }

  async search(form, signal) {
    return (await call("POST", `${this.path}/search`, { query: { links: true }, form, signal }))
      .hits;
  }

  compare(form, signal) {
    return call("POST", `${this.path}/compare`, { form, signal });
  }

  /** The picture as the search sees it, whatever its format, and its full upright size. */
  async render(form) {
    const response = await send("POST", `${this.path}/render`, { form });
    const [width, height] = ["Width", "Height"].map(
      (side) => +response.headers.get(`Sightword-${side}`),
    );
    return { blob: await response.blob(), width, height };
  }

  /** A ZIP file of these pictures' originals. */
  async archive(ids) {
    const response = await send("POST", `${this.path}/archive`, { json: { ids } });
    return response.blob().catch(() => {
      throw new ApiError("The download broke off.", "unavailable");
    });
  }

  /** Start a job and follow it to its end. `watch` sees it on the way. */
  async run(route, { watch, signal, ...body } = {}) {
    const query = { wait: true, timeout: watch ? 0.75 : 20, links: true };
    let job = await call("POST", `${this.path}/${route}`, { query, signal, ...body });
    while (job.state === "pending") {
      watch?.(job);
      job = await call("GET", this.#pathOf(job), { query, signal });
    }
    if (job.state === "done") return job;
    throw this.#cancelled.has(job.id)
      ? new ApiError("The work was stopped, and changed nothing.", "cancelled")
      : new ApiError(job.error);
  }

  cancel(job) {
    this.#cancelled.add(job.id);
    return call("DELETE", this.#pathOf(job));
  }

  #pathOf(job) {
    return `${this.path}/jobs/${encodeURIComponent(job.id)}`;
  }

  /** Write a list of any length, and give the outcomes. If any fails, the error carries them. */
  async #change(route, list, items) {
    const outcomes = [];
    try {
      for (const some of slices(items))
        outcomes.push(...(await this.run(route, { json: { [list]: some } })).results);
      const [failure, ...others] = outcomes.filter((outcome) => outcome.status === "failed");
      const more = others.length ? ` (and ${others.length} more failed)` : "";
      if (failure) throw new ApiError(failure.error + more, failure.code);
      return outcomes;
    } catch (error) {
      throw Object.assign(error, { outcomes });
    } finally {
      if (outcomes.length) announce(outcomes);
    }
  }

  /** The server refuses any that has been restored or replaced meanwhile. */
  erase(records) {
    const missing = records.map(({ id, sha256 }) => ({ id, sha256 }));
    return this.#change("removals", "missing", missing);
  }

  /** Each edit sets the fields of `metadata` and deletes those of `unset`. The others stay. */
  edit(edits) {
    const merging = edits.map((edit) => ({ ...edit, merge: true }));
    return this.#change("edits", "edits", merging);
  }

  /** "restore" missing pictures, or "forget" failures. A record's `sha256` pins its picture. */
  move(records, action, options) {
    const moves = records.map(({ id, sha256 }) => ({ id, sha256, action, ...options }));
    return this.#change("moves", "moves", moves);
  }

  /** Make these pictures missing, so that no sync brings them back. */
  setAside(records) {
    return this.move(records, "vanish", { dismiss: true });
  }

  /** Undo that. Restoring detaches a picture from its file, and a move ties it again. */
  putBack(records) {
    const moves = records.flatMap(({ id, sha256, source, detached }) =>
      ["restore", ...(source && !detached ? ["move"] : [])].map((action) => ({ id, sha256, action })),
    );
    return this.#change("moves", "moves", moves);
  }

  /** Any write creates a collection, and this one leaves it empty. */
  async create() {
    await this.run("train", { json: {} });
    announce();
  }

  drop() {
    return call("DELETE", this.path);
  }
}
