// The match view: how the query lies in one hit.

import { openDialog } from "../dialog.js";
import { fill, h, svg } from "../dom.js";
import { count } from "../format.js";
import { current } from "../router.js";
import { failure, jobProgress, segments } from "../widgets.js";
import { exampleOf, pictureOf, withAddress } from "./query.js";
import { outline, VERDICTS } from "./results.js";

const SIDE = 1000; // the side that the two pictures share, in the drawing's units
const GAP = 30;
const MOST_LINES = 60; // more would hide the pictures

export function openMatch({ collection }, id, onClose) {
  const body = h("div.stack", {}, jobProgress("Comparing").element);
  const closed = new AbortController();
  compare(collection, id, closed.signal).then(
    (pair) => fill(body, comparison(pair)),
    (error) => fill(body, failure(error)),
  );
  return openDialog("large", id, body, () => {
    closed.abort();
    onClose();
  });
}

async function compare(collection, id, signal) {
  const place = current();
  const example = exampleOf(place);
  if (!example) throw new Error("The picture that was searched for is gone. Drop it here again.");
  const crop =
    place.region &&
    withAddress(await collection.render({ ...example, region: place.region }), signal);
  const form = crop ? { a: crop.blob } : { a: example.image, a_id: example.id };
  const [found, a, b] = await Promise.all([
    collection.compare({ ...form, b_id: id }),
    crop || pictureOf(collection, example, signal),
    pictureOf(collection, { id }, signal),
  ]);
  const sized = ({ url }, [width, height]) => ({ url, width, height });
  return { found, a: sized(a, found.size_a), b: sized(b, found.size_b) };
}

function comparison(pair) {
  const { verdict, inliers, mirrored, transform } = pair.found;
  const drawings = { points: joined(pair), blend: transform && blended(pair) };
  const canvas = h("div.stack", {}, drawings.points);
  const verified = verdict !== "similar";
  const badge = h(verified ? "span.badge.good" : "span.badge", {}, VERDICTS[verdict]);
  const words =
    verified && inliers > 0 && `${count(inliers, "point")} agree${mirrored ? ", mirrored" : ""}`;
  const choices = { points: "Side by side", blend: "Blend" };
  const switcher =
    transform && segments("Show", choices, "points", (name) => fill(canvas, drawings[name]));
  return [
    h("div.row.apart", {}, h("p.row", {}, badge, h("span.quiet", {}, words)), switcher),
    canvas,
  ];
}

/** The two pictures with their matching points joined: in a row, or in a column on a phone. */
function joined({ found, a, b }) {
  const column = innerWidth < innerHeight;
  const [scaleA, scaleB] = [a, b].map(
    (picture) => SIDE / (column ? picture.width : picture.height),
  );
  const [left, top] = column ? [0, a.height * scaleA + GAP] : [a.width * scaleA + GAP, 0];
  const image = ({ url, width, height }) =>
    svg("image", { href: url, width, height, preserveAspectRatio: "none" });

  const every = Math.ceil(found.points.length / MOST_LINES);
  const lines = found.points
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
      "aria-label": "The query and the hit, with their matching points joined",
    },
    svg("g", { transform: `scale(${scaleA})` }, image(a)),
    svg(
      "g",
      { transform: `translate(${left} ${top}) scale(${scaleB})` },
      image(b),
      found.outline && outline({ ...b, ...found }),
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

  const [[xx, xy, x1], [yx, yy, y1], [wx, wy, w1]] = found.transform;
  const [x, y] = found.points[0] ?? [0, 0];
  // A homography's sign is arbitrary, but a browser hides what has a negative w.
  const sign = Math.sign(wx * x + wy * y + w1);
  const matrix = [xx, yx, 0, wx, xy, yy, 0, wy, 0, 0, 1, 0, x1, y1, 0, w1].map(
    (value) => value * sign,
  );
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
