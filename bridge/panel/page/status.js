// The foot of the page: jobs under way, downloads, and what went wrong.
import { post } from "./api.js";
import { byId, html } from "./dom.js";

const told = new Map(); // how many of each job's remarks have been shown
const asked = new Map(); // the page's own requests, by job
let running = [], isFirst = true;

export function remark(text, kind = "", ...buttons) {
  const close = html("button", { class: "quiet", "aria-label": "Dismiss", click: () => row.remove() }, "×");
  const row = html("div", { class: `row ${kind}` }, html("span", {}, text), ...buttons, close);
  byId("remarks").append(row);
}

export async function start(request) {
  if (request.command !== "listen") byId("remarks").replaceChildren();
  const { id } = await post("jobs", request);
  asked.set(id, request);
  return id;
}

export const cancel = (id) => post("cancel", { id });
export const cancelFirst = () => running[0] && cancel(running[0].id);

export function show({ jobs, downloads }) {
  for (const job of jobs) {
    const remarks = remarksOf(job);
    if (!isFirst) remarks.slice(told.get(job.id) ?? 0).forEach((each) => remark(...each));
    told.set(job.id, remarks.length);
  }
  isFirst = false;
  running = jobs.filter((job) => !job.done && !job.error);
  const rows = new Map(running.map((job) => [`job ${job.id}`, job]));
  for (const { title, megabytes } of downloads) {
    rows.set(title, { progress: { text: `Downloading the ${title}, once only: ${megabytes} MB so far` } });
  }
  update(rows);
}

// Rows are changed rather than replaced, or a click could never land on one.
function update(rows) {
  const list = byId("running");
  for (const row of [...list.children]) if (!rows.has(row.dataset.name)) row.remove();
  for (const [name, { id, progress }] of rows) {
    const row = [...list.children].find((each) => each.dataset.name === name) ?? list.appendChild(newRow(name, id));
    row.children[0].textContent = progress.text;
    if (progress.fraction !== undefined) row.children[1].value = progress.fraction;
  }
}

function newRow(name, id) {
  const buttons = id === undefined ? [] : [html("button", { click: () => cancel(id) }, "Cancel")];
  const parts = [html("span", {}), html("progress", { "aria-label": "Progress" }), ...buttons];
  return html("div", { class: "row", "data-name": name }, ...parts);
}

function remarksOf({ id, command, notices, engine, error, done }) {
  const remarks = notices.map((text) => [text]), request = asked.get(id);
  if (error?.field === "download" && request) {
    const agree = () => start({ ...request, options: { ...request.options, download: 1 } });
    remarks.push([error.text, "error", html("button", { click: agree }, "Download")]);
  } else if (error && (error.code !== "cancelled" || command !== "listen")) {
    remarks.push([error.text, error.code === "cancelled" ? "" : "error"]);
  } else if (done && command === "place") {
    remarks.push(["The take has been handed to the DAW."]);
  } else if (done && engine) {
    remarks.push([`Made by the ${engine.engine} engine${done.machine ? `, on ${done.machine}` : ""}.`]);
  }
  return remarks;
}
