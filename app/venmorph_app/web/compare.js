// Compare groups of a job's cells, from the user's own sheet.

import { post } from "./api.js";
import { card, fill, h, hint, number, table, words } from "./dom.js";

export function showComparison(main, job) {
  const output = h("div", { "aria-live": "polite" });
  async function send({ target }) {
    const form = new FormData();
    form.append("file", target.files[0]);
    target.value = "";
    fill(output);
    fill(output, report(await post(`${job.path}/compare`, form)));
  }
  fill(main,
    h("nav.actions", {}, h("a.button", { href: `#${job.path}` }, "Table")),
    card("Compare groups",
      h("p", {}, "Choose a CSV sheet with the columns file, donor and group. It may also have region, layer, stain, age and post_mortem_delay."),
      h("label", {}, "Sheet ", h("input", { type: "file", id: "sheet", onchange: send }))),
    output);
}

const interval = ({ mean, low, high }) => (low == null ? number(mean) : `${number(mean)} (${number(low)} to ${number(high)})`);
const tally = (counts) => Object.entries(counts).map(([key, n]) => `${words(key)}: ${n}`).join(", ") || "none";

function report({ notes, measures, groups, differences }) {
  const row = (title, of) => [title, ...groups.map(of)];
  return [
    h("div.notice", {}, h("ul", {}, notes.map((note) => h("li", {}, note)))),
    card("Groups",
      table(["", ...groups.map((group) => group.name)], [
        row("Donors", (group) => String(group.n_donors)),
        row("Cells judged", (group) => String(group.n_cells)),
        row("Labels", (group) => tally(group.labels)),
        ...Object.entries(measures).map(([key, title]) => row(title, (group) => interval(group.estimates[key]))),
        row("Sent to review", (group) => String(group.n_for_review)),
        row("Left out", (group) => tally(group.exclusions)),
        row("Quality flags", (group) => tally(group.flags)),
        ...Object.keys(groups[0].covariates).map((key) => row(words(key), (group) => group.covariates[key])),
      ]),
      hint("Means of the donors' means, with 95 % intervals.")),
    differences.length > 0 && card("Differences",
      table(["Groups", "Measure", "Difference", "p", "p after Holm"], differences.map((d) => [
        d.groups.join(" − "), measures[d.measure], interval(d.difference), number(d.p), number(d.p_holm)]))),
  ];
}
