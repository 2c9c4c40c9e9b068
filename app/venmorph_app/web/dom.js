// Building the page. Strings only ever become text nodes, so users' text cannot become markup.

const SVG_TAGS = new Set(["svg", "line", "polyline", "polygon", "text"]);

/** h("a.button", {href, onclick}, "text", child, [children]) */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), children);
export const hint = (...text) => h("p.hint", {}, text);
export const button = (text, onclick) => h("button", { type: "button", onclick }, text);

export function table(headings, rows) {
  return h("div.scroll", { tabindex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell)))))));
}

export function words(key) {
  if (key === "von_economo") return "von Economo";
  return key.replaceAll("_", " ");
}

export function number(value) {
  if (value == null) return "–";
  return value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function badge(key) {
  const element = h("span.badge", {}, words(key));
  element.dataset.key = key;
  return element;
}

/** Single-key shortcuts, silent while the user types. */
export function onKeys(signal, actions) {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("textarea, select, dialog, input:not([type=checkbox], [type=radio], [type=range])");
    if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (Object.hasOwn(actions, event.key)) {
      event.preventDefault();
      actions[event.key]();
    }
  }, { signal });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
