/**
 * What main.go adds to the page.
 * @typedef {object} Game
 * @property {(pack: Uint8Array, canvas: HTMLCanvasElement) => Promise<string>} showPack
 */

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));

/**
 * @param {string} url
 * @returns {Promise<Response>}
 */
async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return response;
}

/** @returns {Promise<Game>} */
async function startGame() {
  const go = new Go();
  const { instance } = await WebAssembly.instantiateStreaming(get("game.wasm"), go.importObject);
  go.run(instance);
  return /** @type {any} */ (globalThis);
}

try {
  const [game, pack] = await Promise.all([startGame(), get("game.rpak").then((r) => r.arrayBuffer())]);
  status.textContent = await game.showPack(new Uint8Array(pack), canvas);
} catch (error) {
  status.textContent = String(error);
}
status.ariaBusy = "false";
