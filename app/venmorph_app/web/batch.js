// A job: its progress, its table, its downloads and its raters' agreement.

import { download, post, request } from "./api.js";
import { cellTable } from "./cell-table.js";
import { button, card, fill, h, hint, number, onKeys, table, words } from "./dom.js";
import { FILTERS, rater } from "./job.js";

export async function showBatch(main, job, signal) {
  const progress = h("div");
  const count = h("span.hint", { role: "status" });
  const cells = cellTable(job, signal, update);
  const filter = h("select", { onchange: () => update({ filter: filter.value }) });
  const search = h("input", { type: "search", value: job.view.text, oninput: () => update({ text: search.value }) });
  const save = (text, path, name) => button(text, () => download(`${job.path}/${path}`, name));

  function update(change) {
    if (change) job.setView(change);
    const labels = [...new Set(job.cells.map((cell) => cell.label))].filter(Boolean).sort();
    const choices = [
      ...Object.entries(FILTERS).map(([value, [text]]) => [value, text]),
      ...labels.map((label) => [`label:${label}`, `Label: ${words(label)}`]),
    ];
    if (choices.length !== filter.length) {
      fill(filter, choices.map(([value, text]) => h("option", { value, selected: value === job.view.filter }, text)));
    }
    const shown = job.ordered();
    count.textContent = `${number(shown.length)} shown. Keys: j and k to step, Enter to open.`;
    fill(progress, progressOf(job));
    cells.show(shown, Boolean(change));
  }

  async function cancel() {
    await post(`${job.path}/cancel`, {});
    await job.refresh(signal);
    update();
  }

  async function remove() {
    if (!confirm("Delete this job for good, with its files, results and reviews?")) return;
    await request(job.path, { method: "DELETE" });
    location.hash = "#/";
  }

  const cancelButton = job.isRunning && button("Cancel the job", cancel);
  fill(main,
    h("h1", {}, rater.isBlind ? "Blind rating" : job.status.title),
    progress,
    h("div.fields", {}, !rater.isBlind && [h("label", {}, "Show ", filter), h("label", {}, "Name or flag ", search)], count),
    cells.element,
    !rater.isBlind && h("p.actions", {},
      save("Results (CSV)", "results?format=csv", "results.csv"),
      save("Report (HTML)", "report.html", "report.html"),
      save("Reviews (CSV)", "reviews.csv", "reviews.csv"),
      save("Labelled folder (zip)", "labelled.zip", "labelled.zip"),
      h("a.button", { href: `#${job.path}/compare` }, "Compare groups"),
      cancelButton,
      button("Delete the job", remove)),
    agreementOf(job.agreement));
  update();
  onKeys(signal, { j: () => cells.step(1), k: () => cells.step(-1) });
  await job.follow(signal, update);
  if (cancelButton) cancelButton.remove();
}

function progressOf(job) {
  const { status, total, done, failed, notice, skipped, model_version: version } = job.status;
  const toReview = job.cells.filter((cell) => job.needsReview(cell)).length;
  const parts = [
    `${number(done)} of ${number(total)} scored`,
    failed > 0 && `${number(failed)} refused`,
    !rater.isBlind && `${number(toReview)} to review`,
    status !== "done" && status,
    `model ${version}`,
  ];
  return [
    job.isRunning && h("progress", { max: total, value: done + failed, "aria-label": "Progress" }),
    h("p.progress", {}, parts.filter(Boolean).join(" · ")),
    notice && h("p.notice", {}, notice),
    skipped.length > 0 && !rater.isBlind && hint(`Passed over, as no reconstruction: ${skipped.slice(0, 10).join(", ")}`),
  ];
}

function agreementOf({ pairs, fleiss_kappa: fleiss, n_cells_rated_twice: n }) {
  const kappa = (value) => value?.toFixed(2) ?? "undefined while only one label is in use";
  return pairs.length > 0 && card("Agreement between raters",
    h("p", {}, `Fleiss' kappa on the ${n} cells with several raters: ${kappa(fleiss)}`),
    table(["Raters", "Cells", "Cohen's kappa"],
      pairs.map((pair) => [pair.raters.join(" and "), String(pair.n_cells), kappa(pair.cohen_kappa)])));
}
