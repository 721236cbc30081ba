// The search view: the welcome screen, or a query beside its hits.

import { fill, h } from "../dom.js";
import { filterButton, filterChips } from "../filters.js";
import { invitation } from "../library/invitation.js";
import { changed, current, go } from "../router.js";
import { button, segments } from "../widgets.js";
import { answerArea } from "./answer.js";
import { exampleOf, pictureOf } from "./query.js";
import { regionPicker } from "./region.js";
import { lightUpThings, outlines } from "./things.js";
import { pickers, welcome, wordsBox } from "./welcome.js";

const MODES = { match: "Same thing", similar: "Looks alike" };

export function searchView(session, leaving) {
  const { collection } = session;
  const element = h("div");
  let query = null; // stays on screen while its region, mode or filters change
  let asking = new AbortController();
  let empty = false;
  leaving.addEventListener("abort", () => [asking, query?.gone].forEach((work) => work?.abort()));

  function retry() {
    query.subject = null; // its picture may have failed as well
    show(current());
  }

  async function show(place, stale = false) {
    asking.abort();
    const { signal } = (asking = new AbortController());
    const example = exampleOf(place);
    const subject = example && (example.image ?? JSON.stringify(example));
    if (query?.subject !== subject) {
      query?.gone.abort();
      const gone = new AbortController();
      const sheet = example?.text ? wordsSheet : pictureSheet;
      query = example && { subject, gone, ...sheet(collection, example, retry, gone.signal) };
      if (query) fill(element, query.element);
    }
    empty = false;
    if (query) return query.search(place, signal, stale);

    const { images } = await collection.status(signal);
    const screen = images
      ? await welcome(collection, images, place, signal)
      : [h("h1.unseen", {}, "Search"), invitation(session)];
    signal.throwIfAborted();
    empty = !images;
    fill(element, screen);
  }

  return {
    element,
    show,
    refresh: () => show(current(), true),
    hit: (id) => query?.hit(id),
    collects: () => empty,
  };
}

function wordsSheet(collection, example, retry) {
  const answer = answerArea(collection, example, () => {}, retry);
  const chips = h("div.row");
  const box = wordsBox("Describe it in words", example.text).element;
  const options = h("div.row.options", {}, box, chips, filterButton(collection));
  const search = (place, ...rest) => {
    fill(chips, filterChips(place.filter));
    return answer.show(place, ...rest);
  };
  const element = h("div.words", {}, h("h1.unseen", {}, example.text), options, answer.element);
  return { element, search, hit: answer.hit };
}

function pictureSheet(collection, example, retry, gone) {
  const stage = h("div.stage");
  const overlay = h("div.things");
  const regionControls = h("div.row.apart.area");
  const chips = h("div.row");
  const modes = segments("Search for", MODES, null, (mode) => go(changed({ mode, limit: null })));

  const setRegion = (region) => go(changed({ region, limit: null }));
  const picker = pictureOf(collection, example, gone).then(
    (picture) => {
      const made = regionPicker(picture, overlay, setRegion);
      fill(stage, made.element);
      return made;
    },
    () => stage.remove(), // the search fails for the same cause, and tells it
  );

  function goTo(thing) {
    const card = answer.element.querySelector(`.card[data-thing="${thing}"]`);
    card.scrollIntoView({ block: "nearest" });
    card.querySelector("a").focus({ preventScroll: true });
  }

  async function showThings(hits) {
    const ready = await picker;
    if (ready) fill(overlay, outlines(hits, ready.size, goTo));
  }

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

  function search(place, ...rest) {
    for (const radio of modes.querySelectorAll("input"))
      radio.checked = radio.value === (place.mode ?? "match");
    fill(chips, filterChips(place.filter));
    showRegion(place.region);
    return answer.show(place, ...rest);
  }

  const answer = answerArea(collection, example, showThings, retry);
  const name = example.page
    ? `${example.id}, page ${example.page}`
    : (example.id ?? example.image.name);
  const side = h(
    "div.query.panel",
    {},
    h("h1.name", {}, h("bdi", {}, name)),
    stage,
    regionControls,
    h("div.row.again", {}, pickers("Another picture")),
  );
  const options = h("div.row.options", {}, modes, chips, filterButton(collection));
  const element = h("div.search", {}, side, h("div", {}, options, answer.element));
  lightUpThings(element);
  return { element, search, hit: answer.hit };
}
