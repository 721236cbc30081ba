// The bar at the top, whose tabs move to the bottom on a phone.

import { setKey } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { askForPictures } from "./library/invitation.js";
import { address, go } from "./router.js";
import { button, iconButton } from "./widgets.js";

export const TITLES = {
  search: "Search",
  library: "Library",
  duplicates: "Duplicates",
  clusters: "Clusters",
  status: "Status",
};

const REPORTS = ["duplicates", "clusters"];

/** The views that a key allows. */
export const viewsFor = ({ rights }) =>
  Object.keys(TITLES).filter((view) => rights.includes("reports") || !REPORTS.includes(view));

const place = (view) => ({ view: view === "search" ? null : view });

/** With no `session`, the server is locked. */
export function drawBar(session, view) {
  const bar = document.getElementById("bar");
  const brand = h(
    "a.brand",
    { href: address({}) },
    h("img", { src: "page/icon.svg", alt: "" }),
    h("span", {}, "Sightword"),
  );
  if (!session) return fill(bar, brand);

  const { collection, names, writable, locks } = session;
  const tabs = viewsFor(session).map((name) =>
    h(
      "a",
      { href: address(place(name)), "aria-current": name === view && "page" },
      icon(name),
      TITLES[name],
    ),
  );
  const all = [...new Set([...names, collection.name])];
  const onchange = (event) => go(address({ collection: event.target.value, ...place(view) }));
  const options = all.map((value) =>
    h(
      "option",
      { value, selected: value === collection.name, disabled: !names.includes(value) },
      value,
    ),
  );
  const lock = () => {
    setKey(null);
    location.reload();
  };
  const tools = [
    all.length > 1 && h("select", { "aria-label": "Collection", onchange }, options),
    writable
      ? button("Add pictures", () => askForPictures(collection), { kind: "primary", symbol: "add" })
      : h("span.badge", {}, "Read-only"),
    locks && iconButton("key", "Forget the key", lock),
  ];
  fill(bar, brand, h("nav", { "aria-label": "Views" }, tabs), h("div.tools", {}, tools));
}
