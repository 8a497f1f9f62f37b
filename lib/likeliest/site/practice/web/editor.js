// Makes a textarea fit for Python: indentation, line numbers, and a height that follows the code.
const INDENT = "    ";

/** An edit that Ctrl+Z can undo, which only `execCommand` gives. */
function replaceRange(area, start, end, text) {
  if (area.value.slice(start, end) === text) return;
  area.setSelectionRange(start, end);
  if (document.execCommand(text ? "insertText" : "delete", false, text)) return;
  area.setRangeText(text, start, end, "end");
  area.dispatchEvent(new Event("input"));
}

const lineStart = (area) => area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;
const beforeCaret = (area) => area.value.slice(lineStart(area), area.selectionStart);

function shiftLines(area, outwards) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const start = lineStart(area);
  const end = `${value}\n`.indexOf("\n", Math.max(from, to - 1));
  const lines = value.slice(start, end).split("\n");
  const shifted = lines.map((line) => (outwards ? line.replace(/^( {1,4}|\t)/, "") : line && INDENT + line));
  const text = shifted.join("\n");
  replaceRange(area, start, end, text);
  const first = from === start ? start : Math.max(start, from + shifted[0].length - lines[0].length);
  area.setSelectionRange(first, Math.max(first, to + text.length - (end - start)));
}

function indent(area) {
  const { selectionStart: from, selectionEnd: to } = area;
  if (from < to) shiftLines(area, false);
  else replaceRange(area, from, to, INDENT.slice(beforeCaret(area).length % INDENT.length));
}

function breakLine(area) {
  const line = beforeCaret(area);
  const code = line.replace(/#.*/, "").trim();
  let margin = line.match(/^\s*/)[0];
  if (/[:([{]$/.test(code)) margin += INDENT;
  else if (/^(return|raise|pass|break|continue)\b(.*[\w)\]"'])?$/.test(code)) margin = margin.slice(INDENT.length);
  replaceRange(area, area.selectionStart, area.selectionEnd, `\n${margin}`);
  area.scrollLeft = 0;
}

/** Returns a function that sets the code. */
function makeEditor(area, gutter, onSubmit) {
  const fit = () => {
    const count = area.value.split("\n").length;
    area.rows = Math.max(count + 1, 6);
    gutter.textContent = Array.from({ length: count }, (_, index) => index + 1).join("\n");
  };
  area.addEventListener("input", fit);

  // Tab passes through until the reader starts to edit, and again after Esc.
  let editing = false;
  area.addEventListener("blur", () => (editing = false));
  for (const type of ["input", "click"]) area.addEventListener(type, () => (editing = true));

  const onKey = (event) => {
    if (event.target !== area) return;
    event.stopImmediatePropagation();
    if (event.isComposing) return;
    const command = event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && command) {
      event.preventDefault();
      onSubmit();
    } else if (event.key === "Tab") {
      if (!editing || command || event.altKey) return;
      event.preventDefault();
      if (event.shiftKey) shiftLines(area, true);
      else indent(area);
    } else if (event.key !== "Shift") editing = event.key !== "Escape";
  };
  addEventListener("keydown", onKey, true); // ahead of the theme, whose shortcuts listen there

  // A phone's keyboard does not say which key was pressed, only what it will do.
  area.addEventListener("beforeinput", (event) => {
    if (!event.cancelable) return;
    const inMargin = area.selectionStart === area.selectionEnd && /^( {4})+$/.test(beforeCaret(area));
    if (event.inputType === "insertLineBreak") {
      event.preventDefault();
      breakLine(area);
    } else if (event.inputType === "deleteContentBackward" && inMargin) {
      area.selectionStart -= INDENT.length;
    }
  });

  return (code) => {
    area.value = code;
    fit();
  };
}
