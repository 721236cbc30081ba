// One picture, large, with its facts and metadata.

import { confirm, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { bytes, date, dimensions } from "../format.js";
import { icon } from "../icons.js";
import { searchAddress } from "../search/query.js";
import { button, definitions, failure, toast } from "../widgets.js";
import { isExact, metadataEditor, metadataList } from "./metadata.js";

export function openDetails({ collection, writable }, id, onClose) {
  const body = h("div.details");
  const dialog = openDialog("large", id, body, onClose);

  async function remove() {
    if (
      !(await confirm(
        "Remove this picture?",
        `“${id}” and its metadata will be erased from the collection.`,
        "Remove",
      ))
    )
      return;
    dialog.close();
    await collection.change("removals", { ids: [id] });
    toast(`Removed ${id}`);
  }

  function show(record) {
    const facts = definitions({
      Size: dimensions(record),
      File: `${record.format.toUpperCase()}, ${bytes(record.size)}`,
      Added: date(record.added),
      From: record.source?.path,
    });
    const save = (metadata) => collection.change("edits", { edits: [{ id, metadata }] });
    const side = [
      h(
        "div.row",
        {},
        h("a.button.primary", { href: searchAddress(id) }, icon("search"), "Search for it"),
        h(
          "a.button",
          { href: record.links.original, download: true },
          icon("download"),
          "Original",
        ),
      ),
      facts,
      h("h3.label", {}, "Metadata"),
      writable && isExact(record.metadata)
        ? metadataEditor(record.metadata, save)
        : metadataList(record.metadata),
      writable && button("Remove picture", remove, { kind: "warning", symbol: "remove" }),
    ];
    fill(
      body,
      h("div.frame", {}, h("img", { src: record.links.view, alt: id, draggable: "false" })),
      h("div.stack", {}, side),
    );
  }

  collection.record(id).then(show, (error) => fill(body, failure(error)));
  return dialog;
}
