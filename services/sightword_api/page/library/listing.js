// The pictures that a place in the library asks for, the newest first.

import { announce, ApiError } from "../api.js";
import { CHUNK } from "./grid.js";

const RECORDS_AT_ONCE = 5000; // half the server's limit

/** The server lists the oldest first, so that what is added meanwhile moves nothing. */
export async function openListing(collection, { find, filter, order, missing }, signal) {
  const query = { text: find, filter, order, missing };
  // What a few words find usually fits into one answer, which then serves for counting too.
  const first = await collection.page({ ...query, limit: find ? CHUNK : 1 }, signal);
  const { total, images, version } = first;
  const whole = images.length === total && images.reverse();

  const read = (start, limit, links) =>
    collection.page({ ...query, offset: total - start - limit, limit, links }, signal);

  async function load(start, limit) {
    if (whole) return whole.slice(start, start + limit);
    return (await read(start, limit, true)).images.reverse();
  }

  /** For acting on pictures unseen. After any write, the same offsets may hold other pictures. */
  async function between(start, end) {
    const records = [];
    for (let at = start; at < end; at += RECORDS_AT_ONCE) {
      const page = await read(at, Math.min(RECORDS_AT_ONCE, end - at), false);
      if (!version || page.version !== version || page.total !== total) {
        announce();
        throw new ApiError("The library has changed meanwhile. Look at it, and select again.");
      }
      records.push(...page.images);
    }
    return records;
  }

  return { total, missing: Boolean(missing), load, between };
}
