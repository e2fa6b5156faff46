// The page's state (the folder in the address, and the form) and its events.

/** @type {SizeReport} */
const report = JSON.parse(byId("report").textContent ?? "");
const settings = /** @type {HTMLFormElement} */ (byId("settings"));
const treemap = new Treemap(/** @type {HTMLCanvasElement} */ (byId("treemap")));
const duplicates = findDuplicates(report.files);

const GREY = "#b4bccb";
const PALETTE = ["#7fa9f5", "#f6b26b", "#72cfae", "#f08f9c", "#b79df0", "#e8d36a", "#6fcde3", "#e8a0d8", "#a9d476"];
const typeColours = new Map(totalsByType(report.files.filter(isPresent), "stored").slice(0, PALETTE.length).map(({ name }, i) => [name, PALETTE[i]]));

/** @param {string} type */
const colourOfType = (type) => typeColours.get(type) ?? GREY;

/**
 * Each way to colour the treemap sorts files into classes, and gives each class a colour.
 * @type {Record<string, {classOf: (file: PackFile, measure: Measure) => string, colours: Map<string, string>}>}
 */
const colourings = {
  type: { classOf: (file) => typeOf(file.path), colours: new Map([...typeColours, ["other", GREY]]) },
  compression: {
    classOf: ({ size, stored }) =>
      stored === 0 ? "shared" : stored < 0.25 * size ? "under 25%" : stored < 0.6 * size ? "25–60%" : stored < 0.95 * size ? "60–95%" : "hardly compressed",
    colours: new Map([["under 25%", "#6f9ff2"], ["25–60%", "#aac7f7"], ["60–95%", "#f8d9a8"], ["hardly compressed", "#f3a765"], ["shared", GREY]]),
  },
  change: {
    classOf: (file, measure) =>
      file.change === "added" ? "added" : growth(file, measure) > 0 ? "grew" : growth(file, measure) < 0 ? "shrank" : file.change ? "edited or renamed" : "unchanged",
    colours: new Map([["added", "#f08478"], ["grew", "#f6c177"], ["shrank", "#72cfae"], ["edited or renamed", "#8fb4f7"], ["unchanged", "#ccd2dd"]]),
  },
};

/** The folder on show, with the files that pass the filter. */
let tree = buildTree([], "", "stored");

/** @param {string} name */
const setting = (name) => String(new FormData(settings).get(name));
const currentMeasure = () => /** @type {Measure} */ (setting("measure"));

function showTotals() {
  const { pack, against } = report, wasted = sum(duplicates, (set) => set.wasted);
  const rest = pack.pack_size - pack.stored_size;
  /** @type {[string, Content, string][]} */
  const totals = [
    [`Pack (${pack.format})`, bytes(pack.pack_size), rest > 0 ? `${bytes(rest)} besides files` : "all of it files"],
    ["Decoded", bytes(pack.size), `stored at ${ratio({ size: pack.size, stored: pack.stored_size })}`],
    ["Files", wholeNumber.format(pack.files), count(totalsByType(report.files.filter(isPresent), "size").length, "type")],
    ["Duplicates", wholeNumber.format(sum(duplicates, (set) => set.copies.length - 1)), wasted ? `${bytes(wasted)} wasted` : "nothing wasted"],
  ];
  if (against) {
    const change = pack.pack_size - against.pack_size;
    const changed = count(sum(report.files, (file) => (file.change ? 1 : 0)), "change");
    totals.push([`Since ${against.name}`, element("span", change > 0 ? "grew" : "shrank", signedBytes(change)), changed]);
  }
  byId("totals").replaceChildren(...totals.map(([name, value, detail]) =>
    element("div", "", element("dt", "", name), element("dd", "", value, element("small", "", detail)))));
}

/** @param {string} open */
function showTrail(open) {
  const names = open.split("/").slice(0, -1);
  byId("trail").replaceChildren(folderLink("", "All files"), ...names.map((name, i) => folderLink(names.slice(0, i + 1).join("/") + "/", name)));
}

