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
  byId("status").className = { live: "live", "no broker": "lost", "no connection": "lost" }[words] ?? "";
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

function remarkOn(event) {
  if (event.ratio) return `${brief(event.ratio)}× its usual share`;
  if (event.into) return `into ${event.other ?? `topic ${event.into}`}`;
  if (event.split_from) return `out of ${event.other ?? `topic ${event.split_from}`}`;
}

function drawEvents(view) {
  const events = view.events.filter((event) => KINDS[choices.kind]?.includes(event.type) ?? true);
  const items = events.slice(0, EVENTS_SHOWN).map((event) =>
    html("li", {}, html("button", { "data-topic": event.topic ?? "" },
      html("span", { class: `badge ${event.type}` }, event.type),
      html("span", {},
        userText("span", event.topic ? nameOf(event) : "The stream has changed"),
        remarkOn(event) && userText("small", remarkOn(event))),
      html("time", {}, when(event.time, view.snapshot.time)))),
  );
  update(byId("events"), items.length ? items : html("li", { class: "note" }, "Nothing has happened yet."));
}
