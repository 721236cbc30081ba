// The query picture, on which a box is dragged, or moved by keys, to search for a part of it.

import { h } from "../dom.js";

const SMALLEST_DRAG = 12; // screen pixels; less is a click
const KEY_STEP = 0.03; // of the picture's side
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CORNERS = [
  [0, 0],
  [1, 0],
  [0, 1],
  [1, 1],
];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${share * 100}%`;

/** `onChoose` gets "X,Y,W,H" in the full-size picture's pixels, or null for the whole picture. */
export function regionPicker({ url, width, height }, overlay, onChoose) {
  const sides = [width, height, width, height];
  let area = null; // x, y, width and height, as shares of the picture

  const label = "Area to search. Arrow keys move it, Shift and arrows resize it, Enter searches.";
  const handles = CORNERS.map(([x, y]) => h("i", { style: { left: percent(x), top: percent(y) } }));
  const box = h(
    "div.box",
    { tabindex: 0, role: "application", "aria-label": label, onkeydown },
    handles,
  );
  const shade = h("div");
  const picture = h("img", { src: url, alt: "The picture being searched for", draggable: "false" });
  const element = h(
    "div.picker",
    { onpointerdown },
    picture,
    h("div.shade", {}, shade),
    box,
    overlay,
  );
  element.style.setProperty("--ratio", width / height);

  function draw(next) {
    area = next;
    box.hidden = shade.hidden = !area;
    if (!area) return;
    const [left, top, wide, high] = area.map(percent);
    for (const { style } of [box, shade])
      Object.assign(style, { left, top, width: wide, height: high });
  }

  function choose() {
    const [x, y, w, h] = area.map((share, i) => Math.round(share * sides[i]));
    onChoose([x, y, clamp(w, 1, width - x), clamp(h, 1, height - y)].join(","));
  }

  function moved([x, y, w, h], dx, dy) {
    return [clamp(x + dx, 0, 1 - w), clamp(y + dy, 0, 1 - h), w, h];
  }

  function onpointerdown(down) {
    if (down.button !== 0) return;
    const frame = element.getBoundingClientRect();
    const at = (event) => [
      clamp((event.clientX - frame.left) / frame.width, 0, 1),
      clamp((event.clientY - frame.top) / frame.height, 0, 1),
    ];
    const before = area;
    const corner = CORNERS[handles.indexOf(down.target)];
    // A new box grows from where the drag began; a resized one, from the opposite corner.
    const [x0, y0] = corner ? corner.map((far, i) => area[i] + (1 - far) * area[i + 2]) : at(down);

    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      const [x, y] = at(event);
      if (down.target === box) draw(moved(before, x - x0, y - y0));
      else draw([Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)]);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      const size = area ? Math.min(area[2] * frame.width, area[3] * frame.height) : 0;
      const released = event.type === "pointerup";
      if (released && area !== before && size >= SMALLEST_DRAG) return choose();
      draw(before);
      // A drag may begin on the overlay's buttons, so the capture has taken their click.
      if (released) down.target.closest("button")?.click();
    };
  }

  function onkeydown(event) {
    const [dx, dy] = (ARROWS[event.key] ?? [0, 0]).map((sign) => sign * KEY_STEP);
    const [x, y, w, h] = area;
    if (event.key === "Enter") choose();
    else if (event.key === "Escape") onChoose(null);
    else if (!dx && !dy) return;
    else if (event.shiftKey)
      draw([x, y, clamp(w + dx, KEY_STEP, 1 - x), clamp(h + dy, KEY_STEP, 1 - y)]);
    else draw(moved(area, dx, dy));
    event.preventDefault();
  }

  return {
    element,
    size: { width, height },
    show: (region) => draw(region ? region.split(",").map((pixels, i) => pixels / sides[i]) : null),
    begin() {
      draw([0.25, 0.25, 0.5, 0.5]);
      box.focus();
      choose();
    },
  };
}
