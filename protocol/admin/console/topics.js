// The list of topics.
import { get, getIfThere, topicPath } from "./api.js";
import { skew, smallBars, smallLine } from "./charts.js";
import { html } from "./dom.js";
import { number, size, sum } from "./format.js";
import { live, traffic } from "./live.js";
import { badge, card, faint, figures, link, table, title } from "./parts.js";

// Each topic that is shown costs a request at every refresh.
const mostShown = 25;

export function topicsPage() {
  const filter = html("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", oninput: () => list.refresh() });
  const list = live(async () => {
    const all = await get("topics"), matching = all.filter((topic) => topic.name.includes(filter.value));
    const described = await Promise.all(matching.slice(0, mostShown).map(async (summary) => {
      const topic = await getIfThere(topicPath(summary.name));
      return topic ? [{ ...summary, ...traffic(topic) }] : [];
    }));
    return [
      figures({
        Topics: number(all.length),
        Partitions: number(sum(all.map((topic) => topic.partitions))),
        Stored: size(sum(all.map((topic) => topic.bytes))),
      }),
      card("",
        table(["Topic", "Partitioner", "#Partitions", "#Stored", "#Records/s", "", "#Skew", "By partition"], described.flat(), row,
          all.length > 0 ? "No topic has that in its name." : "There are no topics. Make one with: weir topic create NAME"),
        matching.length > mostShown && faint(`These are the first ${mostShown} of ${number(matching.length)}. Filter by name to see the others.`)),
    ];
  });
  return [title("Topics", filter), list];
}

const row = (topic) => [
  link("topic", topic.name),
  [
    topic.partitioner ? badge(topic.partitioner) : badge("producers choose", "plain"),
    topic.changing && badge("changing", "warm"),
    topic.failed_change && badge("a change failed", "bad"),
  ],
  number(topic.partitions), size(topic.bytes), number(topic.rate), smallLine(topic.rates), skew(topic.shares), smallBars(topic.shares),
];
