// The address holds all that is on screen, so that links, reloading and Back work.

import { toParameters } from "./api.js";

let listener;

/** The address's parameters. Only `filter` is a list. */
export function current() {
  const parameters = new URLSearchParams(location.search);
  return { ...Object.fromEntries(parameters), filter: parameters.getAll("filter") };
}

/** The address of a place in the current collection. */
export function address(place) {
  const parameters = toParameters({ collection: current().collection, ...place });
  return parameters.size ? `?${parameters}` : location.pathname;
}

/** The current address, with some parameters changed. */
export const changed = (changes) => address({ ...current(), ...changes });

/** Complete or correct the address of what is already on screen. */
export const amend = (changes) => history.replaceState(history.state, "", changed(changes));

export function go(to, { replace = false } = {}) {
  history.replaceState({ ...history.state, scroll: scrollY }, "");
  if (replace) history.replaceState(history.state, "", to);
  else history.pushState({ from: location.search }, "", to);
  listener();
}

/** Take a dialog's parameter off the address, by going back if that is how it got there. */
export function leave(parameter) {
  const to = changed({ [parameter]: null });
  if (history.state?.from === new URL(to, location).search) history.back();
  else go(to, { replace: true });
}

export function start(onChange) {
  listener = onChange;
  history.scrollRestoration = "manual";
  addEventListener("popstate", listener);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    const elsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (link?.pathname !== location.pathname || elsewhere || event.defaultPrevented) return;
    event.preventDefault();
    go(link.href);
  });
}
