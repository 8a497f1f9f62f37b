"""Practice boxes: a reader writes one function of an assignment, and checks it in the page.

`task` reads the function from the released notebook, `box` is the directive, `runtime` fetches
Python for the browser, and `publish` puts it in the site. There, the scripts of `web/` hand the
reader's code to `answer`.
"""

from sphinx.application import Sphinx

from likeliest.site.practice.box import Practice
from likeliest.site.practice.publish import drop_boxes_without_runtime, equip_page, equip_site


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("practice", Practice)
    app.connect("env-updated", equip_site, priority=600)  # after the checks on privacy
    app.connect("doctree-resolved", drop_boxes_without_runtime)
    app.connect("html-page-context", equip_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
