// What searches can do in a collection: small details, and meaning.

import { fill, h } from "../dom.js";
import { count, sentence } from "../format.js";

const SWITCHES = [
  {
    setting: "detail",
    values: ["normal", "fine"],
    title: "Small details",
    about: "Index large pictures in tiles too, so that a small part finds them. Adding is slower.",
  },
  {
    setting: "meaning",
    values: [false, true],
    title: "Meaning",
    about:
      "Search by words, and find lookalikes by what they show. The first time, the server fetches 1.6 GB of models.",
  },
];

/** `retrain(settings, place)` reports in `place`, and resolves when it has ended. */
export function abilitiesPanel({ writable }, retrain) {
  const outcome = h("div", { role: "status" });
  const coverage = h("div.stack.coverage");
  let changing = false;
  let latest;

  const switches = SWITCHES.map(({ setting, values, title, about }) => {
    async function onchange() {
      changing = true;
      show(latest);
      await retrain({ [setting]: values[Number(input.checked)] }, outcome);
      changing = false;
      show(latest);
    }
    const input = h("input", { type: "checkbox", role: "switch", onchange });
    const words = h("span", {}, h("strong", {}, title), h("span.quiet", {}, about));
    const set = (settings) => {
      input.disabled = changing || !writable;
      if (!changing) input.checked = settings[setting] === values[1];
    };
    return { element: h("label.choice", {}, input, words), set };
  });

  function show(status) {
    latest = status;
    for (const { set } of switches) set(status.settings);
    fill(coverage, status.meaning && describe(status.meaning));
  }

  const choices = h(
    "div.choices",
    {},
    switches.map(({ element }) => element),
  );
  const element = h(
    "section.panel.stack",
    {},
    h("h2", {}, "What searches can find"),
    choices,
    outcome,
    coverage,
  );
  return { element, show };
}

function describe({ model, pending, progress, error }) {
  const words = pending
    ? `A search by words does not cover ${count(pending, "picture")} yet.`
    : "A search by words covers every picture.";
  return [
    pending > 0 &&
      h("progress", { value: progress, "aria-label": "Pictures that the model has seen" }),
    h("p.id.quiet", {}, `${words} The model is ${model}.`),
    error && h("p.error", { role: "alert" }, sentence(error)),
  ];
}
