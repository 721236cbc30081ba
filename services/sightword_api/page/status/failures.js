// The pictures that failed, each of which can be tried again or dismissed.

import { h } from "../dom.js";
import { number } from "../format.js";
import { failureRow, upload } from "../library/upload.js";
import { button, fileButton, iconButton, PICTURE_FILES } from "../widgets.js";

export function failuresPanel({ collection, writable }, { failed, failures }) {
  const dismiss = (some) => collection.move(some, "forget");

  // The server keeps nothing of a file that it cannot read, so the user must choose it again.
  function actions(failure) {
    const { id } = failure;
    const retry = ([file]) => upload(collection, [{ id, file }]);
    const options = {
      "aria-label": `Retry ${id}`,
      title: "Choose the file again",
      input: { accept: PICTURE_FILES },
    };
    return [
      fileButton("Retry", retry, options),
      iconButton("close", `Dismiss ${id}`, () => dismiss([failure])),
    ];
  }

  const all = failed === failures.length;
  const rows = failures.map((failure) => failureRow(failure, writable && actions(failure)));
  return h(
    "section.panel.stack",
    {},
    h(
      "div.row.apart",
      {},
      h("h2", {}, "Pictures that failed"),
      writable && button(all ? "Dismiss all" : "Dismiss these", () => dismiss(failures)),
    ),
    !all && h("p.quiet", {}, `The latest ${number(failures.length)} of ${number(failed)}.`),
    h("ul.failures", { tabindex: 0, "aria-label": "Failed pictures" }, rows),
  );
}
