// The collection sorted into visual groups.

import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { pictureGrid } from "./library/grid.js";
import { report } from "./reports.js";
import { changed, current, go } from "./router.js";
import { button, form, heading, notice } from "./widgets.js";

const COVER_PICTURES = 3;

export function clustersView({ collection }, leaving) {
  const top = h("div", {}, heading("Clusters", ""));
  const body = h("div");
  let showing = new AbortController();
  leaving.addEventListener("abort", () => showing.abort());

  async function show({ groups, group }) {
    showing.abort();
    const { signal } = (showing = new AbortController());
    const clusters = await report(
      collection,
      "clusters",
      { groups: Number(groups) || null },
      body,
      signal,
    );
    const ids = clusters[group - 1]?.ids;
    if (!ids) return overview(clusters, groups);

    const back = h("a.button", { href: changed({ group: null }) }, icon("back"), "All groups");
    const grid = pictureGrid(
      ids.length,
      (start, size) => collection.records(ids.slice(start, start + size), signal),
      signal,
    );
    fill(
      top,
      heading(`Group ${group}`, `${count(ids.length, "picture")}, the most typical first.`, back),
    );
    fill(body, grid.element);
    grid.layOut();
  }

  function overview(clusters, groups) {
    const wanted = h("input", {
      type: "number",
      min: 1,
      max: 10000,
      value: groups,
      placeholder: "Auto",
      "aria-label": "Number of groups",
    });
    const regroup = () => go(changed({ groups: wanted.value || null }));
    const control = form(
      "form.row.regroup",
      regroup,
      wanted,
      button("Regroup", null, { type: "submit" }),
    );
    const some = clusters.length > 0;
    fill(
      top,
      heading(
        "Clusters",
        some && `${count(clusters.length, "group")} of pictures that look alike.`,
        some && control,
      ),
    );
    fill(
      body,
      some
        ? h("ul.albums", {}, clusters.map(album))
        : notice("clusters", "Nothing to group yet", "Groups appear once there are pictures."),
    );
  }

  return { element: h("div", {}, top, body), show, refresh: () => show(current()) };
}

function album({ ids, representatives }, index) {
  const pictures = representatives
    .slice(0, COVER_PICTURES)
    .map(({ links }) =>
      h("img", { src: links.preview, alt: "", loading: "lazy", draggable: "false" }),
    );
  const caption = h(
    "p.row.apart",
    {},
    h("strong", {}, `Group ${index + 1}`),
    h("span.quiet", {}, count(ids.length, "picture")),
  );
  return h(
    "li",
    {},
    h(
      "a",
      { href: changed({ group: index + 1, details: null }) },
      h("div.cover", {}, pictures),
      caption,
    ),
  );
}
