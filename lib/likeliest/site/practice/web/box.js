// Joins each box's editor, buttons, status and stored draft.

function makeBox(box) {
  const part = (name) => box.querySelector(`.practice-${name}`);
  const [check, stop, status, tick] = ["check", "stop", "status", "solved"].map(part);
  const [plain, progress] = [box.querySelector("textarea"), box.querySelector("progress")];
  const { assignment, function: name } = box.dataset;
  const say = (text) => status.textContent === text || status.replaceChildren(sentence(text));

  const stub = plain.defaultValue;
  const store = makeStore(box.dataset, stub, () => (part("unsaved").hidden = false));
  const first = store.read();
  const editor = makeEditor(plain, [...first.earlier, first.code], { onChange, onSubmit: run });
  let saved = editor.code();
  let running, result;

  function onChange() {
    if (editor.code() !== saved) store.write({ code: (saved = editor.code()) });
    if (result && result.isCurrent !== (result.code === editor.code())) showResult();
  }

  /** A diagnosis helps while the code is being mended, but a pass must not outlive its code. */
  function showResult() {
    result.isCurrent = result.code === editor.code();
    const drawn = result.isCurrent || !isSolved(result.report) ? drawReport(result.report) : [];
    const note = sentence("The code has changed since it was checked. Check it again.", "practice-stale");
    status.replaceChildren(...(result.isCurrent ? drawn : [note, ...drawn]));
  }

  function setRunning(controller) {
    running = controller;
    if (document.activeElement === stop) check.focus();
    check.ariaDisabled = String(Boolean(running)); // `disabled` would lose the keyboard's place
    stop.hidden = !running;
    progress.hidden = true;
  }

  async function run() {
    if (running) return;
    const code = editor.code();
    result = undefined;
    setRunning(new AbortController());
    status.style.minHeight = `${status.offsetHeight}px`; // so that the page below does not jump
    say("Checking…");
    const report = await checkInPython(
      { assignment, name, code },
      {
        signal: running.signal,
        onLoading(share) {
          progress.hidden = false;
          if (share < 0.99) progress.value = share;
          else progress.removeAttribute("value");
          say(share < 0.99 ? `Loading Python and NumPy (${Math.round(MANIFEST.bytes / 1e6)} MB)…` : "Starting Python…");
        },
        onRunning() {
          progress.hidden = true;
          say("Checking…");
        },
      },
    );
    setRunning(undefined);
    status.style.minHeight = "";
    result = { code, report };
    showResult();
    if (isSolved(report)) {
      tick.hidden = false;
      store.write({ solved: true });
    }
  }

  function startAgain() {
    store.keep(editor.code());
    editor.replace(stub);
    if (!running) status.replaceChildren();
    result = undefined;
  }

  const actions = { check: run, stop: () => running?.abort(), undo: editor.undo, redo: editor.redo, reset: startAgain };
  for (const [button, action] of Object.entries(actions)) {
    part(button).addEventListener("click", action);
    part(button).disabled = false;
  }
  store.watch(() => {
    const { code, solved } = store.read();
    editor.replace(code);
    saved = editor.code();
    tick.hidden = !solved;
  });
  store.keep(first.code);
  tick.hidden = !first.solved;
}

document.querySelectorAll(".practice-box").forEach(makeBox);
