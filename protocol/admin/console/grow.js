// Grows a topic, but only as a plan has just shown.
import { ask, topicPath } from "./api.js";
import { bars } from "./charts.js";
import { fill, html } from "./dom.js";
import { counted, largest, number, size, sum } from "./format.js";
import { attempt, card, choice, faint, field, form, notice, stack } from "./parts.js";

const unchanged = "(as it is)";

export function growCard(topic, partitioners, changed) {
  const path = topicPath(topic.name), count = topic.partitions.length, outcome = stack();
  const fields = [
    field("Partitions", html("input", { name: "partitions", type: "number", required: true, min: count + 1, max: 2 ** 31 - 1, value: 2 * count })),
    field("Partitioner", choice("partitioner", [unchanged, ...partitioners.map((plugin) => plugin.name), "none"])),
  ];
  const preview = form("grow", fields, "Preview the plan", outcome, async ({ partitions, partitioner }) => {
    const proposal = { partitions: Number(partitions), set: partitioner === unchanged ? {} : { partitioner } };
    fill(outcome, faint("Reading the topic's keys…"));
    const plan = await ask("POST", `${path}/plan`, proposal);
    const grow = ({ target }) => attempt(target, outcome, async () => {
      const grown = await ask("PATCH", path, proposal);
      changed();
      return notice(`The topic now has ${counted(grown.partitions.length, "partition")}.`);
    });
    return [describe(plan), html("p", {}, html("button", { id: "apply", class: "chief", onclick: grow }, `Grow to ${counted(plan.partitions, "partition")}`))];
  });
  preview.oninput = () => fill(outcome);
  return card("Grow", faint("A preview changes nothing. A topic's partition count never goes down again."), preview, outcome);
}

function describe(plan) {
  const keys = plan.keys, deleted = sum(plan.deletion.partitions.map((partition) => partition.bytes));
  const custom = keys?.custom_hash_producers || plan.producers.some((producer) => producer.hash === "custom");
  return [
    custom && notice("Some producers choose partitions by no stock client's hash. Stop them for the growth, or their records may be stored out of order.", "warm"),
    deleted > 0 && notice(`Retention would then delete about ${size(deleted)}.`, "warm"),
    plan.active < plan.partitions && notice(`Only ${number(plan.active)} would take new records, because of partitions.active.`, "warm"),
    keys && html("p", {}, `${keys.sampled > 1 ? "About " : ""}${number(keys.moved)} of ${counted(keys.keys, "key")} would move. ${consequence(plan)}`),
    keys?.keys > 0 && shares(keys),
  ];
}

function consequence(plan) {
  if (plan.waits_for_all) return "Every key counts as moved: each group would wait at the cut until it has committed up to it.";
  if (plan.keys.moved === 0) return "No reader would wait.";
  if (!plan.partitioner) return "Without a partitioner, nothing keeps those keys in order.";
  return "A group would get a moved key's new records only once it has committed up to the cut.";
}

function shares(keys) {
  const [before, after] = [keys.before, keys.after].map((side) => side.map((share) => share.records));
  const top = largest([...before, ...after]);
  return [html("h2", {}, "Now"), bars(before, "records", top), html("h2", {}, "After"), bars(after, "records", top)];
}
