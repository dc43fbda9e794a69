// Shows the page that the address names, as in #topic?name=orders.
import { fill } from "./dom.js";
import { notice } from "./parts.js";
import { groupPage } from "./group.js";
import { groupsPage } from "./groups.js";
import { pluginPage, pluginsPage } from "./plugins.js";
import { recordsPage } from "./records.js";
import { topicPage } from "./topic.js";
import { topicsPage } from "./topics.js";

const pages = new Map([
  ["#topics", { section: "#topics", draw: topicsPage }],
  ["#topic", { section: "#topics", draw: topicPage }],
  ["#records", { section: "#topics", draw: recordsPage }],
  ["#groups", { section: "#groups", draw: groupsPage }],
  ["#group", { section: "#groups", draw: groupPage }],
  ["#plugins", { section: "#plugins", draw: pluginsPage }],
  ["#plugin", { section: "#plugins", draw: pluginPage }],
]);

async function show() {
  const shown = location.hash, [path, query] = shown.split("?");
  const { section, draw } = pages.get(path) ?? pages.get("#topics");
  for (const link of document.querySelectorAll("nav a")) link.setAttribute("aria-current", link.hash === section);
  let content;
  try {
    content = await draw(new URLSearchParams(query).get("name") ?? "");
  } catch (error) {
    content = notice(error.message, "bad");
  }
  if (shown === location.hash) fill(document.querySelector("main"), content);
}

addEventListener("hashchange", show);
show();
