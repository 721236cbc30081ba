// A picture's metadata, as rows of a name and a value.

import { isRounded, parse } from "../api.js";
import { fill, h } from "../dom.js";
import { text } from "../format.js";
import { button, form, iconButton } from "../widgets.js";

/** False if this browser has rounded a long integer, which saving would then make permanent. */
export const isExact = (value) =>
  value instanceof Object ? Object.values(value).every(isExact) : !isRounded(value);

export function metadataList(metadata) {
  const rows = Object.entries(metadata).map(([key, value]) => [
    h("dt", {}, key),
    h("dd", {}, text(value)),
  ]);
  return rows.length ? h("dl.facts", {}, rows) : h("p.quiet", {}, "None.");
}

export function metadataEditor(metadata, save) {
  const list = h("div.fields");
  const readers = new Map(); // from a row to the function that gives its name and value
  const news = h("p.quiet", { role: "status" });

  function addRow(key, value) {
    const name = h("input", {
      value: key,
      "aria-label": "Name",
      placeholder: "Name",
      autocapitalize: "off",
    });
    const content = h(
      "textarea",
      { rows: 1, "aria-label": "Value", placeholder: "Value" },
      text(value),
    );
    const [nameShown, contentShown] = [name.value, content.value];
    const row = h(
      "div",
      {},
      name,
      content,
      iconButton("close", `Delete the field ${key}`, () => row.remove()),
    );
    // What was not touched goes back exactly as it came.
    readers.set(row, () => [
      name.value === nameShown ? key : name.value.trim(),
      content.value === contentShown ? value : edited(content.value, value),
    ]);
    list.append(row);
    return name;
  }

  async function submit() {
    const pairs = [...list.children]
      .map((row) => readers.get(row)())
      .filter(([key, value]) => key || value !== "");
    const names = pairs.map(([key]) => key);
    const twice = names.find((key, index) => names.indexOf(key) < index);
    if (twice !== undefined)
      return fill(news, h("span.error", {}, `Two fields are called “${twice}”.`));
    fill(news, "Saving…");
    await save(Object.fromEntries(pairs)).then(
      () => fill(news, "Saved."),
      (error) => fill(news, h("span.error", {}, error.message)),
    );
  }

  for (const [key, value] of Object.entries(metadata)) addRow(key, value);
  list.addEventListener("input", () => fill(news));
  const add = button("Add a field", () => addRow("", "").focus(), { symbol: "add" });
  return form(
    "form.stack",
    submit,
    list,
    h("div.row", {}, add, button("Save", null, { type: "submit" }), news),
  );
}

/** Text stays text, so `007` is not 7. A value that was a number or a list stays JSON if it can. */
function edited(typed, before) {
  try {
    return typeof before === "string" ? typed : parse(typed);
  } catch {
    return typed;
  }
}
