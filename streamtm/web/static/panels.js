// The header, the chosen topic, the watchlist and the events.

const KINDS = { all: null, bursts: ["burst", "drift"], new: ["born"] };
const EVENTS_SHOWN = 200;

function drawHeader({ source, snapshot }) {
  document.title = `streamtm · ${source}`;
  byId("source").textContent = source;
  update(byId("totals"), figures([
    ["posts", whole(snapshot.posts)],
    ["a minute", snapshot.rate && brief(snapshot.rate)],
    ["in the window", whole(snapshot.window)],
    ["model", snapshot.model],
    ["newest post", snapshot.time && inFull(Date.parse(snapshot.time))],
  ]));
}

function drawStatus(words) {
  if (byId("status").textContent === words) return;
  byId("status").textContent = words;
  byId("status").className = words === "live" ? "live" : words.startsWith("no ") ? "lost" : "";
}

function drawDetail(view, id) {
  const [topic, newest] = [view.topics.get(id), view.snapshot.time];
  byId("detail").style.setProperty("--tint", colours.get(id) ?? "");
  const heading = id && html("div", { class: "title" },
    html("i", { class: "dot" }), userText("h2", view.labelOf(id)), badgeOf(view, id), userText("small", `topic ${id}`));
  drawCourse(view, id);
  if (!topic) {
    const why = id ? "This topic has faded, or is too small to be listed." : "A topic's words and posts will be here.";
    update(byId("about"), heading, html("small", {}, why));
    return ["words", "examples"].forEach((part) => update(byId(part)));
  }
  const theme = view.snapshot.themes?.find((one) => one.theme === topic.theme);
  update(
    byId("about"),
    heading,
    html("dl", { class: "figures" }, figures([
      ["posts", whole(topic.size)],
      ["share now", percent(topic.share)],
      ["a minute", topic.rate && brief(topic.rate)],
      ["first seen", when(topic.first_seen, newest)],
      ["last seen", when(topic.last_seen, newest)],
    ])),
    theme && userText("small", `Theme ${theme.theme}: ${theme.words.slice(0, 6).map(({ word }) => word).join(" · ")}`),
  );
  const heaviest = Math.max(...topic.words.map(({ weight }) => weight)) || 1;
  const chips = topic.words.map(({ word, weight }) => {
    const chip = userText("button", word, { class: "chip", "data-search": word });
    chip.style.setProperty("--strength", `${Math.round(10 + (40 * weight) / heaviest)}%`);
    return chip;
  });
  update(byId("words"), html("h3", {}, "Words"), html("div", { class: "chips" }, chips));
  update(
    byId("examples"),
    topic.examples.length > 0 && html("h3", {}, "Typical posts"),
    topic.examples.map(({ text, time }) => html("blockquote", {}, userText("p", text), html("time", {}, when(time, newest)))),
  );
}

function drawWatchlist(view) {
  const keywords = view.snapshot.watchlist ?? [];
  byId("watchlist").hidden = !keywords.length;
  const holder = ({ topic, weight }) =>
    userText("button", view.labelOf(topic), {
      class: "chip", title: `${percent(weight)} of its posts`, tint: colours.get(topic), "data-topic": topic,
    });
  update(byId("keywords"), keywords.map(({ keyword, posts, topics }) =>
    html("li", {},
      userText("button", keyword, { "data-search": keyword }),
      html("small", { title: "posts in the window" }, brief(posts)),
      html("div", { class: "chips" }, topics.slice(0, 3).map(holder))),
  ));
}

function remarkOn(view, event) {
  if (event.ratio) return `${brief(event.ratio)}× its usual share`;
  if (event.into) return `into ${event.other ?? view.labelOf(event.into)}`;
  if (event.split_from) return `out of ${event.other ?? view.labelOf(event.split_from)}`;
}

let eventItems = new Map(); // by all that they show, since a new event moves the others down

function drawEvents(view) {
  const events = view.events.filter((event) => KINDS[choices.kind]?.includes(event.type) ?? true);
  const earlier = eventItems;
  eventItems = new Map();
  for (const event of events.slice(0, EVENTS_SHOWN)) {
    const label = event.topic ? event.label || view.labelOf(event.topic) : "The stream has changed";
    const [remark, time] = [remarkOn(view, event), when(event.time, view.snapshot.time)];
    const key = JSON.stringify([event.number, event.type, event.topic, label, remark, time]);
    eventItems.set(key, earlier.get(key) ?? html("li", { value: event.number },
      html("button", { "data-topic": event.topic ?? "" },
        html("span", { class: `badge ${event.type}` }, event.type),
        html("span", {}, userText("span", label), remark && userText("small", remark)),
        html("time", {}, time))));
  }
  update(byId("events"), events.length ? [...eventItems.values()] : html("li", { class: "note" }, "Nothing has happened yet."));
}
