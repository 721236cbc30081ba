// What is searched for: words, a stored picture, or a file, which lives only as long as this page.

import { address, current, go } from "../router.js";

const files = new Map();

export function searchFor(file) {
  const token = Math.random().toString(36).slice(2, 10);
  files.set(token, file);
  go(address({ upload: token, ...options() }));
}

export const searchForWords = (text) =>
  text.trim() && go(address({ text: text.trim(), ...options() }));

/** The address of a search for a stored picture, or for a page of it. */
export const searchAddress = (id, page) =>
  address({ id, page: page > 1 ? page : null, ...options() });

/** The mode and filters carry over from one search to the next. */
function options() {
  const { view, mode, filter } = current();
  return view ? {} : { mode, filter };
}

/** The form fields that name a place's query, or null if it has none. */
export function exampleOf({ id, page, text, upload }) {
  if (id) return { id, page };
  if (text) return { text };
  return files.has(upload) ? { image: files.get(upload) } : null;
}

/** The query for showing: its address, and its upright size, in which regions are measured. */
export async function pictureOf(collection, example, signal) {
  if (example.id && !example.page) {
    const { links, width, height } = await collection.record(example.id);
    return { url: links.view, width, height };
  }
  // Drawn by the server: browsers cannot show every format, and ignore the rotation in some.
  return withAddress(await collection.render(example), signal);
}

/** Give a rendered picture an address, which lasts until `signal` fires. */
export function withAddress(picture, signal) {
  signal.throwIfAborted();
  const url = URL.createObjectURL(picture.blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return { ...picture, url };
}
