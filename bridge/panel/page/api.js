// Asking the daemon. Every address is relative, since the page's own holds its key.

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The daemon is not running; start it with `songbridge panel`.");
  });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type")?.includes("json");
  throw new Error(isOurs ? (await response.json()).text : await response.text());
}

const posting = (body) => ({ method: "POST", body: JSON.stringify(body) });

export const get = async (path) => (await ask(path)).json();
export const post = async (path, body = {}) => (await ask(path, posting(body))).json();
export const remove = (path) => ask(path, { method: "DELETE" });
export const bytes = async (path, body) => (await ask(path, body && posting(body))).arrayBuffer();
export const check = (path) => ask(path).then((response) => response.body.cancel());

export async function upload(file) {
  return (await ask(`files?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file })).json();
}
