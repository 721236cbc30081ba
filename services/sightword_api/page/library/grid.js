// A grid of any number of pictures. Only the rows near the screen exist.

import { isOutage, serverBack } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { changed } from "../router.js";
import { searchAddress } from "../search/query.js";
import { iconLink } from "../widgets.js";

const TILE = 190; // pixels, at most
const FEWEST_COLUMNS = 3;
const SPARE_ROWS = 3; // above and below the screen, so that Tab and scrolling find pictures there
export const CHUNK = 120; // records in one request
const KEPT_CHUNKS = 40;
const TALLEST = 8e6; // pixels; browsers cut an element off at about twice this

/**
 * `load(start, count)` gives records, with null for any that is gone. `content(record, index)`
 * fills a tile. Ends when `signal` fires.
 */
export function pictureGrid(total, load, signal, content = (record) => tileContent(record)) {
  const rows = h("ul.tiles");
  const element = h("div.grid", {}, rows);
  const chunks = new Map();
  const tiles = new Map(); // by index
  let loading = false;
  let lastScrolled = 0;
  let skipped = 0; // pixels of rows

  function layOut() {
    const width = element.clientWidth;
    if (!width) return;
    const columns = Math.max(FEWEST_COLUMNS, Math.ceil(width / TILE));
    const side = Math.floor(width / columns);
    const whole = Math.ceil(total / columns) * side;
    const height = Math.min(whole, TALLEST);
    element.style.height = `${height}px`;

    const scrolled = Math.max(0, -element.getBoundingClientRect().top);
    // Past the tallest height, a jump of the scroll bar skips rows, and a small step skips none.
    const range = Math.max(1, height - innerHeight);
    if (
      scrolled === 0 ||
      scrolled >= range ||
      Math.abs(scrolled - lastScrolled) > 2 * innerHeight
    ) {
      skipped = (whole - height) * Math.min(1, scrolled / range);
    }
    lastScrolled = scrolled;
    skipped = Math.min(skipped, whole - height);
    const passed = scrolled + skipped;
    const firstRow = Math.max(0, Math.floor(passed / side) - SPARE_ROWS);
    const endRow = Math.ceil((passed + innerHeight) / side) + SPARE_ROWS;
    rows.style.grid = `auto-flow ${side}px / repeat(${columns}, 1fr)`;
    rows.style.transform = `translateY(${firstRow * side - skipped}px)`;
    keep(firstRow * columns, Math.min(total, endRow * columns));
    paint();
  }

  /** Tiles that stay are not touched, so that the one with the focus keeps it. */
  function keep(start, end) {
    for (const [index, tile] of tiles) {
      if (index >= start && index < end) continue;
      tile.remove();
      tiles.delete(index);
    }
    for (let index = end - 1; index >= start; index--) {
      if (tiles.has(index)) continue;
      tiles.set(index, h("li.tile", { "aria-setsize": total, "aria-posinset": index + 1 }));
      rows.insertBefore(tiles.get(index), tiles.get(index + 1) ?? null);
    }
  }

  function paint() {
    for (const [index, tile] of tiles) {
      const number = Math.floor(index / CHUNK);
      const record = chunks.get(number)?.[index % CHUNK];
      if (!chunks.has(number)) fetchChunk(number);
      else if (record && !tile.firstChild) fill(tile, content(record, index));
    }
  }

  /** One request at a time: rows that a quick scroll flies past are never asked for. */
  async function fetchChunk(number) {
    if (loading) return;
    loading = true;
    try {
      chunks.set(number, await load(number * CHUNK, Math.min(CHUNK, total - number * CHUNK)));
    } catch (error) {
      if (!isOutage(error)) throw error;
      await serverBack();
    } finally {
      loading = false;
    }
    if (chunks.size > KEPT_CHUNKS) chunks.delete(chunks.keys().next().value);
    paint();
  }

  const observer = new ResizeObserver(() => requestAnimationFrame(layOut));
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  for (const event of ["scroll", "resize"])
    addEventListener(event, layOut, { signal, passive: true });

  function repaint() {
    for (const tile of tiles.values()) fill(tile);
    paint();
  }

  /** The records of these tiles, or null unless all have been loaded. */
  function held(start, end) {
    const records = [];
    for (let index = start; index < end; index++) {
      const chunk = chunks.get(Math.floor(index / CHUNK));
      if (!chunk) return null;
      records.push(chunk[index % CHUNK]);
    }
    return records.filter(Boolean);
  }

  return { element, layOut, repaint, held };
}

export function tilePicture({ id, links, pages }, caption = id) {
  return [
    h("img", { src: links.preview, alt: id, draggable: "false", decoding: "async" }),
    pages > 1 && h("span.badge", {}, count(pages, "page")),
    h("span.name", { "aria-hidden": "true" }, h("bdi", {}, caption)),
  ];
}

export function tileContent(record, caption) {
  const { id, missing } = record;
  const link = { href: changed({ details: id, compare: null }), title: id };
  return [
    h("a.open", link, tilePicture(record, caption)),
    !missing && iconLink("search", `Search for ${id}`, searchAddress(id)),
  ];
}
