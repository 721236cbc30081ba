// Filters on metadata, as chips.

import { openDialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { changed, current, go } from "./router.js";
import { button, field, form, iconButton, select } from "./widgets.js";

const TESTS = {
  "=": "is",
  "!=": "is not",
  "~=": "contains",
  ">=": "is at least",
  "<=": "is at most",
  ">": "is above",
  "<": "is below",
  "^=": "starts with",
};

const apply = (filter) => go(changed({ filter, limit: null }));

/** The filters in force, each with a button that takes it off. */
export function filterChips(filters) {
  return filters.map((filter) => {
    const remove = () => apply(filters.filter((other) => other !== filter));
    return h(
      "span.chip",
      {},
      h("span.id", {}, filter),
      iconButton("close", `Remove the filter ${filter}`, remove),
    );
  });
}

export const filterButton = (collection) =>
  button("Filter", () => askForFilter(collection), { symbol: "filter" });

/** Inputs for a field's name and value, which suggest those that the collection has. */
export function fieldInputs(collection, isOffered = () => true) {
  const key = h("input", { required: true, list: "keys", autofocus: true, autocapitalize: "off" });
  const value = h("input", { list: "values", autocapitalize: "off" });
  const lists = ["keys", "values"].map((id) => h("datalist", { id }));
  const options = (values) => values.map((value) => h("option", { value }));
  collection.keys().then((known) => {
    const suggest = () => fill(lists[1], options(known.get(key.value.trim()) ?? []));
    fill(lists[0], options([...new Set([...known.keys(), "id"])].filter(isOffered)));
    key.addEventListener("input", suggest);
    suggest();
  });
  return { key, value, lists };
}

function askForFilter(collection) {
  const { key, value, lists } = fieldInputs(collection);
  const test = select(TESTS);
  const prefix = test.querySelector("[value='^=']");
  prefix.disabled = true;
  key.addEventListener("input", () => {
    prefix.disabled = key.value.trim() !== "id"; // only ids are filtered by their start
    if (!prefix.disabled) test.value = "^=";
    else if (prefix.selected) test.value = "=";
  });
  const submit = () => {
    dialog.close();
    apply([...new Set([...current().filter, key.value.trim() + test.value + value.value.trim()])]);
  };
  const about =
    "Show only pictures whose fields fit. For one folder, filter on “id”; " +
    "for a date such as 1998 or 1998-07, on “info.taken”.";
  const content = form(
    "form.stack",
    submit,
    h("p.quiet", {}, about),
    lists,
    field("Field", key),
    field("Test", test),
    field("Value", value),
    h("div.row.end", {}, button("Apply", null, { kind: "primary", type: "submit" })),
  );
  const dialog = openDialog("small", "Filter", content);
}