function showTreemap() {
  const { classOf, colours } = colourings[setting("colour")], measure = currentMeasure();
  /** Returns the class that most of a lump's bytes are in. @param {Item} lump */
  function mainClass(lump) {
    const classes = groupBy(filesIn(lump), (file) => classOf(file, measure));
    return Array.from(classes, ([name, files]) => ({ name, share: sum(files, (file) => file[measure]) }))
      .reduce((a, b) => (b.share > a.share ? b : a)).name;
  }
  treemap.draw(tree, measure, (item) => colours.get(item.file ? classOf(item.file, measure) : mainClass(item)) ?? GREY);
  byId("legend").replaceChildren(...Array.from(colours, ([name, colour]) => element("li", "", swatch(colour), name)));
}

function showFolder() {
  const open = folderOf(new URLSearchParams(location.hash.slice(1)).get("folder") ?? "");
  const filter = setting("filter").trim().toLowerCase(), measure = currentMeasure();
  const matching = report.files.filter(({ path }) => path.startsWith(open) && (!filter || path.toLowerCase().includes(filter)));
  const files = matching.filter(isPresent), sets = new Set(files.map((file) => file.duplicate));
  tree = buildTree(files, open, measure);

  byId("tip").hidden = true;
  byId("scope").textContent = describeSizes(tree);
  showTrail(open);
  showTreemap();
  showSizes("contents", ["Name", "Files"], tree.children ?? [],
    (item) => item.children ? [folderLink(item.path, item.name), wholeNumber.format(item.files)] : [item.name, ""]);
  showSizes("types", ["Type", "Files"], totalsByType(files, measure),
    (type) => [element("span", "", swatch(colourOfType(type.name)), type.name), wholeNumber.format(type.files)]);
  showSizes("largest", ["File"], files.sort(largestFirst(measure)), (file) => [pathCell(file.path, open)]);
  showDuplicates(duplicates.filter((set) => sets.has(set.copies[0].duplicate)), open);
  if (report.against) {
    showChanges("grew", matching, measure, open);
    showChanges("shrank", matching, measure, open);
  }
}

/** @param {Item} item */
const describeSizes = (item) =>
  `${item.file ? "" : count(item.files, "file") + ", "}${bytes(item.stored)} stored, ${bytes(item.size)} decoded (${ratio(item)})`;

/** @param {MouseEvent} event */
function showTip(event) {
  const items = treemap.itemsAt(event), item = items.at(-1), tip = byId("tip");
  treemap.canvas.style.cursor = items[0]?.children ? "zoom-in" : "";
  tip.hidden = !item;
  if (!item) return;
  const lines = [item.file || item.children ? item.path : item.path + "…", describeSizes(item)];
  if (report.against && item.file) {
    lines.push(describeChange(item.file) + (item.file.old ? `, ${signedBytes(growth(item.file, currentMeasure()))}` : ""));
  }
  tip.replaceChildren(...lines.map((line) => element("div", "", line)));
  tip.style.left = `${Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
}

treemap.canvas.onmousemove = showTip;
treemap.canvas.onmouseleave = () => (byId("tip").hidden = true);
treemap.canvas.onclick = (event) => {
  const [outermost] = treemap.itemsAt(event);
  if (outermost?.children) location.hash = addressOf(outermost.path);
};
settings.onsubmit = (event) => event.preventDefault();
let typingTimer = 0;
settings.oninput = (event) => {
  // A large pack should redraw once for a word, not once for each letter.
  clearTimeout(typingTimer);
  typingTimer = setTimeout(showFolder, event instanceof InputEvent ? report.files.length / 500 : 0);
};
addEventListener("hashchange", showFolder);
addEventListener("resize", showTreemap);
matchMedia("(prefers-color-scheme: dark)").onchange = showTreemap;

showTotals();
showFolder();
