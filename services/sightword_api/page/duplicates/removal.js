// Removing copies: their metadata goes to the copy that stays, and it can all be undone.
//
// A plan is a group's `keeper` and the copies that are `going`.

import { openDialog } from "../dialog.js";
import { h } from "../dom.js";
import { bytes, count, dimensions, text } from "../format.js";
import { button, field, select } from "../widgets.js";

/** The pictures are no longer those that the user was shown. */
export class Stale extends Error {}

export const weight = (copies) => bytes(copies.reduce((sum, copy) => sum + copy.image.size, 0));

const idsOf = (copies) => copies.flatMap((copy) => [copy.id, ...copy.links]);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Asks first. Resolves to a function that undoes it, or to null if the user declined. */
export async function removeCopies(collection, plans) {
  const shown = metadataOf(await recordsNow(collection, plans));
  const merges = plans.map((plan) => ({ ...plan, fields: merged(plan, shown) }));
  if (!(await confirmed(merges))) return null;
  const latest = await recordsNow(collection, plans);
  if (!same([...shown], [...metadataOf(latest)])) throw new Stale();

  const changes = merges
    .map(({ keeper, fields }) => ({
      keeper,
      fields: fields.filter(({ had, value }) => !same(had, value)),
    }))
    .filter(({ fields }) => fields.length);
  const ids = new Set(idsOf(plans.flatMap((plan) => plan.going)));
  const going = latest.filter(({ id }) => ids.has(id));
  // In this order, a failure half way has lost nothing.
  await edit(collection, changes, "value");
  await collection.setAside(going);

  return async () => {
    await collection.putBack(going);
    const records = await collection.records(changes.map(({ keeper }) => keeper.id));
    const untouched = changes.map(({ keeper, fields }, index) => ({
      keeper,
      fields: fields.filter(({ key, value }) => same(records[index]?.metadata[key], value)),
    }));
    await edit(
      collection,
      untouched.filter(({ fields }) => fields.length),
      "had",
    );
  };
}

/** The report may be old: if the copy to keep has gone, the others are the last. */
async function recordsNow(collection, plans) {
  const copies = plans.flatMap(({ keeper, going }) => [keeper, ...going]);
  const hashes = copies.flatMap((copy) => idsOf([copy]).map(() => copy.image.sha256));
  const records = await collection.records(idsOf(copies));
  if (records.some((record, index) => record?.sha256 !== hashes[index] || record.missing))
    throw new Stale();
  return records;
}

const metadataOf = (records) =>
  new Map(records.map(({ id, metadata }) => [id, Object.entries(metadata)]));

/** The fields in which the copies that go say something that the keeper does not. */
function merged({ keeper, going }, metadata) {
  const kept = new Map(metadata.get(keeper.id));
  const found = new Map([...kept].map(([key, value]) => [key, [value]]));
  for (const [key, value] of idsOf(going).flatMap((id) => metadata.get(id))) {
    const values = found.get(key) ?? [];
    if (!values.some((other) => same(other, value))) found.set(key, [...values, value]);
  }
  return [...found]
    .filter(([key, values]) => values.length > 1 || !kept.has(key))
    .map(([key, values]) => ({ key, values, value: values[0], had: kept.get(key) }));
}

/** Give each field its `which` value: the new one, or the one that the keeper had. */
async function edit(collection, changes, which) {
  const edits = changes.map(({ keeper, fields }) => {
    const has = (each) => each[which] !== undefined;
    const metadata = Object.fromEntries(fields.filter(has).map((each) => [each.key, each[which]]));
    const unset = fields.filter((each) => !has(each)).map(({ key }) => key);
    return { id: keeper.id, metadata, unset };
  });
  await collection.edit(edits);
  for (const [index, { keeper }] of changes.entries()) {
    keeper.image.metadata = { ...keeper.image.metadata, ...edits[index].metadata };
    for (const key of edits[index].unset) delete keeper.image.metadata[key];
  }
}

function confirmed(merges) {
  const going = merges.flatMap((merge) => merge.going);
  const clashes = (merge) => merge.fields.filter(({ values }) => values.length > 1).length;
  const undecided = merges.reduce((sum, merge) => sum + clashes(merge), 0);
  return new Promise((resolve) => {
    const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
    const agree = button("Remove", () => dialog.close("yes"), { kind: "danger" });
    const content = [
      h(
        "p.quiet",
        {},
        `That is ${weight(going)}. You can undo this, and no file outside the collection is touched.`,
      ),
      undecided > 0 && h("p", {}, `The copies disagree in ${count(undecided, "metadata field")}.`),
      h(
        "ul.stack.farewells",
        { tabindex: 0, "aria-label": "Copies to remove" },
        merges.toSorted((a, b) => clashes(b) - clashes(a)).map(farewell),
      ),
      h("div.row.end", {}, cancel, agree),
    ];
    const question = `Remove ${count(going.length, "copy", "copies")}?`;
    const dialog = openDialog("small", question, content, (answer) => resolve(answer === "yes"));
  });
}

function farewell({ keeper, going, fields }) {
  const line = (verb, copy, warning) =>
    h(
      "p",
      {},
      `${verb} `,
      h("span.id", {}, idsOf([copy]).join(", ")),
      h("span.quiet", {}, ` ${dimensions(copy.image)}, ${bytes(copy.image.size)}`),
      warning && h("span.error", {}, warning),
    );
  const warning = (copy) => {
    if (copy.kind === "best") return `The best copy: ${copy.why}`;
    if (!copy.spare) return `Not spare: ${copy.why}`;
    return keeper.kind !== "best" && "Spare only beside the best copy";
  };
  const carried = (each) => {
    if (each.values.length === 1) return h("p.quiet", {}, `Gains ${each.key}: ${text(each.value)}`);
    const onchange = ({ target }) => (each.value = each.values[target.value]);
    return field(`Which ${each.key}?`, select({ ...each.values.map(text) }, "0", { onchange }));
  };
  return h(
    "li",
    {},
    going.map((copy) => line("Remove", copy, warning(copy))),
    line("Keep", keeper),
    fields.map(carried),
  );
}
