// The library: every picture, the newest first.

import { fill, h } from "../dom.js";
import { filterChips, metadataKeys } from "../filters.js";
import { count } from "../format.js";
import { current } from "../router.js";
import { failure, heading, notice } from "../widgets.js";
import { pictureGrid } from "./grid.js";
import { invitation } from "./invitation.js";

export function libraryView(session, leaving) {
  const { collection } = session;
  const element = h("div");
  let showing = new AbortController();
  leaving.addEventListener("abort", () => showing.abort());

  async function show({ filter }) {
    showing.abort();
    const { signal } = (showing = new AbortController());
    let grid;
    const chips = filterChips(filter, () => metadataKeys(grid?.records() ?? []));
    try {
      const { total } = await collection.page({ limit: 1, filter }, signal);
      const newestFirst = async (start, limit) => {
        const page = await collection.page(
          { offset: total - start - limit, limit, filter },
          signal,
        );
        return page.images.reverse();
      };
      grid = total > 0 ? pictureGrid(total, newestFirst, signal) : null;
      const nothing = filter.length
        ? notice("filter", "Nothing passes this filter", "Remove it to see every picture.")
        : invitation(session);
      const scroll = scrollY;
      fill(
        element,
        heading("Library", count(total, "picture"), (total > 0 || filter.length > 0) && chips),
        grid?.element ?? nothing,
      );
      grid?.layOut();
      scrollTo(0, scroll);
    } catch (error) {
      signal.throwIfAborted();
      fill(element, heading("Library", "", chips), failure(error));
    }
  }

  return { element, show, refresh: () => show(current()), collects: () => true };
}
