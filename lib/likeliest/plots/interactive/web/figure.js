// Replaces each static picture with its live figure. The data's format is set out in
// likeliest/plots/interactive/frames.py.

const GLIDE = 45; // milliseconds in which a mark covers all but 1/e of the way to its new place
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(stream).json();
  const toFractions = (steps) => steps.map((step) => (step ?? NaN) / data.steps);
  data.pool = data.pool.map((value) => (Array.isArray(value) ? toFractions(value) : value));
  return data;
}

// Part of the way from one list of numbers to another; the second itself once it is near.
function toward(from, to, part) {
  if (from === to || !Array.isArray(to) || from?.length !== to.length) return to;
  const next = to.map((end, i) => (Number.isNaN(from[i]) ? end : from[i] + part * (end - from[i])));
  return next.some((value, i) => Math.abs(value - to[i]) > 5e-4) ? next : to;
}

// A hyphen before a number becomes a minus sign, or goes if the number has rounded to zero.
const withMinusSigns = (text) =>
  text.replace(/(?<!\w)-(\d[\d.]*)/g, (_, number) => (Number(number) === 0 ? "" : "−") + number);

class LiveFigure {
  constructor(root, data) {
    this.data = data;
    this.script = data.script && new Function(`return ${data.script.trim()}`)();
    const live = html(root, "div", {
      class: "lk-live",
      role: "group",
      "aria-label": root.querySelector("img").alt,
      "data-prevent-swipe": "", // read by reveal.js
      "data-lm-suppress-shortcuts": "", // and this by JupyterLab
    });
    drawLegend(live, data.panels.flatMap((panel) => panel.marks));
    const row = html(live, "div", { class: "lk-panels" });
    const panels = data.panels.map((spec) => new Panel(row, spec, () => this.drawAll()));
    this.marks = panels.flatMap((panel) =>
      panel.spec.marks.map((spec, index) => ({ panel, spec, index, shown: {} })),
    );

    const tray = html(html(live, "div", { class: "lk-tray" }), "div", { class: "lk-controls" });
    const readouts = html(live, "div", { class: "lk-readouts", "aria-live": "polite" });
    this.readouts = data.readouts.map(({ label }) =>
      html(html(readouts, "div", { "aria-atomic": true }, label), "b", { "data-label": label }),
    );
    const foot = html(live, "div", { class: "lk-foot" });
    const hint = (text) => html(foot, "span", {}, text);
    const context = { tray, panels, hint, changed: () => this.update() };
    this.controls = data.controls.map((spec) => CONTROLS[spec.kind](spec, context));
    const reset = html(foot.children.length ? foot : tray, "button", { type: "button" }, "Reset");
    reset.addEventListener("click", () => {
      for (const control of this.controls) control.reset();
      this.update();
    });

    // The book's theme and reveal.js both turn the page on these keys.
    live.addEventListener("keydown", (event) => {
      if (/^(Arrow.*|Home|End|Enter| )$/.test(event.key)) event.stopPropagation();
    });
    // In a deck, hand the keys back to the presenter's clicker after a drag or a click.
    if (root.closest(".reveal")) {
      live.addEventListener("pointerup", () => setTimeout(() => document.activeElement.blur()));
    }
    this.update();
    root.classList.add("lk-ready");
  }

  update() {
    const { data, controls } = this;
    const setting = controls.reduce((index, control) => index * control.count + control.index, 0);
    const lookUp = (track) => data.pool[track[track.length > 1 ? setting : 0]];
    const values = () => Object.fromEntries(data.controls.map((c, i) => [c.name, controls[i].value()]));
    const computed = this.script ? this.script(values()) : {};

    for (const mark of this.marks) {
      const tracks = Object.entries(mark.spec.tracks);
      mark.target = Object.fromEntries(tracks.map(([field, track]) => [field, lookUp(track)]));
      const points = computed.marks?.[mark.spec.name];
      if (!points) continue;
      mark.target.x = points.map(([x]) => mark.panel.fraction("x", x));
      mark.target.y = points.map(([, y]) => mark.panel.fraction("y", y));
    }
    data.readouts.forEach(({ label, text }, i) => {
      const words = withMinusSigns(computed.readouts?.[label] ?? lookUp(text));
      if (this.readouts[i].textContent !== words) this.readouts[i].textContent = words;
    });
    this.frame ??= requestAnimationFrame((now) => this.glide(now - 16, now));
  }

  glide(before, now) {
    const part = STILL.matches ? 1 : 1 - Math.exp((before - now) / GLIDE);
    let isMoving = false;
    for (const { panel, spec, index, shown, target } of this.marks) {
      const stale = Object.keys(target).filter((field) => shown[field] !== target[field]);
      for (const field of stale) {
        shown[field] = toward(shown[field], target[field], spec.glide ? part : 1);
      }
      if (stale.length) panel.draw(index, shown);
      isMoving ||= stale.length > 0;
    }
    this.frame = isMoving ? requestAnimationFrame((next) => this.glide(now, next)) : null;
  }

  drawAll() {
    for (const { panel, index, shown } of this.marks) if (shown.x) panel.draw(index, shown);
  }
}

// A notebook brings this script with each figure, and may put a figure on the page long after.
if (!customElements.get("lk-figure")) {
  customElements.define(
    "lk-figure",
    class extends HTMLElement {
      connectedCallback() {
        this.live ??= unpack(this.dataset.scene).then((data) => new LiveFigure(this, data));
      }
    },
  );
}
