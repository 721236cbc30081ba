// The first screen: where to put a picture, and some to try.

import * as api from "../api.js";
import { h } from "../dom.js";
import { filterChips } from "../filters.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { fileButton, PICTURE_FILES, remark, searchBox } from "../widgets.js";
import { searchAddress, searchFor, searchForWords, withAddress } from "./query.js";

const SUGGESTIONS = 6;

export function pickers(label, kind) {
  const search = ([file]) => searchFor(file);
  const camera = { accept: "image/*", capture: "environment" };
  return [
    fileButton(label, search, { kind, symbol: "upload", input: { accept: PICTURE_FILES } }),
    fileButton("Take a photo", search, { kind: "handheld", symbol: "camera", input: camera }),
  ];
}

export const wordsBox = (label, value) => searchBox(label, searchForWords, { value });

export async function welcome(collection, total, { upload, filter }, signal) {
  const [examples, recent] = await Promise.all([
    api.examples().then((names) => Promise.all(names.map((name) => exampleCard(name, signal)))),
    collection.page({ offset: Math.max(0, total - SUGGESTIONS), limit: SUGGESTIONS }, signal),
  ]);
  const target = h(
    "div.target",
    {},
    h("span.emblem", {}, icon("search")),
    h(
      "p.pointing",
      {},
      h("strong", {}, "Drop a picture here"),
      h("span.quiet", {}, ", or paste one"),
    ),
    h("div.row", {}, pickers("Choose a picture", "primary")),
    wordsBox("Or describe it in words").element,
  );
  const shelf = (title, cards) =>
    h("section", {}, h("h2.label", {}, title), h("ul.shelf", {}, cards));
  return h(
    "div.welcome",
    {},
    h("h1", {}, "Which picture is this?"),
    h(
      "p.lead",
      {},
      `Show a photo, a crop or a screenshot, and find it among ${count(total, "picture")}.`,
    ),
    upload &&
      remark("info", "A dropped picture is not kept when the page is reloaded. Drop it again."),
    filter.length > 0 && h("div.row.narrowed", {}, "Searching only where", filterChips(filter)),
    target,
    examples.length
      ? shelf("Or try an example", examples)
      : shelf("Or start from one of yours", recent.images.reverse().map(recentCard)),
  );
}

/** An example's caption is its file's name, without the number that orders it. */
async function exampleCard(name, signal) {
  const file = await api.example(name);
  const picture = h("img", {
    src: withAddress({ blob: file }, signal).url,
    alt: "",
    draggable: "false",
  });
  const caption = name.replace(/^\d+ |\.\w+$/g, "");
  return h(
    "li",
    {},
    h(
      "button",
      { type: "button", onclick: () => searchFor(new File([file], caption)) },
      picture,
      caption,
    ),
  );
}

function recentCard({ id, links }) {
  const picture = h("img", { src: links.preview, alt: `Search for ${id}`, draggable: "false" });
  return h("li", {}, h("a", { href: searchAddress(id) }, picture));
}
