// A formula that is wider than the page scrolls by itself, and the keyboard can reach it.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  const mark = () => {
    const formulas = [...article.querySelectorAll(".math > mjx-container")];
    const wide = formulas.map((formula) => {
      const room = formula.parentElement.closest("div, p, li, dd").clientWidth;
      return room > 0 && formula.firstElementChild.offsetWidth > room;
    });
    formulas.forEach((formula, index) => {
      formula.classList.toggle("wide", wide[index]);
      if (wide[index] || formula.scrollWidth > formula.clientWidth + 1) formula.tabIndex = 0;
      else formula.removeAttribute("tabindex");
    });
    for (const code of article.querySelectorAll("pre")) {
      if (code.scrollWidth > code.clientWidth) code.tabIndex = 0;
    }
  };
  new ResizeObserver(() => requestAnimationFrame(mark)).observe(article);
});
