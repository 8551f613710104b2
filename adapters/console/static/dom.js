// Builds elements. Strings only ever become text nodes, so nobody's text is read as markup.

const present = (child) => child !== null && child !== undefined && child !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

function build(element, classes, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return fill(element, children);
}

/** `html("p.note", {id: "x"}, "text", child)`. The attributes may be left out. */
export function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

export const button = (selector, label, onclick, attributes = {}) =>
  html(`button${selector}`, { type: "button", onclick, ...attributes }, label);

export const field = (label, control) => html("label.field", html("span", label), control);

export const key = (name) => html("kbd", { "aria-hidden": "true" }, name);

/** Replaces a select's options, each a value or `[value, label]`. */
export function offer(select, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return fill(
    select,
    pairs.map(([value, label]) => html("option", { value, selected: value === chosen }, label)),
  );
}

export function table(headings, rows) {
  const head = html(
    "tr",
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  const row = ([first, ...rest]) =>
    html(
      "tr",
      html("th", { scope: "row" }, first),
      rest.map((cell) => html("td", cell)),
    );
  return html("table", html("thead", head), html("tbody", rows.map(row)));
}

/** A drawing made at its real width, so that its text is one size on every screen. */
export function canvas(selector) {
  const element = html(selector);
  let paint = null;
  let width = 0;
  const repaint = () => paint && width && fill(element, paint(width));
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === width) return;
    width = contentRect.width;
    requestAnimationFrame(repaint);
  }).observe(element);
  return {
    element,
    draw(painter) {
      paint = painter;
      repaint();
    },
  };
}
