// The pictures that a place in the library asks for, the newest first.

import { CHUNK } from "./grid.js";

const RECORDS_AT_ONCE = 5000; // half the server's limit

/** The server lists the oldest first, so that what is added meanwhile moves nothing. */
export async function openListing(collection, { find, filter, order, missing }, signal) {
  const query = { text: find, filter, order, missing };
  // What a few words find usually fits into one answer, which then serves for counting too.
  const { total, images } = await collection.page({ ...query, limit: find ? CHUNK : 1 }, signal);
  const whole = images.length === total && images.reverse();

  async function load(start, limit, links = true) {
    if (whole) return whole.slice(start, start + limit);
    const offset = total - start - limit;
    return (await collection.page({ ...query, offset, limit, links }, signal)).images.reverse();
  }

  async function between(start, end) {
    const records = [];
    for (let at = start; at < end; at += RECORDS_AT_ONCE)
      records.push(...(await load(at, Math.min(RECORDS_AT_ONCE, end - at), false)));
    return records;
  }

  return { total, missing: Boolean(missing), load, between };
}
