// The library: every picture, or those that words and filters leave.

import { fill, h } from "../dom.js";
import { filterButton, filterChips } from "../filters.js";
import { count, taken } from "../format.js";
import { address, changed, current, go } from "../router.js";
import { button, failure, notice, remark, searchBox, select } from "../widgets.js";
import { pictureGrid, tileContent } from "./grid.js";
import { invitation } from "./invitation.js";
import { openListing } from "./listing.js";
import { selection } from "./selection.js";

const ORDERS = { added: "Last added", taken: "Last taken" };
const TYPING_MILLISECONDS = 40; // a key held down asks once

export function libraryView(session, leaving) {
  const { collection } = session;
  const title = h("h1");
  const total = h("p.quiet", { role: "status" });
  const news = h("div");
  const chips = h("div.row");
  const toolbar = h("div.toolbar");
  const body = h("div");
  let showing = new AbortController();
  let listing = null;
  let grid = null;
  let selected = null;
  let typing = null; // the timer, while the box is ahead of the address
  leaving.addEventListener("abort", () => {
    showing.abort();
    clearTimeout(typing);
  });

  const find = (words) => {
    clearTimeout(typing);
    typing = null;
    go(changed({ find: words.trim() || null }), { replace: true });
  };
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => find(finder.input.value), TYPING_MILLISECONDS);
  };
  const finder = searchBox("Find by name or any field", find, { oninput });
  const onchange = () => go(changed({ order: order.value === "added" ? null : order.value }));
  const order = select(ORDERS, "added", { "aria-label": "Order", onchange });
  const choose = button("Select", () => setSelecting(true), { symbol: "select" });
  const controls = h(
    "div.row.controls",
    {},
    finder.element,
    order,
    filterButton(collection),
    session.rights.includes("originals") && choose, // the least that a selection is good for
  );

  function setSelecting(on) {
    const redraw = () => grid?.repaint();
    const changes = on || selected !== null;
    selected = on
      ? selection(
          session,
          () => listing,
          (start, end) => grid?.held(start, end) ?? listing.between(start, end),
          redraw,
          () => setSelecting(false),
        )
      : null;
    fill(toolbar, selected?.element);
    choose.disabled = on || !grid;
    if (changes) redraw();
  }

  function tiles(place, signal) {
    const content = (record, index) => {
      const { id, info } = record;
      const caption = place.order !== "taken" ? id : info.taken ? taken(info.taken) : "No date";
      return selected ? selected.tile(record, index, caption) : tileContent(record, caption);
    };
    const made = pictureGrid(listing.total, listing.load, signal, content);
    made.element.classList.toggle("captioned", Boolean(place.find || place.order || place.missing));
    return made;
  }

  async function list(place) {
    showing.abort();
    const { signal } = (showing = new AbortController());
    const narrowed = Boolean(place.find) || place.filter.length > 0;
    const before = listing?.total;
    try {
      listing = await openListing(collection, place, signal);
    } catch (error) {
      signal.throwIfAborted();
      grid = null;
      setSelecting(false);
      controls.hidden = false;
      fill(total);
      return fill(
        body,
        failure(
          error,
          button("Try again", () => list(current())),
        ),
      );
    }
    grid = listing.total > 0 ? tiles(place, signal) : null;
    if (listing.total !== before) setSelecting(false);
    choose.disabled = !grid || selected !== null;
    controls.hidden = !grid && !narrowed;
    const scroll = scrollY;
    fill(total, count(listing.total, "picture"), narrowed && " found");
    fill(body, grid?.element ?? nothing(session, place, narrowed));
    grid?.layOut();
    scrollTo(0, scroll);
  }

  async function tellOfMissing(place) {
    if (!session.writable) return; // they are for the owner alone
    const link = (missing, words) => h("a", { href: address({ view: "library", missing }) }, words);
    if (place.missing) {
      const words =
        "These were removed, or have lost their files. Each can be restored for 30 days. " +
        "One that was not removed returns by itself if a sync finds its file. ";
      return fill(news, remark("info", words, link(null, "Back to the library")));
    }
    const { missing } = await collection.status(leaving).catch(() => ({})); // the listing tells why
    if (current().missing) return;
    const words = missing > 0 && `${count(missing, "picture is", "pictures are")} missing or removed. `;
    fill(news, words && remark("warning", words, link(true, "Show missing pictures")));
  }

  // A selection ends when the listing changes, so that nothing is acted on that cannot be seen.
  function show(place) {
    grid = null;
    setSelecting(false);
    if (!listing || listing.missing !== Boolean(place.missing)) tellOfMissing(place);
    fill(title, place.missing ? "Missing pictures" : "Library");
    fill(chips, filterChips(place.filter));
    if (!typing && finder.input.value.trim() !== (place.find ?? ""))
      finder.input.value = place.find ?? "";
    order.value = place.order ?? "added";
    return list(place);
  }

  function refresh() {
    tellOfMissing(current());
    return list(current());
  }

  const top = h("div.heading", {}, h("div", {}, title, total), controls);
  const element = h("div.library", {}, top, news, chips, toolbar, body);
  return { element, show, refresh, collects: () => true };
}

function nothing(session, { missing }, narrowed) {
  if (narrowed) return notice("find", "Nothing found", "Try fewer words, or fewer filters.");
  if (missing) return notice("check", "Nothing is missing", "No picture was removed, or has lost its file.");
  return invitation(session);
}
