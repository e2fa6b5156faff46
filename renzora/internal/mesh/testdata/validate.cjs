// @ts-check
// Prints, as JSON, the glTF Validator's error codes for each file named.
const { readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const validator = require("gltf-validator");

/**
 * @param {string} file
 * @returns {Promise<string[]>}
 */
async function errorCodes(file) {
  /** @type {{issues: {messages: {code: string, severity: number}[]}}} */
  const report = await validator.validateBytes(readFileSync(file), {
    externalResourceFunction: async (/** @type {string} */ uri) => readFileSync(join(dirname(file), uri)),
  });
  return report.issues.messages.filter((m) => m.severity === 0).map((m) => m.code);
}

Promise.all(process.argv.slice(2).map(errorCodes)).then((codes) => console.log(JSON.stringify(codes)));
