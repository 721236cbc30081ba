// The small parts that every view is made of.

import { fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";

export function button(label, onclick, { kind, symbol, ...attributes } = {}) {
  const selector = kind ? `button.button.${kind}` : "button.button";
  return h(
    selector,
    { type: "button", onclick, ...attributes },
    symbol && icon(symbol),
    h("span", {}, label),
  );
}

export function iconButton(symbol, label, onclick) {
  return h(
    "button.round",
    { type: "button", onclick, title: label, "aria-label": label },
    icon(symbol),
  );
}

export function iconLink(symbol, label, href) {
  return h("a.round", { href, title: label, "aria-label": label }, icon(symbol));
}

/** A button that opens the file picker. `input` holds the attributes of its `<input>`. */
export function fileButton(label, onFiles, { input: attributes, ...options }) {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be picked again
    if (files.length) onFiles(files);
  });
  return [button(label, () => input.click(), options), input];
}

// Those that a system may not know to be pictures.
const RARER = "heic heif avif jxl tif tiff tga ico qoi pdf dng cr2 cr3 nef arw raf orf rw2 pef";
export const PICTURE_FILES = ["image/*", ...RARER.split(" ").map((end) => `.${end}`)].join(",");

/** One of a few choices, as radio buttons. `choices` maps each value to its label. */
export function segments(label, choices, chosen, onChoose) {
  const options = Object.entries(choices).map(([value, words]) => {
    const radio = { type: "radio", name: label, value, checked: value === chosen };
    return h("label", {}, h("input", { ...radio, onchange: () => onChoose(value) }), words);
  });
  return h("div.segments", { role: "radiogroup", "aria-label": label }, options);
}

export function form(selector, onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h(selector, { onsubmit }, children);
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export function select(choices, chosen, attributes) {
  const options = Object.entries(choices).map(([value, words]) =>
    h("option", { value, selected: value === chosen }, words),
  );
  return h("select", attributes, options);
}

/** A box to type a search into, and its `<input>`. */
export function searchBox(label, onSubmit, attributes) {
  const input = h("input", {
    type: "search",
    maxlength: 1000,
    placeholder: label,
    "aria-label": label,
    ...attributes,
  });
  const element = form("form.finder", () => onSubmit(input.value), icon("find"), input);
  element.role = "search";
  return { element, input };
}

/** A line of news above a view's content. */
export const remark = (symbol, ...content) =>
  h("p.remark", {}, icon(symbol), h("span", {}, content));

export function heading(title, about, ...controls) {
  const words = h("div", {}, h("h1", {}, title), h("p.quiet", {}, about));
  return h("div.heading", {}, words, h("div.row", {}, controls));
}

/** What a view shows in place of pictures. */
export function notice(symbol, title, words, ...actions) {
  const text = [h("h2", {}, title), h("p.quiet", {}, words)];
  return h("div.notice", {}, h("span.emblem", {}, icon(symbol)), text, h("div.row", {}, actions));
}

export function failure(error, ...actions) {
  const title = error.code === "cancelled" ? "Cancelled" : "That did not work";
  const element = notice("warning", title, error.message, actions);
  element.setAttribute("role", "alert");
  return element;
}

export function definitions(pairs) {
  const rows = Object.entries(pairs).filter(([, value]) => value);
  return h(
    "dl.facts",
    {},
    rows.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]),
  );
}

/** A progress bar for a job; pass `show` as the job's watcher. With its `collection`, it can be cancelled. */
export function jobProgress(label, collection) {
  let watched;
  const bar = h("progress", { "aria-label": label });
  const stage = h("p.quiet", { role: "status" }, label);
  const cancel = button("Cancel", () => collection.cancel(watched), { hidden: true });
  const show = (job) => {
    watched = job;
    cancel.hidden = !collection?.writable;
    if (job.progress > 0) bar.value = job.progress;
    else bar.removeAttribute("value");
    fill(stage, sentence(job.stage || label));
  };
  return { element: h("div.working", {}, bar, h("div.row", {}, stage, cancel)), show };
}

const TOAST_MILLISECONDS = 6000;

export function toast(words) {
  const element = h("p.toast", { role: "status" }, words);
  document.getElementById("tray").append(element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}
