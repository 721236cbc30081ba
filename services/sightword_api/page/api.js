// The public HTTP API: the page has no other way to the server.

const KEY = "sightword.key";

/** Fires "locked" when the key stops working, and "changed" after this page has written. */
export const events = new EventTarget();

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
      throw new ApiError(problem.error ?? `The server answered ${response.status}.`, problem.code);
    }
    const seconds = Number(response.headers.get("Retry-After")) || 1;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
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

export class Collection {
  constructor(name) {
    this.name = name;
    this.path = `collections/${encodeURIComponent(name)}`;
  }

  status(signal) {
    return call("GET", this.path, { signal });
  }

  page(query, signal) {
    return call("GET", `${this.path}/images`, { query, signal });
  }

  record(id) {
    return call("GET", `${this.path}/image`, { query: { id } });
  }

  /** A record for each id, or null where the picture is gone or about to change. */
  async records(ids, signal) {
    const json = { files: ids.map((id) => ({ id })) };
    const found = await call("POST", `${this.path}/lookups`, {
      query: { links: true },
      json,
      signal,
    });
    return found.files.map((known) => known.by_id);
  }

  async search(form, signal) {
    return (await call("POST", `${this.path}/search`, { query: { links: true }, form, signal }))
      .hits;
  }

  compare(form) {
    return call("POST", `${this.path}/compare`, { form });
  }

  /** The picture as the search sees it, whatever its format, and its full upright size. */
  async render(form) {
    const response = await send("POST", `${this.path}/render`, { form });
    const [width, height] = ["Width", "Height"].map(
      (side) => +response.headers.get(`Sightword-${side}`),
    );
    return { blob: await response.blob(), width, height };
  }

  /** Start a job and follow it to its end. `watch` sees it on the way. */
  async run(route, { watch, signal, ...body } = {}) {
    const query = { wait: true, timeout: watch ? 0.75 : 20, links: true };
    let job = await call("POST", `${this.path}/${route}`, { query, signal, ...body });
    while (job.state === "pending") {
      watch?.(job);
      job = await call("GET", `${this.path}/jobs/${encodeURIComponent(job.id)}`, { query, signal });
    }
    if (job.state === "failed") throw new ApiError(job.error);
    return job;
  }

  /** Like `run`, for a write of which every part must succeed. */
  async change(route, json) {
    const { results } = await this.run(route, { json });
    events.dispatchEvent(new Event("changed"));
    const failure = results.find((outcome) => outcome.status === "failed");
    if (failure) throw new ApiError(failure.error, failure.code);
  }

  drop() {
    return call("DELETE", this.path);
  }
}
