// One cell: the verdict and its reasons, the cell itself, the evidence, and the review.

import { addressOf, describeFault, download, get } from "./api.js";
import { badge, button, card, fill, h, hint, number, onKeys, words } from "./dom.js";
import { evidenceCards, morphometricsCard, shollCard } from "./evidence.js";
import { repairForm } from "./repair.js";
import { reviewCard } from "./review.js";
import { viewer } from "./viewer.js";

export async function showCell(main, job, cellNumber, signal) {
  if (!job.cells[cellNumber]) throw new Error("This job has no such cell.");
  const { element: nav, place } = navigation(job, cellNumber, signal);
  const path = `${job.path}/cells/${cellNumber}`;

  if (job.cells[cellNumber].state === "waiting") {
    const waiting = h("p", { role: "status" }, "Scoring…");
    fill(main, nav, waiting, h("progress", { "aria-label": "Scoring" }));
    await new Promise((resolve) => job.follow(signal, () => {
      waiting.textContent = job.status.notice ?? "Scoring…";
      if (job.cells[cellNumber].state !== "waiting") resolve();
    }));
  }
  const cell = job.cells[cellNumber];
  if (cell.state === "cancelled") return fill(main, nav, h("p", {}, "The job was cancelled before this cell."));
  if (cell.state === "failed") {
    const { error } = await get(path, signal);
    return fill(main, nav, h("section.card.verdict", {},
      h("h1", {}, job.isHidden(cell) ? "This file" : cell.name), badge("refused"), h("p.lead", {}, describeFault(error))));
  }

  const geometry = await get(`${path}/geometry`, signal);
  const view = viewer(geometry, signal);

  async function draw() {
    // In blind mode the verdict is not even fetched until this rater has answered.
    if (job.isHidden(cell)) {
      return fill(main, nav, h("h1", {}, `Cell ${place + 1}`),
        h("div.columns", {}, view.element, reviewCard(job, cell, draw)));
    }
    const [result, views, drawing] = await Promise.all([
      get(path, signal), get(`${path}/views`, signal), addressOf(`${path}/criteria.png`, signal)]);
    document.title = `${result.name} · venmorph`;
    const save = (text, file) => button(text, () => download(`${path}/${file}`, `${result.name}_${file.split("?")[0]}`));
    return fill(main, nav, verdictCard(result),
      h("div.columns", {}, view.element, h("div", {}, flagsCard(result.qc, view, path), reviewCard(job, cell, draw))),
      evidenceCards(result, views, drawing),
      h("div.columns", {}, shollCard(geometry), morphometricsCard(result.morphometrics)),
      card("Downloads", h("p.actions", {},
        save("Report (HTML)", "report.html"), save("Figure (PNG)", "figure.png"), save("Figure (SVG)", "figure.svg"),
        save("Side view (SVG)", "figure.svg?plane=xz"), save("Criteria (SVG)", "criteria.svg"),
        button("Results (CSV)", () => download(`${job.path}/results?format=csv`, "results.csv"))),
      hint(`Model ${result.model_version}`)));
  }
  return draw();
}

function navigation(job, cellNumber, signal) {
  const sequence = job.sequence();
  const place = sequence.findIndex((cell) => cell.number === cellNumber);
  const hashOf = (by) => sequence[place + by] && `#${job.path}/cells/${sequence[place + by].number}`;
  const go = (hash) => { if (hash) location.hash = hash; };
  onKeys(signal, { j: () => go(hashOf(1)), k: () => go(hashOf(-1)), u: () => go(`#${job.path}`) });
  const element = h("nav.actions", {},
    h("a.button", { href: `#${job.path}` }, "Table (u)"),
    hashOf(-1) && h("a.button", { href: hashOf(-1) }, "Previous (k)"),
    hashOf(1) && h("a.button", { href: hashOf(1) }, "Next (j)"),
    sequence.length > 1 && place >= 0 && h("span.hint", {}, `${number(place + 1)} of ${number(sequence.length)}`));
  return { element, place };
}

function verdictCard(result) {
  const reasons = result.label === "undetermined" ? [] : result.review;
  return h("section.card.verdict", {},
    h("h1", {}, result.name), badge(result.label),
    h("p.lead", {}, result.summary),
    reasons.length > 0 && h("div.notice", {},
      h("strong", {}, "Why a person should look"),
      h("ul", {}, reasons.map((reason) => h("li", {}, reason)))));
}

function flagsCard(flags, view, path) {
  const buttons = flags.map((flag) => h("button.flag", {
    type: "button",
    "aria-pressed": "false",
    onclick({ currentTarget }) {
      const isOn = currentTarget.getAttribute("aria-pressed") === "false";
      for (const other of buttons) other.setAttribute("aria-pressed", String(isOn && other === currentTarget));
      view.highlight(isOn ? flag.positions_um : [], isOn && flag.code.startsWith("z_"));
    },
  }, h("span", {}, badge(flag.severity), " ", h("strong", {}, words(flag.code))), h("span", {}, flag.message),
  h("span.hint", {}, `${flag.advice} ${where(flag)}`)));
  return card("Can the file be trusted?",
    flags.length ? [hint("Click a flag to see where it is."), buttons] : h("p", {}, "No check found a fault."),
    repairForm(path, flags));
}

function where({ nodes, n_nodes: n, numbering = "id", trees = [], positions_um: [first] }) {
  if (!first) return "";
  const places = [`${numbering} ${nodes.slice(0, 6).join(", ")}${n > 6 ? " …" : ""}`, ...trees.slice(0, 6)];
  return `At ${places.join("; ")}; ${first.map((um, i) => `${"xyz"[i]} ${um.toFixed(1)}`).join(", ")} µm.`;
}
