// How a collection is doing, kept up to date.

import { fill, h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { failureRow } from "../library/upload.js";
import { definitions, heading, jobProgress } from "../widgets.js";
import { collectionsPanel } from "./collections.js";
import { CLUSTERINGS, trainingForm } from "./training.js";

const POLL_MILLISECONDS = 1500;

export function statusView(session, signal) {
  const { collection, writable } = session;
  const element = h("div.status");
  const figures = h("dl.figures");
  const vocabulary = h("div.stack");
  const training = h("div");
  const failures = h("div");
  const collections = h("section.panel.stack");
  const outage = h("p.error", { role: "alert" });
  let drawn = null;
  let retraining = false; // this page's own retraining shows its progress by the form

  function draw(status) {
    fill(outage);
    if (drawn === (drawn = JSON.stringify(status))) return; // so that selected text stays selected
    const counts = { Searchable: status.images, Waiting: status.pending, Failed: status.failed };
    fill(
      figures,
      Object.entries(counts).map(([name, value]) =>
        h("div.panel", {}, h("dt", {}, name), h("dd", {}, number(value))),
      ),
    );
    fill(vocabulary, h("h2", {}, "Vocabulary"), describe(status.vocabulary));
    const progress =
      status.training?.state === "pending" && !retraining && jobProgress("Retraining");
    if (progress) progress.show(status.training);
    fill(training, progress.element);
    const list = h(
      "ul.failures",
      { tabindex: 0, "aria-label": "Failed pictures" },
      status.failures.map(failureRow),
    );
    fill(
      failures,
      status.failures.length > 0 &&
        h("section.panel.stack", {}, h("h2", {}, "Pictures that failed"), list),
    );
  }

  const poll = () => collection.status(signal).then(draw, (error) => fill(outage, error.message));
  const listCollections = async () => fill(collections, await collectionsPanel(session, signal));

  async function retrain(settings, watch) {
    retraining = true;
    await collection
      .run("train", { json: settings, watch, signal })
      .finally(() => (retraining = false));
    await poll();
  }

  async function show() {
    const [status] = await Promise.all([collection.status(signal), listCollections()]);
    draw(status);
    const left = h(
      "div.stack",
      {},
      h("section.panel.stack", {}, vocabulary, training),
      failures,
      collections,
    );
    const columns = h("div.columns", {}, left, writable && trainingForm(status.settings, retrain));
    fill(
      element,
      heading("Status", `The collection “${collection.name}”`),
      outage,
      figures,
      columns,
    );
  }

  const timer = setInterval(() => document.hidden || poll(), POLL_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return { element, show, refresh: () => Promise.all([poll(), listCollections()]) };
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
