// Reports on a whole collection take a while, so each is kept until the collection changes.

import { events } from "./api.js";
import { fill } from "./dom.js";
import { jobProgress } from "./widgets.js";

const kept = new Map();

export const forgetReports = () => kept.clear();
events.addEventListener("changed", forgetReports);

/** The "duplicates" or "clusters" of a collection. While they are found, `place` shows progress. */
export async function report(collection, kind, json, place, signal) {
  const { images } = await collection.status(signal);
  const key = JSON.stringify([collection.name, kind, json, images]);
  if (images && !kept.has(key)) {
    const progress = jobProgress("Looking through the pictures", collection);
    fill(place, progress.element);
    const job = await collection.run(kind, { json, signal, watch: progress.show });
    kept.set(key, job.report?.[kind] ?? []);
  }
  return kept.get(key) ?? [];
}
