// Retraining, with a choice of method.

import { h } from "../dom.js";
import { button, field, form, select } from "../widgets.js";

const METHODS = {
  signatures:
    "Finds objects, crops and copies, and checks their geometry. Best for most collections.",
  "colour-words": "Compact words of shape and colour together.",
  "sift-words": "The classic bag of words, with an estimated vocabulary size.",
  keypoints: "Matches points directly. Slow on large collections.",
  "global-pca": "Colour, texture and shape of the whole picture.",
};

export const CLUSTERINGS = { kmeans: "k-means", lf: "Leader-follower" };

/** `retrain(settings, place)` reports in `place`, and resolves when it has ended. */
export function trainingForm(settings, retrain) {
  const methods = Object.entries(METHODS).map(([value, about]) => {
    const radio = h("input", {
      type: "radio",
      name: "method",
      value,
      checked: value === settings.method,
    });
    return h(
      "label.choice",
      {},
      radio,
      h("span", {}, h("strong", {}, value), h("span.quiet", {}, about)),
    );
  });
  const clustering = select({ "": "The method's own", ...CLUSTERINGS }, settings.clustering);
  const words = h("input", {
    type: "number",
    min: 1,
    placeholder: "Auto",
    value: settings.words !== "auto" && settings.words,
  });
  const start = button("Retrain", null, { kind: "primary", type: "submit" });
  const outcome = h("div", { role: "status" });

  async function submit() {
    const chosen = {
      method: element.elements.method.value,
      clustering: clustering.value || null,
      words: Number(words.value) || "auto",
    };
    start.disabled = true;
    await retrain(chosen, outcome);
    start.disabled = false;
  }

  const element = form(
    "form.panel.stack",
    submit,
    h("h2", {}, "Retrain"),
    h(
      "p.quiet",
      {},
      "This happens by itself as the collection grows. Searches keep working meanwhile.",
    ),
    h("div.choices", { role: "radiogroup", "aria-label": "Method" }, methods),
    h("div.columns", {}, field("Clustering", clustering), field("Words", words)),
    h("div.row", {}, start),
    outcome,
  );
  return element;
}
