// Copies of one picture, reviewed a group at a time.

import { confirm } from "./dialog.js";
import { fill, h } from "./dom.js";
import { bytes, count, dimensions, number } from "./format.js";
import { forgetReports, report } from "./reports.js";
import { changed } from "./router.js";
import { button, heading, iconButton, notice, toast } from "./widgets.js";

const KINDS = {
  best: "Best copy",
  identical: "Identical file",
  resized: "Resized or recompressed",
  edited: "Cropped or edited",
};
const IDS_AT_ONCE = 5000;

const weight = (copies) => bytes(copies.reduce((sum, copy) => sum + copy.image.size, 0));

export function duplicatesView({ collection, writable }, signal) {
  const top = h("div", {}, heading("Duplicates", ""));
  const body = h("div");
  let groups = [];
  let position = 0;

  async function show() {
    groups = await report(collection, "duplicates", undefined, body, signal);
    draw();
  }

  function draw() {
    const spare = groups.flatMap((group) => group.slice(1));
    const about =
      spare.length > 0 &&
      `${count(groups.length, "group")}. The ${count(spare.length, "extra copy takes", "extra copies take")} ${weight(spare)}.`;
    const again = () => {
      forgetReports();
      show();
    };
    fill(top, heading("Duplicates", about, button("Look again", again)));
    position = Math.max(0, Math.min(position, groups.length - 1));
    fill(
      body,
      groups.length
        ? review(groups[position])
        : notice("check", "No duplicates", "No picture here is a copy of another."),
    );
  }

  function step(by, symbol, label) {
    const control = iconButton(symbol, label, () => {
      position = (position + by + groups.length) % groups.length;
      draw();
      body.querySelector(`[title='${label}']`).focus();
    });
    control.disabled = groups.length < 2;
    return control;
  }

  function review(group) {
    const boxes = group.map((copy) =>
      h("input", {
        type: "checkbox",
        checked: copy.kind === "best",
        "aria-label": `Keep ${copy.id}`,
      }),
    );
    const unwanted = () => group.filter((_, index) => !boxes[index].checked);
    const act = button("", () => remove(group, unwanted()), { kind: "primary" });
    const update = () => {
      const going = unwanted().length;
      fill(act, `Keep ${number(group.length - going)}, remove ${number(going)}`);
      act.disabled = going === 0 || going === group.length;
    };
    update();
    const title = h("h2", {}, `Group ${number(position + 1)} of ${number(groups.length)}`);
    return h(
      "section.panel.stack.review",
      { onchange: update },
      h(
        "div.row.apart",
        {},
        h("div.row", {}, step(-1, "back", "Previous group"), title, step(1, "next", "Next group")),
        writable && act,
      ),
      h(
        "ul.cards.copies",
        {},
        group.map((copy, index) => copyCard(copy, writable && boxes[index])),
      ),
    );
  }

  async function remove(group, going) {
    const question = `Remove ${count(going.length, "copy", "copies")}?`;
    if (
      !(await confirm(
        question,
        `They and their metadata will be erased, which frees ${weight(going)}.`,
        "Remove",
      ))
    )
      return;
    if (!(await isCurrent(group))) {
      toast("These pictures have changed since they were compared, so nothing was removed.");
      forgetReports();
      return show();
    }
    const rest = groups.filter((other) => other !== group);
    removing = true;
    try {
      for (const some of slices(going))
        await collection.change("removals", { ids: some.map((copy) => copy.id) });
    } finally {
      removing = false;
    }
    groups = rest;
    draw();
    body.querySelector(".primary")?.focus();
  }

  /** The report may be old: if the copy to keep has gone meanwhile, the others are the last. */
  async function isCurrent(group) {
    const records = (
      await Promise.all(
        slices(group).map((some) => collection.records(some.map((copy) => copy.id))),
      )
    ).flat();
    return group.every((copy, index) => records[index]?.sha256 === copy.image.sha256);
  }

  let removing = false; // the review goes on from its own removals without looking again
  return { element: h("div", {}, top, body), show, refresh: () => removing || show() };
}

function slices(copies) {
  const length = Math.ceil(copies.length / IDS_AT_ONCE);
  return Array.from({ length }, (_, index) =>
    copies.slice(index * IDS_AT_ONCE, (index + 1) * IDS_AT_ONCE),
  );
}

function copyCard({ id, kind, image }, box) {
  const picture = h("img", {
    src: image.links.preview,
    alt: `Details of ${id}`,
    loading: "lazy",
    draggable: "false",
  });
  const fields = Object.keys(image.metadata).length;
  const facts = [
    dimensions(image),
    bytes(image.size),
    image.format.toUpperCase(),
    fields && count(fields, "metadata field"),
  ];
  const badge = h(kind === "best" ? "span.badge.good" : "span.badge", {}, KINDS[kind]);
  return h(
    "li.card",
    {},
    h("a.frame", { href: changed({ details: id }) }, picture),
    h(
      "div.about",
      {},
      h("p", {}, badge),
      h("p.id", {}, id),
      h("p.quiet", {}, facts.filter(Boolean).join(", ")),
    ),
    box && h("label.keep", {}, box, "Keep"),
  );
}
