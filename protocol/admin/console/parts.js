// The pieces that pages are made of.
import { fill, html } from "./dom.js";
import { printable } from "./format.js";

export const address = (page, name) => `#${page}?${new URLSearchParams({ name })}`;
export const link = (page, name) => html("a", { href: address(page, name) }, printable(name));
export const title = (text, ...beside) => html("div", { class: "title" }, html("h1", {}, printable(text)), beside);
export const stack = (...children) => html("div", { class: "stack" }, children);
export const columns = (...cards) => html("div", { class: "columns" }, cards);
export const card = (heading, ...children) => html("section", { class: "card" }, heading && html("h2", {}, heading), children);
export const faint = (text) => html("p", { class: "faint" }, text);
export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);
export const notice = (content, tone = "") => html("p", { class: `notice ${tone}`, role: "status" }, content);
export const field = (label, control) => html("label", {}, label, control);
export const choice = (name, values, chosen) =>
  html("select", { name }, values.map((value) => html("option", { value, selected: value === chosen }, value)));

export function time(when) {
  const date = new Date(when);
  return html("time", {}, Number.isNaN(date.getTime()) ? String(when) : date.toLocaleString("sv"));
}

export const figures = (values) =>
  html("div", { class: "figures" }, Object.entries(values).map(([label, value]) => card("", faint(label), html("strong", {}, value))));

const mostRows = 500;

// table draws a row of cells for each item. A heading that starts with # is that of a column of numbers.
export function table(headings, items, cells, whenEmpty) {
  if (items.length === 0) return faint(whenEmpty);
  const row = (tag, contents) =>
    html("tr", {}, contents.map((content, i) => html(tag, { class: headings[i].startsWith("#") && "number" }, content)));
  return html("div", { class: "scroll" },
    html("table", {},
      html("thead", {}, row("th", headings.map((heading) => heading.replace("#", "")))),
      html("tbody", {}, items.slice(0, mostRows).map((item, i) => row("td", cells(item, i))))),
    items.length > mostRows && faint(`These are the first ${mostRows} of ${items.length}.`));
}

// attempt disables a control while work runs, and then shows in outcome what that returned, or why it failed.
export async function attempt(control, outcome, work) {
  control.disabled = true;
  try {
    fill(outcome, await work());
  } catch (error) {
    fill(outcome, notice(error.message, "bad"));
  }
  control.disabled = false;
}

// form calls submit with the values of its fields, by name.
export function form(id, fields, action, outcome, submit) {
  const controls = html("fieldset", {}, fields, html("button", {}, action));
  return html("form", {
    id,
    onsubmit(event) {
      event.preventDefault();
      const values = Object.fromEntries(new FormData(event.target));
      attempt(controls, outcome, () => submit(values));
    },
  }, controls);
}
