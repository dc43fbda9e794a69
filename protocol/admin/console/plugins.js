// The list of plugins, and one plugin's versions and log.
import { ask, get, getIfThere, pluginPath } from "./api.js";
import { html } from "./dom.js";
import { number, printable, shortHash, size } from "./format.js";
import { live } from "./live.js";
import { attempt, badge, card, faint, field, figures, form, link, notice, stack, table, time, title } from "./parts.js";

const mostLinks = 8;

const topicLinks = ({ topics }) => [
  topics?.slice(0, mostLinks).map((topic, i) => [i > 0 && ", ", link("topic", topic)]),
  topics?.length > mostLinks && ` and ${number(topics.length - mostLinks)} more`,
];
const versionOf = (version) => (version.hash ? html("code", {}, shortHash(version.hash)) : badge("bundled", "plain"));
const nowCurrent = (plugin) => notice([link("plugin", plugin.name), ` ${plugin.unchanged ? "was already" : "is now"} at version ${shortHash(plugin.hash)}.`]);

export function pluginsPage() {
  const list = live(async () => {
    const versions = await get("plugins");
    return card("", table(["Plugin", "Kind", "Version", "#Versions kept", "#Calls", "#Traps", "Used by"], versions.filter((version) => version.current), (plugin) => [
      link("plugin", plugin.name), plugin.info.kind, versionOf(plugin),
      plugin.hash && number(versions.filter((version) => version.name === plugin.name).length),
      plugin.work && number(plugin.work.calls), plugin.work && number(plugin.work.traps), topicLinks(plugin),
    ]));
  });
  return [title("Plugins"), uploadCard(list.refresh), list];
}

function uploadCard(changed) {
  const outcome = stack();
  const fields = [
    field("Name", html("input", { name: "plugin", required: true })),
    field("Module", html("input", { name: "module", type: "file", accept: ".wasm", required: true })),
  ];
  return card("Upload", faint("Under a name that is in use, the module becomes the current version, and its topics switch to it."),
    form("upload", fields, "Upload", outcome, async ({ plugin, module }) => {
      const loaded = await ask("PUT", pluginPath(plugin), module);
      changed();
      return nowCurrent(loaded);
    }), outcome);
}

export function pluginPage(name) {
  const outcome = stack();
  const rollBack = (hash) => ({ target }) => {
    if (!confirm(`Switch ${name}, and the topics that use it, to version ${shortHash(hash)}?`)) return;
    attempt(target, outcome, async () => nowCurrent(await ask("POST", `${pluginPath(name)}/rollback?hash=${hash}`))).then(state.refresh);
  };
  const state = live(async () => {
    const versions = (await get("plugins")).filter((version) => version.name === name);
    if (versions.length === 0) throw new Error("There is no plugin of this name.");
    return [
      versions[0].work && workFigures(versions[0].work),
      card("Versions", table(["Version", "Kind", "Loaded", "#Size", "Used by", ""], versions, (version) => [
        [versionOf(version), " ", version.rolled_back && badge("rolled back", "warm")],
        version.info.kind, version.loaded && time(version.loaded), version.bytes && size(version.bytes), topicLinks(version),
        version.current ? badge("current") : html("button", { onclick: rollBack(version.hash) }, "Roll back to this"),
      ])),
      card("Parameters", table(["Name", "Type", "Default", "Meaning"], versions[0].info.params ?? [],
        (param) => [param.name, param.type, param.default, param.doc ?? ""].map(printable), "It takes none.")),
      versions[0].hash && logCard(await getIfThere(`${pluginPath(name)}/log`)),
    ];
  });
  return [title(name), outcome, state];
}

const workFigures = ({ calls, seconds, traps }) => figures({
  Calls: number(calls),
  "Microseconds a call": number(calls > 0 ? (1e6 * seconds) / calls : undefined),
  Traps: number(traps),
});

const logCard = (lines) => card("Log", table(["Time", "Version", "Line"], (lines ?? []).toReversed(), (line) => [
  time(line.time), versionOf(line),
  html("pre", {}, line.failed && badge("failed", "bad"), printable([line.text, ...(line.stack ?? [])].join("\n"))),
], lines === undefined ? "You may not read the log." : "It has logged nothing."));
