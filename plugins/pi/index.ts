// The extension that `lspsteer init` writes, with the MCP server and the rule, for any project that Pi trusts.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { wire } from "./extension.ts";

const inPackage = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default function (pi: ExtensionAPI): void {
  const [launcher, rule] = [inPackage("bin/lspsteer"), readFileSync(inPackage("rule.md"), "utf8")];
  wire(pi, { words: ["sh", launcher], options: ["--plugin"], fields: (ctx) => ({ is_trusted: ctx.isProjectTrusted() }) });

  pi.on("session_start", (_, ctx) => {
    const args = [launcher, "mcp", "--plugin", "--trusted"];
    if (ctx.isProjectTrusted()) pi.registerMcpServer("lspsteer", { command: "sh", args, exposure: "direct" });
  });
  pi.on("before_agent_start", ({ systemPrompt }, ctx) => {
    const lacksRule = ctx.isProjectTrusted() && !systemPrompt.includes(rule.split("\n")[2]);
    return lacksRule ? { systemPrompt: `${systemPrompt}\n\n${rule}` } : undefined;
  });
}
