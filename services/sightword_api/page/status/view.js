// How a collection is doing, kept up to date.

import { announce } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { address } from "../router.js";
import { definitions, heading, jobProgress, remark } from "../widgets.js";
import { abilitiesPanel } from "./abilities.js";
import { collectionsPanel } from "./collections.js";
import { failuresPanel } from "./failures.js";
import { CLUSTERINGS, trainingForm } from "./training.js";

const POLL_MILLISECONDS = 1500;

export function statusView(session, signal) {
  const { collection, writable } = session;
  const element = h("div.status");
  const top = h("div");
  const figures = h("dl.figures");
  const news = h("div");
  const vocabulary = h("div.stack");
  const failures = h("div");
  const outage = h("p.error", { role: "alert" });
  const training = jobProgress("Retraining", collection);
  const abilities = abilitiesPanel(session, retrain);
  const collections = collectionsPanel(session, signal);
  const drawn = new Map();
  let retraining = 0; // this page's own retraining shows its progress where it was asked for

  /** Only what has changed is redrawn, so that selected text and open file pickers survive. */
  function update(part, facts, content) {
    if (drawn.get(part) !== JSON.stringify(facts)) fill(part, content());
    drawn.set(part, JSON.stringify(facts));
  }

  function draw(status) {
    const { exists, images, pending, failed, missing, behind } = status;
    const about = `The collection “${collection.name}”${exists ? "" : " does not exist yet"}`;
    fill(outage);
    update(top, about, () => heading("Status", about));
    update(figures, [images, pending, failed], () =>
      Object.entries({ Searchable: images, Waiting: pending, Failed: failed }).map(
        ([name, value]) => h("div.panel", {}, h("dt", {}, name), h("dd", {}, number(value))),
      ),
    );
    update(news, [missing, behind], () => writable && warnings(status));
    update(vocabulary, [status.vocabulary], () => describe(status.vocabulary));
    update(
      failures,
      [failed, status.failures],
      () => status.failures.length > 0 && failuresPanel(session, status),
    );
    abilities.show(status);
    training.element.hidden = status.training?.state !== "pending" || retraining > 0;
    if (!training.element.hidden) training.show(status.training);
  }

  const poll = () => collection.status(signal).then(draw, (error) => fill(outage, error.message));

  async function retrain(json, place) {
    const progress = jobProgress("Retraining", collection);
    fill(place, progress.element);
    retraining++;
    const outcome = await collection.run("train", { json, watch: progress.show, signal }).then(
      () => h("p.quiet", {}, "Done. Searches now use the new index."),
      (error) => h(error.code === "cancelled" ? "p.quiet" : "p.error", {}, error.message),
    );
    retraining--;
    await poll();
    fill(place, outcome);
    announce();
  }

  async function show() {
    const [status] = await Promise.all([collection.status(signal), collections.refresh()]);
    draw(status);
    const index = h(
      "section.panel.stack",
      {},
      h("h2", {}, "Vocabulary"),
      vocabulary,
      training.element,
    );
    const left = h("div.stack", {}, failures, abilities.element, collections.element);
    const right = h("div.stack", {}, index, writable && trainingForm(status.settings, retrain));
    fill(element, top, outage, figures, news, h("div.columns", {}, left, right));
  }

  const timer = setInterval(() => document.hidden || poll(), POLL_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return { element, show, refresh: () => Promise.all([poll(), collections.refresh()]) };
}

function warnings({ missing, behind }) {
  const link = h(
    "a",
    { href: address({ view: "library", missing: true }) },
    "Show missing pictures",
  );
  const lagging = `${count(behind, "picture")} cannot be indexed in full until the original files are in reach.`;
  return [
    missing > 0 &&
      remark("warning", `${count(missing, "picture is", "pictures are")} missing or removed. `, link),
    behind > 0 && remark("warning", lagging),
  ];
}

function describe(vocabulary) {
  if (!vocabulary)
    return h("p.quiet", {}, "It is learnt from the pictures, as soon as there are any.");
  const { method, clustering, words, estimate, trained_on, reason } = vocabulary;
  const facts = definitions({
    Method: method,
    Size: words ? count(words, "visual word") : "This method uses no words",
    "Estimated size": estimate && count(estimate, "word"),
    Clustering: CLUSTERINGS[clustering],
    "Learnt from": count(trained_on, "picture"),
  });
  return [facts, reason && h("p.quiet", {}, sentence(reason))];
}
