// The collections on this server: switch to one, start one, delete one.

import * as api from "../api.js";
import { confirm } from "../dialog.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { address, changed, go } from "../router.js";
import { button, form, iconButton, notice } from "../widgets.js";

export function collectionsPanel({ collection, writable }, signal) {
  const list = h("ul.collections");
  const sizeOf = (name) =>
    new api.Collection(name).status(signal).then(
      ({ images }) => count(images, "picture"),
      () => null,
    );

  // A server may hold thousands, so each is counted only when it comes into sight.
  const counter = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      counter.unobserve(target);
      sizeOf(target.dataset.name).then((size) => fill(target, size ?? "unreadable"));
    }
  });
  signal.addEventListener("abort", () => counter.disconnect());

  async function drop(name) {
    const consequence = `${(await sizeOf(name)) ?? "Its pictures"} and all metadata will be erased. This cannot be undone.`;
    if (!(await confirm(`Delete “${name}”?`, consequence, "Delete"))) return;
    await new api.Collection(name).drop();
    if (name === collection.name) go(changed({ collection: null }), { replace: true });
    api.announce();
  }

  function row(name) {
    const link = {
      href: address({ collection: name, view: "status" }),
      "aria-current": name === collection.name && "true",
    };
    const size = h("span.quiet", { "data-name": name });
    counter.observe(size);
    const remove = writable && iconButton("remove", `Delete ${name}`, () => drop(name));
    return h("li", {}, h("a.id", link, name), size, remove);
  }

  async function refresh() {
    const names = await api.collections();
    counter.disconnect();
    fill(list, names.map(row));
  }

  const title = h("h2", {}, "Collections");
  return { element: h("section.panel.stack", {}, title, list, writable && creation()), refresh };
}

function creation() {
  const input = h("input", {
    required: true,
    pattern: String.raw`\s*[\p{L}\p{N}_][\p{L}\p{N}_ .\-]{0,63}`,
    title: "Up to 64 letters, digits, spaces, dots, dashes and underscores",
    placeholder: "New collection",
    "aria-label": "Name of a new collection",
    oninput: () => input.setCustomValidity(""),
  });

  async function create() {
    const made = new api.Collection(input.value.trim());
    if ((await made.status()).exists) {
      input.setCustomValidity("There is already a collection of this name.");
      return input.reportValidity();
    }
    await made.create();
    go(address({ collection: made.name, view: "library" }));
  }

  return form("form.row.single", create, input, button("Create", null, { type: "submit" }));
}

/** Stands in for every view of a collection that does not exist. */
export function absentView({ collection, writable }) {
  const element = h(
    "div",
    {},
    h("h1.unseen", {}, collection.name),
    notice(
      "none",
      `There is no collection called “${collection.name}”`,
      "It has been deleted, or its name is mistyped.",
      h(
        "a.button.primary",
        { href: address({ collection: null, view: "status" }) },
        "See the collections",
      ),
      writable && button("Create it", () => collection.create()),
    ),
  );
  return { element, show() {} };
}
