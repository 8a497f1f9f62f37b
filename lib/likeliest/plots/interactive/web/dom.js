// Small helpers for the other files, which assets.py joins into one script.

function setAll(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function addTo(parent, node, attributes = {}, text = "") {
  node.textContent = text;
  return parent.appendChild(setAll(node, attributes));
}

const html = (parent, tag, ...rest) => addTo(parent, document.createElement(tag), ...rest);
const svg = (parent, tag, ...rest) =>
  addTo(parent, document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function indexOfLeast(items, cost) {
  const costs = items.map(cost);
  return costs.indexOf(Math.min(...costs));
}
