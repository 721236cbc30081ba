// Pictures dropped or pasted anywhere on the page: searched for, or added.

import { confirm } from "./dialog.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { named, upload } from "./library/upload.js";
import { searchFor } from "./search/query.js";
import { toast } from "./widgets.js";

/** `shown()` gives the view on screen. One that `collects()` takes dropped pictures as uploads. */
export function acceptDrops(shown) {
  const adding = () => shown().session.writable && shown().view.collects?.();
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  let veil = null;
  let depth = 0; // the drag enters each element before it leaves the last

  addEventListener("dragenter", (event) => {
    if (!hasFiles(event) || depth++ > 0 || !shown()) return;
    const [symbol, words] = adding() ? ["upload", "Drop to add"] : ["search", "Drop to search"];
    document.body.append((veil = h("div.veil", {}, h("p", {}, icon(symbol), words))));
  });
  addEventListener("dragleave", (event) => hasFiles(event) && --depth === 0 && veil?.remove());
  addEventListener("dragover", (event) => event.preventDefault());

  addEventListener("drop", async (event) => {
    if (!hasFiles(event) && event.target.closest?.("input, textarea")) return;
    event.preventDefault(); // or the browser would leave the page to show what was dropped
    depth = 0;
    veil?.remove();
    if (!shown()) return;
    const { collection, writable } = shown().session;
    const files = [...event.dataTransfer.files];
    const entries = [...event.dataTransfer.items]
      .map((item) => item.webkitGetAsEntry())
      .filter(Boolean);
    const folders = entries.some((entry) => entry.isDirectory);
    if (!files.length)
      return toast("That is a link, not a file. Copy the picture itself and paste it here.");
    if (!adding() && !folders && files.length === 1) return searchFor(files[0]);
    if (!writable) return toast("Drop one picture at a time to search for it.");

    const sure = adding();
    const items = folders ? (await Promise.all(entries.map(walk))).flat() : files.map(named);
    const question = `Add ${count(items.length, "file")}?`;
    if (
      sure ||
      (await confirm(question, `They will go into “${collection.name}”.`, "Add", "primary"))
    ) {
      upload(collection, items);
    }
  });

  addEventListener("paste", (event) => {
    const [file] = event.clipboardData.files;
    const typing =
      event.target.closest?.("input, textarea") && event.clipboardData.types.includes("text/plain");
    if (!file || typing || !shown()) return;
    event.preventDefault();
    searchFor(file);
  });
}

/** Every file in a dropped folder, with the id that `sightword add` would give it. */
async function walk(entry) {
  const id = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ id, file: await new Promise((...ends) => entry.file(...ends)) }];
    const reader = entry.createReader();
    const found = [];
    // A reader hands out a hundred entries at a time.
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
      found.push(await Promise.all(some.map(walk)));
    }
    return found.flat(2);
  } catch {
    return [{ id, file: null }];
  }
}
