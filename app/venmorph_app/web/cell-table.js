// The table of a job's cells. Only the rows in sight exist, so its length costs nothing.

import { request } from "./api.js";
import { badge, button, fill, h, words } from "./dom.js";
import { rater } from "./job.js";

const ROW_PX = 64; // As in style.css.
const SPARE_ROWS = 4;
const COLUMNS = { name: "File", label: "Label", score: "VEN score", criteria: "Classical criteria", flags: "Warnings", review: "Review" };

export function cellTable(job, signal, onSort) {
  const head = h("div.cells-row.cells-head", { role: "row" });
  const body = h("div.cells-body", { role: "rowgroup" });
  const viewport = h("div.cells-viewport", { onscroll: draw, onkeydown: onArrow }, body);
  const element = h("div.cells", { role: "table", "aria-label": "Cells" }, head, viewport);
  const drawn = new Map();
  let cells = [];

  const headings = Object.entries(COLUMNS).map(([sort, text]) => {
    const sortBy = () => onSort({ sort, reversed: job.view.sort === sort && !job.view.reversed });
    return h(`span.${sort}`, { role: "columnheader" }, rater.isBlind ? text : button(text, sortBy));
  });
  fill(head, h("span", { role: "columnheader", "aria-label": "Picture" }), headings);

  function draw() {
    const first = Math.max(Math.floor(viewport.scrollTop / ROW_PX) - SPARE_ROWS, 0);
    const last = Math.min(first + Math.ceil(innerHeight / ROW_PX) + 2 * SPARE_ROWS, cells.length);
    const keys = new Set();
    for (let i = first; i < last; i++) {
      const key = `${cells[i].number} ${cells[i].state}`;
      if (!drawn.has(key)) drawn.set(key, body.appendChild(row(job, cells[i], i, signal)));
      drawn.get(key).style.top = `${i * ROW_PX}px`;
      drawn.get(key).setAttribute("aria-rowindex", i + 2);
      keys.add(key);
    }
    for (const [key, stale] of drawn) {
      if (!keys.has(key)) {
        stale.remove();
        drawn.delete(key);
      }
    }
  }

  function step(by) {
    const focused = document.activeElement.closest(".cells-body .cells-row")?.getAttribute("aria-rowindex");
    const from = focused ? focused - 2 + by : Math.ceil(viewport.scrollTop / ROW_PX);
    const i = Math.min(Math.max(from, 0), cells.length - 1);
    viewport.scrollTop = Math.min(Math.max(viewport.scrollTop, (i + 1) * ROW_PX - viewport.clientHeight), i * ROW_PX);
    draw();
    body.querySelector(`[aria-rowindex="${i + 2}"] a`)?.focus();
  }

  function onArrow(event) {
    const by = { ArrowDown: 1, ArrowUp: -1, Home: -cells.length, End: cells.length }[event.key];
    if (!by) return;
    event.preventDefault();
    step(by);
  }

  function show(shown, isNewView) {
    cells = shown;
    body.style.height = `${cells.length * ROW_PX}px`;
    element.setAttribute("aria-rowcount", cells.length + 1);
    Object.keys(COLUMNS).forEach((sort, i) => {
      const direction = job.view.reversed ? "descending" : "ascending";
      headings[i].setAttribute("aria-sort", sort === job.view.sort && !rater.isBlind ? direction : "none");
    });
    if (isNewView) viewport.scrollTop = 0;
    draw();
  }

  return { element, show, step };
}

function row(job, cell, place, signal) {
  const isHidden = job.isHidden(cell);
  const reviews = job.reviewsOf(cell).map((review) => words(review.label));
  const reasons = cell.n_review_reasons;
  const content = isHidden ? { review: "not rated yet" } : {
    label: badge(cell.label ?? (cell.state === "failed" ? "refused" : cell.state)),
    score: cell.p_von_economo?.toFixed(2),
    criteria: cell.classical_criteria && words(cell.classical_criteria),
    flags: cell.error ?? cell.flags.join(", "),
    review: reviews.length ? `✓ ${reviews.join(", ")}` : reasons > 0 && h("strong", {}, `⚑ ${reasons} ${reasons > 1 ? "reasons" : "reason"}`),
  };
  content.name = h("a", { href: `#${job.path}/cells/${cell.number}` }, isHidden ? `Cell ${place + 1}` : cell.name);
  return h("div.cells-row", { role: "row" },
    h("span", { role: "cell" }, cell.state === "done" && thumbnail(`${job.path}/cells/${cell.number}/thumbnail.png`, signal)),
    Object.keys(COLUMNS).map((column) => h(`span.${column}`, { role: "cell" }, content[column])));
}

function thumbnail(path, signal) {
  const image = h("img", { alt: "", width: 56, height: 56, onload: () => URL.revokeObjectURL(image.src) });
  // Rows that are only scrolled past are gone before this fires.
  setTimeout(async () => {
    if (image.isConnected) image.src = URL.createObjectURL(await (await request(path, { signal })).blob());
  }, 120);
  return image;
}
