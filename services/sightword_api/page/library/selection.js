// Many pictures at once: choosing them, and what can be done with them.

import { confirm, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { fieldInputs } from "../filters.js";
import { bytes, count, number } from "../format.js";
import { button, field, form, iconButton, toast } from "../widgets.js";
import { tilePicture } from "./grid.js";

// A browser holds a download whole until it is saved. Past this, `sightword export` is the way.
const MOST_DOWNLOADED = { pictures: 10_000, bytes: 2e9 };
const KEEP_DOWNLOAD_MILLISECONDS = 60_000; // for the browser to start saving it

/** A selection among the pictures of `listing()`. `onChange` is called when tiles must be redrawn. */
export function selection({ collection, writable }, listing, onChange, onEnd) {
  const chosen = new Map(); // the size of each picture, by its id
  const element = h("div.selection.row.apart", { role: "toolbar", "aria-label": "Selection" });
  let anchor = null; // the index of the last one ticked, from which Shift extends
  let doing = null; // in words

  async function mark(start, end, on) {
    for (const { id, size } of await listing().between(start, end))
      on ? chosen.set(id, size) : chosen.delete(id);
    onChange();
  }

  async function work(words, action) {
    doing = words;
    draw();
    try {
      await action([...chosen.keys()]);
    } finally {
      doing = null;
      draw();
    }
  }

  function tile(record, index, caption) {
    const onclick = ({ shiftKey, target: { checked } }) => {
      const [start, last] = [anchor, index].sort((a, b) => a - b);
      checked ? chosen.set(record.id, record.size) : chosen.delete(record.id);
      if (shiftKey && anchor !== null) work("Selecting…", () => mark(start, last + 1, checked));
      anchor = index;
      draw();
    };
    const box = { type: "checkbox", checked: chosen.has(record.id), onclick };
    const label = { "aria-label": `Select ${record.id}` };
    return h("label.open", {}, tilePicture(record, caption), h("input", { ...box, ...label }));
  }

  const pictures = () => count(chosen.size, "picture");

  /** After this the pictures are no longer in the listing, so the selection ends. */
  const takeAway = (words, done, action) =>
    work(words, async (ids) => {
      await action(ids);
      toast(`${done} ${pictures()}`);
      onEnd();
    });

  async function remove() {
    const consequence = "They and their metadata will be erased from the collection.";
    if (await confirm(`Remove ${pictures()}?`, consequence, "Remove"))
      await takeAway("Removing…", "Removed", (ids) => collection.remove(ids));
  }

  const restore = () =>
    takeAway("Restoring…", "Restored", (ids) => collection.move(ids, "restore"));

  const edit = () =>
    askForEdit(collection, pictures(), (changes) =>
      work("Saving…", async (ids) => {
        await collection.edit(ids, changes);
        toast(`Saved ${count(ids.length, "picture")}`);
      }),
    );

  function download() {
    const size = [...chosen.values()].reduce((sum, each) => sum + each, 0);
    const most = MOST_DOWNLOADED;
    if (chosen.size > most.pictures || size > most.bytes) {
      const limit = `${count(most.pictures, "picture")} and ${bytes(most.bytes)}`;
      return toast(`One download holds up to ${limit}. Select fewer, or run “sightword export”.`);
    }
    return work(`Fetching ${bytes(size)}…`, async (ids) =>
      save(await collection.archive(ids), `${collection.name}.zip`),
    );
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
        act("Download", download, "download"),
        writable && act("Remove", remove, "remove", "warning"),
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
  key.pattern = String.raw`.*\S.*`;
  const finish = (changes) => {
    dialog.close();
    onEdit(changes);
  };
  const set = () => finish({ metadata: { [key.value.trim()]: value.value.trim() } });
  const unset = () => key.reportValidity() && finish({ unset: [key.value.trim()] });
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
