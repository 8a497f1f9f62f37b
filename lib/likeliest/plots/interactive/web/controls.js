// Each control is built from its description, and calls changed() when the reader moves it.
// It returns its current index among `count` settings, its value for a script, and reset().

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ICONS = {
  Back: "M4 3h2v10H4zM13 3v10L6 8z",
  Next: "M10 3h2v10h-2zM3 3v10l7-5z",
  Play: "M4 2.5v11L13.5 8z",
  Pause: "M4 3h3v10H4zM9 3h3v10H9z",
};
let choiceCount = 0;

// A control that holds one of spec.texts. show(index) updates its own elements.
function stepper(spec, changed, show) {
  const control = {
    count: spec.texts.length,
    index: spec.first,
    value: () => spec.values[control.index],
    reset: () => control.set(spec.first),
    set(index) {
      control.index = clamp(index, 0, control.count - 1);
      show(control.index);
      changed();
    },
  };
  show(spec.first);
  return control;
}

function place(handle, [x, y]) {
  handle.style.left = `${100 * x}%`;
  handle.style.bottom = `${100 * y}%`;
}

// ARIA has no role for a point in a plane. A slider is the nearest that takes arrow keys.
function focusable(handle, label, count) {
  return setAll(handle, {
    tabindex: 0,
    role: "slider",
    "aria-label": label,
    "aria-roledescription": "movable point",
    "aria-valuemin": 0,
    "aria-valuemax": count - 1,
  });
}

function onArrows(handle, move) {
  handle.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    for (let step = event.shiftKey ? 5 : 1; step--; ) move(ARROWS[event.key]);
  });
}

function iconButton(parent, name, action) {
  const button = html(parent, "button", { type: "button" });
  const icon = svg(svg(button, "svg", { viewBox: "0 0 16 16", "aria-hidden": true }), "path");
  button.addEventListener("click", action);
  const rename = (to) => {
    setAll(button, { "aria-label": to, title: to });
    icon.setAttribute("d", ICONS[to]);
  };
  rename(name);
  return rename;
}

function addPlayer(row, control) {
  let timer = null;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    renamePlay("Play");
  };
  const play = () => {
    if (control.index === control.count - 1) control.set(0);
    renamePlay("Pause");
    const advance = () => {
      control.set(control.index + 1);
      if (control.index === control.count - 1) pause();
    };
    timer = setInterval(advance, clamp(9000 / control.count, 80, 700));
  };
  const stop = (index) => {
    pause();
    control.set(index);
  };
  const player = html(row, "span", { class: "lk-player" });
  iconButton(player, "Back", () => stop(control.index - 1));
  const renamePlay = iconButton(player, "Play", () => (timer ? pause() : play()));
  iconButton(player, "Next", () => stop(control.index + 1));
  row.addEventListener("input", pause);
  const first = control.index;
  control.reset = () => stop(first);
}

function slider(spec, { tray, panels, changed }) {
  const row = html(tray, "div", { class: "lk-slider" });
  html(row, "span", { "aria-hidden": true }, spec.label);
  const last = spec.texts.length - 1;
  const input = html(row, "input", { type: "range", max: last, "aria-label": spec.label });
  const output = html(row, "b", { "aria-hidden": true });
  output.style.minWidth = `${Math.max(...spec.texts.map((text) => text.length))}ch`;
  const panel = spec.drag && panels[spec.panel];
  const handle = panel && html(panel.surface, "div", { class: `lk-handle lk-along-${spec.drag}` });
  const control = stepper(spec, changed, (index) => {
    input.value = index;
    input.style.setProperty("--lk-filled", `${(100 * index) / last}%`);
    input.setAttribute("aria-valuetext", spec.texts[index]);
    output.textContent = spec.texts[index];
    if (handle) place(handle, spec.drag === "x" ? [spec.stops[index], 0] : [0, spec.stops[index]]);
  });
  input.addEventListener("input", () => control.set(input.valueAsNumber));
  panel?.onDrag(input, ([x, y]) => {
    control.set(indexOfLeast(spec.stops, (at) => Math.abs(at - (spec.drag === "x" ? x : y))));
  });
  if (spec.play) addPlayer(row, control);
  return control;
}

