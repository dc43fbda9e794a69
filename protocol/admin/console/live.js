// Keeps a part of a page up to date, and remembers what it has seen for the charts.
import { update } from "./dom.js";
import { notice, stack } from "./parts.js";
import { sum } from "./format.js";

const pauseMillis = 2000;
const keptMillis = 5 * 60 * 1000;

// live returns an element that shows what draw returns, for as long as it is on the page. Its refresh draws at once.
export function live(draw) {
  const trouble = stack(), content = stack(), element = stack(trouble, content);
  let timer, latest = 0;
  element.refresh = async () => {
    clearTimeout(timer);
    const turn = ++latest;
    const { drawn, error } = await draw().then((drawn) => ({ drawn }), (error) => ({ error }));
    if (turn !== latest) return;
    update(trouble, error && notice(error.message, "bad"));
    if (!error) update(content, drawn);
    timer = setTimeout(() => element.isConnected && element.refresh(), pauseMillis);
  };
  element.refresh();
  return element;
}

const histories = new Map();

// remember adds a value to the history of that name, and returns the history as [{at, value}].
export function remember(name, value) {
  const at = performance.now();
  for (const [other, history] of histories) if (history.at(-1).at < at - keptMillis) histories.delete(other);
  const history = (histories.get(name) ?? []).filter((point) => point.at > at - keptMillis);
  // Readings that are close together would make for wild rates.
  if (history.length === 0 || at - history.at(-1).at > pauseMillis / 2) history.push({ at, value });
  histories.set(name, history);
  return history;
}

// traffic returns a topic's history of records a second, and the records that each partition has had in that time.
// While none has come, the shares are those of the stored offsets.
export function traffic(topic) {
  const history = remember(`ends ${topic.id}`, topic.partitions.map((partition) => partition.end));
  const rates = history.slice(1).map(({ at, value }, i) => ({ at, value: (1000 * (sum(value) - sum(history[i].value))) / (at - history[i].at) }));
  const arrived = topic.partitions.map((partition, i) => partition.end - (history[0].value[i] ?? 0));
  const recent = sum(arrived) > 0;
  return { rates, rate: rates.at(-1)?.value, recent, shares: recent ? arrived : topic.partitions.map(({ start, end }) => end - start) };
}
