// One job's cells and reviews, and the order in which this user steps through them.

import { get } from "./api.js";
import { pause } from "./dom.js";

export const rater = {
  get name() { return localStorage.getItem("rater") ?? ""; },
  get isBlind() { return localStorage.getItem("blind") === "true"; },
};

export const FILTERS = {
  all: ["All cells", () => true],
  review: ["Needs review", (cell, job) => job.needsReview(cell)],
  flagged: ["Has a warning", (cell) => cell.flags.length > 0],
  reviewed: ["Reviewed", (cell, job) => job.reviewsOf(cell).length > 0],
  refused: ["Refused", (cell) => cell.state === "failed"],
};

const collator = new Intl.Collator("en", { numeric: true });
const SORT_KEYS = {
  review: (cell, job) => (job.needsReview(cell) ? -cell.n_review_reasons : { failed: 0, done: 1 }[cell.state] ?? 2),
  name: (cell) => cell.name,
  label: (cell) => cell.label ?? cell.state,
  score: (cell) => cell.p_von_economo ?? -1,
  criteria: (cell) => cell.classical_criteria ?? "",
  flags: (cell) => -cell.flags.length,
};

class Job {
  cells = [];
  #history = new Map();
  #sequence = null;

  constructor(id) {
    this.id = id;
    this.path = `/jobs/${id}`;
    this.view = { sort: "review", reversed: false, filter: "all", text: "", ...JSON.parse(sessionStorage.getItem(id)) };
  }

  get isRunning() { return ["queued", "running"].includes(this.status.status); }

  /** Fetch only the cells from the first unfinished one on. */
  async refresh(signal) {
    const status = await get(this.path, signal);
    const waiting = this.cells.findIndex((cell) => cell.state === "waiting");
    const start = waiting < 0 ? this.cells.length : waiting;
    if (start < status.total) {
      this.cells = this.cells.slice(0, start).concat(await get(`${this.path}/cells?start=${start}`, signal));
    }
    this.status = status;
  }

  /** Follow a running job, and sit out a restart of the service. */
  async follow(signal, onChange) {
    while (this.isRunning && !signal.aborted) {
      await pause(300 + this.cells.length / 5);
      await this.refresh(signal).catch((error) => { this.status.notice = error.message; });
      if (!signal.aborted) onChange();
    }
  }

  async loadReviews(signal) {
    this.agreement = await get(`${this.path}/reviews`, signal);
    this.#history = new Map();
    for (const review of this.agreement.reviews) {
      this.#history.set(review.cell, [...(this.#history.get(review.cell) ?? []), review]);
    }
  }

  /** Each rater's latest. */
  reviewsOf(cell) {
    return [...new Map((this.#history.get(cell.number) ?? []).map((r) => [r.rater, r])).values()];
  }

  needsReview(cell) { return cell.n_review_reasons > 0 && !this.#history.has(cell.number); }

  isHidden(cell) {
    return rater.isBlind && !this.#history.get(cell.number)?.some((review) => review.rater === rater.name);
  }

  setView(change) {
    Object.assign(this.view, change);
    sessionStorage.setItem(this.id, JSON.stringify(this.view));
  }

  ordered() {
    this.#sequence = { isBlind: rater.isBlind, cells: rater.isBlind ? this.#shuffled() : this.#sorted() };
    return this.#sequence.cells;
  }

  /** The order as it was last shown, so that reviewing a cell does not move it away. */
  sequence() {
    return this.#sequence?.isBlind === rater.isBlind ? this.#sequence.cells : this.ordered();
  }

  #sorted() {
    const { sort, reversed, filter, text } = this.view;
    const passes = FILTERS[filter]?.[1] ?? ((cell) => `label:${cell.label}` === filter);
    const matches = (cell) => [cell.name, ...cell.flags].join(" ").toLowerCase().includes(text.toLowerCase());
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    return this.cells.filter((cell) => passes(cell, this) && matches(cell))
      .map((cell) => [SORT_KEYS[sort](cell, this), cell])
      .sort(([a], [b]) => (reversed ? -1 : 1) * compare(a, b))
      .map(([, cell]) => cell);
  }

  /** Files are often uploaded class by class, so a blind rater gets a fixed shuffle. */
  #shuffled() {
    const seed = parseInt(this.id.slice(0, 6), 16);
    const scramble = ({ number }) => (Math.sin(number + seed) * 1e4) % 1;
    return this.cells.filter((cell) => cell.state !== "failed").sort((a, b) => scramble(a) - scramble(b));
  }
}

let current = null;

export async function openJob(id, signal) {
  const job = current?.id === id ? current : new Job(id);
  await Promise.all([job.refresh(signal), job.loadReviews(signal)]);
  current = job;
  return job;
}
