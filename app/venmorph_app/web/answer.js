// A rater's label and note for one cell, in blind rating and in review alike.

import { known } from "./api.js";
import { button, fill, h, onKeys, words } from "./dom.js";

let saving = Promise.resolve();

export const allSaved = () => saving;

/** Saves go out one after another, so that the last click wins. */
function inTurn(work) {
  const done = saving.then(work);
  saving = done.catch(() => {});
  return done.then(() => {});
}

export function forgetDrafts(path) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(`note ${path}/`)) localStorage.removeItem(key);
}

/**
 * `rater()` gives the name to save under, and `standing()` that rater's stored answer.
 * A note stays in this browser, under `path`, until the service has it.
 */
export function answerForm({ path, machineLabel, rater, standing, store, withdraw }, signal) {
  const draftKey = `note ${path}`;
  const extra = known.classes.includes("von_economo") ? ["modified_pyramidal"] : [];
  const labels = [...new Set([...known.classes, ...extra, "undetermined"])];
  const note = h("textarea", { rows: 2, maxlength: 5000, oninput: keepDraft });
  const state = h("p.hint", { role: "status" });
  const withdrawal = button("Withdraw", async () => {
    const name = rater();
    if (note.value) localStorage.setItem(draftKey, note.value);
    await inTurn(() => withdraw(name)).then(refresh);
  });
  let wasTyped = false;

  function keepDraft() {
    wasTyped = true;
    localStorage.setItem(draftKey, note.value);
    refresh();
  }

  async function put(name, label, text) {
    await store({ rater: name, label, note: text });
    if (localStorage.getItem(draftKey) === text) localStorage.removeItem(draftKey);
  }

  async function choose(label) {
    const [name, text] = [rater(), note.value];
    await inTurn(() => put(name, label, text)).then(refresh);
  }

  const choices = labels.map((label, i) => h("button", { type: "button", "aria-keyshortcuts": i + 1, onclick: () => choose(label) },
    h("kbd", { "aria-hidden": "true" }, String(i + 1)), label === machineLabel ? `Confirm ${words(label)}` : words(label)));

  function refresh() {
    const [own, draft] = [standing(), localStorage.getItem(draftKey)];
    const text = draft ?? own?.note ?? "";
    if (note.value !== text) note.value = text;
    choices.forEach((choice, i) => { choice.ariaPressed = String(labels[i] === own?.label); });
    withdrawal.hidden = !own;
    if (draft) fill(state, own ? "The note is saved when you leave this cell." : "The note is kept here until you choose a label.");
    else fill(state, own && `Saved as ${own.rater}${own.blind ? ", blind" : ""}.`);
  }

  onKeys(signal, Object.fromEntries(labels.map((label, i) => [i + 1, () => choose(label)])));
  signal.addEventListener("abort", () => inTurn(() => {
    const own = standing();
    return wasTyped && own && own.note !== note.value && put(own.rater, own.label, note.value);
  }));
  refresh();
  return { element: h("div", {}, h("label", {}, "Note", note), h("p.actions", {}, choices, withdrawal), state), refresh };
}
