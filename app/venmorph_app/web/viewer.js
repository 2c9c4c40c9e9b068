// The cell in three dimensions, on a plain canvas. The projection is orthographic, so that
// diameters and the scale bar hold at every depth.

import { button, h, hint } from "./dom.js";

const SOMA = 1;
const COLOURS = { 2: "#009e73", 4: "#0072b2", other: "#1b2030", mark: "#d55e00" };
const FROM_ABOVE = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const FROM_THE_SIDE = [[1, 0, 0], [0, 0, 1], [0, -1, 0]];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function triples(flat) {
  return Array.from({ length: flat.length / 3 }, (_, i) => flat.slice(3 * i, 3 * i + 3));
}

export function viewer(geometry, signal) {
  const points = triples(geometry.xyz_um);
  const bounds = [0, 1, 2].map((axis) => points.reduce(
    ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]));
  const middle = bounds.map(([low, high]) => (low + high) / 2);
  const span = Math.max(...bounds.map(([low, high]) => high - low), 3 * geometry.radius_um[0], 1e-3);
  const camera = { axes: FROM_ABOVE, centre: middle, zoom: 1 };
  const canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": "The cell in 3D. Arrow keys turn it; plus and minus zoom." });
  let marks = [];
  let frame = 0;

  const pxPerUm = () => 0.9 * camera.zoom * Math.min(canvas.clientWidth, canvas.clientHeight) / span;

  function move(change) {
    Object.assign(camera, change);
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (canvas.clientWidth) paint(canvas, geometry, points, marks, camera, pxPerUm());
    });
  }

  function turn(sideways, upwards) {
    const spin = (a, b, angle) => [
      a.map((_, i) => a[i] * Math.cos(angle) + b[i] * Math.sin(angle)),
      a.map((_, i) => b[i] * Math.cos(angle) - a[i] * Math.sin(angle))];
    const [right, between] = spin(camera.axes[0], camera.axes[2], sideways);
    move({ axes: [right, ...spin(camera.axes[1], between, upwards)] });
  }

  function pan(dx, dy) {
    const [right, up] = camera.axes;
    move({ centre: camera.centre.map((value, i) => value + (dy * up[i] - dx * right[i]) / pxPerUm()) });
  }

  const zoom = (factor) => move({ zoom: Math.min(Math.max(camera.zoom * factor, 0.3), 200) });

  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", ({ pointerId, shiftKey, movementX, movementY }) => {
    if (!canvas.hasPointerCapture(pointerId)) return;
    if (shiftKey) pan(movementX, movementY);
    else turn(movementX / 120, -movementY / 120);
  });
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas) return; // Until it is clicked, the wheel scrolls the page.
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
  });
  canvas.addEventListener("keydown", (event) => {
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 }[event.key];
    if (arrow && event.shiftKey) pan(30 * arrow[0], -30 * arrow[1]);
    else if (arrow) turn(0.15 * arrow[0], 0.15 * arrow[1]);
    else if (factor) zoom(factor);
    else return;
    event.preventDefault();
  });
  const resizes = new ResizeObserver(() => move({}));
  resizes.observe(canvas);
  signal.addEventListener("abort", () => resizes.disconnect());

  const element = h("section.card.viewer", {}, canvas,
    h("p.actions", {},
      button("From above", () => move({ axes: FROM_ABOVE, centre: middle, zoom: 1 })),
      button("From the side", () => move({ axes: FROM_THE_SIDE, centre: middle, zoom: 1 })),
      button("Soma", () => move({ centre: points[0], zoom: Math.max(span / 200, 1) })),
      button("Zoom in", () => zoom(1.4)), button("Zoom out", () => zoom(1 / 1.4))),
    hint("Drag to turn, Shift-drag to move. True diameters. Blue: typed apical. Green: axon."));

  function highlight(positions, fromTheSide) {
    marks = positions;
    move({ centre: middle, zoom: 1, ...(fromTheSide && { axes: FROM_THE_SIDE }) });
    canvas.scrollIntoView({ block: "nearest" });
  }
  return { element, highlight };
}

function paint(canvas, geometry, points, marks, { axes, centre }, scale) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [left, top] = [width / 2 - dot(centre, axes[0]) * scale, height / 2 + dot(centre, axes[1]) * scale];
  const project = (point) => [left + dot(point, axes[0]) * scale, top - dot(point, axes[1]) * scale];

  paintNeurites(pen, geometry, points.map(project), scale);
  if (geometry.kind[0] === SOMA) paintSoma(pen, geometry, points[0], project, scale);
  Object.assign(pen, { strokeStyle: COLOURS.mark, lineWidth: 2.5 });
  for (const mark of marks) {
    pen.beginPath();
    pen.arc(...project(mark), 9, 0, 2 * Math.PI);
    pen.stroke();
  }

  const power = 10 ** Math.floor(Math.log10(width / 4 / scale));
  const length = power * [5, 2, 1].find((step) => step * power * scale <= width / 4 + 0.01);
  Object.assign(pen, { fillStyle: COLOURS.other, font: "13px system-ui, sans-serif" });
  pen.fillRect(12, height - 14, length * scale, 3);
  pen.fillText(`${length.toLocaleString("en")} µm`, 12, height - 20);
}

/** One path for each colour and width: thousands of separate strokes would be slow to turn. */
function paintNeurites(pen, { parent, kind, radius_um: radius }, pixels, scale) {
  const paths = new Map();
  parent.forEach((above, i) => {
    if (kind[i] === SOMA) return;
    const from = above < 0 ? i : above;
    const diameter = kind[from] === SOMA ? 2 * radius[i] : radius[i] + radius[from];
    const key = `${COLOURS[kind[i]] ?? COLOURS.other} ${Math.max(diameter * scale, 0.7).toPrecision(2)}`;
    if (!paths.has(key)) paths.set(key, new Path2D());
    paths.get(key).moveTo(...pixels[from]);
    paths.get(key).lineTo(...pixels[i]);
  });
  for (const [key, path] of paths) {
    const [strokeStyle, lineWidth] = key.split(" ");
    Object.assign(pen, { strokeStyle, lineWidth: Number(lineWidth), lineCap: "round" }).stroke(path);
  }
}

/** An outline is flat, so a ball as wide as its narrow side stands in for its depth. */
function paintSoma(pen, geometry, centre, project, scale) {
  const outline = triples(geometry.soma_outline_um);
  const radius = Math.min(geometry.radius_um[0], ...outline.map((point) => Math.hypot(...point)));
  pen.fillStyle = COLOURS.other;
  pen.beginPath();
  for (const point of outline) pen.lineTo(...project(point.map((value, i) => value + centre[i])));
  pen.fill();
  pen.beginPath();
  pen.arc(...project(centre), Math.max(radius * scale, 2), 0, 2 * Math.PI);
  pen.fill();
}
