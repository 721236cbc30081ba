// The signed addresses of pictures.

import { Collection, serverBack } from "./api.js";

const FILE = /\/collections\/([^/]+)\/files\/(\w+)$/;

/** A link to a preview or a view, turned to a page of its document. */
export function onPage(link, page) {
  if (!(page > 1)) return link;
  const url = new URL(link, location);
  url.searchParams.set("page", page);
  return url.href;
}

/** A picture that fails to load gets one new link: the server was away, or the old link has died. */
export function renewLinks() {
  const renewed = new WeakSet();
  async function renew({ target }) {
    if (!(target instanceof HTMLImageElement) || renewed.has(target)) return;
    const { pathname, searchParams: old } = new URL(target.src);
    const [, name, rendition] = pathname.match(FILE) ?? [];
    if (!name) return;
    renewed.add(target);
    await serverBack();
    if (!target.isConnected) return;
    const [record] = await new Collection(decodeURIComponent(name)).records([old.get("id")]);
    // Another picture under the same id must not pass for the one that a search found.
    if (record?.sha256.startsWith(old.get("version")))
      target.src = onPage(record.links[rendition], old.get("page"));
  }
  addEventListener("error", renew, { capture: true });
}
