"""Finding one's way: the front door, search and the phone menu."""

from playwright.sync_api import expect

from tests.site.helpers import visit

expect.set_options(timeout=30_000)


def test_the_root_leads_to_the_front_page(page, site_url):
    page.goto(site_url)
    page.wait_for_url(f"{site_url}book/index.html")


def test_search_finds_a_lecture(page, site_url):
    _, faults = visit(page, f"{site_url}book/index.html", site_url)
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("imputation\n")
    page.locator("#search-results a[href*='07-imputation']").first.click()
    expect(page.locator("article h1")).to_contain_text("Imputation")
    assert faults == []


def test_the_phone_menu_opens_and_leads_to_a_lecture(page, site_url):
    page.set_viewport_size({"width": 375, "height": 700})
    visit(page, f"{site_url}book/index.html", site_url)
    link = page.locator(".bd-links a[href*='07-imputation']")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Imputation")
