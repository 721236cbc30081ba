// Sends files in batches, and shows the progress and the reason for each failure.

import { announce, isOutage, serverBack } from "../api.js";
import { confirm } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { button, iconButton } from "../widgets.js";

// Small enough for the bar to move, large enough to keep the server's cores busy.
const BATCH_FILES = 16;
const BATCH_BYTES = 32e6;
const BATCHES_AT_ONCE = 3;
// A file that a proxy refuses, or a full disk, looks like an outage each time.
const TRIES = 3;
const OUTCOMES = {
  added: "added",
  replaced: "replaced",
  updated: "updated",
  unchanged: "already there",
  skipped: "skipped",
  unsent: "not sent",
  unconfirmed: "not confirmed",
  failed: "failed",
};
const UNFINISHED = ["unsent", "unconfirmed", "failed"];

/** A picked file, with the id that `sightword add` would give it. */
export const named = (file) => ({ id: file.webkitRelativePath || file.name, file });

const isSidecar = ({ id }) => /\.xmp$|\.\w{3,4}(\.[a-z-]*)?(\(\d+\))?\.json$/i.test(id);

/** Sidecars are left out, and in a folder so are hidden files and those known to be no pictures. */
function isClutter({ id, file }) {
  const hidden = id
    .split("/")
    .slice(1)
    .some((part) => part.startsWith("."));
  const other = /^(video|audio|text)\/|zip|json/.test(file?.type);
  return isSidecar({ id }) || (id.includes("/") && (hidden || other));
}

/** A browser refuses a file that has changed since it was picked, and blames the network. */
const isReadable = ({ file }) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );

/** Add `items`, each an `id` and a `file`, which is null if it could not be opened. */
export async function upload(collection, items, replace = false) {
  const waiting = items.filter((item) => item.file && !isClutter(item));
  const stopping = Promise.withResolvers();
  const panel = progressPanel(items.length, () => {
    for (const item of waiting.splice(0)) panel.note(item, { status: "unsent" });
    stopping.resolve(true);
  });
  for (const item of items) {
    if (isClutter(item)) panel.note(item, { status: "skipped" });
    else if (!item.file) panel.note(item, { status: "failed", error: "It could not be opened." });
  }
  const sidecars = items.filter(isSidecar).length;
  if (sidecars) {
    const skipped = `${count(sidecars, "sidecar was", "sidecars were")} skipped.`;
    panel.offer(h("p", {}, `${skipped} Only the command “sightword add” reads what sidecars say.`));
  }

  async function send(files, tries = TRIES) {
    const readable = await Promise.all(files.map(isReadable));
    const batch = files.filter((_, index) => readable[index]);
    const error = "It has changed or gone since it was chosen.";
    for (const { id } of files.filter((_, index) => !readable[index]))
      panel.note({ id }, { status: "failed", error });
    if (!batch.length) return;
    try {
      const outcomes = await submit(collection, batch, replace);
      batch.forEach((item, index) => panel.note(item, outcomes[index]));
    } catch (error) {
      if (isOutage(error) && tries > 1) {
        const stopped = await panel.pause(Promise.race([stopping.promise, serverBack()]));
        if (!stopped) return send(batch, tries - 1);
        for (const item of batch)
          panel.note(item, { status: item.sent ? "unconfirmed" : "unsent" });
      } else if (batch.length === 1) {
        panel.note(batch[0], { status: "failed", error: error.message });
      } else {
        for (const item of batch) await send([item], 2); // so that the file at fault fails alone
      }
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
  announce();

  const { clashes, rest } = panel.finish();
  const retry = () => {
    panel.close();
    upload(collection, rest, replace);
  };
  if (rest.length)
    panel.offer(h("div.row.end", {}, button(`Try ${count(rest.length, "file")} again`, retry)));
  if (clashes.length) panel.offer(clashChoices(collection, clashes, panel.close));
}

/**
 * One try at a batch, which gives an outcome for each file. A try whose answer was lost may have
 * stored the file all the same, and the server would then call it "unchanged".
 */
async function submit(collection, batch, replace) {
  const ids = batch.map((item) => item.id);
  const before = await collection.records(ids);
  const doubtful = batch.map((item) => item.sent);
  batch.forEach((item, index) => (item.sent ??= { taken: before[index] !== null }));
  const form = { image: batch.map((item) => item.file), id: ids, replace };
  const { results } = await collection.run("images", { form });
  return results.map((outcome, index) => {
    if (outcome.status !== "unchanged" || !doubtful[index]) return outcome;
    return { status: !doubtful[index].taken ? "added" : replace ? "replaced" : "unchanged" };
  });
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
    upload(
      collection,
      clashes.map(({ id, file }) => ({ id, file })),
      true,
    );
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
  const rest = []; // the files that another try could add
  const title = h("h2", {}, `Adding ${count(total, "file")}`);
  const bar = h("progress", { max: Math.max(total, 1), value: 0, "aria-label": "Files done" });
  const summary = h("p.quiet", { role: "status" });
  const outage = h("p.error", { role: "alert" });
  const failures = h("ul.failures", { tabindex: 0, "aria-label": "Failed files" });
  const stop = button("Stop", onStop);
  const element = h(
    "section.upload.panel.stack",
    {},
    h("div.row.apart", {}, title, stop),
    bar,
    summary,
    outage,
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
    else if (UNFINISHED.includes(status) && item.file) rest.push(item);
  }

  async function pause(until) {
    fill(outage, "The server does not answer. Adding goes on as soon as it does.");
    return until.finally(() => fill(outage));
  }

  function finish() {
    const stopped = tally.unsent || tally.unconfirmed;
    fill(title, stopped ? "Stopped" : tally.failed ? "Finished, with failures" : "Finished");
    stop.replaceWith(iconButton("close", "Dismiss", close));
    bar.remove();
    return { clashes, rest };
  }

  return { note, pause, finish, close, offer: (choices) => element.append(choices) };
}

export const failureRow = ({ id, error }, ...actions) =>
  h("li", {}, h("div", {}, h("p.id", {}, id), h("p.error", {}, error)), actions);
