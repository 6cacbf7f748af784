// All the threads of the take library, and clearing it.
import { get, remove } from "./api.js";
import { byId, counted, html } from "./dom.js";
import * as source from "./source.js";
import * as takes from "./takes.js";

const dialog = byId("history");

async function resume({ id, takes: all }) {
  const { job, command } = all.at(-1);
  dialog.close();
  source.useAnew({ job }, command === "edit" ? "edit" : "draft");
  await takes.refresh();
  await takes.openThread(id);
}

function entry(thread) {
  const when = new Date(1000 * thread.time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
  const facts = html("span", { class: "dim" }, [thread.title, counted(thread.takes.length, "take"), when].join(" · "));
  return html("li", {}, html("button", { click: () => resume(thread) }, thread.takes.at(-1).words || "No words", facts));
}

async function show() {
  const { threads, bytes, folder } = await get("history?size");
  byId("threads").replaceChildren(...threads.map(entry));
  const size = bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
  byId("size").textContent = bytes ? `${size} on disk` : "Empty";
  byId("folder").textContent = folder;
  byId("clear").disabled = !bytes;
  byId("sure").hidden = true;
  dialog.showModal();
}

byId("show-history").onclick = show;
byId("keep").onclick = () => (byId("sure").hidden = true);
byId("clear").onclick = () => {
  byId("sure").hidden = false;
  byId("keep").focus();
};
byId("delete").onclick = async () => {
  dialog.close();
  await remove("history");
  source.followDaw();
  await takes.refresh();
};
