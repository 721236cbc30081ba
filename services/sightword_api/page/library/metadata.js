// A picture's metadata, as rows of a name and a value.

import { isRounded, parse } from "../api.js";
import { fill, h } from "../dom.js";
import { text } from "../format.js";
import { button, form, iconButton } from "../widgets.js";

/** False if this browser has rounded a long integer, which saving would then make permanent. */
export const isExact = (value) =>
  value instanceof Object ? Object.values(value).every(isExact) : !isRounded(value);

export function metadataList(pairs) {
  const rows = pairs.map(([key, value]) => [h("dt", {}, key), h("dd", {}, text(value))]);
  return rows.length > 0 && h("dl.facts", {}, rows);
}

// Maps, since a field may be called `constructor`. A field that is not there is `undefined`.
const fieldsOf = (record) => new Map(Object.entries(record.metadata));
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Saves only the fields that were changed, and only over the values that it showed. */
export function metadataEditor(collection, record) {
  const list = h("div.fields");
  const readers = new WeakMap(); // from a row to the function that gives its name and value
  const news = h("p.quiet", { role: "status" });
  const conflict = h("div", { role: "alert" });
  let shown;

  function show(fields) {
    shown = fields;
    fill(
      list,
      [...fields].map(([key, value]) => fieldRow(key, value, readers)),
    );
  }

  const typed = () =>
    [...list.children]
      .map((row) => readers.get(row)())
      .filter(([key, value]) => key || value !== "");

  /** Each field that differs from what was shown, with its new value. */
  function changes() {
    const now = new Map(typed());
    const keys = [...new Set([...shown.keys(), ...now.keys()])];
    return keys
      .filter((key) => !same(shown.get(key), now.get(key)))
      .map((key) => [key, now.get(key)]);
  }

  function repeatedName() {
    const names = typed().map(([key]) => key);
    return names.find((key, index) => names.indexOf(key) < index);
  }

  const complain = (words) => fill(news, h("span.error", {}, words));

  function submit() {
    const twice = repeatedName();
    if (twice !== undefined) return complain(`Two fields are called “${twice}”.`);
    if (changes().some(([key, value]) => !key && value !== undefined))
      return complain("A field needs a name.");
    save(changes(), shown);
  }

  async function save(changed, seen) {
    const present = (pairs) => Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
    const edit = {
      id: record.id,
      metadata: present(changed),
      unset: changed.filter(([, value]) => value === undefined).map(([key]) => key),
      expected: present(changed.map(([key]) => [key, seen.get(key)])),
    };
    fill(conflict);
    fill(news, "Saving…");
    controls.disabled = true;
    try {
      const refusal = await collection.edit([edit]).then(
        () => null,
        (error) => (error.code === "conflict" ? error : Promise.reject(error)),
      );
      const stored = fieldsOf(await collection.record(record.id));
      fill(news, !refusal && "Saved.");
      if (refusal)
        fill(conflict, choice(changed, seen, stored)).scrollIntoView({ block: "nearest" });
      else show(stored);
    } catch (error) {
      complain(error.message);
    }
    controls.disabled = false;
  }

  function choice(changed, seen, stored) {
    const clashes = changed.filter(([key, mine]) =>
      [mine, seen.get(key)].every((value) => !same(value, stored.get(key))),
    );
    const state = (value) => (value === undefined ? "deleted" : `“${text(value)}”`);
    const lines = clashes.map(([key, mine]) =>
      h(
        "p.id",
        {},
        h("strong", {}, key),
        ` is now ${state(stored.get(key))}. Yours is ${state(mine)}.`,
      ),
    );
    const others = changed.filter((change) => !clashes.includes(change));
    return h(
      "div.conflict.stack",
      {},
      h("p", {}, "Nothing was saved, since this was changed elsewhere meanwhile."),
      lines,
      h(
        "div.row",
        {},
        button("Keep mine", () => save(changed, stored)),
        button("Keep theirs", () => save(others, stored)),
      ),
    );
  }

  const add = () => list.appendChild(fieldRow("", "", readers)).firstChild.focus();
  const controls = h(
    "fieldset.stack",
    {},
    list,
    conflict,
    h(
      "div.row",
      {},
      button("Add a field", add, { symbol: "add" }),
      button("Save", null, { type: "submit" }),
      news,
    ),
  );
  // The choice in a conflict is about what was typed before it.
  const outdate = () => [news, conflict].forEach((element) => fill(element));
  list.addEventListener("input", outdate);
  list.addEventListener("click", (event) => event.target.closest("button") && outdate());
  show(fieldsOf(record));
  return {
    element: form("form", submit, controls),
    isUnsaved: () => changes().length > 0 || repeatedName() !== undefined,
  };
}

function fieldRow(key, value, readers) {
  const name = h("input", {
    value: key,
    "aria-label": "Name",
    placeholder: "Name",
    autocapitalize: "off",
  });
  const content = h(
    "textarea",
    { rows: 1, "aria-label": "Value", placeholder: "Value", enterkeyhint: "done", onkeydown },
    text(value),
  );
  const [nameShown, contentShown] = [name.value, content.value];
  const remove = iconButton("close", `Delete the field ${key}`, () => row.remove());
  const row = h("div", {}, name, content, remove);
  // What was not touched stays exactly as it came.
  readers.set(row, () => [
    name.value === nameShown ? key : name.value.trim(),
    content.value === contentShown ? value : edited(content.value.trim(), value),
  ]);
  return row;
}

/** Enter saves, as in any other field. Shift and Enter start a new line. */
function onkeydown(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

/** Text stays text, so `007` is not 7. A value that was a number or a list stays JSON if it can. */
function edited(typed, before) {
  try {
    return typeof before === "string" ? typed : parse(typed);
  } catch {
    return typed;
  }
}
