// Starts a deck. The rows of a formula exist only once MathJax has typeset it, so this waits.

function lines(block) {
  let parts = block.querySelector("mjx-itable, ul, ol, tbody");
  // Sphinx wraps a formula of several lines in a table of one row.
  if (parts?.children.length === 1) parts = parts.querySelector("mjx-itable") ?? parts;
  return parts ? [...parts.children] : [block];
}

function numberSteps(slide) {
  const blocks = [...slide.querySelectorAll(".block")];
  blocks.sort((a, b) => a.dataset.order - b.dataset.order);
  let step = -1;
  for (const block of blocks) {
    const { reveal } = block.dataset;
    for (const part of reveal === "steps" ? lines(block) : [block]) {
      if (reveal !== "show") step += 1;
      if (step < 0) continue;
      part.classList.add("fragment");
      part.dataset.fragmentIndex = step;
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

addEventListener("load", async () => {
  await MathJax.startup.promise;
  await document.fonts.ready;
  for (const slide of document.querySelectorAll(".slides > section")) {
    numberSteps(slide);
    fit(slide);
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
    keyboardCondition: (event) => !event.target.closest?.(CONTROLS) || event.key.startsWith("Page"),
  });
});
