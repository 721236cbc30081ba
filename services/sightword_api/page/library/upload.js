// Sends files in batches, and shows the progress and the reason for each failure.

import { events } from "../api.js";
import { confirm } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { button, iconButton } from "../widgets.js";

// Small enough for the bar to move, large enough to keep the server's cores busy.
const BATCH_FILES = 16;
const BATCH_BYTES = 32e6;
const BATCHES_AT_ONCE = 3;
const OUTCOMES = {
  added: "added",
  replaced: "replaced",
  updated: "updated",
  unchanged: "already there",
  skipped: "skipped",
  failed: "failed",
};

/** A picked file, with the id that `sightword add` would give it. */
export const named = (file) => ({ id: file.webkitRelativePath || file.name, file });

/** In a folder, hidden files and those known to be no pictures are left out. The server judges the rest. */
function isClutter({ id, file }) {
  const hidden = id
    .split("/")
    .slice(1)
    .some((part) => part.startsWith("."));
  return id.includes("/") && (hidden || /^(video|audio|text)\/|pdf|zip|json/.test(file?.type));
}

/** Add `items`, each an `id` and a `file`, which is null if it could not be opened. */
export async function upload(collection, items, replace = false) {
  const waiting = items.filter((item) => item.file && !isClutter(item));
  const panel = progressPanel(items.length, () =>
    waiting.splice(0).forEach((item) => panel.note(item, { status: "skipped" })),
  );
  for (const item of items) {
    if (isClutter(item)) panel.note(item, { status: "skipped" });
    else if (!item.file) panel.note(item, { status: "failed", error: "It could not be opened." });
  }

  async function send(batch) {
    const form = {
      image: batch.map((item) => item.file),
      id: batch.map((item) => item.id),
      replace,
    };
    try {
      const { results } = await collection.run("images", { form });
      batch.forEach((item, index) => panel.note(item, results[index]));
    } catch (error) {
      if (batch.length === 1)
        return panel.note(batch[0], { status: "failed", error: error.message });
      for (const item of batch) await send([item]); // so that the file at fault fails alone
    }
  }

  async function work() {
    while (waiting.length) {
      let size = 0;
      const fits = waiting
        .slice(0, BATCH_FILES)
        .filter(({ file }) => (size += file.size) <= BATCH_BYTES);
      await send(waiting.splice(0, Math.max(1, fits.length)));
    }
  }

  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, work));
  removeEventListener("beforeunload", warn);
  events.dispatchEvent(new Event("changed"));
  panel.finish((clashes) => clashChoices(collection, clashes, panel.close));
}

/** Phones call every photo `image.jpg`, so a name that is taken needs an easy way out. */
function clashChoices(collection, clashes, close) {
  const keepBoth = () => {
    close();
    const renamed = (id) =>
      id.replace(/(\.\w+)?$/, ` (${Math.random().toString(36).slice(2, 8)})$1`);
    upload(
      collection,
      clashes.map(({ id, file }) => ({ id: renamed(id), file })),
    );
  };
  const replace = async () => {
    const question = `Replace ${count(clashes.length, "picture")}?`;
    if (
      !(await confirm(question, "The stored pictures of the same names will be erased.", "Replace"))
    )
      return;
    close();
    upload(collection, clashes, true);
  };
  const words = h("p", {}, `${count(clashes.length, "name is", "names are")} taken.`);
  return h(
    "div.row.apart",
    {},
    words,
    h("div.row", {}, button("Keep both", keepBoth), button("Replace", replace)),
  );
}

function progressPanel(total, onStop) {
  const tally = {};
  const clashes = [];
  const title = h("h2", {}, `Adding ${count(total, "file")}`);
  const bar = h("progress", { max: Math.max(total, 1), value: 0, "aria-label": "Files done" });
  const summary = h("p.quiet", { role: "status" });
  const failures = h("ul.failures", { tabindex: 0, "aria-label": "Failed files" });
  const stop = button("Stop", onStop);
  const element = h(
    "section.upload.panel.stack",
    {},
    h("div.row.apart", {}, title, stop),
    bar,
    summary,
    failures,
  );
  const close = () => element.remove();
  document.getElementById("tray").append(element);

  function note(item, { status, error, code }) {
    tally[status] = (tally[status] ?? 0) + 1;
    bar.value += 1;
    const seen = Object.keys(OUTCOMES).filter((name) => tally[name]);
    fill(summary, seen.map((name) => `${number(tally[name])} ${OUTCOMES[name]}`).join(", "));
    if (status === "failed") failures.append(failureRow({ id: item.id, error }));
    if (code === "conflict") clashes.push(item);
  }

  function finish(choices) {
    fill(title, tally.failed ? "Finished, with failures" : "Finished");
    stop.replaceWith(iconButton("close", "Dismiss", close));
    bar.remove();
    if (clashes.length) element.append(choices(clashes));
  }

  return { note, finish, close };
}

export const failureRow = ({ id, error }) =>
  h("li", {}, h("p.id", {}, id), h("p.error", {}, error));
