// Numbers and values, in words.

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** A probability of four decimals. Rounded down, so that only a certainty reads as 100%. */
export const percent = (share) => `${Math.floor(Math.round(share * 1e4) / 100)}%`;

export const dimensions = ({ width, height }) => `${number(width)} × ${number(height)}`;

export function bytes(size) {
  if (size < 1000) return count(size, "byte");
  if (size < 999_500) return `${Math.round(size / 1e3)} kB`;
  return size < 1e9 ? `${(size / 1e6).toFixed(1)} MB` : `${(size / 1e9).toFixed(1)} GB`;
}

export const date = (text) =>
  new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** When a picture was taken, by its camera's clock, and no more precisely than the file says. */
export const taken = (iso) => iso.slice(0, "2000-01-01T00:00".length).replace("T", " ");

/** A metadata value: text as it is, anything else as JSON. */
export const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
