// Asks for the API key.

import * as api from "./api.js";
import { fill, h } from "./dom.js";
import { button, field, form, notice } from "./widgets.js";

export function keyForm(onUnlocked) {
  const key = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "current-password",
  });
  const remember = h("input", { type: "checkbox" });
  const complaint = h("p.error", { role: "alert" });
  const submit = async () => {
    api.setKey(key.value.trim(), remember.checked);
    if ((await api.rights()).access !== "none") return onUnlocked();
    api.setKey(null);
    fill(complaint, "This server does not know that key.");
    key.select();
  };
  queueMicrotask(() => key.focus());
  return form(
    "form.unlock.panel.stack",
    submit,
    h("h1.unseen", {}, "Sightword"),
    notice("key", "These pictures are private", "Enter the key from whoever runs this server."),
    field("Key", key),
    h("label.row", {}, remember, "Remember it on this device"),
    complaint,
    button("Unlock", null, { kind: "primary", type: "submit" }),
  );
}
