// Changes that can be taken back, the latest first. An offer stays until it is used or hidden.

import { isOutage } from "./api.js";
import { h } from "./dom.js";
import { button, iconButton } from "./widgets.js";

export function offerUndo(words, undo) {
  const tray = document.getElementById("tray");
  const hide = () => tray.querySelectorAll(".undo").forEach((offer) => offer.remove());

  async function use() {
    control.disabled = true;
    try {
      await undo();
      offer.remove();
    } catch (error) {
      if (isOutage(error)) control.disabled = false;
      else offer.remove();
      throw error;
    }
  }

  const control = button("Undo", use);
  const offer = h(
    "div.toast.undo",
    {},
    h("p", { role: "status" }, words),
    control,
    iconButton("close", "Hide", hide),
  );
  tray.append(offer);
}
