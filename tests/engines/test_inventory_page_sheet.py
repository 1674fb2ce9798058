"""What a table's sheet shows: its figures, its chart and its History, in Chromium."""

import re
from collections import Counter
from types import SimpleNamespace

import pytest

from support.busy_lake import DAY, DBT, FLINK, HOUR, MINUTE
from support.inventory_page import (
    PHONE,
    WORST_CONTRAST,
    bar_at,
    browser_fixture,  # noqa: F401
    column,
    figures,
    is_in_view,
    press,
    utc,
    visit_fixture,  # noqa: F401
    write_page,
)

# A commit every 5 minutes for 6 days, but for 10 hours that ended 4 days ago.
STREAM = [age for age in range(5 * MINUTE, 6 * DAY, 5 * MINUTE) if not 4 * DAY < age < 4 * DAY + 10 * HOUR]
LONG_NAME = "finance." + "quarterly_" * 12
# The counts that are cut off, broken over lines, or outside their cell or the window.
BROKEN_COUNTS = """(cells) => cells.filter((cell) => {
  const text = document.createRange();
  text.selectNodeContents(cell);
  const [lines, box] = [text.getClientRects(), cell.getBoundingClientRect()];
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, document.documentElement.clientWidth)];
  return lines.length !== 1 || lines[0].left < left || lines[0].right > right;
}).map((cell) => cell.textContent)"""


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The page's `file`, and the time `now` from which the commits' ages count."""
    lake = SimpleNamespace()

    def fill(busy):
        lake.now = busy.now
        busy.add("events.clicks", STREAM, 2_400_000, FLINK)
        busy.add("sales.big", [HOUR, 2 * HOUR], 92_626_026, DBT, "overwrite")
        busy.add("sales.vast", [HOUR, 2 * HOUR], 10**15, {"engine-name": "long_" * 20}, "overwrite")
        busy.add("sales.silent", [3 * DAY + n * HOUR for n in range(1, 6)])
        busy.add("sales.compacted", [5 * DAY + HOUR, 6 * DAY], compactions=[2 * HOUR])
        busy.add("sales.paused", [n * HOUR for n in (1, 10, 11, 12, 13)])
        busy.add(LONG_NAME, STREAM[:100])

    lake.file = write_page(tmp_path_factory.mktemp("lake"), fill, "--fail-if-stale", "24h", code=4)
    return lake


def day_of(seconds):
    return utc(seconds, "%a %-d %b %Y")


def place_in_history(page):
    """The day and the time of the commit that has the focus, which must be in view below its day's heading."""
    row, day = page.locator("tr:focus"), page.locator("tbody:has(:focus) th b")
    assert is_in_view(row.locator(".time"))
    assert is_in_view(day)
    return day.text_content(), row.locator(".time").text_content()


