// Saving a figure: one that the server draws, or what the page shows, as SVG or a PNG of 300 dpi.

import { element, refusalOfProxy } from "elmscreen/api.js";

const DPI = 300;
const SCREEN_DPI = 96;

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit += 1) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

function withResolution(png) {
  const chunk = new DataView(new ArrayBuffer(21));
  const perMetre = Math.round(DPI / 0.0254);
  [9, 0x70485973 /* pHYs */, perMetre, perMetre].forEach((value, place) => chunk.setUint32(4 * place, value));
  chunk.setUint8(16, 1);
  chunk.setUint32(17, crc32(new Uint8Array(chunk.buffer, 4, 13)));
  const headerEnd = 33;
  return [png.subarray(0, headerEnd), chunk, png.subarray(headerEnd)];
}

export const bytesOf = (base64) => {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index += 1) bytes[index] = text.charCodeAt(index);
  return bytes;
};

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function fetchAndSave(url) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error((await response?.json().catch(() => null))?.detail ?? refusalOfProxy(response?.status));
  download(await response.blob(), new URL(url, location).pathname.split("/").at(-1));
}

export async function save(figure, format, name, { width, height }) {
  const scale = format === "png" ? DPI / SCREEN_DPI : 1;
  const image = await Plotly.toImage(figure, { format, width: Math.max(width, 560), height, scale, imageDataOnly: true });
  download(new Blob(format === "png" ? withResolution(bytesOf(image)) : [image]), `${name.toLowerCase().replace(/\W+/g, "-")}.${format}`);
}
