// Written by `lspsteer init`, which keeps it up to date. Delete this line to keep your own changes.
import { execFile } from "node:child_process";

const [program, ...words] = ["lspsteer"];
// On Windows, only a shell starts npm's `lspsteer.cmd`.
const options = { shell: process.platform === "win32" && words.length === 0, timeout: 120_000, windowsHide: true };

export const Lspsteer = async ({ client, directory: cwd }) => {
  const parents = new Map(); // Each session's topmost ancestor, or undefined if it is no subagent.
  const prompts = new Map(); // The last prompt of each session that is at work.
  const answers = new Map(); // And its model's last message.
  let started = Promise.resolve();

  const parentOf = async (id) => {
    if (!parents.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      parents.set(id, parent && ((await parentOf(parent)) ?? parent));
    }
    return parents.get(id);
  };

  // Passes an event to `lspsteer hook`, and gives its text for the model. A failure must not stop OpenCode.
  const hook = async (id, fields) => {
    try {
      const payload = { lspsteer_adapter: "opencode", cwd, parent: await parentOf(id), ...fields };
      const stdout = await new Promise((resolve) => {
        const child = execFile(program, [...words, "hook"], { cwd, ...options }, (_, text) => resolve(text));
        child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
      });
      const { model, user } = JSON.parse(stdout || "{}");
      if (user) client.tui.showToast({ body: { message: user, variant: "warning" } }).catch(() => {});
      return model;
    } catch {
      return undefined;
    }
  };

  return {
    "chat.message": async (input, output) => {
      await started;
      prompts.set(input.sessionID, output.message);
      const parts = output.parts.map(({ text, synthetic }) => ({ text, synthetic }));
      await hook(input.sessionID, { handler: "chat.message", input, output: { message: output.message, parts } });
    },

    "tool.execute.before": async (input, output) => {
      await hook(input.sessionID, { handler: "tool.execute.before", input, output });
    },

    "tool.execute.after": async (input, output) => {
      const text = await hook(input.sessionID, { handler: "tool.execute.after", input });
      if (!text) return;
      if (Array.isArray(output?.content)) output.content.push({ type: "text", text });
      else if (output) output.output += `\n\n${text}`;
    },

    event: async ({ event }) => {
      const { part, info, sessionID: id } = event.properties ?? {};
      // A tool that fails gets no `tool.execute.after`.
      if (event.type === "message.part.updated" && part?.type === "tool" && part.state?.status === "error") {
        const input = { tool: part.tool, sessionID: part.sessionID, callID: part.callID, args: part.state.input };
        await hook(part.sessionID, { handler: "tool.failed", input });
      } else if (event.type === "session.created" || event.type === "session.deleted") {
        started = hook(id, { event });
      } else if (event.type === "message.updated" && info?.role === "assistant") {
        answers.set(info.sessionID, info);
      } else if (event.type === "session.idle" && prompts.has(id)) {
        const [prompt, answer] = [prompts.get(id), answers.get(id)];
        prompts.delete(id);
        answers.delete(id);
        // A session also goes idle when the user interrupts it or refuses a tool, and must then stay so.
        const interrupted = !answer?.finish || answer.finish === "tool-calls" || Boolean(answer.error);
        const text = await hook(id, { event, interrupted });
        if (!text || prompts.has(id)) return;
        // Without the agent and the model, the follow-up would switch to the default ones.
        const body = { agent: prompt.agent, model: prompt.model, parts: [{ type: "text", text }] };
        await client.session.promptAsync({ path: { id }, body }).catch(() => {});
      }
    },
  };
};
