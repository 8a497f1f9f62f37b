// Joins each box's editor, buttons, status and stored draft.
const OPENED_AS_FILE =
  "A browser will not run Python in a page that is opened as a file. In the course folder, run " +
  "`likeliest book --serve`, and open the address that it prints.";

function makeBox(box) {
  const part = (name) => box.querySelector(`.practice-${name}`);
  const [check, stop, reset, status, tick] = ["check", "stop", "reset", "status", "solved"].map(part);
  const [area, progress] = [box.querySelector("textarea"), box.querySelector("progress")];
  const { assignment, function: name } = box.dataset;
  const say = (text) => status.textContent === text || status.replaceChildren(sentence(text));

  // The book's path keeps two courses on one host apart. The 1 is the version of the record.
  const slot = `likeliest-practice-1:${BOOK.pathname}:${assignment}:${name}`;
  const blank = { code: area.defaultValue, solved: false };
  const current = () => ({ code: area.value, solved: !tick.hidden });
  const setCode = makeEditor(area, part("lines"), run);
  let discarded, running;

  function show({ code, solved }) {
    setCode(code);
    tick.hidden = !solved;
  }

  function stored() {
    try {
      return { ...blank, ...JSON.parse(localStorage.getItem(slot)) };
    } catch {
      return blank;
    }
  }

  function save() {
    try {
      if (area.value === blank.code && tick.hidden) localStorage.removeItem(slot);
      else localStorage.setItem(slot, JSON.stringify(current()));
    } catch {
      part("unsaved").hidden = false;
    }
  }

  function offerUndo(draft) {
    discarded = draft;
    reset.textContent = draft ? "Undo" : "Start again";
  }

  function setRunning(controller) {
    running = controller;
    if (document.activeElement === stop) check.focus();
    check.ariaDisabled = String(Boolean(running)); // `disabled` would lose the keyboard's place
    reset.disabled = Boolean(running);
    stop.hidden = !running;
    progress.hidden = true;
  }

  async function run() {
    if (location.protocol === "file:") return say(OPENED_AS_FILE);
    if (running) return;
    setRunning(new AbortController());
    status.style.minHeight = `${status.offsetHeight}px`; // so that the page below does not jump
    say("Checking…");
    const report = await checkInPython(
      { assignment, name, code: area.value },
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
    status.replaceChildren(...drawReport(report));
    if (isSolved(report)) {
      tick.hidden = false;
      save();
    }
  }

  check.addEventListener("click", run);
  stop.addEventListener("click", () => running?.abort());
  reset.addEventListener("click", () => {
    const next = discarded ?? blank;
    offerUndo(discarded || area.value === blank.code ? undefined : current());
    show(next);
    save();
    status.replaceChildren();
  });
  area.addEventListener("input", () => {
    offerUndo(undefined);
    save();
    if (status.querySelector(".practice-headline.practice-passed")) status.replaceChildren();
  });
  addEventListener("storage", (event) => event.key === slot && show(stored())); // from another tab

  show(stored());
  check.disabled = reset.disabled = false;
  if (location.protocol === "file:") say(OPENED_AS_FILE);
}

document.querySelectorAll(".practice-box").forEach(makeBox);
