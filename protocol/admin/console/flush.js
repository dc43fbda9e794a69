// Swaps a topic's flush policy.
import { ask, topicPath } from "./api.js";
import { fill, html } from "./dom.js";
import { card, choice, faint, field, form, notice, stack } from "./parts.js";

const policySetting = "flush.policy", paramPrefix = "flush.param.";

const risks = new Map([
  ["durable", "Acknowledges after the sync. A power cut takes nothing that was acknowledged."],
  ["interval", "Acknowledges at once. A power cut can take what came since the last sync."],
  ["os", "Acknowledges at once. A power cut can take what the kernel has not written out."],
]);

export function flushCard(topic, policies, changed) {
  if (!topic.settings) return card("Flush policy", faint("You may not see this topic's settings."));
  let settings = topic.settings;
  const valueOf = (name) => settings.find((setting) => setting.name === name)?.value;
  const select = choice(policySetting, [...new Set([...risks.keys(), ...policies.map((plugin) => plugin.name), valueOf(policySetting)])], valueOf(policySetting));
  const params = html("div", { class: "fields" }), risk = faint(""), outcome = stack();

  select.onchange = () => {
    const declared = policies.find((plugin) => plugin.name === select.value)?.info.params ?? [];
    const inUse = select.value === valueOf(policySetting);
    fill(params, declared.map((param) => field(param.name,
      html("input", { name: paramPrefix + param.name, placeholder: param.default, title: param.doc, value: inUse && valueOf(paramPrefix + param.name) }))));
    fill(risk, risks.get(select.value) ?? "The plugin decides when to sync. A power cut can take what it left unsynced.");
    fill(outcome);
  };
  select.onchange();

  return card("Flush policy", risk, form("flush", [field("Policy", select), params], "Swap", outcome, async (values) => {
    const set = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
    const unset = Object.keys(values).filter((name) => values[name] === "" && valueOf(name));
    ({ settings } = await ask("PATCH", topicPath(topic.name), { set, unset }));
    changed();
    return notice(`The flush policy is now ${set[policySetting]}.`);
  }), outcome);
}
