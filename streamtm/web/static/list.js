// The ranked topics. Only the rows in sight exist, so their number does not matter.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 3;
const rows = new Map(); // by topic, so that a row glides to its new rank

function trendOf({ share, trend }) {
  if (!share) return html("span", { class: "trend" }, "quiet");
  if (trend >= 1.25) return html("span", { class: "trend rising" }, `▲ ${brief(trend)}×`);
  return html("span", { class: "trend" }, trend > 0.8 ? "steady" : `▼ ${percent(1 - trend)}`);
}

function badgeOf(view, topic) {
  const news = view.newsOf(topic);
  return news && html("span", { class: `badge ${news}` }, news === "born" ? "new" : news);
}

const cellsOf = (view, topic) => [
  html("i", { class: "dot" }),
  html("div", {},
    html("div", { class: "title" }, userText("span", nameOf(topic), { class: "label" }), badgeOf(view, topic.topic)),
    userText("small", topic.words.map(({ word }) => word).join(" · "))),
  sparkline(view, topic.topic),
  html("span", { class: "size" }, (topic.size < 10_000 ? whole : brief)(topic.size)),
  trendOf(topic),
];

function drawList(view, ranked, chosen) {
  const list = byId("list");
  byId("rows").style.height = `${ranked.length * ROW_HEIGHT}px`;
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const inSight = ranked.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  for (const [id, row] of rows) {
    if (!inSight.some((topic) => topic.topic === id)) {
      row.remove();
      rows.delete(id);
    }
  }
  inSight.forEach((topic, at) => {
    const id = topic.topic;
    if (!rows.has(id)) rows.set(id, html("div", { id: `row-${id}`, class: "row", role: "option", "data-topic": id }));
    const place = { "aria-selected": id === chosen, "aria-posinset": first + at + 1, "aria-setsize": ranked.length };
    const row = filled(rows.get(id), place, []);
    row.style.setProperty("--tint", colours.get(id) ?? "");
    row.style.transform = `translateY(${(first + at) * ROW_HEIGHT}px)`;
    if (row.drawnFor !== view.xs) update(row, cellsOf(view, topic));
    row.drawnFor = view.xs; // made anew for each view and each range
    if (!row.isConnected) byId("rows").append(row);
  });
  list.setAttribute("aria-activedescendant", rows.get(chosen)?.id ?? "");

  const { topics, topics_left_out: leftOut } = view.snapshot;
  byId("count").textContent = (ranked.length < topics.length ? `${whole(ranked.length)} of ` : "") + whole(topics.length);
  byId("list-note").textContent =
    !topics.length ? "No topics yet."
    : !ranked.length ? "No topic matches."
    : leftOut ? `${whole(leftOut)} smaller ${leftOut > 1 ? "topics are" : "topic is"} not listed.` : "";
}

function scrollToRank(rank) {
  const list = byId("list");
  list.scrollTop = Math.min(rank * ROW_HEIGHT, Math.max(list.scrollTop, (rank + 1) * ROW_HEIGHT - list.clientHeight));
}
