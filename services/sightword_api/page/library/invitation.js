// The ways to add pictures.

import { openDialog } from "../dialog.js";
import { h } from "../dom.js";
import { fileButton, notice, PICTURE_FILES } from "../widgets.js";
import { named, upload } from "./upload.js";

function pickers(collection, onPicked) {
  const add = (files) => {
    onPicked?.();
    upload(collection, files.map(named));
  };
  return [
    fileButton("Choose pictures", add, {
      kind: "primary",
      symbol: "upload",
      input: { multiple: true, accept: PICTURE_FILES },
    }),
    fileButton("Choose a folder", add, { symbol: "folder", input: { webkitdirectory: true } }),
  ];
}

/** What an empty collection shows. */
export function invitation({ collection, writable }) {
  if (!writable)
    return notice(
      "library",
      "No pictures yet",
      "This collection is empty, and your key cannot add to it.",
    );
  const words = "Drop pictures or whole folders here. Each can be found moments after it arrives.";
  return h(
    "div.target.first",
    {},
    notice("upload", "Add your first pictures", words, pickers(collection)),
  );
}

export function askForPictures(collection) {
  const words = h(
    "p.quiet",
    {},
    `They will go into “${collection.name}”. You can also drop them on the library.`,
  );
  const dialog = openDialog("small", "Add pictures", [
    words,
    h(
      "div.row",
      {},
      pickers(collection, () => dialog.close()),
    ),
  ]);
}
