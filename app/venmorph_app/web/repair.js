// Repair a copy of a cell, and show what changed.

import { post, save } from "./api.js";
import { badge, button, fill, h, hint, number, table, words } from "./dom.js";
import { upload } from "./upload.js";

const REPAIRS = ["z_drift", "z_jump", "detached_neurite", "duplicate_point"];

/** Nothing, unless some flag has a repair. */
export function repairForm(path, flags) {
  const offered = REPAIRS.filter((code) => flags.some((flag) => flag.code === code));
  const output = h("div", { "aria-live": "polite" });
  async function run(event) {
    event.preventDefault();
    const chosen = new URLSearchParams(new FormData(event.target));
    fill(output, chosen.size ? outcome(await post(`${path}/repair?${chosen}`)) : hint("Choose a repair."));
  }
  return offered.length > 0 && h("div.repair", {},
    h("form.actions", { onsubmit: run },
      offered.map((code) => h("label", {}, h("input", { type: "checkbox", name: "repairs", value: code, checked: true }), ` ${words(code)}`)),
      h("button", {}, "Repair a copy")),
    output);
}

function outcome({ name, changes, before, after, swc, picture }) {
  if (!changes.length) return h("p", {}, "Nothing was changed: no repair is clearly right here.");
  const file = new File([swc], `${name.split("/").pop().replace(/\.[^.]*$/, "")}_repaired.swc`);
  const row = (title, of) => [title, of(before), of(after)];
  const score = () => upload([[file.name, file]]);
  return [
    h("ul", {}, changes.map(({ tree, node, message }) => h("li", {}, `${message} `, h("span.hint", {}, `${tree || "soma"}, ${node}`)))),
    table(["", "Before", "After"], [
      row("Label", ({ label }) => badge(label)),
      row("VEN score", (state) => state.p_von_economo?.toFixed(2) ?? "–"),
      row("Dendrites (µm)", (state) => number(state.dendrite_length_um)),
      row("Warnings", ({ qc }) => qc.filter(({ severity }) => severity !== "info").map(({ code }) => words(code)).join(", ") || "none"),
    ]),
    h("img.drawing", { src: picture, alt: "The cell before and after the repair" }),
    h("p.actions", {}, button("Repaired file (SWC)", () => save(file, file.name)), button("Score it as a new job", score)),
  ];
}
