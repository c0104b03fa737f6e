#!/usr/bin/env node
// Runs the program in this platform's package. The hooks that `lspsteer init` writes run that program directly.
const { spawn } = require("node:child_process");
const { optionalDependencies } = require("./package.json");

const words = process.argv.slice(2);
const isWindows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;
const name = `@lspsteer/${platform}`;

function fail(message) {
  console.error(`lspsteer: ${message}`);
  // To an agent, a hook's status 2 means "block".
  process.exit(words[0] === "hook" ? 0 : 2);
}

function failAsUnsupported(what) {
  fail(`there is no binary for ${what}; build it from source with cargo`);
}

function find() {
  if (!(name in optionalDependencies)) failAsUnsupported(platform);
  try {
    return require.resolve(`${name}/bin/lspsteer${isWindows ? ".exe" : ""}`);
  } catch {
    const lacksGlibc = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
    if (lacksGlibc) failAsUnsupported(`${platform} without glibc`);
    return fail(`its package ${name} is not installed; install again, with optional dependencies`);
  }
}

const child = spawn(find(), words, { stdio: "inherit" });
const signals = ["SIGHUP", "SIGINT", "SIGTERM"];
for (const signal of signals) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`cannot run the binary in ${name}: ${error.message}`));
child.on("exit", (status, signal) => {
  for (const own of signals) process.removeAllListeners(own);
  process.exitCode = status ?? 2;
  if (signal) process.kill(process.pid, signal);
});
