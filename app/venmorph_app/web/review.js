// Confirm or overrule a label.

import { known, post } from "./api.js";
import { badge, card, h, hint, words } from "./dom.js";
import { rater } from "./job.js";

export function reviewCard(job, cell, onSaved) {
  const { classes } = known;
  const isHidden = job.isHidden(cell);
  const extra = classes.includes("von_economo") ? ["modified_pyramidal"] : [];
  const labels = [...new Set([...classes, ...extra, "undetermined"])];

  async function save(event) {
    event.preventDefault();
    const note = event.target.elements.note.value;
    await post(`${job.path}/cells/${cell.number}/reviews`, { label: event.submitter.value, note, rater: rater.name, blind: isHidden });
    await job.loadReviews();
    await onSaved();
    document.querySelector(".reviews")?.focus();
  }

  const choice = (label) => (!isHidden && label === cell.label
    ? h("button.primary", { value: label }, `Confirm ${words(label)}`)
    : h("button", { value: label }, words(label)));
  const earlier = isHidden ? [] : job.reviewsOf(cell);
  return card(isHidden ? "What is this cell?" : "Your review",
    earlier.length > 0 && h("ul.reviews", { tabindex: -1 }, earlier.map((review) => h("li", {},
      badge(review.label), ` by ${review.rater || "an unnamed rater"}${review.blind ? ", blind" : ""}`,
      review.note && h("p.note", {}, review.note)))),
    h("form", { onsubmit: save },
      h("label", {}, "Note", h("textarea", { name: "note", rows: 2, maxlength: 5000 })),
      h("p.actions", {}, labels.map(choice))),
    hint(isHidden
      ? "The verdict and the file's name appear once you have answered."
      : "Your label is stored beside the machine's, which stays as it is."));
}
