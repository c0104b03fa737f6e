// Versions 2.1 to 3.0 of vue-tsc write types into `node_modules`, and read them back. This keeps them beside this script.
"use strict";

const fs = require("fs");
const { dirname, join } = require("path");

const { mkdirSync } = fs;
// Several compilers can run at once.
const own = join(__dirname, String(process.pid));
process.on("exit", () => fs.rmSync(own, { recursive: true, force: true }));
const isMoved = (path) => typeof path === "string" && path.includes("/node_modules/.vue-global-types");

for (const name of ["existsSync", "mkdirSync", "openSync", "readFileSync", "statSync", "writeFileSync"]) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (!isMoved(path) || path.startsWith(own)) return original(path, ...rest);
    const moved = join(own, path);
    if (name === "mkdirSync") return mkdirSync(moved, { recursive: true });
    if (name === "openSync" || name === "writeFileSync") mkdirSync(dirname(moved), { recursive: true });
    return original(moved, ...rest);
  };
}
