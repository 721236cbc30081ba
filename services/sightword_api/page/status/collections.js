// The collections on this server: switch to one, start one, delete one.

import * as api from "../api.js";
import { confirm } from "../dialog.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { address, go } from "../router.js";
import { button, form, iconButton } from "../widgets.js";

export async function collectionsPanel({ collection, writable }, signal) {
  const all = (await api.collections()).map((name) => new api.Collection(name));
  const sizes = await Promise.all(
    all.map((each) =>
      each.status(signal).then(
        (status) => status.images,
        () => null,
      ),
    ),
  );

  async function drop(doomed, size) {
    const consequence = `${size === null ? "Its pictures" : count(size, "picture")} and all metadata will be erased. This cannot be undone.`;
    if (!(await confirm(`Delete “${doomed.name}”?`, consequence, "Delete"))) return;
    await doomed.drop();
    api.events.dispatchEvent(new Event("changed"));
  }

  const rows = all.map((each, index) => {
    const link = {
      href: address({ collection: each.name, view: "status" }),
      "aria-current": each.name === collection.name && "true",
    };
    const size = h(
      "span.quiet",
      {},
      sizes[index] === null ? "unreadable" : count(sizes[index], "picture"),
    );
    return h(
      "li",
      {},
      h("a.id", link, each.name),
      size,
      writable && iconButton("remove", `Delete ${each.name}`, () => drop(each, sizes[index])),
    );
  });

  const name = h("input", {
    required: true,
    pattern: String.raw`\s*[\p{L}\p{N}_][\p{L}\p{N}_ .\-]{0,63}`,
    title: "Up to 64 letters, digits, spaces, dots, dashes and underscores",
    placeholder: "New collection",
    "aria-label": "Name of a new collection",
  });
  // A collection is created by its first picture.
  const open = () => go(address({ collection: name.value.trim(), view: "library" }));
  const create = form("form.row.single", open, name, button("Create", null, { type: "submit" }));
  return [h("h2", {}, "Collections"), h("ul.collections", {}, rows), writable && create];
}
