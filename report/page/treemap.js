// The treemap. Its cost depends on its pixels, not on the number of files.

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Box
 * @typedef {Box & {item: Item}} Tile
 */

const SMALLEST_TILE = 9; // square pixels
const TITLE_HEIGHT = 18;

/**
 * Divides a box between a folder's children in rows that keep the tiles near square: Bruls,
 * Huizing and van Wijk, "Squarified Treemaps" (2000). Children too small to see share a last tile.
 * @param {Item} folder @param {Box} box @param {Measure} measure @returns {Tile[]}
 */
function layOut(folder, { x, y, w, h }, measure) {
  const scale = (w * h) / folder[measure];
  const items = groupSmall(folder, SMALLEST_TILE / scale, measure);
  /** @param {number} i */
  const area = (i) => items[i][measure] * scale;
  /** @type {Tile[]} */
  const tiles = [];
  for (let start = 0, end = 0; start < items.length; start = end) {
    const upright = w >= h, side = Math.min(w, h);
    let rowArea = 0;
    for (let worst = Infinity; end < items.length; end++) {
      const squared = ((rowArea + area(end)) / side) ** 2;
      const aspect = Math.max(area(start) / squared, squared / area(end), area(end) / squared);
      if (aspect > worst) break;
      worst = aspect;
      rowArea += area(end);
    }
    const thickness = rowArea / side;
    for (let i = start, at = 0; i < end; at += area(i++) / thickness) {
      const item = items[i], length = area(i) / thickness;
      if (upright) tiles.push({ item, x, y: y + at, w: thickness, h: length });
      else tiles.push({ item, x: x + at, y, w: length, h: thickness });
    }
    if (upright) [x, w] = [x + thickness, w - thickness];
    else [y, h] = [y + thickness, h - thickness];
  }
  return tiles;
}

/** @param {Item} folder @param {number} least @param {Measure} measure @returns {Item[]} */
function groupSmall({ children = [], path }, least, measure) {
  const firstSmall = children.findIndex((child) => child[measure] < least);
  if (firstSmall < 0) return children;
  const small = children.slice(firstSmall), files = sum(small, (child) => child.files);
  const group = small.length === 1 ? small[0] : {
    name: count(files, "small file"), path, files, members: small,
    size: sum(small, (child) => child.size), stored: sum(small, (child) => child.stored),
  };
  return children.slice(0, firstSmall).concat(group[measure] > 0 ? [group] : []);
}

class Treemap {
  /** Each folder comes before what it holds. @type {Tile[]} */
  tiles = [];
  /** @type {Measure} */
  measure = "stored";
  /** @type {(item: Item) => string} */
  colourOf = () => "";
  textColour = "";

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** @param {Item} folder @param {Measure} measure @param {(item: Item) => string} colourOf */
  draw(folder, measure, colourOf) {
    const { canvas, pen } = this, w = canvas.clientWidth, h = canvas.clientHeight;
    const style = getComputedStyle(canvas);
    Object.assign(this, { tiles: [], measure, colourOf, textColour: style.color });
    canvas.width = w * devicePixelRatio;
    canvas.height = h * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    if (folder[measure] > 0) this.drawChildren(folder, { x: 0, y: 0, w, h });
    else this.write("Nothing here takes up room.", { x: 0, y: 0, w, h }, this.textColour);
  }

  /** @param {Item} folder @param {Box} box */
  drawChildren(folder, box) {
    for (const tile of layOut(folder, box, this.measure)) {
      if (tile.item.children) this.drawFolder(tile);
      else this.drawFile(tile);
    }
  }

  /** @param {Tile} tile */
  drawFolder(tile) {
    const { item, x, y, w, h } = tile;
    this.tiles.push(tile);
    if (w < 64 || h < 2.5 * TITLE_HEIGHT) return this.drawChildren(item, tile);
    this.fill(tile, "#7f8aa31c");
    this.write(`${item.name.slice(0, -1)}  ${bytes(item[this.measure])}`, tile, this.textColour);
    this.drawChildren(item, { x: x + 3, y: y + TITLE_HEIGHT, w: w - 6, h: h - TITLE_HEIGHT - 3 });
  }

  /** @param {Tile} tile */
  drawFile(tile) {
    this.tiles.push(tile);
    this.fill(tile, this.colourOf(tile.item));
    if (tile.w < 52 || tile.h < TITLE_HEIGHT) return;
    this.write(tile.item.name, tile, "#10141c");
    if (tile.h > 2 * TITLE_HEIGHT) this.write(bytes(tile.item[this.measure]), { ...tile, y: tile.y + 14 }, "#10141cb0");
  }

  /** Fills a box on whole pixels, with a gap to its neighbours. @param {Box} box @param {string} colour */
  fill({ x, y, w, h }, colour) {
    const left = Math.round(x), top = Math.round(y), gap = Math.min(w, h) > 4 ? 1 : 0.3;
    this.pen.fillStyle = colour;
    this.pen.fillRect(left, top, Math.round(x + w) - left - gap, Math.round(y + h) - top - gap);
  }

  /**
   * Writes as much of a line as fits at the top of a box.
   * @param {string} text @param {Box} box @param {string} colour
   */
  write(text, { x, y, w }, colour) {
    let line = printable(text);
    for (let kept = Math.min(line.length, w / 4); kept >= 1 && this.pen.measureText(line).width > w - 9; kept--) {
      line = line.slice(0, kept - 1) + "…";
    }
    this.pen.fillStyle = colour;
    this.pen.fillText(line, x + 4, y + 13);
  }

  /** Returns what lies under the pointer, outermost first. @param {MouseEvent} event */
  itemsAt({ offsetX, offsetY }) {
    return this.tiles
      .filter(({ x, y, w, h }) => offsetX >= x && offsetX < x + w && offsetY >= y && offsetY < y + h)
      .map((tile) => tile.item);
  }
}
