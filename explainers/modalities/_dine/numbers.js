// Ranges, scales and numbers as text.

export const range = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const extent = (values) => values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
export const scale = ([low, high], from, to) => (value) => from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);
const signed = (text) => text.replace(/^-(?=[0.]*$)/, "").replace(/^-/, "−");
export const fixed = (value, decimals) => signed(value.toFixed(decimals));
export const plain = (value, digits) => signed(String(Number(value.toPrecision(digits))));

export function short(value) {
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-4)) return signed(value.toExponential(1));
  return size >= 100 ? fixed(value, 0) : plain(value, 3);
}

/** Round numbers that enclose the values. */
export function ticks([low, high], count, least = 0) {
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [Math.min(low, 0), Math.max(high, 0) || Number(low === 0)];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= count + 1));
  const first = Math.floor(low / step);
  return range(Math.ceil(high / step) - first + 1, first).map((i) => i * step);
}
