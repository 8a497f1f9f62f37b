// What every page of the book needs, whatever look the course gives it.

/** An inline formula cannot break, so one that is wider than its line gets a line of its own. */
function liftWideFormulas(article) {
  const formulas = [...article.querySelectorAll("span.math > mjx-container")];
  const isWide = formulas.map((formula) => {
    const line = formula.parentElement.closest("p, li, dd, div");
    const punctuation = formula.closest(".unbroken") ? parseFloat(getComputedStyle(line).fontSize) : 0;
    return line.clientWidth > 0 && formula.firstElementChild.offsetWidth + punctuation > line.clientWidth;
  });
  formulas.forEach((formula, index) => formula.toggleAttribute("data-lifted", isWide[index]));
}

/** Says on which sides a box has more to show, and lets the keyboard reach it. */
function markScrollers(boxes) {
  const sides = boxes.map(({ scrollLeft, scrollWidth, clientWidth }) =>
    [scrollLeft > 2 && "left", scrollWidth - clientWidth - scrollLeft > 2 && "right"].filter(Boolean).join(" "),
  );
  const scrolls = boxes.map((box) => box.scrollWidth > box.clientWidth);
  boxes.forEach((box, index) => {
    if (sides[index]) box.dataset.more = sides[index];
    else delete box.dataset.more;
    if (scrolls[index]) box.tabIndex = 0;
  });
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  const SCROLLERS = "div.math > mjx-container, [data-lifted], pre, .pst-scrollable-table-container";
  const measure = () => {
    liftWideFormulas(article);
    markScrollers([...article.querySelectorAll(`${SCROLLERS}, [data-more]`)]);
  };
  new ResizeObserver(() => requestAnimationFrame(measure)).observe(article);
  article.addEventListener("scroll", ({ target }) => target.matches(SCROLLERS) && markScrollers([target]), true);
});

// On a phone the contents are a drawer, which the theme leaves open over the chosen section.
addEventListener("click", ({ target }) => target.closest?.("a[href]")?.closest("dialog")?.close());
