// The hits: verified matches first, outlined, and lookalikes apart.

import { h, svg } from "../dom.js";
import { count, text } from "../format.js";
import { icon } from "../icons.js";
import { changed } from "../router.js";
import { iconLink } from "../widgets.js";
import { searchAddress } from "./query.js";

const SHOWN_FIELDS = 2;

export const VERDICTS = { duplicate: "Same picture", match: "Match", similar: "No match" };

export function results(hits, { mode, filter, id }) {
  if (mode === "similar") {
    return hits.length
      ? group("Pictures that look alike", null, "lookalikes", hits)
      : verdict("Nothing to show", filter, id);
  }
  const matches = hits.filter((hit) => hit.verdict !== "similar");
  const others = hits.filter((hit) => hit.verdict === "similar");
  return [
    matches.length
      ? group(
          count(matches.length, "match", "matches"),
          "The outline marks what matched.",
          "matches",
          matches,
        )
      : verdict("No match", filter, id),
    others.length > 0 &&
      group(
        "Lookalikes",
        "The closest of the rest. None is a verified match.",
        "lookalikes",
        others,
      ),
  ];
}

function verdict(title, filter, id) {
  const where = filter.length ? "among the pictures that pass the filter" : "in this collection";
  const words = id
    ? `There is no other picture of this ${where}.`
    : `This picture was not found ${where}.`;
  return h("div.nothing", {}, icon("none"), h("div", {}, h("h2", {}, title), h("p", {}, words)));
}

function group(title, about, kind, hits) {
  const top = h("div.caption", {}, h("h2", {}, title), about && h("p.quiet", {}, about));
  const cards = hits.map(kind === "matches" ? matchCard : lookalikeCard);
  return h("section", {}, top, h(`ul.cards.${kind}`, {}, cards));
}

function thumbnail(hit, overlay, large = false) {
  const picture = h("img", {
    src: large ? hit.links.view : hit.links.preview,
    alt: `Search for ${hit.id}`,
    draggable: "false",
    loading: "lazy",
  });
  return h(
    "a.frame",
    { href: searchAddress(hit.id), title: "Search for this picture" },
    picture,
    overlay,
  );
}

const detailsLink = (hit) => iconLink("info", `Details of ${hit.id}`, changed({ details: hit.id }));
const name = (hit) => h("p.name", { title: hit.id }, h("bdi", {}, hit.id));

/** A lone match is shown large. */
function matchCard(hit, _, { length }) {
  const facts = [hit.inliers > 0 && count(hit.inliers, "point"), hit.mirrored && "mirrored"].filter(
    Boolean,
  );
  const fields = Object.entries(hit.metadata).slice(0, SHOWN_FIELDS);
  const compare = { href: changed({ compare: hit.id }), "aria-label": `Compare with ${hit.id}` };
  return h(
    "li.card",
    {},
    thumbnail(
      hit,
      hit.outline &&
        svg(
          "svg",
          { viewBox: `0 0 ${hit.width} ${hit.height}`, "aria-hidden": "true" },
          outline(hit),
        ),
      length === 1,
    ),
    h(
      "div.about",
      {},
      h(
        "p.row",
        {},
        h("span.badge.good", {}, icon("check"), VERDICTS[hit.verdict]),
        h("span.quiet", {}, facts.join(", ")),
      ),
      name(hit),
      fields.map(([key, value]) => h("p.line.quiet", {}, `${key}: ${text(value)}`)),
      h("div.row.apart", {}, h("a.button", compare, icon("compare"), "Compare"), detailsLink(hit)),
    ),
  );
}

function lookalikeCard(hit) {
  return h("li.card", {}, thumbnail(hit), h("div.about", {}, name(hit), detailsLink(hit)));
}

/** The matched area, with the rest dimmed. An `<svg>` of its own clips it to the picture. */
export function outline({ outline: corners, width, height }) {
  const points = corners.join(" ");
  const outside = svg("path.dimmed", { d: `M0 0H${width}V${height}H0zM${points}z` });
  return svg("svg", { width, height }, outside, svg("polygon.outline", { points }));
}
