// Draws maps of numbers over the image, screen pixel by screen pixel, so that an outline is equally
// thin at any zoom and a million regions cost no more than two.

const RIM = 0xd0000000; // Nearly opaque black.

let image = null;

/** The bytes of an ImageData are red, green, blue and opacity, and the first is the lowest. */
function packed(colour, opacity) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return ((Math.round(255 * opacity) << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

/** For each screen pixel along an axis, the patch's pixel under it, or -1. */
function indices(length, corner, scale, start, stop, step) {
  return Int32Array.from({ length }, (_, screen) => {
    const at = (screen + 0.5 - corner) / scale;
    return at >= start && at < stop ? Math.floor((at - start) / step) : -1;
  });
}

/** The patch's number at a pixel of the image, or undefined if the patch does not hold it. */
export function numberAt({ values, left, top, right, bottom, step }, row, column) {
  if (row < top || row >= bottom || column < left || column >= right) return undefined;
  const width = Math.ceil((right - left) / step);
  return values[Math.floor((row - top) / step) * width + Math.floor((column - left) / step)];
}

/**
 * Each layer has a patch, and functions that give a number's colour and opacity. Number 0 is left
 * clear. With `outline` only the edges of its regions are drawn, and with `rim` they are dark.
 */
export function drawNumbers(canvas, camera, layers) {
  const [width, height] = [camera.stage.clientWidth, camera.stage.clientHeight];
  if (image?.width !== width || image?.height !== height) {
    Object.assign(canvas, { width, height });
    image = new ImageData(width, height);
  }
  const screen = new Uint32Array(image.data.buffer).fill(0);
  for (const layer of layers) drawLayer(screen, width, height, camera, layer);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function drawLayer(
  screen,
  width,
  height,
  { x, y, scale },
  { patch, colour, opacity, outline, rim },
) {
  const { values, left, top, right, bottom, step } = patch;
  const stride = Math.ceil((right - left) / step);
  const columns = indices(width, x, scale, left, right, step);
  const rows = indices(height, y, scale, top, bottom, step);
  const colours = [];
  for (let down = 0; down < height; down++) {
    if (rows[down] < 0) continue;
    const row = rows[down] * stride;
    const above = rows[down - 1] >= 0 ? rows[down - 1] * stride : row;
    const below = rows[down + 1] >= 0 ? rows[down + 1] * stride : row;
    for (let across = 0; across < width; across++) {
      const column = columns[across];
      const number = column < 0 ? 0 : values[row + column];
      // A rim lies outside of a mark, so that the thinnest stroke still shows its colour.
      if (column < 0 || !(number || rim)) continue;
      const isEdge =
        (outline || (rim && !number)) &&
        (values[above + column] !== number ||
          values[below + column] !== number ||
          (across > 0 &&
            columns[across - 1] >= 0 &&
            values[row + columns[across - 1]] !== number) ||
          (across + 1 < width &&
            columns[across + 1] >= 0 &&
            values[row + columns[across + 1]] !== number));
      if (!number) {
        if (isEdge) screen[down * width + across] = RIM;
      } else if (isEdge || !outline) {
        screen[down * width + across] = colours[number] ??= packed(colour(number), opacity(number));
      }
    }
  }
}
