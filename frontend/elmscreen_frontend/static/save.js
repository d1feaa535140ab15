// Saving a figure as SVG, or as a PNG that says it has 300 dots an inch.

import { element } from "elmscreen/api.js";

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

export async function save(figure, format, name, { width, height }) {
  const scale = format === "png" ? DPI / SCREEN_DPI : 1;
  const image = await Plotly.toImage(figure, { format, width: Math.max(width, 560), height, scale, imageDataOnly: true });
  const href = URL.createObjectURL(new Blob(format === "png" ? withResolution(bytesOf(image)) : [image]));
  element("a", { href, download: `${name.toLowerCase().replace(/\W+/g, "-")}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
