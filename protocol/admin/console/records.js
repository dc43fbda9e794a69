// Finds a topic's records by offset, time or key.
import { ask, topicPath } from "./api.js";
import { fill, html } from "./dom.js";
import { counted, decode, encode, hex, printable, size } from "./format.js";
import { address, attempt, badge, card, faint, field, form, stack, table, time, title } from "./parts.js";

// With no condition, the page starts this far before the end of each partition.
const newest = 10;

export function recordsPage(name) {
  const outcome = stack();
  const show = async (search) => {
    const page = await ask("POST", `${topicPath(name)}/records`, search);
    const more = ({ target }) => attempt(target, outcome, () => show({ ...search, resume: page.next }));
    return card("",
      table(["#Partition", "#Offset", "Time", "Key", "Value", "Headers"], page.records, row,
        page.next ? `Nothing yet. The search has come to partition ${page.next.partition}, offset ${page.next.offset}.` : "No records were found."),
      page.next && html("p", {}, html("button", { id: "more", onclick: more }, "Continue")));
  };
  const search = form("search", [
    field("Partition", html("input", { name: "partition", type: "number", min: 0, max: 2 ** 31 - 1, placeholder: "all" })),
    field("From offset", html("input", { name: "offset", type: "number" })),
    field("From time", html("input", { name: "since", type: "datetime-local", step: 1 })),
    field("Key", html("input", { name: "key", placeholder: "any" })),
  ], "Find", outcome, (values) => show(searchOf(values)));
  fill(outcome, faint("Reading…"));
  attempt(search.firstChild, outcome, () => show({ offset: -newest }));
  return [
    title(`Records of ${name}`, html("a", { href: address("topic", name) }, "Back to the topic")),
    card("", search, faint(`With no offset, time or key, you get the last ${newest} of each partition. An offset below zero counts back from the end.`)),
    outcome,
  ];
}

const searchOf = ({ partition, offset, since, key }) => ({
  partition: partition ? Number(partition) : undefined,
  offset: offset || since || key ? Number(offset) : -newest,
  since_ms: since ? new Date(since).getTime() : undefined,
  key: key ? encode(key) : undefined,
});

function row(record) {
  const headers = record.headers ?? [];
  return [
    record.partition, record.offset,
    [record.timestamp_ms >= 0 && time(record.timestamp_ms), " ", record.transaction && badge(record.transaction, "warm")],
    html("pre", {}, excerpt(record.key)), html("pre", {}, excerpt(record.value)),
    html("pre", {},
      headers.map((header) => [excerpt(header.name), ": ", excerpt(header.value), "\n"]),
      record.header_count > headers.length && badge(`of ${counted(record.header_count, "header")}`, "plain")),
  ];
}

function excerpt(part) {
  if (!part) return badge("null", "plain");
  const cut = atob(part.start).length < part.length, text = decode(part.start, cut);
  return [
    cut && badge(`start of ${size(part.length)}`, "plain"),
    text === undefined ? [badge("hex", "plain"), hex(part.start)] : html("bdi", {}, printable(text)),
  ];
}
