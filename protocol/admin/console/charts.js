// Draws charts. The small ones fit a table's cell, and the others add their scales.
import { html, svg } from "./dom.js";
import { duration, largest, number, sum } from "./format.js";

const mostBars = 128;
// hotSkew is how many times the mean makes a partition stand out.
const hotSkew = 2;

const canvas = (label, ...shapes) =>
  svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label }, shapes);

const ends = (left, right) => html("div", { class: "ends" }, html("span", {}, left), html("span", {}, right));

export function smallLine(points) {
  if (points.length < 2) return canvas("No history yet");
  const top = largest(points.map((point) => point.value)) || 1, first = points[0].at, span = points.at(-1).at - first;
  const path = points.map(({ at, value }) => `${(100 * (at - first)) / span},${100 - (95 * value) / top}`).join(" ");
  return canvas("Recent history", svg("polygon", { points: `0,100 ${path} 100,100` }), svg("polyline", { points: path }));
}

export function line(points, unit) {
  const scale = points.length < 2
    ? ["Measuring…", ""]
    : [`peak ${number(largest(points.map((point) => point.value)))} ${unit}`, `${duration((points.at(-1).at - points[0].at) / 1000)} ago`];
  return html("div", { class: "chart" }, scale[0], smallLine(points), ends(scale[1], "now"));
}

// smallBars has a bar for each partition. Where there are too many, a bar stands for the largest of several.
export function smallBars(values, top = largest(values)) {
  const each = Math.ceil(values.length / mostBars), count = Math.ceil(values.length / each);
  const width = 100 / count, mean = sum(values) / values.length;
  return canvas("By partition", Array.from({ length: count }, (_, i) => {
    const value = largest(values.slice(i * each, (i + 1) * each)), partition = values.indexOf(value, i * each);
    const height = Math.max((100 * value) / (top || 1), 1);
    return svg("rect", { x: (i + 0.1) * width, y: 100 - height, width: 0.8 * width, height, class: value > hotSkew * mean && "hot" },
      svg("title", {}, `Partition ${partition}: ${number(value)}`));
  }));
}

export function bars(values, unit, top) {
  const most = largest(values);
  return html("div", { class: "chart" },
    most > 0 ? `partition ${values.indexOf(most)} has the most: ${number(most)} ${unit}` : `no ${unit}`,
    smallBars(values, top), ends("partition 0", `partition ${values.length - 1}`));
}

// skew says how many times the mean the busiest partition has.
export const skew = (values) => (sum(values) > 0 ? `${((largest(values) * values.length) / sum(values)).toFixed(1)}×` : number(undefined));
