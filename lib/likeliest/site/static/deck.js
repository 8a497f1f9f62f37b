// Starts a deck. The rows of a formula exist only once MathJax has typeset it, so this waits.

function lines(block) {
  const parts = block.querySelector("mjx-itable, ul, ol, tbody");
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

// A figure's own controls keep their arrow keys and their swipes.
const CONTROLS = "input, select, textarea, figure [tabindex]";

addEventListener("load", async () => {
  await MathJax.startup.promise;
  document.querySelectorAll(".slides > section").forEach(numberSteps);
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
