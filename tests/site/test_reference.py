"""The library's reference, whose entries carry their code."""

from likeliest.site.build import build
from tests.site.helpers import COURSE, soup

PAGE = "book/reference"


def test_each_method_shows_its_formula_its_code_and_its_helper(site, tmp_path):
    if not (site / f"{PAGE}.html").is_file():  # `--pages` left it out
        site = build(COURSE, tmp_path, [PAGE])
    entries = {dl.dt["id"]: dl for dl in soup(site / f"{PAGE}.html").select("dl.py.method")}
    for name, entry in entries.items():
        code = entry.select_one("details pre").get_text()
        assert f"def {name.rpartition('.')[2]}(" in code
        assert '"""' not in code
    impute = entries["likeliest.Gaussian.impute"]
    assert "def _fill(" in impute.get_text()
    assert impute.select(".math")
