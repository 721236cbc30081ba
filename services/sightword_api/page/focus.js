// Views redraw by replacing their elements. This hands the keyboard's focus on to the replacement.

const TWINS = "a[href], button, input, select, textarea, [tabindex='0']";

let last = null; // the control that the user was on, and how to know its replacement
let shelter = null; // the element around it, which holds the focus until there is one

function nameOf(control) {
  const { tagName, ariaLabel, title, labels, textContent } = control;
  return `${tagName} ${ariaLabel || title || labels?.[0]?.textContent || textContent}`;
}

const named = (name) =>
  [...document.querySelectorAll(TWINS)].filter((each) => nameOf(each) === name);

function remember(event) {
  const control = event.target;
  if (control === shelter) return;
  const name = control.matches(TWINS) && nameOf(control);
  const index = name ? named(name).indexOf(control) : -1;
  last = { control, name, index, around: event.composedPath().slice(1) };
  shelter = null;
}

const isLost = () => [document.body, shelter].includes(document.activeElement);

function restore() {
  if (!last || !isLost()) return;
  const { control, name, index, around } = last;
  const twins = control.isConnected ? [control] : named(name);
  (twins[index] ?? twins.at(-1))?.focus({ preventScroll: true });
  if (document.activeElement !== document.body) return;
  shelter = around.find((element) => element.matches?.("body *") && element.checkVisibility());
  if (shelter && !shelter.hasAttribute("tabindex")) shelter.tabIndex = -1;
  shelter?.focus({ preventScroll: true });
}

/** A control that was left on purpose, as when a phone's keyboard is put away, stays left. */
function forget({ target }) {
  setTimeout(() => {
    const usable = target.isConnected && !target.matches(":disabled");
    if (usable && last?.control === target && document.activeElement === document.body) last = null;
  });
}

/** Gives a function that brings the focus back to where it is now. */
export function markFocus() {
  const marked = last;
  return () => {
    if (!isLost()) return;
    last = marked;
    restore();
  };
}

export function keepFocus() {
  addEventListener("focusin", remember);
  addEventListener("focusout", forget);
  const changes = { subtree: true, childList: true, attributeFilter: ["disabled"] };
  new MutationObserver(restore).observe(document.body, changes);
}
