// Building the page. Whatever comes from a user or a file goes in as text.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

// Of the promises that the returned function is given, only the latest ever settles.
export function onlyLatest() {
  let latest;
  return (promise) => {
    latest = promise;
    return new Promise((resolve, reject) =>
      promise.then((value) => promise === latest && resolve(value), (error) => promise === latest && reject(error)));
  };
}
