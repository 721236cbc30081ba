// The match view: how the query lies in one hit.

import { openDialog } from "../dialog.js";
import { fill, h, svg } from "../dom.js";
import { count } from "../format.js";
import { onPage } from "../links.js";
import { current } from "../router.js";
import { button, failure, jobProgress, segments } from "../widgets.js";
import { exampleOf, pictureOf, withAddress } from "./query.js";
import { confidenceLabel, isMatch, marks, verdictBadge } from "./results.js";

const SIDE = 1000; // the side that the two pictures share, in the drawing's units
const GAP = 30;
const MOST_LINES = 60; // more would hide the pictures
const SMALL_THING = 0.3; // of the query's area; one that takes less is cut out to be seen
const MARGIN = 0.12; // around such a thing, as a share of its size

export function openMatch({ collection }, id, onClose, view) {
  const body = h("div.stack");
  const closed = new AbortController();
  function load() {
    fill(body, jobProgress("Comparing").element);
    compare(collection, id, view.hit?.(id), closed.signal).then(
      (pair) => fill(body, comparison(pair)),
      (error) => fill(body, failure(error, button("Try again", load))),
    );
  }
  load();
  return openDialog("large", id, body, () => {
    closed.abort();
    onClose();
  });
}

async function compare(collection, id, searched, signal) {
  const place = current();
  const example = exampleOf(place);
  if (!example || example.text)
    throw new Error("The picture that was searched for is gone. Drop it here again.");
  const [hit, whole, record] = await Promise.all([
    searched,
    pictureOf(collection, example, signal),
    collection.record(id),
  ]);
  const region = regionAround(hit?.query_outline, whole) ?? place.region;
  const crop = region && withAddress(await collection.render({ ...example, region }), signal);
  const form = crop
    ? { a: crop.blob }
    : { a: example.image, a_id: example.id, a_page: example.page };
  const found = await collection.compare({ ...form, b_id: id, b_page: hit?.page }, signal);
  // The search saw more than this pair: the whole query, and the other pictures of one design.
  if (hit && !hit.provisional) {
    const { verdict, confidence, outline, differences } = hit;
    Object.assign(found, { verdict, confidence, differences, outline: outline ?? found.outline });
  }
  const sized = (url, [width, height]) => ({ url, width, height });
  const stored = onPage(record.links.view, hit?.page);
  return {
    found,
    page: hit?.page,
    a: sized((crop || whole).url, found.size_a),
    b: sized(stored, found.size_b),
  };
}

/** "X,Y,W,H" around a small thing, or null. */
function regionAround(outline, { width, height }) {
  if (!outline) return null;
  const [[x, w], [y, h]] = [width, height].map((side, axis) => {
    const along = outline.map((point) => point[axis]);
    const [low, high] = [Math.min(...along), Math.max(...along)];
    const start = Math.max(0, Math.floor(low - MARGIN * (high - low)));
    return [start, Math.min(side, Math.ceil(high + MARGIN * (high - low))) - start];
  });
  return w > 0 && h > 0 && w * h < SMALL_THING * width * height ? [x, y, w, h].join(",") : null;
}

function comparison(pair) {
  const { inliers, mirrored, transform, differences = [] } = pair.found;
  const drawings = {
    ...(differences.length > 0 && { Differences: joined(pair, "differences") }),
    "Side by side": joined(pair, "points"),
    ...(transform && { Blend: blended(pair) }),
  };
  const names = Object.keys(drawings);
  const first = isMatch(pair.found) ? "Side by side" : names[0];
  const canvas = h("div.stack", {}, drawings[first]);
  const facts = [
    pair.page && `page ${pair.page}`,
    isMatch(pair.found) && inliers > 0 && `${count(inliers, "point")} agree`,
    differences.length > 0 && count(differences.length, "place differs", "places differ"),
    mirrored && "mirrored",
  ];
  const words = h("span.quiet", {}, facts.filter(Boolean).join(", "));
  const choices = Object.fromEntries(names.map((name) => [name, name]));
  const switcher =
    names.length > 1 && segments("Show", choices, first, (name) => fill(canvas, drawings[name]));
  const summary = h("p.row", {}, verdictBadge(pair.found), confidenceLabel(pair.found), words);
  return [h("div.row.apart", {}, summary, switcher), canvas];
}

