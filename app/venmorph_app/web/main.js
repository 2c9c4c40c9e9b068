// The routes: #/, #/jobs/ID, #/jobs/ID/cells/N and #/jobs/ID/compare.

import { signIn } from "./api.js";
import { showBatch } from "./batch.js";
import { showCell } from "./cell.js";
import { showComparison } from "./compare.js";
import { showHome } from "./home.js";
import { openJob, rater } from "./job.js";

const main = document.querySelector("main");
const alertBox = document.querySelector("#alert");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  alertBox.hidden = true;
  document.title = "venmorph";
  main.replaceChildren();
  const [, id, page, cell] = location.hash.match(/^#\/jobs\/(\w+)(?:\/(cells|compare)\/?(\d+)?)?$/) ?? [];
  if (!id) return showHome(main, signal);
  const job = await openJob(id, signal);
  if (page === "cells") return showCell(main, job, Number(cell ?? 0), signal);
  return (page === "compare" ? showComparison : showBatch)(main, job, signal);
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name === "AbortError") return;
  alertBox.textContent = event.reason.message;
  alertBox.hidden = false;
});

const nameInput = document.querySelector("#rater");
const blindInput = document.querySelector("#blind");
nameInput.value = rater.name;
blindInput.checked = rater.isBlind;
nameInput.addEventListener("change", () => {
  localStorage.setItem("rater", nameInput.value.trim());
  if (rater.isBlind) route();
});
blindInput.addEventListener("change", () => {
  localStorage.setItem("blind", blindInput.checked);
  route();
});

addEventListener("hashchange", () => {
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  route();
});
signIn().then(route);
