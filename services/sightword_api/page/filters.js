// Filters on metadata, as chips.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { changed, go } from "./router.js";
import { button, field, form, iconButton } from "./widgets.js";

const TESTS = {
  "=": "is",
  ">=": "is at least",
  "<=": "is at most",
  ">": "is above",
  "<": "is below",
  "^=": "starts with",
};

/** `keys()` gives the metadata keys to suggest. */
export function filterChips(filters, keys) {
  const apply = (filter) => go(changed({ filter, limit: null }));
  const chips = filters.map((filter) => {
    const remove = () => apply(filters.filter((other) => other !== filter));
    return h(
      "span.chip",
      {},
      h("span.id", {}, filter),
      iconButton("close", `Remove the filter ${filter}`, remove),
    );
  });
  const add = () => askForFilter(keys(), (filter) => apply([...new Set([...filters, filter])]));
  return [chips, button("Filter", add, { symbol: "filter" })];
}

export const metadataKeys = (pictures) => [
  ...new Set(pictures.flatMap((picture) => Object.keys(picture.metadata))),
];

function askForFilter(keys, onFilter) {
  const key = h("input", { required: true, list: "keys", autofocus: true, autocapitalize: "off" });
  const test = h(
    "select",
    {},
    Object.entries(TESTS).map(([value, words]) => h("option", { value }, words)),
  );
  const value = h("input", { autocapitalize: "off" });
  const prefix = test.querySelector("[value='^=']");
  prefix.disabled = true;
  key.addEventListener("input", () => {
    prefix.disabled = key.value.trim() !== "id"; // only ids are filtered by their start
    if (!prefix.disabled) test.value = "^=";
    else if (prefix.selected) test.value = "=";
  });
  const submit = () => {
    dialog.close();
    onFilter(key.value.trim() + test.value + value.value.trim());
  };
  const content = form(
    "form.stack",
    submit,
    h(
      "p.quiet",
      {},
      "Show only pictures whose metadata fits. For one folder, filter on the field “id”.",
    ),
    h(
      "datalist",
      { id: "keys" },
      [...keys, "id"].map((name) => h("option", { value: name })),
    ),
    field("Field", key),
    field("Test", test),
    field("Value", value),
    h("div.row.end", {}, button("Apply", null, { kind: "primary", type: "submit" })),
  );
  const dialog = openDialog("small", "Filter", content);
}
