// The list of groups.
import { get } from "./api.js";
import { smallLine } from "./charts.js";
import { duration, number } from "./format.js";
import { live, remember } from "./live.js";
import { badge, card, link, table, title } from "./parts.js";

// lagHistory notes a group's lag on one topic, unless that is unknown.
export const lagHistory = (group, reading) =>
  reading.lag_records === undefined ? [] : remember(`lag ${reading.topic} ${group.name}`, reading.lag_records);

export const stateBadge = (group) => badge(group.state, group.state === "Stable" ? "" : "plain");

export const groupsPage = () => [
  title("Groups"),
  live(async () => {
    const groups = (await get("groups")) ?? [];
    const rows = groups.flatMap((group) => (group.topics?.length ? group.topics : [{}]).map((reading) => ({ group, reading })));
    return card("", table(["Group", "State", "#Members", "Topic", "#Behind by", "#Lag", ""], rows, row, "No consumer group has joined or committed."));
  }),
];

const row = ({ group, reading }) => [
  link("group", group.name),
  [stateBadge(group), reading.held_since && badge("waits at a handoff", "warm")],
  number(group.members?.length ?? 0),
  reading.topic && link("topic", reading.topic),
  duration(reading.lag_seconds), number(reading.lag_records), smallLine(lagHistory(group, reading)),
];