/** The hit's differences, carried back into the query by the homography's inverse. */
function differencesInQuery({ transform, differences }) {
  if (!transform) return [];
  const inverse = new DOMMatrix(columns(transform)).inverse();
  const back = ([x, y]) => {
    const point = inverse.transformPoint({ x, y });
    return [point.x / point.w, point.y / point.w];
  };
  return differences.map((corners) => corners.map(back));
}

/** A homography as CSS and the DOM take it: 4 x 4, column by column. */
function columns([[xx, xy, x1], [yx, yy, y1], [wx, wy, w1]]) {
  return [xx, yx, 0, wx, xy, yy, 0, wy, 0, 0, 1, 0, x1, y1, 0, w1];
}

/** The two pictures, with their "points" joined or their "differences" marked. A phone stacks them. */
function joined({ found, a, b }, shown) {
  const points = shown === "points" ? found.points : [];
  const column = innerWidth < innerHeight;
  const [scaleA, scaleB] = [a, b].map(
    (picture) => SIDE / (column ? picture.width : picture.height),
  );
  const [left, top] = column ? [0, a.height * scaleA + GAP] : [a.width * scaleA + GAP, 0];
  const image = ({ url, width, height }) =>
    svg("image", { href: url, width, height, preserveAspectRatio: "none" });

  const every = Math.ceil(points.length / MOST_LINES);
  const lines = points
    .filter((_, index) => index % every === 0)
    .map(([xa, ya, xb, yb]) => {
      const [x1, y1, x2, y2] = [xa * scaleA, ya * scaleA, left + xb * scaleB, top + yb * scaleB];
      const hue = 300 * (column ? xa / a.width : ya / a.height); // neighbours share a colour
      const dots = svg("path", { d: `M${x1} ${y1}h0M${x2} ${y2}h0` });
      return svg(
        "g.pair",
        { stroke: `hsl(${hue} 95% 62%)` },
        svg("line", { x1, y1, x2, y2 }),
        dots,
      );
    });
  const viewBox = `0 0 ${left + b.width * scaleB} ${top + b.height * scaleB}`;
  return svg(
    "svg.joined",
    {
      viewBox,
      role: "img",
      "aria-label": `The query and the hit, with their ${shown === "points" ? "matching points joined" : "differences marked"}`,
    },
    svg(
      "g",
      { transform: `scale(${scaleA})` },
      image(a),
      shown === "differences" && marks({ ...a, differences: differencesInQuery(found) }),
    ),
    svg(
      "g",
      { transform: `translate(${left} ${top}) scale(${scaleB})` },
      image(b),
      marks(
        shown === "points"
          ? { ...b, outline: found.outline }
          : { ...b, differences: found.differences },
      ),
    ),
    lines,
  );
}

/** The query warped onto the hit, and a slider between the two. */
function blended({ found, a, b }) {
  const unit = Math.max(a.width, a.height) / SIDE; // so that a huge query is no huge layer
  const size = { width: `${a.width / unit}px`, height: `${a.height / unit}px` };
  const query = h("img.warped", {
    src: a.url,
    alt: "The query, laid onto the hit",
    style: { ...size, opacity: 0.5 },
  });
  const frame = h("div.blend", {}, h("img", { src: b.url, alt: "The hit" }), query);
  frame.style.setProperty("--ratio", b.width / b.height);

  const [wx, wy, w1] = found.transform[2];
  const [x, y] = found.points[0] ?? [0, 0];
  // A homography's sign is arbitrary, but a browser hides what has a negative w.
  const sign = Math.sign(wx * x + wy * y + w1);
  const matrix = columns(found.transform).map((value) => value * sign);
  new ResizeObserver(([{ contentRect }]) => {
    query.style.transform = `scale(${contentRect.width / b.width}) matrix3d(${matrix}) scale(${unit})`;
  }).observe(frame);

  const oninput = (event) => (query.style.opacity = event.target.value / 100);
  const slider = h("input", {
    type: "range",
    value: 50,
    "aria-label": "How much of the query shows",
    oninput,
  });
  return [frame, h("div.slider", {}, "Stored", slider, "Query")];
}
