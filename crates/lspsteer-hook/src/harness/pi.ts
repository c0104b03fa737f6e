// Written by `lspsteer init`, which keeps it up to date. Delete this line to keep your own changes.
import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

type Ran = { stdout: string; stderr: string; missing: boolean };
type Server = { language: string; name: string; folder: string; state: string };
/** How lspsteer is run, and what `lspsteer hook` gets besides the event. */
type Setup = { words: string[]; options: string[]; fields: (ctx: ExtensionContext) => object };

function run({ words }: Setup, args: string[], cwd: string, input = ""): Promise<Ran> {
  // On Windows, only a shell starts npm's `lspsteer.cmd`. It gets nothing but plain words.
  const shell = process.platform === "win32" && [...words, ...args].every((word) => /^[\w-]+$/.test(word));
  const options = { cwd, shell, timeout: 120_000, windowsHide: true };
  return new Promise((resolve) => {
    const child = execFile(words[0], [...words.slice(1), ...args], options, (error, stdout, stderr) =>
      resolve({ stdout, stderr, missing: error?.code === "ENOENT" }),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

function tell(ctx: ExtensionContext, text: string, level: "info" | "warning"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else console.error(text);
}

/** Passes an event to `lspsteer hook`, and gives its text for the model. A failure must not stop Pi. */
async function hook(setup: Setup, event: object, ctx: ExtensionContext): Promise<string | undefined> {
  try {
    const { type, prompt, messageType, toolName, toolCallId, input, outcome, aborted } = event as Record<string, unknown>;
    const payload = {
      ...{ lspsteer_adapter: "pi", session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, ...setup.fields(ctx) },
      ...{ type, prompt, messageType, toolName, toolCallId, input, outcome, aborted },
    };
    const reply = JSON.parse((await run(setup, ["hook", ...setup.options], ctx.cwd, JSON.stringify(payload))).stdout || "{}");
    if (reply.user) tell(ctx, reply.user, "warning");
    return reply.model ?? undefined;
  } catch {
    return undefined;
  }
}

async function command(setup: Setup, words: string[], cwd: string): Promise<string> {
  const [name = "status", ...rest] = words;
  if (!["status", "list", "restart"].includes(name)) return "Usage: /lsp status | list | restart [LANGUAGE]";
  const { stdout, stderr, missing } = await run(setup, name === "list" ? ["status", "--json"] : [name, ...rest], cwd);
  if (missing) return "lspsteer is not on PATH.";
  if (name !== "list" || !stdout) return (stdout + stderr).trim();
  const line = (server: Server): string => `${server.language}: ${server.name} in ${server.folder || "."}, ${server.state}`;
  return JSON.parse(stdout).servers.map(line).join("\n") || "No language servers yet.";
}

export default function (pi: ExtensionAPI): void {
  wire(pi, { words: ["lspsteer"], options: [], fields: () => ({}) });
}

export function wire(pi: ExtensionAPI, setup: Setup): void {
  const report = async (event: object, ctx: ExtensionContext): Promise<void> => void (await hook(setup, event, ctx));
  pi.on("session_start", report);
  pi.on("before_agent_start", report);
  pi.on("tool_call", report);
  pi.on("turn_end", report);
  pi.on("agent_settled", report);
  pi.on("session_shutdown", report);

  pi.on("tool_result", async (event, ctx) => {
    const text = await hook(setup, event, ctx);
    if (!text) return undefined;
    // Replacing `content` alone would drop `structuredContent`.
    return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent };
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const content = await hook(setup, event, ctx);
    if (!content) return undefined;
    const note = { type: "custom_message", customType: "lspsteer", content, display: true } as const;
    return { continue: true, entries: [...event.entries, note] };
  });

  pi.registerCommand("lsp", {
    description: "Language servers: status, list, restart [LANGUAGE]",
    handler: async (args, ctx) => tell(ctx, await command(setup, args.split(/\s+/).filter(Boolean), ctx.cwd), "info"),
  });
}
