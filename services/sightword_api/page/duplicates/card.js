// One copy in a group: what it is, and where it differs from the best.

import { h } from "../dom.js";
import { bytes, count, dimensions, sentence } from "../format.js";
import { changed } from "../router.js";
import { marks } from "../search/results.js";

const KINDS = {
  best: "Best copy",
  identical: "Identical file",
  resized: "Resized or recompressed",
  edited: "Edited or different",
};

const corners = ([x, y, width, height]) => [
  [x, y],
  [x + width, y],
  [x + width, y + height],
  [x, y + height],
];

export function copyCard({ id, kind, spare, why, links, differences, image }, box) {
  const picture = h("img", {
    src: image.links.preview,
    alt: `Details of ${id}`,
    loading: "lazy",
    draggable: "false",
  });
  const { width, height } = image;
  const places =
    differences.length > 0 && marks({ differences: differences.map(corners), width, height });
  const fields = Object.keys(image.metadata).length;
  const facts = [
    dimensions(image),
    bytes(image.size),
    image.format.toUpperCase(),
    fields && count(fields, "metadata field"),
  ];
  const badges = [
    h(kind === "best" ? "span.badge.good" : "span.badge", {}, KINDS[kind]),
    spare && h("span.badge", {}, "Spare"),
  ];
  return h(
    "li.card",
    {},
    h("a.frame", { href: changed({ details: id }) }, picture, places),
    h(
      "div.about",
      {},
      h("p.badges", {}, badges),
      h("p.id", {}, id),
      h("p.quiet", {}, facts.filter(Boolean).join(", ")),
      !spare && why && h("p", {}, sentence(why)),
      links.length > 0 && h("p.quiet.aliases", {}, `The same file as ${links.join(", ")}`),
    ),
    box && h("label.keep", {}, box, "Keep"),
  );
}
