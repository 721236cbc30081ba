// Many pictures at once: choosing them, and what can be done with them.

import { openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { fieldInputs } from "../filters.js";
import { bytes, count, number } from "../format.js";
import { button, field, form, iconButton, toast } from "../widgets.js";
import * as changes from "./changes.js";
import { tilePicture } from "./grid.js";

// A browser holds a download whole until it is saved. Past this, `sightword export` is the way.
const MOST_DOWNLOADED = { pictures: 10_000, bytes: 2e9 };
const KEEP_DOWNLOAD_MILLISECONDS = 60_000; // for the browser to start saving it

/**
 * A selection among the pictures of `listing()`, a run of which `between(start, end)` gives.
 * `onChange` is called when tiles must be redrawn.
 */
export function selection({ collection, writable, rights }, listing, between, onChange, onEnd) {
  const chosen = new Map(); // each picture's record as it was listed, by its id
  const element = h("div.selection.row.apart", { role: "toolbar", "aria-label": "Selection" });
  let anchor = null; // the last one ticked, from which Shift extends: its `index`, and its listing
  let doing = null; // in words

  const tick = (record, on) => (on ? chosen.set(record.id, record) : chosen.delete(record.id));

  async function mark(start, end, on) {
    for (const record of await between(start, end)) tick(record, on);
    onChange();
  }

  async function work(words, action) {
    doing = words;
    draw();
    try {
      await action([...chosen.values()]);
    } finally {
      doing = null;
      draw();
    }
  }

  function tile(record, index, caption) {
    const onclick = ({ shiftKey, target: { checked } }) => {
      tick(record, checked);
      if (shiftKey && anchor?.within === listing()) {
        const [start, last] = [anchor.index, index].sort((a, b) => a - b);
        work("Selecting…", () => mark(start, last + 1, checked));
      }
      anchor = { index, within: listing() };
      draw();
    };
    const box = { type: "checkbox", checked: chosen.has(record.id), onclick };
    const label = { "aria-label": `Select ${record.id}` };
    return h("label.open", {}, tilePicture(record, caption), h("input", { ...box, ...label }));
  }

  /** After this the pictures are no longer in the listing, so the selection ends. */
  async function takeAway(words, change, agreed = () => true) {
    if (!(await agreed([...chosen.values()]))) return;
    await work(words, (records) => change(collection, records));
    onEnd();
  }

  const remove = () => takeAway("Removing…", changes.remove, changes.confirmRemoval);
  const erase = () => takeAway("Erasing…", changes.erase, changes.confirmErasure);
  const restore = () => takeAway("Restoring…", changes.restore);
  const edit = () =>
    askForEdit(collection, count(chosen.size, "picture"), (key, value) =>
      work("Saving…", (records) => changes.setField(collection, records, key, value)),
    );

  function download() {
    const size = [...chosen.values()].reduce((sum, each) => sum + each.size, 0);
    const most = MOST_DOWNLOADED;
    if (chosen.size > most.pictures || size > most.bytes) {
      const limit = `${count(most.pictures, "picture")} and ${bytes(most.bytes)}`;
      return toast(`One download holds up to ${limit}. Select fewer, or run “sightword export”.`);
    }
    return work(`Fetching ${bytes(size)}…`, async (records) => {
      const ids = (await changes.stillAsShown(collection, records)).map(({ id }) => id);
      if (ids.length) save(await collection.archive(ids), `${collection.name}.zip`);
    });
  }

  function clear() {
    chosen.clear();
    onChange();
    draw();
  }

  function draw() {
    const busy = doing !== null;
    const act = (label, action, symbol, kind) =>
      button(label, action, { symbol, kind, disabled: busy || !chosen.size });
    const all = () => work("Selecting…", () => mark(0, listing().total, true));
    const toggle =
      chosen.size < listing().total
        ? button(`All ${number(listing().total)}`, all, { disabled: busy })
        : button("None", clear, { disabled: busy });
    fill(status, doing ?? `${number(chosen.size)} selected`);
    fill(
      element,
      h("div.row", {}, iconButton("close", "Stop selecting", onEnd), status, toggle),
      h(
        "div.row",
        {},
        writable &&
          (listing().missing ? act("Restore", restore, "restore") : act("Edit", edit, "edit")),
        rights.includes("originals") && act("Download", download, "download"),
        writable &&
          (listing().missing
            ? act("Erase", erase, "remove", "warning")
            : act("Remove", remove, "remove", "warning")),
      ),
    );
  }

  const status = h("strong", { role: "status" });
  draw();
  return { element, tile };
}

function askForEdit(collection, pictures, onEdit) {
  const isMetadata = (name) => name !== "id" && !name.startsWith("info.");
  const { key, value, lists } = fieldInputs(collection, isMetadata);
  // Enter in the first box must lead to the second, and not set every picture's field to nothing.
  for (const input of [key, value])
    Object.assign(input, { required: true, pattern: String.raw`.*\S.*` });
  const finish = (text) => {
    dialog.close();
    onEdit(key.value.trim(), text);
  };
  const set = () => finish(value.value.trim());
  const unset = () => key.reportValidity() && finish(undefined);
  const content = form(
    "form.stack",
    set,
    h("p.quiet", {}, "Give each the same value in one field. Their other fields stay as they are."),
    lists,
    field("Field", key),
    field("Value", value),
    h(
      "div.row.apart",
      {},
      button("Delete the field", unset, { kind: "warning" }),
      button("Set", null, { kind: "primary", type: "submit" }),
    ),
  );
  const dialog = openDialog("small", `Edit ${pictures}`, content);
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MILLISECONDS);
}
