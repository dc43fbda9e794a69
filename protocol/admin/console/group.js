// One group: its lag on each topic, and what holds it back.
import { ask, get, groupQuery } from "./api.js";
import { bars, line } from "./charts.js";
import { fill, html } from "./dom.js";
import { duration, largest, number, printable } from "./format.js";
import { lagHistory, stateBadge } from "./groups.js";
import { live } from "./live.js";
import { card, columns, faint, field, figures, form, link, notice, stack, table, time, title } from "./parts.js";

export function groupPage(name) {
  const state = live(async () => {
    const [group, handoffs] = await Promise.all([get(`group${groupQuery(name)}`), get("handoffs")]);
    return [
      (handoffs ?? []).filter((handoff) => handoff.group === name).map(handoffCard),
      (group.topics ?? []).map((reading) => readingCards(group, reading)),
      card(["Members ", stateBadge(group)], table(["Client", "Host", "Member id"], group.members ?? [],
        (member) => [member.client_id, member.host, member.id].map(printable), "No consumer is running.")),
    ];
  });
  return [title(name), explainCard(name), state];
}

function explainCard(name) {
  const outcome = stack();
  const seconds = field("Seconds to watch", html("input", { name: "seconds", type: "number", required: true, min: 1, max: 600, value: 10 }));
  return card("What holds it back?", form("explain", seconds, "Explain", outcome, async (values) => {
    fill(outcome, faint("Watching the group…"));
    const { topics } = await ask("POST", `group/explain${groupQuery(name)}`, { watch_ms: 1000 * values.seconds });
    return topics?.length ? topics.map(explanation) : faint("The group reads no topic.");
  }), outcome);
}

const withCode = (text) => printable(text).split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

const explanation = (topic) => [
  html("p", {}, link("topic", topic.topic),
    `: ${topic.behind ? "behind" : "not behind"}. Each second, ${number(topic.produce_rate)} records come in and ${number(topic.commit_rate)} are committed.`),
  (topic.findings ?? []).map((finding) => notice([html("strong", {}, withCode(finding.what)), " ", withCode(finding.remedy)], "warm")),
];

const handoffCard = (handoff) => card("Waiting at a handoff",
  notice(["Since ", time(handoff.since), ", records of ", link("topic", handoff.topic),
    ` from generation ${handoff.generation} wait until the group has committed up to the cut on these partitions.`], "warm"),
  table(["#Partition", "#Committed", "#Cut"], handoff.behind ?? [],
    ({ partition, position, cut }) => [partition, position < 0 ? "nothing" : number(position), number(cut)], "None is left."));

function readingCards(group, reading) {
  const partitions = reading.partitions ?? [];
  const lags = Array(largest(partitions.map(({ partition }) => partition)) + 1).fill(0);
  for (const { partition, lag } of partitions) lags[partition] = Math.max(lag, 0);
  return [
    figures({
      Topic: link("topic", reading.topic),
      "Lag in records": number(reading.lag_records),
      "Behind by": duration(reading.lag_seconds),
      "Fetched, not committed": number(reading.uncommitted_records),
      Consumers: number(reading.consumers),
    }),
    columns(card("Lag", line(lagHistory(group, reading), "records")), card("Lag by partition", bars(lags, "records"))),
  ];
}
