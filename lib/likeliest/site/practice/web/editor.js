// Sets up the editor for Python.
import { createEditor } from "prism-code-editor/index.js";
import { defaultKeymap, editHistory, editorCommands, setIgnoreTab } from "prism-code-editor/extensions/commands/index.js";
import { getLineBefore, insertText, setSelection } from "prism-code-editor/utils/index.js";
import "prism-code-editor/languages/python.js";
import "prism-code-editor/prism/languages/python.js";

const INDENT = "    ";

/** Web pages and PDFs give spaces that Python refuses, and other editors indent with tabs. */
const withPlainSpaces = (code) =>
  code
    .replace(/\p{Zs}/gu, " ")
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/^[ \t]+/gm, (margin) => margin.replace(/ {4}| {0,3}\t/g, INDENT));

/** The library's rule rounds a margin down to four spaces, which breaks code that has two. */
function nextMargin(line) {
  const code = line.replace(/#.*/, "").trim();
  const margin = line.match(/^ */)[0];
  if (/[:([{]$/.test(code)) return margin + INDENT;
  return /^(return|raise|pass|break|continue)\b(.*[\w)\]"'])?$/.test(code) ? margin.slice(INDENT.length) : margin;
}

/** Takes the place of the textarea `plain`. Undo goes back through `versions`, from the last. */
function makeEditor(plain, versions, { onChange, onSubmit }) {
  const { Enter, "8+Enter": _, ...keys } = defaultKeymap;
  const history = editHistory();
  const editor = createEditor(
    plain.parentElement,
    { language: "python", tabSize: INDENT.length, value: withPlainSpaces(versions[0]) },
    editorCommands({ ...keys, "Mod+Enter": () => (onSubmit(), true) }, []),
    history,
  );
  const area = editor.textarea;
  for (const { name, value } of plain.attributes) area.setAttribute(name, value);
  plain.remove();

  // Tab passes through until the reader starts to edit, and again after Esc.
  editor.keyCommandMap.Escape = () => void setIgnoreTab(true);
  area.addEventListener("focus", () => setIgnoreTab(true));
  area.addEventListener("keydown", ({ key }) => /^(Tab|Shift|Escape)$/.test(key) || setIgnoreTab(false));
  for (const type of ["input", "click"]) area.addEventListener(type, () => setIgnoreTab(false));

  // A phone's keyboard does not say which key was pressed, only what it will do.
  const amend = (event) => {
    const isBreak = event.inputType === "insertLineBreak" || event.data === "\n";
    const given = event.data ?? "";
    const text = isBreak ? `\n${nextMargin(getLineBefore(area.value, area.selectionStart))}` : withPlainSpaces(given);
    if (!event.cancelable || text === given || text === "\n") return;
    event.preventDefault();
    event.stopPropagation();
    insertText(editor, text);
    if (isBreak) editor.container.scrollLeft = 0;
  };
  editor.container.addEventListener("beforeinput", amend, true); // ahead of the history

  /** One step of the history. Unlike `insertText`, it leaves the focus where it is. */
  function replace(code) {
    if (withPlainSpaces(code) === area.value) return;
    setSelection(editor, 0); // or the step would be joined to the one before
    area.dispatchEvent(new InputEvent("beforeinput"));
    area.value = withPlainSpaces(code);
    area.dispatchEvent(new InputEvent("input"));
  }

  versions.forEach(replace);
  editor.on("update", () => queueMicrotask(onChange));
  return { code: () => area.value, replace, undo: () => history.go(-1), redo: () => history.go(1) };
}
