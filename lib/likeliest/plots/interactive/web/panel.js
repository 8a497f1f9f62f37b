// Draws a panel as SVG, one unit to a pixel, so that text keeps its size at any width.
// Positions are fractions of the axes: (0, 0) is the bottom left and (1, 1) the top right.

const DASHES = { "-": [], "--": [3.7, 2.6], "-.": [6, 2.4, 0.6, 2.4], ":": [0.3, 2.4] };
const SHAPES = {
  o: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  "^": "M0-1.25 1.15 .9H-1.15z",
  v: "M0 1.25 1.15-.9H-1.15z",
  s: "M-.9-.9H.9V.9H-.9z",
  D: "M0-1.25 1.25 0 0 1.25-1.25 0z",
};
const POINT = 1.2; // pixels to one of Matplotlib's points, at the page's own font size
let panelCount = 0;

function paint(mark, scale) {
  if (mark.kind === "dots") return { style: `fill:${mark.color}`, "fill-opacity": mark.alpha };
  const width = mark.linewidth * POINT * scale;
  return {
    style: `fill:${mark.color};stroke:${mark.color}`,
    opacity: mark.alpha,
    "fill-opacity": mark.fill,
    "stroke-width": width,
    "stroke-dasharray": DASHES[mark.linestyle].map((dash) => dash * width).join(" ") || "none",
  };
}

function drawLegend(parent, marks) {
  const named = new Map(marks.filter((mark) => mark.label).map((mark) => [mark.label, mark]));
  if (!named.size) return;
  const legend = html(parent, "div", { class: "lk-legend" });
  for (const [label, mark] of named) {
    const item = html(legend, "span", {}, label);
    const swatch = svg(item, "svg", { viewBox: "-14 -7 28 14", "aria-hidden": true });
    const shape =
      mark.kind === "dots"
        ? { d: SHAPES[mark.marker], transform: "translate(7) scale(4.5)" }
        : { d: mark.linewidth ? "M-12 0H12" : "M-4-6H12V6H-4z" };
    svg(swatch, "path", { ...shape, ...paint(mark, 1) });
  }
}

// The frame is the centre and the ends of two conjugate radii.
function ellipseOutline([centre, first, second]) {
  return Array.from({ length: 121 }, (_, step) => {
    const angle = (step * Math.PI) / 60;
    return centre.map(
      (c, j) => c + Math.cos(angle) * (first[j] - c) + Math.sin(angle) * (second[j] - c),
    );
  });
}

function withArrowhead([start, end], size) {
  const angle = Math.atan2(start[1] - end[1], start[0] - end[0]);
  const length = Math.min(size, Math.hypot(start[0] - end[0], start[1] - end[1]));
  const barb = (a) => [end[0] + length * Math.cos(a), end[1] + length * Math.sin(a)];
  return [start, end, [NaN, NaN], barb(angle - 0.45), end, barb(angle + 0.45)];
}

function pathThrough(points) {
  let pen = "M";
  let path = "";
  for (const [x, y] of points) {
    const isGap = Number.isNaN(x + y);
    if (!isGap) path += `${pen}${x.toFixed(1)} ${y.toFixed(1)}`;
    pen = isGap ? "M" : "L";
  }
  return path;
}

class Panel {
  constructor(parent, spec, redraw) {
    this.spec = spec;
    this.element = html(parent, "div", { class: "lk-panel" });
    if (spec.aspect) this.element.style.setProperty("--lk-aspect", spec.aspect);
    this.canvas = svg(this.element, "svg", { "aria-hidden": true });
    // Lies exactly over the plotting area, to take the pointer and hold the handles.
    this.surface = html(this.element, "div", { class: "lk-surface" });
    this.clip = `lk-clip-${panelCount++}`;
    new ResizeObserver(() => {
      this.layOut();
      redraw();
    }).observe(this.element);
  }

  layOut() {
    const { clientWidth, clientHeight } = this.element;
    if (!clientWidth) return; // on a slide that is not showing
    const { y, axes, aspect, title, marks } = this.spec;
    const em = parseFloat(getComputedStyle(this.element).fontSize);
    const widestTick = Math.max(0, ...y.ticks.map(([, text]) => text.length));
    let left = em * (axes ? 2.3 + 0.52 * widestTick : 1);
    let top = em * (title ? 1.9 : 0.7);
    let width = clientWidth - left - em;
    let height = clientHeight - top - em * (axes ? 3.2 : 0.7);
    if (aspect) {
      const fitted = Math.min(width, height * aspect);
      left += (width - fitted) / 2;
      top += (height - fitted / aspect) / 2;
      [width, height] = [fitted, fitted / aspect];
    }
    Object.assign(this, { width, height, em, scale: em / 14 });
    this.surface.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;

    this.canvas.replaceChildren();
    const plot = svg(this.canvas, "g", { transform: `translate(${left} ${top})` });
    svg(svg(plot, "clipPath", { id: this.clip }), "rect", { width, height });
    if (title) svg(plot, "text", { y: -0.8 * em, class: "lk-title" }, title);
    if (axes) this.drawAxes(plot, widestTick);
    const inside = svg(plot, "g", { "clip-path": `url(#${this.clip})`, class: "lk-marks" });
    this.nodes = marks.map((mark) => {
      if (mark.kind !== "text") {
        const node = svg(inside, mark.kind === "dots" ? "g" : "path", paint(mark, this.scale));
        return setAll(node, { "data-name": mark.name });
      }
      const anchor = { left: "start", center: "middle", right: "end" }[mark.align];
      const style = `--lk-colour:${mark.color};text-anchor:${anchor}`;
      return svg(plot, "text", { class: "lk-words", style });
    });
  }

