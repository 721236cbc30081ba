// Asks the server, and shows what it says: first the glance, and then, if need be, the closer look.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { address, changed, go } from "../router.js";
import { button, failure, notice, remark } from "../widgets.js";
import { isMatch, results } from "./results.js";

// Each card costs a request and a decode, and in a match the first few lookalikes are enough.
const FIRST_LOOKALIKES = { match: 12, similar: 30 };
const CLOSER_HITS = 60; // at least, so that a photo of many things needs no second closer look
const MOST_HITS = 900; // no more is offered past this: the page would slow down

/** `onHits` sees each set of hits that goes on screen. */
export function answerArea(collection, example, onHits, onRetry) {
  const element = h("div.hits", { "aria-live": "polite" });
  let answer = null; // on screen: its `question`, the hits `found`, and how many were `wanted`
  let hits = [];
  let ended = Promise.resolve();

  function draw(place, news) {
    const { found, wanted, provisional } = answer;
    const usable = found.filter((hit) => hit.id !== example.id); // a stored picture finds itself
    hits = usable.filter((hit, index) => isMatch(hit) || index < place.limit);
    const cut = found.length >= wanted;
    const more = () =>
      go(changed({ limit: Math.max(place.limit, hits.length) * 4 }), { replace: true });
    const offered = (cut || hits.length < usable.length) && !provisional && hits.length < MOST_HITS;
    fill(
      element,
      news,
      results(
        hits,
        { ...place, ...example },
        { cut: cut && hits.length === usable.length, provisional },
      ),
      offered && button("Show more", more, { kind: "more" }),
    );
    element.setAttribute("aria-busy", "false");
    onHits(hits);
  }

  function instead(content) {
    [answer, hits] = [null, []];
    fill(element, content);
    element.setAttribute("aria-busy", "false");
    onHits(hits);
  }

  const retry = () => button("Try again", onRetry);

  /** Resolves once something is on screen. */
  async function ask(place, signal, stale) {
    const { mode, region, filter } = place;
    const form = example.text ? { ...example, filter } : { ...example, mode, region, filter };
    const question = JSON.stringify(form);
    const needed = place.limit + (example.id ? 1 : 0);
    const known = answer?.question === question && !answer.provisional;
    const search = async (quick) => {
      const wanted = quick ? needed : Math.max(needed, CLOSER_HITS);
      const found = await collection.search({ ...form, limit: wanted, quick }, signal);
      const provisional = Boolean(quick) && (!found.length || found.some((hit) => hit.provisional));
      answer = { question, wanted, found, provisional };
    };

    element.setAttribute("aria-busy", "true");
    const status = example.text && (await collection.status(signal));
    if (status && !status.settings.meaning) return instead(wordsAreOff(collection));
    // An answer that is only fetched again must not fall back to the glance meanwhile.
    if (!known || stale || answer.wanted < needed)
      await search(!known && !example.text && mode === "match" ? true : null);
    if (!answer.provisional) return draw(place, status && coverage(status));

    draw(
      place,
      h("div.closer", {}, h("progress", { "aria-label": "Looking closer" }), "Looking closer…"),
    );
    const broke = (error) =>
      remark("warning", `The closer look failed: ${error.message} `, retry());
    ended = search().then(
      () => draw(place),
      (error) => signal.aborted || draw(place, broke(error)),
    );
  }

  /** With `stale`, the collection has changed since the last answer. */
  function show({ mode = "match", limit, ...place }, signal, stale) {
    limit = Number(limit) || FIRST_LOOKALIKES[example.text ? "similar" : mode] || 1;
    const asked = ask({ ...place, mode, limit }, signal, stale);
    return (ended = asked.catch((error) => signal.aborted || instead(failure(error, retry()))));
  }

  /** The hit of this id: at once if it is on screen, or else when the search has ended. */
  async function hit(id) {
    const find = () => hits.find((each) => each.id === id);
    for (let awaited; !find() && awaited !== ended;) await (awaited = ended);
    return find();
  }

  return { element, show, hit };
}

function coverage({ meaning }) {
  if (!meaning?.pending) return null;
  const words = `${count(meaning.pending, "picture is", "pictures are")} not covered yet. `;
  return remark("info", words, h("a", { href: address({ view: "status" }) }, "See the progress"));
}

function wordsAreOff({ writable }) {
  const title = "Search by words is off";
  if (!writable)
    return notice("find", title, "Whoever runs this server can turn it on, in Status.");
  const link = h("a.button.primary", { href: address({ view: "status" }) }, "Go to Status");
  return notice("find", title, "It needs a model, which one switch turns on.", link);
}
