// What the page shows: the open folder and the settings. The address holds all of it.

/** @typedef {{folder: string, filter: string, measure: Measure, colour: string}} View */

/** @type {View} */
const DEFAULT_VIEW = { folder: "", filter: "", measure: "stored", colour: "type" };

const settings = /** @type {HTMLFormElement} */ (byId("settings"));

/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement | RadioNodeList} */ (settings.elements.namedItem(name));

/** Returns the view that the form describes. @param {string} folder @returns {View} */
function viewFromForm(folder) {
  const measure = /** @type {Measure} */ (control("measure").value);
  return { folder, filter: control("filter").value, measure, colour: control("colour").value };
}

/** Sets the form from the address, and returns the view. A choice that the form lacks becomes the default. */
function viewFromAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name of /** @type {const} */ (["filter", "measure", "colour"])) {
    control(name).value = DEFAULT_VIEW[name];
    control(name).value = address.get(name) ?? DEFAULT_VIEW[name];
  }
  return viewFromForm(folderOf(address.get("folder") ?? ""));
}

/** @param {View} view */
function addressOf(view) {
  const defaults = new URLSearchParams(DEFAULT_VIEW);
  const changed = Object.entries(view).filter(([name, value]) => value !== defaults.get(name));
  return "#" + new URLSearchParams(changed);
}

/** @param {string} folder @param {Content[]} content */
function folderLink(folder, ...content) {
  const link = element("a", "", ...content);
  link.setAttribute("href", addressOf(viewFromForm(folder)));
  link.dataset.folder = folder;
  return link;
}

/**
 * Returns a test for the paths of a view. The filter sees only the part of a path below the open folder.
 * @param {View} view @returns {(path: string | undefined) => boolean}
 */
function pathFilter({ folder, filter }) {
  const text = filter.trim().normalize().toLowerCase().replaceAll("\\", "/");
  const glob = /[*?]|\[.+\]|\{.*,.*\}/.test(text) ? compileGlob(text) : null;
  return (path) => {
    if (!path?.startsWith(folder)) return false;
    if (!text) return true;
    const below = path.slice(folder.length).normalize().toLowerCase();
    return below.includes(text) || (glob?.test(below) ?? false);
  };
}

/**
 * Compiles a pattern as --include reads it: without a slash it matches at any depth, and a folder stands for all that
 * it holds. Returns null for a malformed one, such as [z-a].
 * @param {string} glob
 */
function compileGlob(glob) {
  const start = glob.slice(0, -1).includes("/") ? "^" : "(^|/)", end = glob.endsWith("/") ? "" : "(/|$)";
  try {
    return new RegExp(start + globSource(glob.replace(/^\.?\//, "")) + end, "su");
  } catch {
    return null;
  }
}

/** Translates a glob into the source of a regular expression. @param {string} glob @returns {string} */
function globSource(glob) {
  return glob.replace(/(?:\*\*\/)+|\*+|\?|\[[^\]]+\]|\{[^{}]*\}|[$()+.[\]^{|}]/g, (token) => {
    if (token.endsWith("*/")) return "(.*/)?";
    if (token[0] === "*") return "[^/]*";
    if (token === "?") return "[^/]";
    if (token.length === 1) return "\\" + token;
    if (token[0] === "[") return token.replace(/^\[!/, "[^");
    return `(${token.slice(1, -1).split(",").map(globSource).join("|")})`;
  });
}