  drawAxes(plot, widestTick) {
    const { width, height, em } = this;
    const { x, y } = this.spec;
    for (const [fraction, text] of x.ticks) {
      svg(plot, "path", { d: `M${fraction * width} 0V${height}`, class: "lk-grid" });
      svg(plot, "text", { x: fraction * width, y: height + em, class: "lk-tick" }, text);
    }
    for (const [fraction, text] of y.ticks) {
      const level = (1 - fraction) * height;
      svg(plot, "path", { d: `M0 ${level}H${width}`, class: "lk-grid" });
      svg(plot, "text", { x: -0.5 * em, y: level, class: "lk-tick lk-left" }, text);
    }
    svg(plot, "path", { d: `M0 0V${height}H${width}`, class: "lk-axis" });
    svg(plot, "text", { x: width / 2, y: height + 2.4 * em }, x.label);
    const transform = `translate(${-em * (1.5 + 0.52 * widestTick)} ${height / 2}) rotate(-90)`;
    svg(plot, "text", { transform }, y.label);
  }

  draw(index, { x, y, weights, words }) {
    const node = this.nodes?.[index];
    if (!node) return;
    const mark = this.spec.marks[index];
    let points = x.map((value, i) => [value * this.width, (1 - y[i]) * this.height]);
    if (mark.kind === "dots") return this.drawDots(node, mark, points, weights);
    if (mark.kind === "text") {
      const [left, top] = points[0] ?? [NaN, NaN];
      node.textContent = Number.isNaN(left + top) ? "" : words;
      return setAll(node, { x: left || 0, y: top || 0 });
    }
    if (mark.kind === "ellipse" && points.length) points = ellipseOutline(points);
    if (mark.kind === "arrow") points = withArrowhead(points, 0.7 * this.em);
    node.setAttribute("d", pathThrough(points));
  }

  drawDots(group, mark, points, weights) {
    while (group.children.length > points.length) group.lastChild.remove();
    const radius = (mark.size * POINT * this.scale) / 2;
    points.forEach(([x, y], i) => {
      const dot = group.children[i] ?? svg(group, "path", { d: SHAPES[mark.marker] });
      const place = Number.isNaN(x + y) ? "scale(0)" : `translate(${x} ${y}) scale(${radius})`;
      dot.setAttribute("transform", place);
      if (weights) dot.setAttribute("fill-opacity", weights[i] * mark.alpha);
    });
  }

  fraction(name, value) {
    const { low, high, log } = this.spec[name];
    return log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
  }

  value(name, fraction) {
    const { low, high, log } = this.spec[name];
    return log ? low * (high / low) ** fraction : low + fraction * (high - low);
  }

  pixelsBetween([x0, y0], [x1, y1]) {
    return Math.hypot((x1 - x0) * this.width, (y1 - y0) * this.height);
  }

  // Calls moveTo(position, isFirst) all through a drag by mouse, pen or finger. `control` gets the
  // focus, so that the arrow keys carry on from there.
  onDrag(control, moveTo) {
    const { surface } = this;
    const move = (to, isFirst) => {
      if (isFirst) control.focus({ preventScroll: true });
      moveTo(to, isFirst);
    };
    surface.addEventListener("mousedown", (event) => event.preventDefault()); // it would take the focus
    const position = (event) => {
      const box = surface.getBoundingClientRect();
      const x = (event.clientX - box.left) / box.width;
      return [x, (box.bottom - event.clientY) / box.height].map((v) => clamp(v, 0, 1));
    };
    // A finger that is not on a handle may be starting to scroll the page, so it only taps.
    let isDragging = false;
    surface.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      isDragging = event.pointerType !== "touch" || event.target !== surface;
      if (!isDragging) return;
      surface.setPointerCapture(event.pointerId);
      move(position(event), true);
    });
    surface.addEventListener("pointermove", (event) => {
      if (isDragging && surface.hasPointerCapture(event.pointerId)) move(position(event), false);
    });
    surface.addEventListener("pointerup", (event) => {
      if (!isDragging && event.pointerType === "touch") move(position(event), true);
    });
    surface.classList.add("lk-draggable");
  }
}
