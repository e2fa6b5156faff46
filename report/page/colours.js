// The ways to colour the treemap.

/** @typedef {{classOf: (file: PackFile, measure: Measure) => string, colours: Map<string, string>}} Colouring */

const GREY = "#b4bccb";
const PALETTE = ["#7fa9f5", "#f6b26b", "#72cfae", "#f08f9c", "#b79df0", "#e8d36a", "#6fcde3", "#e8a0d8", "#a9d476"];

/** Gives a colour to each of the types that store the most bytes. @param {PackFile[]} files @returns {Colouring} */
function colourByType(files) {
  const largest = totalsByType(files, "stored").slice(0, PALETTE.length);
  const colours = new Map(largest.map(({ name }, i) => [name, PALETTE[i]]));
  return { classOf: (file) => typeOf(file.path), colours: colours.set("other", GREY) };
}

/** @type {Colouring} */
const colourByCompression = {
  classOf({ size, stored }) {
    if (stored === 0) return "shared";
    if (stored < 0.25 * size) return "under 25%";
    if (stored < 0.6 * size) return "25–60%";
    return stored < 0.95 * size ? "60–95%" : "hardly compressed";
  },
  colours: new Map([
    ["under 25%", "#6f9ff2"], ["25–60%", "#aac7f7"], ["60–95%", "#f8d9a8"], ["hardly compressed", "#f3a765"],
    ["shared", GREY],
  ]),
};

/** @type {Colouring} */
const colourByChange = {
  classOf(file, measure) {
    if (file.change === "added" || file.change === "renamed") return file.change;
    if (growth(file, measure) !== 0) return growth(file, measure) > 0 ? "grew" : "shrank";
    return file.change ? "changed, same size" : "unchanged";
  },
  colours: new Map([
    ["added", "#f08478"], ["grew", "#f6c177"], ["shrank", "#72cfae"], ["changed, same size", "#8fb4f7"],
    ["renamed", "#b79df0"], ["unchanged", "#ccd2dd"],
  ]),
};

/**
 * Returns the colour of the class that holds most of an item's bytes.
 * @param {Item} item @param {Colouring} colouring @param {Measure} measure
 */
function colourOfItem(item, { classOf, colours }, measure) {
  const classes = groupBy(filesIn(item), (file) => classOf(file, measure));
  const largest = Array.from(classes, ([name, files]) => ({ name, share: sum(files, (file) => file[measure]) }))
    .reduce((a, b) => (b.share > a.share ? b : a));
  return colours.get(largest.name) ?? GREY;
}
