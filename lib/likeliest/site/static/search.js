// The search page. Each record of the index is one section of the book: see search.py.
{
  const MOST_RESULTS = 20;
  const index = new URL("../pagefind/pagefind.js", document.currentScript.src);
  const field = document.querySelector(".bd-search-container input");
  const [status, list] = document.querySelector("#search-results").children;

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function entry({ meta, excerpt }) {
    const item = element("li");
    item.append(
      element("a", { href: meta.address, textContent: meta.title }),
      element("small", { textContent: meta.page }),
      element("p", { innerHTML: excerpt }), // Pagefind has escaped the text
    );
    return item;
  }

  async function search() {
    const query = field.value;
    history.replaceState(null, "", `?${new URLSearchParams({ q: query })}`);
    const pagefind = await import(index);
    const { results } = await pagefind.search(query);
    const sections = await Promise.all(results.slice(0, MOST_RESULTS).map((result) => result.data()));
    if (query !== field.value) return;
    list.replaceChildren(...sections.map(entry));
    const count = results.length > MOST_RESULTS ? `The best ${MOST_RESULTS} of ${results.length}` : results.length || "No";
    status.textContent = query.trim() && `${count} matching section${results.length === 1 ? "" : "s"}.`;
  }

  function explain() {
    status.textContent =
      location.protocol === "file:"
        ? "A browser will not search a book that is opened as a file. Run “likeliest book --serve”."
        : "The index did not arrive. Make sure that you are online, and reload the page.";
  }

  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.focus();
  field.addEventListener("input", () => search().catch(explain));
  search().catch(explain);
}
