import { h } from "./dom.js";
import { markFocus } from "./focus.js";
import { button, iconButton } from "./widgets.js";

/** Pass this to a dialog's `close`, and it will not ask about unsaved changes. */
export const DISCARD = "discard";

/**
 * Open a modal dialog. Escape, its cross and a click beside it close it. While `isUnsaved()`,
 * whatever closes it brings it back with a question.
 */
export function openDialog(kind, title, content, onClose, isUnsaved) {
  const close = iconButton("close", "Close", () => dialog.close());
  const top = h("div.top", {}, h("h2.id", {}, title), close);
  const dialog = h(`dialog.${kind}`, { "aria-label": title }, h("div.sheet", {}, top, content));
  const refocus = markFocus();
  const warn = (event) => isUnsaved?.() && event.preventDefault();

  async function closed() {
    if (dialog.returnValue !== DISCARD && isUnsaved?.()) {
      dialog.showModal();
      const question = ["Discard your changes?", "They have not been saved."];
      if (await confirm(...question, "Discard", "danger", "Keep editing")) dialog.close(DISCARD);
      return;
    }
    removeEventListener("beforeunload", warn);
    dialog.remove();
    refocus();
    onClose?.(dialog.returnValue);
  }

  dialog.addEventListener("mousedown", (event) => {
    if (event.target !== dialog) return;
    event.preventDefault(); // or the press would take the focus from where closing puts it
    dialog.close();
  });
  dialog.addEventListener("close", closed);
  if (isUnsaved) addEventListener("beforeunload", warn);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the user agreed. Cancel has the focus, so a stray Enter does no harm. */
export function confirm(question, consequence, action, kind = "danger", refusal = "Cancel") {
  return new Promise((resolve) => {
    const cancel = button(refusal, () => dialog.close(), { autofocus: true });
    const agree = button(action, () => dialog.close("yes"), { kind });
    const content = [h("p.id.quiet", {}, consequence), h("div.row.end", {}, cancel, agree)];
    const dialog = openDialog("small", question, content, (answer) => resolve(answer === "yes"));
  });
}

/** When a click opens or closes a dialog, the rest of its double-click is not for what appears. */
export function guardDoubleClicks() {
  const open = () => document.querySelectorAll("dialog[open]").length;
  let before = 0;
  const guard = (event) => {
    if (event.detail === 1 && event.type === "mousedown") before = open();
    if (event.detail < 2 || open() === before) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, guard, { capture: true });
}
