"""The page of `health --html` in Chromium."""

import pytest

from support import Lakehand
from support.catalogs import Lake, configure
from support.inventory_page import (
    PHONE,
    WORST_CONTRAST,
    browser_fixture,  # noqa: F401
    column,
    figures,
    focused,
    press,
    visit_fixture,  # noqa: F401
)
from support.untidy_lake import leave_file, listing_a_file_twice, partitioned

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("health")
    lakehand, lake = Lakehand(folder, folder), Lake(folder, "lake")
    configure(lakehand, lake)
    leave_file(partitioned(lake, "sales.orders", **{HOSTILE: 6, "b": 2}), "orphan.parquet", 4)
    lake.create("sales.quotes")
    lake.create("sales.shared", appends=3, **{"gc.enabled": "false"})
    lake.create("sales.lost")
    next(lake.metadata_file("sales.lost").parent.glob("*-m0.avro")).unlink()
    listing_a_file_twice(lake, "sales.twice")
    lakehand("health", "lake:*.*", "--orphans", "--html", "page.html", code=3)
    lakehand("inventory", "lake:*.*", "--html", "inventory.html")
    return folder / "page.html"


def ranking(page, heading):
    rows = page.locator(".ranking").filter(has_text=heading).locator(".rank")
    return [(row.locator(".label").text_content(), row.locator(".number").text_content()) for row in rows.all()]


def test_the_overview_ranks_the_tables_and_follows_the_filter(visit, shop):
    page = visit(shop)
    assert page.text_content("#verdict") == "1 table cannot be read, and 1 table is damaged."
    assert page.text_content("#health .work").startswith("1 table needs maintenance, which would merge ")
    small = [("sales.orders", "8"), ("sales.shared", "3"), ("sales.twice", "3"), ("sales.quotes", "1")]
    assert ranking(page, "Where the small files are") == small
    assert ranking(page, "Where the bytes are")[0][0] == "sales.orders"
    assert "Orphans 1000 B" in page.locator("#health .legend li").all_text_contents()
    longest, shorter, *_ = (bar.bounding_box()["width"] for bar in page.locator(".ranking + * .use-small").all())
    assert shorter / longest == pytest.approx(3 / 8, abs=0.02)

    page.get_by_role("button", name="To maintain 1").click()
    assert (ranking(page, "Where the small files are"), column(page, "small")) == (small[:1], ["8"])


def test_the_list_says_what_each_table_needs_and_has_its_size(visit, shop):
    page = visit(shop)
    assert (page.title(), page.text_content("h1")) == ("Iceberg health of lake:*.*", "Iceberg health lake:*.*")
    assert column(page, "status") == ["Unreadable", "Damaged", "To maintain", "Refused", "OK"]
    assert page.get_by_role("button", name="Healthy 1").is_visible()
    # The damaged table's snapshot has no totals in its summary.
    assert column(page, "bytes")[1].endswith("B")


def test_a_bar_opens_its_table_by_keyboard_and_a_partition_stays_text(visit, shop):
    page = visit(shop)
    press(page, "Tab", "Tab", "Enter")
    assert page.text_content("dialog[open] h2") == "sales.orders"
    assert page.text_content(".upkeep code").startswith("lakehand maintain lake:sales.orders --only ")
    assert figures(page, ".upkeep")["Small files"] == "8 | under 384 MB"
    assert ranking(page, "Data files by size") == [("under 64 KB", "8")]
    assert ranking(page, "by partition") == [(f"note={HOSTILE}", "6"), ("note=b", "2")]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    press(page, "Escape")
    assert focused(page).startswith("sales.orders")


def test_a_sheet_says_what_stands_in_the_way(visit, shop):
    said = {"shared": "gc.enabled", "twice": "1 file listed twice", "lost": "-m0.avro", "quotes": "needs no"}
    for table, words in said.items():
        page = visit(shop, f"#table=sales.{table}")
        assert words in " ".join(page.locator("dialog .verdict").all_text_contents())
        assert page.locator(".upkeep code").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_legible_on_a_phone_and_does_not_scroll_sideways(visit, shop, scheme):
    page = visit(shop, color_scheme=scheme, **PHONE | {"viewport": {"width": 320, "height": 844}})
    page.locator("#health button").first.tap()
    assert page.is_visible(".upkeep")
    assert page.evaluate(WORST_CONTRAST) >= 4.5
    boxes = page.locator("html, dialog, .rank")
    assert boxes.evaluate_all("boxes => boxes.filter((box) => box.scrollWidth > box.clientWidth).length") == 0


def test_the_inventorys_own_page_has_none_of_it(visit, shop):
    page = visit(shop.with_name("inventory.html"), "#table=sales.orders")
    assert page.locator("#health, .upkeep, .row .small").count() == 0
    assert page.locator("#list-headings .rhythm").count() == 1
