// What the user does to stored pictures. Each change is made only to the pictures that were shown,
// and can be undone. Erasing cannot, so it takes only pictures that are already missing.

import { announce, ApiError } from "../api.js";
import { confirm } from "../dialog.js";
import { count } from "../format.js";
import { offerUndo } from "../undo.js";
import { toast } from "../widgets.js";

const pictures = (records) => count(records.length, "picture");
const these = (records) => (records.length > 1 ? pictures(records) : "this picture");

/** The present records of those that have not been replaced, removed or restored meanwhile. */
export async function stillAsShown(collection, shown) {
  const now = new Map((await reread(collection, shown)).map((record) => [record?.id, record]));
  const same = shown.filter(({ id, sha256, missing }) => {
    return now.get(id)?.sha256 === sha256 && now.get(id).missing === missing;
  });
  if (same.length < shown.length) {
    const changed = count(shown.length - same.length, "picture was", "pictures were");
    toast(`${changed} changed elsewhere meanwhile, and left alone.`);
    announce();
  }
  return same.map(({ id }) => now.get(id));
}

/** A look-up finds no missing picture, and a listing of them all is too much for one. */
async function reread(collection, shown) {
  if (!shown[0].missing) return collection.records(shown.map(({ id }) => id));
  if (shown.length > 1) return collection.everyMissing();
  const gone = (error) => (error.code === "not_found" ? null : Promise.reject(error));
  return [await collection.record(shown[0].id).catch(gone)];
}

export const confirmRemoval = (shown) =>
  confirm(
    `Remove ${these(shown)}?`,
    "You can undo this, or restore from the missing pictures for 30 days. No file is touched.",
    "Remove",
  );

export const confirmErasure = (shown) =>
  confirm(
    `Erase ${these(shown)} for good?`,
    "The collection's original and its metadata will be erased. This cannot be undone.",
    "Erase",
  );

export async function remove(collection, shown) {
  const records = await stillAsShown(collection, shown);
  await undoably(collection, "Removed", records, collection.setAside(records), (done) =>
    collection.putBack(done),
  );
}

export async function restore(collection, shown) {
  const records = await stillAsShown(collection, shown);
  await collection.move(records, "restore");
  if (records.length) toast(`Restored ${pictures(records)}`);
}

export async function erase(collection, shown) {
  const records = await stillAsShown(collection, shown);
  await collection.erase(records);
  if (records.length) toast(`Erased ${pictures(records)}`);
}

/** Give one field this value in each picture, or delete it if the value is `undefined`. */
export async function setField(collection, shown, key, value) {
  const records = await stillAsShown(collection, shown);
  const had = ({ metadata }) => (Object.hasOwn(metadata, key) ? metadata[key] : undefined);
  // JSON leaves out a field that is `undefined`. The server refuses where it holds neither value.
  const edit = (id, from, to) => ({
    id,
    metadata: { [key]: to },
    unset: to === undefined ? [key] : [],
    expected: { [key]: from },
  });
  const saving = collection.edit(records.map((one) => edit(one.id, had(one), value)));
  await undoably(collection, "Saved", records, saving, (done) =>
    collection.edit(done.map((one) => edit(one.id, value, had(one)))),
  );
}

/** `writing` has an outcome for each record. What it changed can be undone, even if some failed. */
async function undoably(collection, verb, records, writing, undo) {
  const result = await writing.catch((error) => error);
  const outcomes = result instanceof Error ? (result.outcomes ?? []) : result;
  const done = records.filter((_, at) => ["removed", "updated"].includes(outcomes[at]?.status));
  if (done.length)
    offerUndo(`${verb} ${pictures(done)}`, async () => {
      // Any write would create it again.
      if (!(await collection.status()).exists) throw new ApiError("The collection was deleted.");
      await undo(done);
    });
  if (result instanceof Error) throw result;
  if (records.length && !done.length) toast("There was nothing to change.");
}