function choice(spec, { tray, changed }) {
  const row = html(tray, "div", { class: "lk-choice", role: "radiogroup", "aria-label": spec.label });
  html(row, "span", { "aria-hidden": true }, spec.label);
  const options = html(row, "div");
  const name = `lk-choice-${choiceCount++}`;
  const inputs = spec.texts.map((text) =>
    html(html(options, "label", {}, text), "input", { type: "radio", name }),
  );
  const control = stepper(spec, changed, (index) => (inputs[index].checked = true));
  row.addEventListener("change", (event) => control.set(inputs.indexOf(event.target)));
  return control;
}

function point(spec, { panels, hint, changed }) {
  const { stops } = spec;
  const panel = panels[spec.panel];
  const handle = html(panel.surface, "div", { class: "lk-handle" });
  focusable(handle, spec.label, stops.length);
  const control = stepper(spec, changed, (index) => {
    place(handle, stops[index]);
    setAll(handle, { "aria-valuenow": index, "aria-valuetext": spec.texts[index] });
  });
  panel.onDrag(handle, (to) => control.set(indexOfLeast(stops, (at) => panel.pixelsBetween(at, to))));
  onArrows(handle, ([right, up]) => {
    const [x0, y0] = stops[control.index];
    // The nearest position ahead, where straying sideways counts double.
    const cost = ([x, y]) => {
      const ahead = (x - x0) * right + (y - y0) * up;
      return ahead > 1e-3 ? ahead + 2 * Math.abs((x - x0) * up - (y - y0) * right) : Infinity;
    };
    const next = indexOfLeast(stops, cost);
    if (cost(stops[next]) < 0.35) control.set(next);
  });
  hint("Drag the ring, or give it the focus and use the arrow keys.");
  return control;
}

function points(spec, { panels, hint, changed }) {
  const panel = panels[spec.panel];
  const handles = spec.points.map(() => html(panel.surface, "div", { class: "lk-handle lk-datum" }));
  // One tab stop serves all the points: a ring that sits on the chosen one.
  const ring = html(panel.surface, "div", { class: "lk-handle lk-chosen" });
  focusable(ring, spec.label, handles.length);
  let values, chosen, grip;
  const at = (i) => [panel.fraction("x", values[i][0]), panel.fraction("y", values[i][1])];
  const choose = (i) => {
    chosen = i;
    place(ring, at(i));
    const text = `point ${i + 1} at ${values[i].map((v) => v.toPrecision(4)).join(", ")}`;
    setAll(ring, { "aria-valuenow": i, "aria-valuetext": text });
  };
  const moveBy = (from, dx, dy) => {
    const [x, y] = [from[0] + dx, from[1] + dy].map((v) => clamp(v, 0, 1));
    values[chosen] = [panel.value("x", x), panel.value("y", y)];
    place(handles[chosen], at(chosen));
    choose(chosen);
    changed();
  };
  const restore = () => {
    values = [...spec.points];
    handles.forEach((handle, i) => place(handle, at(i)));
    choose(0);
  };
  panel.onDrag(ring, (to, isFirst) => {
    if (!isFirst) return grip && moveBy(to, ...grip);
    const nearest = indexOfLeast(values, (_, i) => panel.pixelsBetween(at(i), to));
    const isNear = panel.pixelsBetween(at(nearest), to) < 2.5 * panel.em;
    grip = isNear && at(nearest).map((v, j) => v - to[j]);
    if (isNear) choose(nearest);
  });
  onArrows(ring, ([right, up]) => moveBy(at(chosen), right / 50, up / 50));
  ring.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") choose((chosen + (shiftKey ? values.length - 1 : 1)) % values.length);
  });
  hint("Drag any point. By keyboard, the arrows move a point and Enter picks the next.");
  restore();
  return { count: 1, index: 0, value: () => values, reset: restore };
}

const CONTROLS = { slider, choice, point, points };
