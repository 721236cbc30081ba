// The things found in the query: a numbered outline on each, tied to the cards of its hits.

import { h, svg } from "../dom.js";

const GOLDEN_ANGLE = 137.5; // degrees of hue from one number to the next, so that neighbours differ
const FIRST_HUE = 155;

/** Marks an element as belonging to a thing, and gives it that thing's colour. */
export function belonging(element, thing) {
  if (!thing) return element;
  element.dataset.thing = thing;
  element.style.setProperty("--outline", `hsl(${FIRST_HUE + (thing - 1) * GOLDEN_ANGLE} 92% 68%)`);
  return element;
}

/** The best hit of each thing. */
export const things = (hits) =>
  hits.filter(
    ({ thing, verdict }, index) =>
      thing && verdict !== "similar" && hits.findIndex((hit) => hit.thing === thing) === index,
  );

/** What is laid over a query of this size. `onChoose` gets the number that is pressed. */
export function outlines(hits, { width, height }, onChoose) {
  const found = things(hits).filter((hit) => hit.query_outline);
  const polygons = found.map(({ thing, query_outline }) =>
    belonging(svg("polygon.outline", { points: query_outline.join(" ") }), thing),
  );
  const numbers = found.map(({ id, thing, query_outline }) => {
    const [x, y] = query_outline.reduce((a, b) => (a[0] + a[1] <= b[0] + b[1] ? a : b));
    const inside = (share) => `clamp(13px, ${100 * share}%, 100% - 13px)`;
    const attributes = {
      type: "button",
      "aria-label": `${thing}: ${id}`,
      title: id,
      style: { left: inside(x / width), top: inside(y / height) },
      onclick: () => onChoose(thing),
    };
    return belonging(h("button.number", attributes, thing), thing);
  });
  return [
    svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, polygons),
    numbers,
  ];
}

/** Within `element`, pointing at any part of a thing lights up all its parts. */
export function lightUpThings(element) {
  const light = ({ target }) => {
    const pointed = target.closest("[data-thing]")?.dataset.thing;
    for (const part of element.querySelectorAll("[data-thing]"))
      part.classList.toggle("lit", part.dataset.thing === pointed);
  };
  for (const type of ["pointerover", "pointerleave", "focusin"])
    element.addEventListener(type, light);
}
