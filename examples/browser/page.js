/**
 * What main.go adds to the page.
 * @typedef {object} Game
 * @property {(url: string, canvas: HTMLCanvasElement, progress: (share: number) => void) => Promise<string>} loadAndShow
 * @property {(url: string, publicKey: string, canvas: HTMLCanvasElement) => Promise<string>} updateAndShow
 */

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const button = /** @type {HTMLButtonElement} */ (document.querySelector("button"));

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

/**
 * Runs one task, and shows what it returns or throws.
 * @param {() => Promise<string>} task
 * @returns {Promise<void>}
 */
async function report(task) {
  status.ariaBusy = "true";
  button.disabled = true;
  status.textContent = await task().catch(String);
  status.ariaBusy = "false";
  button.disabled = false;
}

const started = startGame();

button.onclick = () =>
  report(async () => {
    const publicKey = await (await get("release.pub")).text();
    return (await started).updateAndShow(new URL("releases", location.href).href, publicKey, canvas);
  });

await report(async () =>
  (await started).loadAndShow(new URL("game.rpak", location.href).href, canvas, (share) => {
    status.textContent = `Loading… ${Math.floor(100 * share)}%`;
  }),
);
