// Joins the parts: takes the reader's input, and asks the server for news.

const POLL_MS = 400;

let view = new View({ source: "", moments: [], courses: [], events: [] });
let ranked = [];
let chosen = null;

function drawChoice(id, name, options) {
  const group = byId(id);
  const focused = group.contains(document.activeElement);
  group.hidden = options.length < 2;
  update(group, options.map((option) =>
    html("button", { "aria-pressed": choices[name] === option, onclick: () => choose({ [name]: option }) }, option),
  ));
  if (focused) group.querySelector("[aria-pressed=true]").focus();
}

function drawTopics() {
  ranked = view.ranked();
  chosen = choices.topic ? view.current(choices.topic) : ranked[0]?.topic;
  drawChoice("orders", "order", Object.keys(ORDERS));
  drawList(view, ranked, chosen);
  drawDetail(view, chosen);
  for (const band of document.querySelectorAll(".band")) band.classList.toggle("chosen", band.dataset.topic === chosen);
}

function draw() {
  view.focus();
  drawChoice("measures", "measure", view.measures);
  drawChoice("ranges", "range", view.ranges);
  drawChoice("kinds", "kind", Object.keys(KINDS));
  drawHeader(view);
  drawOverview(view);
  drawWatchlist(view);
  drawEvents(view);
  drawTopics();
}

function choose(changes) {
  const reranks = "search" in changes || "order" in changes;
  if (reranks) {
    choices.topic = null;
    byId("list").scrollTop = 0;
  }
  Object.assign(choices, changes);
  if (byId("search").value !== choices.search) byId("search").value = choices.search;
  if (reranks || "topic" in changes) drawTopics();
  else draw();
}

// A mouse acts when it is pressed, since an update may replace what is under it before it is let go.
function act(event) {
  if (event.button || (event.type === "pointerdown") !== (event.pointerType === "mouse")) return;
  const { topic, search } = event.target.closest("[data-topic], [data-search]")?.dataset ?? {};
  if (topic) choose({ topic });
  else if (search) choose({ search });
}

document.addEventListener("pointerdown", act);
document.addEventListener("click", act);
addEventListener("resize", draw);
byId("search").oninput = (event) => choose({ search: event.target.value });
byId("list").onscroll = () => drawList(view, ranked, chosen);
byId("list").onkeydown = (event) => {
  const now = ranked.findIndex((topic) => topic.topic === chosen);
  const rank = { ArrowDown: now + 1, ArrowUp: now - 1, Home: 0, End: ranked.length - 1 }[event.key];
  if (!ranked[rank]) return;
  event.preventDefault();
  scrollToRank(rank);
  choose({ topic: ranked[rank].topic });
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").select();
};

async function poll(tag) {
  let news;
  try {
    const headers = tag ? { "If-None-Match": tag } : {};
    const response = await fetch("view.json", { headers, signal: AbortSignal.timeout(30_000) });
    if (response.status !== 304) [news, tag] = [await response.json(), response.headers.get("ETag")];
    drawStatus((news ?? view).status);
  } catch {
    if (view.status !== "ended") drawStatus("no connection");
  }
  setTimeout(poll, POLL_MS, tag);
  if (news) {
    view = new View(news);
    draw();
  }
}

const saved = JSON.parse(byId("saved-view").textContent);
if (saved) {
  view = new View(saved);
  drawStatus("report");
} else {
  poll();
}
draw();