def newest_in_bar(lake, age):
    times = [lake.now - other for other in STREAM]
    newest = max(time for time in times if time // (2 * HOUR) == (lake.now - age) // (2 * HOUR))
    return day_of(newest), utc(newest, "%H:%M:%S")


@pytest.mark.parametrize(("table", "count"), [("big", "92,626,026"), ("vast", "1,000,000,000,000,000")])
def test_every_count_is_whole_and_in_the_window_at_any_width(visit, lake, table, count):
    page = visit(lake.file, f"#table=sales.{table}", **PHONE)
    counts = page.locator("dialog td").filter(has_text=count)
    assert counts.all_text_contents() == [f"+{count}", f"−{count}", count, f"+{count}", count]
    for width in (390, 320, 600, 760, 900, 1280):
        page.set_viewport_size({"width": width, "height": 844})
        page.evaluate("new Promise(requestAnimationFrame)")
        assert (width, counts.evaluate_all(BROKEN_COUNTS)) == (width, [])
        assert page.locator("dialog").evaluate("(dialog) => dialog.scrollWidth - dialog.clientWidth") == 0


def test_a_desktop_has_one_line_for_a_commit_of_billions_of_rows(visit, tmp_path):
    file = write_page(tmp_path, lambda busy: busy.add("a.b", [HOUR, 2 * HOUR], 5 * 10**9, DBT, "overwrite"))
    cells = visit(file, "#table=a.b").locator("tr.commit").first.locator("td").all()
    assert (len(cells), len({cell.bounding_box()["y"] for cell in cells})) == (8, 1)


def test_history_says_at_its_top_how_far_back_it_is_in_full(visit, lake):
    page = visit(lake.file, "#table=events.clicks")
    note = page.get_by_text("The newest 500")
    assert is_in_view(note)
    oldest = utc(lake.now - STREAM[499])
    assert f"of {len(STREAM):,} commits are here in full, back to {oldest} UTC." in note.text_content()
    assert "The newest" not in visit(lake.file, "#table=sales.big").text_content("dialog")


def test_history_has_every_day_and_older_days_unfold_to_their_times(visit, lake):
    page = visit(lake.file, "#table=events.clicks")
    days = Counter(day_of(lake.now - age) for age in STREAM)
    headings = [re.match(r"(.* \d{4}) (\d+) commit", text) for text in page.locator("tr.day").all_text_contents()]
    assert [(heading[1], int(heading[2])) for heading in headings] == list(days.items())

    outage = page.locator("tbody").filter(has_text="gap of 10 h")
    day = day_of(lake.now - 4 * DAY)
    assert (outage.locator("th b").text_content(), outage.locator(".commit").count()) == (day, 0)
    outage.get_by_role("button", expanded=False).press("Enter")
    assert outage.locator(".commit").count() == days[day]
    cells = outage.locator(".commit:has(.badge) td").all_text_contents()
    assert cells == [utc(lake.now - 4 * DAY, "%H:%M:%S"), "long gap: 10 h"]
    outage.get_by_role("button", expanded=True).click()
    assert outage.locator(".commit").count() == 0


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("table", ["events.clicks", LONG_NAME], ids=["short", "long"])
def test_the_name_close_and_the_headings_stay_in_view(visit, lake, table, device):
    page = visit(lake.file, f"#table={table}", **device)
    page.locator("dialog tbody tr").nth(80).evaluate("(row) => row.scrollIntoView()")
    assert not is_in_view(page.locator("dialog .verdict"))
    parts = [page.locator("#details-name"), page.locator("#details-close"), *page.locator("thead th").all()]
    assert [part.text_content() for part in parts if not is_in_view(part)] == []
    assert len(parts) == 10


@pytest.mark.parametrize("age", [DAY, 5 * DAY], ids=["in full", "only times"])
def test_a_click_on_a_bar_goes_to_its_commits(visit, lake, age):
    page = visit(lake.file, "#table=events.clicks")
    page.mouse.click(*bar_at(page, "dialog", lake.now - age))
    assert place_in_history(page) == newest_in_bar(lake, age)
    assert page.locator("tr.marked").count() == 24


def test_an_empty_bar_goes_to_the_commit_that_ended_the_gap(visit, lake):
    page = visit(lake.file, "#table=events.clicks")
    page.mouse.click(*bar_at(page, "dialog", lake.now - 4 * DAY - 5 * HOUR))
    assert place_in_history(page) == (day_of(lake.now - 4 * DAY), utc(lake.now - 4 * DAY, "%H:%M:%S"))
    assert page.locator("tr.marked .gap").all_text_contents() == ["long gap: 10 h"]


def test_enter_on_a_bar_goes_to_its_commits(visit, lake):
    page = visit(lake.file, "#table=events.clicks")
    press(page, *["Tab"] * 5, "Home", "Enter")
    oldest = lake.now - STREAM[-1]
    assert place_in_history(page) == (day_of(oldest), utc(oldest, "%H:%M:%S"))


def test_a_bar_of_the_overview_lists_the_tables_that_committed_then(visit, lake):
    page = visit(lake.file)
    age = 5 * DAY + HOUR
    page.mouse.click(*bar_at(page, "#activity", lake.now - age))
    assert (column(page, "name"), figures(page, "#totals")["Tables"]) == (["sales.compacted", "events.clicks"], "2")
    page.get_by_role("row").filter(has_text="clicks").click()
    assert place_in_history(page) == newest_in_bar(lake, age)
    press(page, "Escape")
    page.get_by_role("button", name=f"Committed {utc(lake.now - age, '%-d %b')}").click()
    assert len(column(page, "name")) == 7


def test_a_tapped_bar_is_read_out_and_offers_its_commits(visit, lake):
    page = visit(lake.file, "#table=events.clicks", **PHONE)
    point = bar_at(page, "dialog", lake.now - DAY)
    page.touchscreen.tap(*point)
    start = (lake.now - DAY) // (2 * HOUR) * 2 * HOUR
    readout = page.locator("dialog .readout")
    assert readout.text_content() == f"{utc(start, '%-d %b, %H:%M')} to {utc(start + 2 * HOUR, '%H:%M')}: 24 commits"
    assert (is_in_view(readout), bar_at(page, "dialog", lake.now - DAY)) == (True, point)
    page.get_by_role("button", name="Show in History").tap()
    assert place_in_history(page) == newest_in_bar(lake, DAY)


def test_a_phone_shows_the_mark_of_a_long_gap(visit, lake):
    page = visit(lake.file, "#table=sales.paused", **PHONE)
    assert page.locator("dialog td .badge", has_text="9 h").is_visible()


def test_the_last_data_and_the_last_commit_are_shown_with_their_exact_times(visit, lake):
    page = visit(lake.file)
    row = page.get_by_role("row").filter(has_text="compacted")
    cells = [row.locator(f".{name}").text_content() for name in ("status", "last-data", "last-commit")]
    assert cells == ["Stale", "5 d ago", "2 h ago"]
    # The table has been stale for 4 days and an hour, which is 48.5 bars. The last bar reaches into the future.
    assert 48.4 < float(row.locator(".overdue").get_attribute("width")) < 49.6
    row.click()
    assert page.text_content("dialog .verdict") == "Stale. Its rows last changed 5 d ago, and the limit is 1 d."
    facts = figures(page, "dialog")
    assert facts["Last data"] == f"5 d ago | {utc(lake.now - 5 * DAY - HOUR)} UTC"
    assert facts["Last commit"] == f"2 h ago | {utc(lake.now - 2 * HOUR)} UTC"


def test_a_rule_that_counts_any_commit_is_explained(visit, tmp_path):
    def fill(busy):
        busy.add("sales.idle", [5 * DAY], compactions=[2 * HOUR])
        busy.add("sales.dead", [5 * DAY], compactions=[3 * DAY])

    file = write_page(tmp_path, fill, freshness=[{"tables": "lake:*.*", "max-age": "1d", "any-commit": True}], code=4)
    verdict = visit(file, "#table=sales.idle").text_content("dialog .verdict")
    assert verdict == "Fresh. Any commit counts: the last was 2 h ago, and the limit is 1 d."
    verdict = visit(file, "#table=sales.dead").text_content("dialog .verdict")
    assert verdict == "Stale. Any commit counts: the last was 3 d ago, and the limit is 1 d."


def test_the_exact_time_of_the_last_commit_is_on_a_phones_screen(visit, lake):
    page = visit(lake.file, "#table=sales.big", **PHONE)
    assert is_in_view(page.locator("dialog div:has(> dt:text('Last commit'))").get_by_text(utc(lake.now - HOUR)))


def test_the_longest_gap_may_be_the_present_one(visit, lake):
    assert figures(visit(lake.file, "#table=sales.silent"), "dialog")["Longest gap"] == "3 d | still going on"
    ended = utc(lake.now - 4 * DAY, "%-d %b, %H:%M")
    assert figures(visit(lake.file, "#table=events.clicks"), "dialog")["Longest gap"] == f"10 h | ended {ended}"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_marked_commits_are_legible(visit, lake, scheme):
    page = visit(lake.file, color_scheme=scheme)
    page.mouse.click(*bar_at(page, "#activity", lake.now - HOUR))
    page.get_by_role("row").filter(has_text="big").click()
    assert page.locator("tr.marked").count() > 0
    assert page.evaluate(WORST_CONTRAST) >= 4.5


def test_a_renamed_table_is_listed_once_and_its_sheet_has_its_former_name(visit, tmp_path):
    write_page(tmp_path, lambda busy: busy.add("sales.old", [HOUR]), "--into", "lake:ops")
    rename = "UPDATE iceberg_tables SET table_name = 'new' WHERE table_name = 'old'"
    page = visit(write_page(tmp_path, lambda busy: busy.lake.sql(rename), "--into", "lake:ops"), "#table=sales.new")
    assert column(page, "name") == ["sales.new"]
    assert "It was renamed from lake:sales.old." in page.text_content("#details .verdict")
