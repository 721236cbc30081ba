import { h } from "./dom.js";
import { button, iconButton } from "./widgets.js";

/** Open a modal dialog. Escape, its cross and a click beside it close it. */
export function openDialog(kind, title, content, onClose) {
  const close = iconButton("close", "Close", () => dialog.close());
  const top = h("div.top", {}, h("h2.id", {}, title), close);
  const dialog = h(`dialog.${kind}`, { "aria-label": title }, h("div.sheet", {}, top, content));
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    onClose?.(dialog.returnValue);
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the user agreed. Cancel has the focus, so a stray Enter does no harm. */
export function confirm(question, consequence, action, kind = "danger") {
  return new Promise((resolve) => {
    const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
    const agree = button(action, () => dialog.close("yes"), { kind });
    const content = [h("p.id.quiet", {}, consequence), h("div.row.end", {}, cancel, agree)];
    const dialog = openDialog("small", question, content, (answer) => resolve(answer === "yes"));
  });
}
