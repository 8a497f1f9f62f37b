// Starts a deck. The rows of a formula exist only once MathJax has typeset it, so this waits.

// A row that has nothing left of the alignment, and starts with no relation, carries on the last.
function isContinuation(row) {
  const [left, right] = [...row.children].map((cell) => cell.textContent.trim());
  return /^[+×⋅]/.test(left) || (!left && !/^[=≈≡≤≥<>∝∼⟹⟺→⟶]/.test(right));
}

/** The parts of a block, in the groups that appear together. Half an equation would be false. */
function lines(block) {
  let parts = block.querySelector("mjx-itable, ul, ol, tbody");
  let meaning = block.querySelector("mjx-assistive-mml mtable"); // the same rows, as MathML
  // Sphinx wraps a formula of several lines in a table of one row.
  if (parts?.children.length === 1 && parts.querySelector("mjx-itable")) {
    [parts, meaning] = [parts.querySelector("mjx-itable"), meaning.querySelector("mtable")];
  }
  if (!parts) return [[block]];
  const groups = [];
  [...parts.children].forEach((part, index) => {
    if (index && part.matches("mjx-mtr") && isContinuation(meaning.children[index])) groups.at(-1).push(part);
    else groups.push([part]);
  });
  return groups;
}

function numberSteps(slide) {
  const blocks = [...slide.querySelectorAll(".block")];
  blocks.sort((a, b) => a.dataset.order - b.dataset.order);
  let step = -1;
  for (const block of blocks) {
    const { reveal } = block.dataset;
    for (const group of reveal === "steps" ? lines(block) : [[block]]) {
      if (reveal !== "show") step += 1;
      if (step < 0) continue;
      for (const part of group) {
        part.classList.add("fragment");
        part.dataset.fragmentIndex = step;
      }
    }
  }
}

// Fonts differ between machines, so a slide that is a little too full sets its text smaller.
function fit(slide) {
  const body = slide.querySelector(".body");
  const spills = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;
  const tooFull = () => [body, ...body.querySelectorAll(".pictures, pre")].some(spills);
  for (let percent = 95; body && percent >= 70 && tooFull(); percent -= 5) {
    slide.style.setProperty("--fit", percent / 100);
  }
}

// A figure's own controls keep their arrow keys and their swipes.
const CONTROLS = "input, select, textarea, figure [tabindex]";

// The keys of a presenter's clicker always belong to the deck, and take the focus back.
addEventListener(
  "keydown",
  (event) => {
    if (!event.key.startsWith("Page") || !event.target.closest?.(CONTROLS)) return;
    event.preventDefault();
    event.stopPropagation();
    event.target.blur();
    Reveal[event.key === "PageDown" ? "next" : "prev"]();
  },
  true,
);

addEventListener("load", async () => {
  await MathJax.startup.promise;
  await document.fonts.ready;
  for (const slide of document.querySelectorAll(".slides > section")) {
    fit(slide); // first, since a step changes its size gradually, and would be measured too soon
    numberSteps(slide);
  }
  document.querySelectorAll(CONTROLS).forEach((control) => (control.dataset.preventSwipe = ""));
  await Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0.02,
    center: false,
    display: "flex",
    hash: true,
    slideNumber: "c/t",
    transition: "none",
    controlsTutorial: false,
    scrollActivationWidth: null,
    keyboardCondition: (event) => !event.target.closest?.(CONTROLS),
  });
  Reveal.on("slidechanged", () => document.activeElement.blur());
});
