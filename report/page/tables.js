// The tables under the treemap. Only the rows on show are in the document.

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const COPIES_NAMED = 4;

/**
 * @template T
 * @param {string} id @param {string[]} headings @param {T[]} rows @param {(row: T) => Content[]} cells
 */
function showTable(id, headings, rows, cells) {
  if (rows.length === 0) return byId(id).replaceChildren(element("p", "muted", "None."));
  const body = element("tbody", ""), more = element("button", "");
  /** @param {number} n */
  function addRows(n) {
    for (const row of rows.slice(body.children.length, body.children.length + n)) {
      body.append(element("tr", "", ...cells(row).map((cell) => element("td", "", cell))));
    }
    const left = rows.length - body.children.length;
    more.textContent = `Show more (${wholeNumber.format(left)} left)`;
    more.hidden = left === 0;
  }
  addRows(FIRST_ROWS);
  more.onclick = () => addRows(MORE_ROWS);
  const head = element("thead", "", element("tr", "", ...headings.map((heading) => element("th", "", heading))));
  byId(id).replaceChildren(element("table", "", head, body), more);
}

/** Shows a path from the open folder on, linked to its own folder. @param {string} path @param {string} open */
function pathCell(path, open) {
  const folder = folderOf(path), shown = path.startsWith(open) ? folder.slice(open.length) : "/" + folder;
  return element("span", "", shown && folderLink(folder, element("span", "muted", shown)), path.slice(folder.length));
}

/** Draws the stored size over the decoded one. @param {Sizes} sizes @param {number} full */
function sizeBar({ size, stored }, full) {
  return element("span", "bar", ...[size, stored].map((n) => {
    const part = element("i", "");
    part.style.width = `${full && (100 * n) / full}%`;
    return part;
  }));
}

/**
 * Shows rows with their sizes, after the cells that lead gives.
 * @template {Sizes} T
 * @param {string} id @param {string[]} headings @param {T[]} rows @param {(row: T) => Content[]} lead
 */
function showSizes(id, headings, rows, lead) {
  const full = rows.reduce((most, row) => Math.max(most, row.size, row.stored), 0);
  showTable(id, [...headings, "", "Stored", "Decoded", "Ratio"], rows,
    (row) => [...lead(row), sizeBar(row, full), bytes(row.stored), bytes(row.size), ratio(row)]);
}

/** @param {Duplicate[]} duplicates @param {string} open */
function showDuplicates(duplicates, open) {
  showTable("duplicates", ["Same content", "Copies", "Each", "Wasted"], duplicates, ({ copies, wasted }) => {
    /** @param {PackFile} file */
    const line = (file) => element("div", "", pathCell(file.path, open));
    const paths = element("div", "", ...copies.slice(0, COPIES_NAMED).map(line));
    if (copies.length > COPIES_NAMED) {
      const more = paths.appendChild(element("button", "", `and ${wholeNumber.format(copies.length - COPIES_NAMED)} more`));
      more.onclick = () => {
        const shown = paths.children.length - 1;
        more.before(...copies.slice(shown, shown + MORE_ROWS).map(line));
        more.textContent = "and more";
        more.hidden = shown + MORE_ROWS >= copies.length;
      };
    }
    return [paths, wholeNumber.format(copies.length), bytes(copies[0].size), wasted ? element("span", "grew", bytes(wasted)) : "stored once"];
  });
}

/** @param {PackFile} file */
const describeChange = (file) => (file.old_path ? `renamed from ${file.old_path}` : file.change ?? (file.old ? "stored anew" : "unchanged"));

/** @param {"grew" | "shrank"} id @param {PackFile[]} files @param {Measure} measure @param {string} open */
function showChanges(id, files, measure, open) {
  const sign = id === "grew" ? 1 : -1;
  const rows = files.filter((file) => sign * growth(file, measure) > 0).sort((a, b) => sign * (growth(b, measure) - growth(a, measure)));
  const total = signedBytes(sum(rows, (file) => growth(file, measure)));
  /** @param {Sizes} sizes */
  const amount = (sizes) => (sizes[measure] === 0 && sizes.size > 0 ? "shared" : bytes(sizes[measure]));
  showTable(id, [`${count(rows.length, "file")}, ${total} ${measure === "size" ? "decoded" : "stored"}`, "Before", "Now", "Change"], rows, (file) => [
    element("div", "", pathCell(file.path, open), file.change === "changed" ? "" : element("small", "", describeChange(file))),
    file.change === "added" ? "–" : amount(file.old ?? file),
    isPresent(file) ? amount(file) : "–",
    element("span", id, signedBytes(growth(file, measure))),
  ]);
}
