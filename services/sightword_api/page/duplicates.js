// Copies of one picture, reviewed a group at a time.

import { fill, h } from "./dom.js";
import { copyCard } from "./duplicates/card.js";
import { removeCopies, Stale, weight } from "./duplicates/removal.js";
import { count, number } from "./format.js";
import { forgetReports, report } from "./reports.js";
import { button, heading, iconButton, notice, remark, toast } from "./widgets.js";

// What the user has ticked, by picture. It outlives redrawing, new reports and other views.
const choices = new Map();

export function duplicatesView({ collection, writable }, signal) {
  const top = h("div.overview", {}, heading("Duplicates", ""));
  const body = h("div");
  const removals = []; // that can be undone, the latest last
  let groups = null;
  let position = 0;
  let writing = false; // the review goes on from its own writes without looking again

  const choiceOf = (copy) => JSON.stringify([collection.name, copy.id, copy.image.sha256]);
  const isKept = (copy) => choices.get(choiceOf(copy)) ?? !copy.spare;

  async function load() {
    const current = new Set(groups?.[position]?.map((copy) => copy.id));
    groups = await report(collection, "duplicates", undefined, body, signal);
    const found = groups.findIndex((group) => group.some((copy) => current.has(copy.id)));
    if (found >= 0) position = found;
    draw();
  }

  function lookAgain() {
    forgetReports();
    return load();
  }

  async function refresh(outcomes) {
    if (writing) return;
    if (!groups || !outcomes.length || outcomes.some(({ status }) => status !== "updated"))
      return load();
    const ids = new Set(outcomes.map(({ id }) => id));
    const edited = groups.flat().filter((copy) => ids.has(copy.id));
    const records = await collection.records(edited.map((copy) => copy.id));
    edited.forEach(({ image }, index) => (image.metadata = (records[index] ?? image).metadata));
    draw();
  }

  function draw() {
    const spare = groups.flat().filter((copy) => copy.spare);
    const space = spare.length
      ? `${count(spare.length, "spare copy takes", "spare copies take")} ${weight(spare)}.`
      : "No copy is spare.";
    const about = groups.length > 0 && `${count(groups.length, "group")}. ${space}`;
    const plans = groups.map((group) => plan(group, (copy) => copy.spare && !isKept(copy)));
    const wholesale = plans.filter(({ keeper, going }) => going.length && keeper?.kind === "best");
    const all = button("Remove all spare copies", () => remove(wholesale), {
      disabled: !wholesale.length,
    });
    const last = removals.at(-1);
    fill(
      top,
      heading("Duplicates", about, writable && about && all, button("Look again", lookAgain)),
      last &&
        remark("check", `Removed ${count(last.count, "copy", "copies")}. `, button("Undo", undo)),
    );
    position = Math.max(0, Math.min(position, groups.length - 1));
    fill(
      body,
      groups.length
        ? review(groups[position])
        : notice("check", "No duplicates", "No picture here is a copy of another."),
    );
  }

  function plan(group, goes) {
    return { keeper: group.find(isKept), going: group.filter(goes) };
  }

  function step(by, symbol, label) {
    const control = iconButton(symbol, label, () => {
      position = (position + by + groups.length) % groups.length;
      draw();
    });
    control.disabled = groups.length < 2;
    return control;
  }

  function review(group) {
    const box = (copy) =>
      h("input", {
        type: "checkbox",
        checked: isKept(copy),
        "aria-label": `Keep ${copy.id}`,
        onchange: ({ target }) => {
          choices.set(choiceOf(copy), target.checked);
          draw();
        },
      });
    const chosen = plan(group, (copy) => !isKept(copy));
    const going = chosen.going.length;
    const label = `Keep ${number(group.length - going)}, remove ${number(going)}`;
    const disabled = !going || !chosen.keeper;
    const title = h("h2", {}, `Group ${number(position + 1)} of ${number(groups.length)}`);
    return h(
      "section.panel.stack.review",
      {},
      h(
        "div.row.apart",
        {},
        h("div.row", {}, step(-1, "back", "Previous group"), title, step(1, "next", "Next group")),
        writable && button(label, () => remove([chosen]), { kind: "primary", disabled }),
      ),
      h(
        "ul.cards.copies",
        {},
        group.map((copy) => copyCard(copy, writable && box(copy))),
      ),
    );
  }

  async function write(action) {
    if (writing) return;
    writing = true;
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Stale)) throw error;
      toast("These pictures have changed since they were compared, so nothing was removed.");
      await lookAgain();
    } finally {
      writing = false;
    }
  }

  const remove = (plans) =>
    write(async () => {
      const undoIt = await removeCopies(collection, plans);
      if (!undoIt) return;
      const [before, gone] = [groups, new Set(plans.flatMap(({ going }) => going))];
      // What was said of the others holds only beside the best copy.
      groups = groups
        .map((group) => (gone.has(group[0]) ? [] : group.filter((copy) => !gone.has(copy))))
        .filter((group) => group.length > 1);
      removals.push({ count: gone.size, undoIt, before, after: groups, position });
      draw();
    });

  const undo = () =>
    write(async () => {
      const last = removals.at(-1);
      await last.undoIt();
      removals.pop();
      if (groups !== last.after) return load();
      [groups, position] = [last.before, last.position];
      draw();
    });

  return { element: h("div", {}, top, body), show: () => groups ?? load(), refresh };
}
