// One topic: its traffic, its generations, and the forms that change it.
import { get, getIfThere, topicPath } from "./api.js";
import { bars, line, skew } from "./charts.js";
import { html } from "./dom.js";
import { flushCard } from "./flush.js";
import { counted, number, printable, shortHash, size, sum } from "./format.js";
import { growCard } from "./grow.js";
import { live, traffic } from "./live.js";
import { address, badge, card, columns, figures, link, notice, table, time, title } from "./parts.js";

export async function topicPage(name) {
  const [topic, plugins] = await Promise.all([get(topicPath(name)), getIfThere("plugins")]);
  const policies = (kind) => (plugins ?? []).filter((plugin) => plugin.current && plugin.info.kind === kind);
  const state = live(() => drawState(name));
  return [
    title(name, html("a", { class: "button", href: address("records", name) }, "Browse records")),
    state,
    columns(growCard(topic, policies("partitioner"), state.refresh), flushCard(topic, policies("flush"), state.refresh)),
  ];
}

async function drawState(name) {
  const path = topicPath(name);
  const [topic, flush, handoffs] = await Promise.all([get(path), get(`${path}/flush`), get(`${path}/handoffs`)]);
  const { rates, rate, recent, shares } = traffic(topic);
  return [
    topic.change && notice(`A change is under way. It has read ${number(topic.change.read)} of ${counted(topic.change.total, "record")}.`),
    topic.failed_change && notice(`The last change failed: ${topic.failed_change}`, "bad"),
    topic.held_records > 0 && notice(`Held until their producers' earlier writes are in: ${counted(topic.held_records, "record")}.`, "warm"),
    (handoffs ?? []).map((held) => notice(["Group ", link("group", held.group), ` waits at the handoff to generation ${held.generation}.`], "warm")),
    figures({
      "Records a second": number(rate),
      Partitions: number(topic.partitions.length),
      "Busiest over mean": skew(shares),
      Stored: size(sum(topic.partitions.map((partition) => partition.bytes))),
      "Not yet synced": size(flush.unsynced_bytes),
    }),
    columns(card("Produce rate", line(rates, "records a second")), card("Partition skew", bars(shares, recent ? "recent records" : "stored records"))),
    card("Generations", table(["Generation", "Since", "Partitioner", "#Active partitions", "#Handoffs", "#Known keys"],
      topic.generations.toReversed(), generationRow)),
  ];
}

const generationRow = (generation, age) => [
  [`${generation.number} `, age === 0 && badge("current")],
  time(generation.since),
  [
    generation.plugin ? link("plugin", generation.plugin) : "producers choose", " ",
    html("code", {}, shortHash(generation.hash), Object.entries(generation.params ?? {}).map(([name, value]) => printable(` ${name}=${value}`))),
  ],
  number(generation.active), number(Object.keys(generation.handoffs ?? {}).length), number(generation.known_keys),
];
