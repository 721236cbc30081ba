import { svg } from "./dom.js";

const FRAME =
  "M4 9V7a3 3 0 0 1 3-3h2M15 4h2a3 3 0 0 1 3 3v2M20 15v2a3 3 0 0 1-3 3h-2M9 20H7a3 3 0 0 1-3-3v-2";
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x, y, w, h) =>
  `M${x + 2} ${y}h${w - 4}a2 2 0 0 1 2 2v${h - 4}a2 2 0 0 1-2 2h${4 - w}a2 2 0 0 1-2-2v${4 - h}a2 2 0 0 1 2-2`;

const PATHS = {
  search: FRAME + ring(12, 12, 3),
  library: box(3, 4, 18, 16) + ring(8.5, 9.5, 1.5) + "M4 18l6-5 3 2.5 3.5-4L21 16",
  duplicates: box(8, 8, 12, 12) + "M4 15V6a2 2 0 0 1 2-2h9",
  clusters: ring(12, 7, 3.2) + ring(6.5, 16.5, 3.2) + ring(17.5, 16.5, 3.2),
  status: "M3 12h4l3-7 4 14 3-7h4",
  add: "M12 5v14M5 12h14",
  back: "M14 6l-6 6 6 6",
  camera:
    "M3 9a2 2 0 0 1 2-2h2l2-3h6l2 3h2a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z" +
    ring(12, 13, 3.5),
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  compare: box(3, 6, 7, 12) + box(14, 6, 7, 12) + "M10 12h4",
  crop: "M7 3v12a2 2 0 0 0 2 2h12M3 7h12a2 2 0 0 1 2 2v12",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  filter: "M4 7h16M7 12h10M10 17h4",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  find: ring(11, 11, 6.5) + "M16 16l4 4",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  info: ring(12, 12, 9) + "M12 11v5M12 8v.01",
  key: ring(8, 15, 4) + "M11 12l8-8M16 7l3 3",
  next: "M10 6l6 6-6 6",
  none: ring(12, 12, 9) + "M6 6l12 12",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  restore: "M5 12a7.5 7.5 0 1 0 2.4-5.5L4.5 9M4.5 4.5v4.5H9",
  select: ring(12, 12, 9) + "M8 12.5l3 3 5-6",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
};

export function icon(name) {
  const path = svg("path", { d: PATHS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}
