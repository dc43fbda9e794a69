// Turns numbers and bytes into words.

export const unknown = "–";

export const number = (value) =>
  value === undefined ? unknown : value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
export const shortHash = (hash) => hash?.slice(0, 12);

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${number(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function duration(seconds) {
  if (seconds === undefined) return unknown;
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => seconds >= least) ?? [1, "s"];
  return `${number(seconds / length)} ${unit}`;
}

// printable spells out the characters that would hide, or would reorder the text around them.
export const printable = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

// decode returns the text of bytes in base64, or undefined if they are not UTF-8. If they were cut, so may a character be.
export function decode(base64, cut) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytesOf(base64), { stream: cut });
  } catch {
    return undefined;
  }
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
export const hex = (base64) => Array.from(bytesOf(base64), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
export const encode = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
