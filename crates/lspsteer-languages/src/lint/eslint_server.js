// Keeps the project's own ESLint loaded. Each line of input asks for one file, and gets one line in reply.
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");
const { Readable } = require("node:stream");

const [program, config] = process.argv.slice(1);
const reply = process.stdout.write.bind(process.stdout);
const requests = process.stdin;
// A config may print, or ask whether to install a package. A request must never pass for its answer.
Object.defineProperty(process, "stdin", { value: Readable.from([]) });
process.stdout.write = process.stderr.write.bind(process.stderr);

async function serve() {
  const load = createRequire(program);
  // In version 8, the main class reads only the older kind of config.
  const ESLint = load("eslint").ESLint.version.startsWith("8.")
    ? load("eslint/use-at-your-own-risk").FlatESLint
    : load("eslint").ESLint;
  const linter = new ESLint(config ? { overrideConfigFile: config } : {});
  for await (const line of createInterface({ input: requests })) {
    const { number, filePath, text } = JSON.parse(line);
    const [result] = await linter.lintText(text, { filePath, warnIgnored: false });
    reply(`${JSON.stringify({ number, result: result && { filePath, messages: result.messages } })}\n`);
  }
}

serve().catch((error) => {
  reply(`${JSON.stringify({ failure: String(error) })}\n`);
  requests.destroy();
});
