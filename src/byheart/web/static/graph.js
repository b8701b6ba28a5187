// Pans and zooms the graph by its viewBox, and lights up a node's neighbours.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const upright = matchMedia("(orientation: portrait)");
const graph = () => document.querySelector("svg.graph");

function pan(svg, dx, dy) {
  const view = svg.viewBox.baseVal;
  const { a: scale } = svg.getScreenCTM();
  view.x += dx / scale;
  view.y += dy / scale;
}

// The point under `at`, or the middle, stays where it is.
function zoom(svg, factor, at) {
  const view = svg.viewBox.baseVal;
  if (view.width / factor < 100 || view.width / factor > 8000) return;
  const { x, y } = at
    ? new DOMPoint(at.clientX, at.clientY).matrixTransform(svg.getScreenCTM().inverse())
    : { x: view.x + view.width / 2, y: view.y + view.height / 2 };
  view.x = x - (x - view.x) / factor;
  view.y = y - (y - view.y) / factor;
  view.width /= factor;
  view.height /= factor;
}

// On a phone the whole would be too small to read, so show the node in the middle.
function frame(svg, whole) {
  svg.setAttribute("viewBox", whole);
  const { a: scale } = svg.getScreenCTM();
  if (scale >= 0.6) return;
  zoom(svg, 0.85 / scale);
  const centre = (svg.querySelector(".central") ?? svg.querySelector(".node")).getBBox();
  const view = svg.viewBox.baseVal;
  view.x = centre.x + (centre.width - view.width) / 2;
  view.y = centre.y + (centre.height - view.height) / 2;
}

function highlight(svg, node) {
  const key = node?.dataset.node;
  const near = new Set([key]);
  for (const edge of svg.querySelectorAll(".edge")) {
    const ends = [edge.dataset.source, edge.dataset.target];
    if (edge.classList.toggle("near", ends.includes(key))) ends.forEach((end) => near.add(end));
  }
  for (const other of svg.querySelectorAll(".node")) other.classList.toggle("near", near.has(other.dataset.node));
}

function attach() {
  const svg = graph();
  if (!svg) return;
  const whole = svg.getAttribute("viewBox");
  const fingers = new Map();
  let travelled = 0;
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  svg.onpointerdown = (event) => (fingers.set(event.pointerId, event), (travelled = 0));
  svg.onpointerup = svg.onpointerleave = svg.onpointercancel = (event) => fingers.delete(event.pointerId);
  svg.onpointermove = (event) => {
    const last = fingers.get(event.pointerId);
    if (!last) return;
    const other = [...fingers.values()].find((finger) => finger !== last);
    if (other) zoom(svg, distance(event, other) / distance(last, other), other);
    else pan(svg, last.clientX - event.clientX, last.clientY - event.clientY);
    travelled += distance(event, last);
    fingers.set(event.pointerId, event);
  };
  svg.ondragstart = (event) => event.preventDefault();
  svg.onclick = (event) => {
    if (travelled > 5 && event.detail) event.preventDefault();
  };
  svg.onwheel = (event) => (event.preventDefault(), zoom(svg, Math.exp(-event.deltaY / 500), event));
  for (const name of ["mouseover", "focusin"]) {
    svg.addEventListener(name, ({ target }) => highlight(svg, target.closest(".node")));
  }
  for (const name of ["mouseleave", "focusout"]) svg.addEventListener(name, () => highlight(svg));
  for (const button of document.querySelectorAll("[data-zoom]")) {
    const factor = { in: 1.3, out: 1 / 1.3 }[button.dataset.zoom];
    button.onclick = () => (factor ? zoom(svg, factor) : svg.setAttribute("viewBox", whole));
  }

  frame(svg, whole);
  upright.onchange = () => svg.isConnected && frame(svg, whole);
}

document.addEventListener("keydown", (event) => {
  const step = ARROWS[event.key];
  if (!step || !graph() || event.altKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  pan(graph(), step[0] * 60, step[1] * 60);
});
document.addEventListener("swapped", attach);
attach();
