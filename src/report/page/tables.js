// The tables, from the data that src/report/page/inventory_page.cc writes.

const report = JSON.parse(byId("data").textContent);
const now = report.made_at;

// The most urgent first.
const STATUSES = {
  unreadable: { rank: 0, label: "Unreadable", tone: "bad" },
  unsupported: { rank: 1, label: "Unsupported", tone: "bad" },
  stale: { rank: 2, label: "Stale", tone: "warn" },
  dropped: { rank: 3, label: "Dropped", tone: "plain" },
  fresh: { rank: 4, label: "Fresh", tone: "good" },
  ok: { rank: 5, label: "OK", tone: "plain" },
  empty: { rank: 6, label: "Empty", tone: "plain" },
};
const STANDINGS = ["", "expired", "earlier table"];
const GAPS_FOR_RHYTHM = 101;

class Table {
  constructor(values, order) {
    const [space, name, state, limit, lastCommit, bytes, records, snapshots, current, error, gaps, commits] = values;
    Object.assign(this, { space, name, limit, lastCommit, bytes, records, snapshots, current, error, commits, order });
    this.fullName = `${space}.${name}`;
    this.age = lastCommit === null ? null : now - lastCommit;
    const ifReadable = current === null ? "empty" : limit === null ? "ok" : "fresh";
    this.status = STATUSES[state === "ok" ? ifReadable : state];

    // Of every commit, newest first.
    this.times = new Float64Array(gaps.length);
    for (let i = 0, time = now; i < gaps.length; i++) this.times[i] = time -= gaps[i];

    // The median of the recent gaps.
    const recent = Float64Array.from(gaps.slice(1, GAPS_FOR_RHYTHM + 1)).sort();
    this.rhythm = recent.length < 2 ? null : recent[recent.length >> 1];
  }

  get isStale() {
    return this.status === STATUSES.stale;
  }

  get isUnreadable() {
    return this.status.tone === "bad";
  }

  // When it passed its limit, or null.
  get overdueSince() {
    return this.isStale ? this.lastCommit + this.limit : null;
  }

  // The newest commits, newest first.
  history() {
    return this.commits.map(([id, operation, writer, added, deleted, total, standing], i) => ({
      id,
      time: this.times[i],
      gap: i + 1 < this.times.length ? this.times[i] - this.times[i + 1] : null,
      operation: report.words[operation],
      writer: report.words[writer],
      added,
      deleted,
      total,
      standing: STANDINGS[standing],
    }));
  }

  // Between two commits, the later of which came after `start`; null if there is no such pair.
  longestGapSince(start) {
    let longest = null;
    for (let i = 1; i < this.times.length && this.times[i - 1] >= start; i++) {
      longest = Math.max(longest ?? 0, this.times[i - 1] - this.times[i]);
    }
    return longest;
  }

  // `words` are in lower case.
  matches(words) {
    if (words.length === 0) return true;
    this.searchText ??= [this.fullName, ...new Set(this.commits.map(([, , writer]) => report.words[writer]))]
      .join("\n")
      .toLowerCase();
    return words.every((word) => this.searchText.includes(word));
  }
}

const allTables = report.tables.map((values, order) => new Table(values, order));

const badge = ({ tone, label }) => span(`badge ${tone}`, label);
const nameParts = (table) => [span("faint", `${table.space}.`), element("b", {}, table.name)];
