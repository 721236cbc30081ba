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

export const PICTURE_FILES = "image/*,.heic,.heif,.avif,.tif,.tiff";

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
  const element = notice("warning", "That did not work", error.message, actions);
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

/** A progress bar for a job; pass `show` as the job's watcher. */
export function jobProgress(label) {
  const bar = h("progress", { "aria-label": label });
  const stage = h("p.quiet", { role: "status" }, label);
  const show = (job) => {
    if (job.progress > 0) bar.value = job.progress;
    fill(stage, sentence(job.stage || label));
  };
  return { element: h("div.working", {}, bar, stage), show };
}

const TOAST_MILLISECONDS = 6000;

export function toast(words) {
  const element = h("p.toast", { role: "status" }, words);
  document.getElementById("tray").append(element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}
