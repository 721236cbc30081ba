// One picture, large, with its facts and metadata.

import { DISCARD, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { bytes, date, dimensions, number, taken } from "../format.js";
import { icon } from "../icons.js";
import { onPage } from "../links.js";
import { searchAddress } from "../search/query.js";
import { button, definitions, failure, iconButton, remark } from "../widgets.js";
import * as changes from "./changes.js";
import { isExact, metadataEditor, metadataList } from "./metadata.js";

export function openDetails({ collection, writable }, id, onClose, view) {
  const body = h("div.details");
  let editor = null;
  const dialog = openDialog("large", id, body, onClose, () => editor?.isUnsaved());

  async function apply(change, record, agreed = () => true) {
    if (!(await agreed([record]))) return;
    dialog.close(DISCARD);
    await change(collection, [record]);
  }

  function show([record, hit]) {
    const { links, metadata, missing } = record;
    const restore = () => apply(changes.restore, record);
    const [label, change, agreed] = missing
      ? ["Erase for good", changes.erase, changes.confirmErasure]
      : ["Remove picture", changes.remove, changes.confirmRemoval];
    const takeAway = () => apply(change, record, agreed);
    const search = h("a.button.primary", {}, icon("search"), "Search for it");
    const pages = leaves(record, hit?.page ?? 1, (page) => (search.href = searchAddress(id, page)));
    editor = writable && !missing && isExact(metadata) ? metadataEditor(collection, record) : null;
    const side = [
      missing && remark("warning", whyMissing(record)),
      h(
        "div.row",
        {},
        missing
          ? writable && button("Restore", restore, { kind: "primary", symbol: "restore" })
          : search,
        links.original &&
          h("a.button", { href: links.original, download: true }, icon("download"), "Original"),
      ),
      facts(record),
      h("h3.label", {}, "Metadata"),
      editor?.element || metadataList(Object.entries(metadata)) || h("p.quiet", {}, "None."),
      writable && button(label, takeAway, { kind: "warning", symbol: "remove" }),
    ];
    fill(body, pages, h("div.stack", {}, side));
  }

  const load = () =>
    Promise.all([collection.record(id), view.hit?.(id)]).then(show, (error) =>
      fill(body, failure(error, button("Try again", load))),
    );
  load();
  return dialog;
}

const whyMissing = ({ missing, dismissed }) =>
  dismissed
    ? `Removed on ${date(missing)}. It returns only if it is restored.`
    : `Missing since ${date(missing)}: its file vanished, or was overwritten.`;

function facts(record) {
  const { info } = record;
  return definitions({
    Title: info.title,
    Caption: info.caption,
    Taken: info.taken && taken(info.taken),
    Creator: info.creator,
    Keywords: info.keywords.join(", "),
    Camera: info.camera,
    Size: dimensions(record),
    File: `${record.format.toUpperCase()}, ${bytes(record.size)}`,
    Added: date(record.added),
    From: record.source?.path,
  });
}

/** The large picture and, for a document, the means to turn its pages. */
function leaves({ id, links, pages }, first, onTurn) {
  const frame = h("div.frame");
  const onchange = () => turn(Math.round(current.value));
  const current = h("input", {
    type: "number",
    min: 1,
    max: pages,
    "aria-label": "Page",
    onchange,
  });
  const back = iconButton("back", "Previous page", () => turn(+current.value - 1));
  const next = iconButton("next", "Next page", () => turn(+current.value + 1));

  function turn(wanted) {
    const page = Math.min(Math.max(wanted, 1), pages);
    current.value = page;
    back.disabled = page === 1;
    next.disabled = page === pages;
    const alt = pages > 1 ? `Page ${page} of ${id}` : id;
    fill(frame, h("img", { src: onPage(links.view, page), alt, draggable: "false" }));
    onTurn(page);
  }

  turn(first);
  const turner = h("div.row.turner", {}, back, "Page", current, `of ${number(pages)}`, next);
  return h("div.stack", {}, frame, pages > 1 && turner);
}
