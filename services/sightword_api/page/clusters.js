// The collection sorted into visual groups.

import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { pictureGrid } from "./library/grid.js";
import { report } from "./reports.js";
import { amend, changed, current, go } from "./router.js";
import { button, form, heading, notice } from "./widgets.js";

const COVER_PICTURES = 3;

export function clustersView({ collection }, leaving) {
  const top = h("div", {}, heading("Clusters", ""));
  const body = h("div");
  let showing = new AbortController();
  let open = null; // the group on screen. It is kept, since any change may regroup the collection
  leaving.addEventListener("abort", () => showing.abort());

  // The address names a group by one of its pictures: its number means nothing after a change.
  async function show({ groups, group }) {
    showing.abort();
    const { signal } = (showing = new AbortController());
    // Closing the details goes back to an address that may still name the removed picture.
    if (open?.removed.has(group)) amend({ group: (group = open.ids[0]) });
    if (!open?.ids.includes(group)) {
      open = null;
      const json = { groups: Number(groups) || null };
      const clusters = await report(collection, "clusters", json, body, signal);
      const index = clusters.findIndex(({ ids }) => ids.includes(group));
      if (index < 0) return overview(clusters, groups);
      open = { number: index + 1, all: clusters[index].ids, removed: new Set() };
      open.ids = open.all;
    }

    const { number, ids } = open;
    const back = h("a.button", { href: changed({ group: null }) }, icon("back"), "All groups");
    const grid = pictureGrid(
      ids.length,
      (start, size) => collection.records(ids.slice(start, start + size), signal),
      signal,
    );
    const about = `${count(ids.length, "picture")}, the most typical first.`;
    const scroll = scrollY;
    fill(top, heading(`Group ${number}`, about, back));
    fill(body, grid.element);
    grid.layOut();
    scrollTo(0, scroll);
  }

  function refresh(outcomes) {
    if (open) {
      for (const { id, status } of outcomes) {
        if (status === "removed") open.removed.add(id);
        if (status === "added") open.removed.delete(id); // by Undo
      }
      open.ids = open.all.filter((id) => !open.removed.has(id));
    }
    return show(current());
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

  return { element: h("div", {}, top, body), show, refresh };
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
      { href: changed({ group: ids[0], details: null }) },
      h("div.cover", {}, pictures),
      caption,
    ),
  );
}
