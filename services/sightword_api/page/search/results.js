// The hits: verified matches first, outlined; then near misses; then lookalikes.

import { h, svg } from "../dom.js";
import { count, number, percent } from "../format.js";
import { icon } from "../icons.js";
import { metadataList } from "../library/metadata.js";
import { onPage } from "../links.js";
import { changed } from "../router.js";
import { iconLink } from "../widgets.js";
import { searchAddress } from "./query.js";
import { belonging, things } from "./things.js";

const MOST_FIELDS = 24; // on a card; the details have the rest
const EAGER = 6;

const VERDICTS = { duplicate: "Same picture", match: "Match", similar: "No match" };

export const isMatch = (hit) => hit.verdict !== "similar";
/** It has the query's design, with other content. Like "no match", this waits for the closer look. */
const isSibling = (hit) => !isMatch(hit) && !hit.provisional && hit.differences.length > 0;

export function verdictBadge(hit) {
  if (isSibling(hit)) return h("span.badge.differs", {}, "Differs");
  return h(
    isMatch(hit) ? "span.badge.good" : "span.badge",
    {},
    isMatch(hit) && icon("check"),
    VERDICTS[hit.verdict],
  );
}

/** Nothing for a hit that was only ranked. */
export function confidenceLabel({ confidence }) {
  if (typeof confidence !== "number") return null;
  const title = "Confidence: the probability that it shows the same thing";
  return h("span.confidence", { title }, h("span.unseen", {}, "Confidence "), percent(confidence));
}

/** With `cut`, more hits follow these. With `provisional`, a closer look may yet change them. */
export function results(hits, { mode, filter, id, text }, { cut, provisional }) {
  const where = filter.length ? "among the pictures that pass the filter" : "in this collection";
  if (text || mode === "similar") {
    const [title, about] = text
      ? ["Pictures that fit the words", "The best first. None is a verified match."]
      : ["Pictures that look alike"];
    return hits.length
      ? group(title, about, "lookalikes", hits.map(lookalikeCard))
      : verdict("nothing", "Nothing to show", `There is no picture to rank ${where}.`);
  }

  const matches = hits.filter(isMatch);
  const siblings = hits.filter(isSibling);
  const others = hits.filter((hit) => !isMatch(hit) && !isSibling(hit));
  const none = id
    ? verdict("plain", "No other picture of this", `It is the only one ${where}.`)
    : verdict("nothing", "No match", `This picture was not found ${where}.`);
  return [
    matches.length
      ? matchGroup(matches, cut && matches.length === hits.length, provisional)
      : !provisional && none,
    siblings.length > 0 &&
      group(
        "Alike, but not the same",
        "What differs is marked.",
        "siblings",
        siblings.map(recordCard),
      ),
    others.length > 0 &&
      group(
        "Lookalikes",
        "The closest of the rest. None is a verified match.",
        "lookalikes",
        others.map(lookalikeCard),
      ),
  ];
}

function matchGroup(matches, cut, provisional) {
  const found = things(matches).length;
  const tally = count(matches.length, "match", "matches");
  const [title, about] =
    found > 1
      ? [
          `${number(found)} things found`,
          `${cut ? "At least " : ""}${tally}, numbered as in the query.`,
        ]
      : [tally, "The outline marks what matched."];
  const honest = provisional ? `${title} so far` : cut ? `At least ${title}` : title;
  return group(honest, about, "matches", matches.map(recordCard));
}

function verdict(kind, title, words) {
  const symbol = icon(kind === "nothing" ? "none" : "info");
  return h(`div.verdict.${kind}`, {}, symbol, h("div", {}, h("h2", {}, title), h("p", {}, words)));
}

function group(title, about, kind, cards) {
  const top = h("div.caption", {}, h("h2", {}, title), about && h("p.quiet", {}, about));
  return h("section", {}, top, h(`ul.cards.${kind}`, {}, cards));
}

/** The first of a group do not wait for the layout to show that they are in view. */
function picture({ links, page }, alt, index, large = false) {
  const src = onPage(large ? links.view : links.preview, page);
  return h("img", { loading: index < EAGER ? "eager" : "lazy", src, alt, draggable: "false" });
}

const name = (hit) => h("p.name", { title: hit.id }, h("bdi", {}, hit.id));
const pageBadge = ({ page }) => page && h("span.badge.leaf", {}, `Page ${number(page)}`);
const searchLink = ({ id, page }) =>
  iconLink("search", `Search for ${id}`, searchAddress(id, page));

/** A hit with its record. A lone one is shown large. */
function recordCard(hit, index, { length }) {
  const { id, width, height, inliers, mirrored } = hit;
  const facts = [isMatch(hit) && inliers > 0 && count(inliers, "point"), mirrored && "mirrored"];
  const fields = Object.entries(hit.metadata);
  const details = changed({ details: id });
  const compare = changed({ compare: id });
  const thing = isMatch(hit) && hit.thing;
  const frame = h(
    "a.frame",
    { href: compare, title: "Compare" },
    picture(hit, `What matched in ${id}`, index, length === 1),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
      marks(isMatch(hit) ? { ...hit, differences: [] } : hit),
    ),
    thing && h("span.number", {}, thing),
    pageBadge(hit),
  );
  const words = h("span.quiet", {}, facts.filter(Boolean).join(", "));
  const about = h(
    "div.about",
    {},
    h("p.row", {}, verdictBadge(hit), confidenceLabel(hit), words),
    name(hit),
    metadataList(fields.slice(0, MOST_FIELDS)),
    fields.length > MOST_FIELDS &&
      h("a.quiet", { href: details }, `All ${count(fields.length, "field")}`),
    h(
      "div.row.actions",
      {},
      h(
        "a.button",
        { href: compare, "aria-label": `Compare with ${id}` },
        icon("compare"),
        "Compare",
      ),
      searchLink(hit),
      iconLink("info", `Details of ${id}`, details),
    ),
  );
  return belonging(h("li.card", {}, frame, about), thing);
}

function lookalikeCard(hit, index) {
  const link = { href: changed({ details: hit.id }) };
  const frame = h("a.frame", link, picture(hit, `Details of ${hit.id}`, index), pageBadge(hit));
  const about = h("div.about", {}, name(hit), confidenceLabel(hit), searchLink(hit));
  return h("li.card", {}, frame, about);
}

/** The matched area, with the rest dimmed, and the differences. Its own `<svg>` clips them. */
export function marks({ outline, differences, width, height }) {
  const points = outline?.join(" ");
  return svg(
    "svg",
    { width, height },
    points && svg("path.dimmed", { d: `M0 0H${width}V${height}H0zM${points}z` }),
    points && svg("polygon.outline", { points }),
    differences?.map((corners) => svg("polygon.difference", { points: corners.join(" ") })),
  );
}
