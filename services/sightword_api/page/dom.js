// Builds elements. Strings only ever become text nodes, so nothing that a user typed can run.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.card.wide", { href, onclick }, ...children)`. Null and false are left out. */
export function h(selector, attributes, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes, ...children) {
  return build((tag) => document.createElementNS(SVG, tag), selector, attributes, children);
}

export function fill(element, ...children) {
  const present = (child) => child || child === 0;
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity).filter(present)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(create(tag), children);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}
