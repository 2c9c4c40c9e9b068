// Upload, the examples, and earlier jobs.

import { get, known, post, request } from "./api.js";
import { badge, button, card, fill, h, hint, table } from "./dom.js";
import { rater } from "./job.js";

const EXAMPLES = {
  "synthetic_ven.swc": "von Economo neuron",
  "synthetic_pyramidal.swc": "Pyramidal cell",
  "synthetic_modified_pyramidal.swc": "Modified pyramidal neuron",
  "synthetic_multipolar.swc": "Multipolar cell",
  "synthetic_z_drift.swc": "A tracing with Z-drift",
};
const formatTitles = () => known.formats.map(({ title }) => title).join(", ");

function isReadable(path) {
  const name = path.split("/").at(-1).toLowerCase();
  const endings = known.formats.flatMap((format) => format.endings).flatMap((ending) => [ending, `${ending}.gz`]);
  return !name.startsWith(".") && [...endings, ".zip"].some((ending) => name.endsWith(ending));
}

export async function showHome(main, signal) {
  const status = h("p", { role: "status" });
  const options = h("form.fields", { onsubmit: (event) => event.preventDefault() },
    h("label", {}, "Units ", h("input", { name: "units", placeholder: "µm", size: 6, list: "units" })),
    h("datalist", { id: "units" }, ["um", "nm", "mm"].map((value) => h("option", { value }))),
    h("label", {}, "Multiply Z by ", h("input", { name: "z_shrinkage", value: "1", size: 4, inputmode: "decimal" })),
    h("label", {}, h("input", { type: "checkbox", name: "split", value: "true" }), " Split files of several cells"));

  async function submit(files, query = new URLSearchParams([...new FormData(options)].filter(([, value]) => value.trim()))) {
    if (!files.length) throw new Error(`There is no ${formatTitles()} or zip file in that.`);
    const form = new FormData();
    for (const [name, file] of files) form.append("file", file, name);
    status.textContent = `Uploading ${files.length === 1 ? "1 file" : `${files.length} files`}…`;
    const job = await post(`/jobs?${query}`, form).finally(() => { status.textContent = ""; });
    location.hash = job.total === 1 ? `#/jobs/${job.id}/cells/0` : `#/jobs/${job.id}`;
  }

  function picker(text, attributes) {
    const input = h("input", { type: "file", multiple: true, hidden: true, ...attributes });
    input.addEventListener("change", () => {
      const files = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
      input.value = "";
      submit(attributes.webkitdirectory ? files.filter(([name]) => isReadable(name)) : files);
    });
    return [button(text, () => input.click()), input];
  }

  const tryExample = async (name) => submit([[name, await (await request(`/static/examples/${name}`)).blob()]], "");
  const zone = h("section.drop", {},
    h("h1", {}, "Is it a von Economo neuron?"),
    h("p", {}, "Drop a reconstruction here: one file, many, a folder or a zip."),
    h("p.actions", {}, picker("Choose files", { id: "files" }), picker("Choose a folder", { id: "folder", webkitdirectory: true })),
    hint(`${formatTitles()}. Neurolucida's own files are best: they keep the soma's shape.`),
    h("details", {}, h("summary", {}, "Units and shrinkage"), options),
    status);
  addEventListener("dragover", (event) => { event.preventDefault(); zone.classList.add("over"); }, { signal });
  addEventListener("dragleave", () => zone.classList.remove("over"), { signal });
  addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    await submit(await droppedFiles(event.dataTransfer));
  }, { signal });

  const earlier = h("div");
  fill(main, zone,
    card("Or try a synthetic example",
      h("p.actions", {}, Object.entries(EXAMPLES).map(([name, text]) => button(text, () => tryExample(name)))),
      hint("These cells were grown by a program. They are not real neurons.")),
    earlier);
  const jobs = await get("/jobs", signal);
  if (jobs.length) fill(earlier, card("Earlier uploads", table(["Files", "Date", "Cells", "Status"], jobs.map(jobRow))));
}

function jobRow(job) {
  return [
    h("a", { href: `#/jobs/${job.id}` }, rater.isBlind ? `Job ${job.id.slice(0, 8)}` : job.title),
    new Date(job.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    String(job.total),
    badge(job.status),
  ];
}

async function droppedFiles(transfer) {
  // The items are gone once the event has been handled, so take them all before any await.
  const items = [...transfer.items].filter((item) => item.kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = await Promise.all(items.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [[file.name, file]])));
  return found.flat();
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const files = [];
  for (let page; (page = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const entry of page) {
      if (entry.isDirectory) files.push(...await filesIn(entry));
      else if (isReadable(entry.name)) files.push([entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]);
    }
  }
  return files;
}
