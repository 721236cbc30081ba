// The search view: the welcome screen, or a query beside its hits.

import { fill, h } from "../dom.js";
import { filterChips, metadataKeys } from "../filters.js";
import { invitation } from "../library/invitation.js";
import { changed, current, go } from "../router.js";
import { button, failure, segments } from "../widgets.js";
import { exampleOf, pictureOf } from "./query.js";
import { regionPicker } from "./region.js";
import { results } from "./results.js";
import { pickers, welcome } from "./welcome.js";

// Each card costs a request and a decode, and in a match the first few are what matters.
const FIRST_HITS = { match: 15, similar: 30 };
const MOST_HITS = 900; // no more is offered past this: the page would slow down
const MODES = { match: "Same thing", similar: "Looks alike" };

export function searchView(session, leaving) {
  const { collection } = session;
  const element = h("div");
  let query = null; // stays on screen while its region, mode or filters change
  let asking = new AbortController();
  let empty = false;
  leaving.addEventListener("abort", () => [asking, query?.gone].forEach((work) => work?.abort()));

  async function show(place) {
    asking.abort();
    const { signal } = (asking = new AbortController());
    const example = exampleOf(place);
    const subject = example?.id ?? example?.image;
    if (query?.subject !== subject) {
      query?.gone.abort();
      query = example && { subject, ...querySheet(collection, example) };
      if (query) fill(element, query.element);
    }
    empty = false;
    if (query) return query.search(place, signal);

    const { images } = await collection.status(signal);
    const screen = images
      ? await welcome(collection, images, signal)
      : [h("h1.unseen", {}, "Search"), invitation(session)];
    signal.throwIfAborted();
    empty = !images;
    fill(element, screen);
  }

  return { element, show, refresh: () => show(current()), collects: () => empty };
}

function querySheet(collection, example) {
  const gone = new AbortController();
  const stage = h("div.stage");
  const regionControls = h("div.row.apart");
  const filters = h("div.row");
  const hitsArea = h("div.hits", { "aria-live": "polite" });
  const modes = segments("Search for", MODES, null, (mode) => go(changed({ mode, limit: null })));
  let hits = [];

  const setRegion = (region) => go(changed({ region, limit: null }));
  const picker = pictureOf(collection, example, gone.signal).then(
    (picture) => {
      const made = regionPicker(picture, setRegion);
      fill(stage, made.element);
      return made;
    },
    () => stage.remove(), // the search fails for the same cause, and tells it
  );

  async function showRegion(region) {
    const ready = await picker;
    if (!ready) return;
    ready.show(region);
    const action = region
      ? button("Whole picture", () => setRegion(null), { symbol: "close" })
      : button("Select area", ready.begin, { symbol: "crop" });
    const focused = regionControls.contains(document.activeElement);
    fill(
      regionControls,
      h("p.quiet", {}, region ? "Searching this area." : "Drag a box to search a part."),
      action,
    );
    if (focused) action.focus();
  }

  async function search({ mode = "match", region, filter, limit = FIRST_HITS[mode] }, signal) {
    for (const radio of modes.querySelectorAll("input")) radio.checked = radio.value === mode;
    fill(
      filters,
      filterChips(filter, () => metadataKeys(hits)),
    );
    showRegion(region);
    hitsArea.setAttribute("aria-busy", "true");
    try {
      const wanted = Number(limit) + (example.id ? 1 : 0); // a stored picture finds itself
      const found = await collection.search(
        { ...example, mode, region, filter, limit: wanted },
        signal,
      );
      hits = found.filter((hit) => hit.id !== example.id && hit.links).slice(0, limit);
      const more = () => go(changed({ limit: limit * 4 }), { replace: true });
      const cut = found.length === wanted && limit < MOST_HITS;
      fill(
        hitsArea,
        results(hits, { mode, filter, id: example.id }),
        cut && button("Show more", more, { kind: "more" }),
      );
    } catch (error) {
      signal.throwIfAborted();
      fill(hitsArea, failure(error));
    }
    hitsArea.setAttribute("aria-busy", "false");
  }

  const title = h("h1.name", {}, h("bdi", {}, example.id ?? example.image.name));
  const side = h(
    "div.query.panel",
    {},
    title,
    stage,
    regionControls,
    h("div.row.again", {}, pickers("Another picture")),
  );
  const element = h(
    "div.search",
    {},
    side,
    h("div", {}, h("div.row.apart.options", {}, modes, filters), hitsArea),
  );
  return { element, search, gone };
}
