// Written by `taskfence init`, which replaces any edit. It hands OpenCode's
// events to taskfence's hook, in the protocol that other clients' hooks use.
import { spawn } from "node:child_process";

const COMMAND = @COMMAND@;
const TIMEOUT_MS = @TIMEOUT@;
const TOAST_MS = 30_000;
// These change no file. A subagent's own calls are reported one by one.
const UNGUARDED =
  /^(read|glob|grep|list|lsp|skill|task|question|invalid|todo(read|write)|web(fetch|search)|codesearch)$/;

// Resolves to the hook's reply, and rejects if it gave none that can be read.
function runHook(cwd, payload) {
  return new Promise((resolve, reject) => {
    const hook = spawn("sh", ["-c", COMMAND], { cwd, timeout: TIMEOUT_MS });
    const said = { stdout: "", stderr: "" };
    for (const name of Object.keys(said)) {
      hook[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
    }
    hook.on("error", reject);
    hook.on("close", (code, signal) => {
      if (code === 0) resolve(said.stdout || "{}");
      else reject(new Error(said.stderr || `taskfence: ${signal ?? code}`));
    });
    hook.stdin.on("error", () => {}); // Without taskfence, nothing reads it.
    hook.stdin.end(JSON.stringify({ cwd, ...payload }));
  }).then((reply) => JSON.parse(reply));
}

export const Taskfence = async ({ client, directory }) => {
  const parents = new Map(); // By session. One that a person began has none.
  const created = new Set();
  const started = new Set();
  const untold = new Map(); // By session: what its model has yet to read.
  const running = new Map(); // By call id.
  // OpenCode does not wait for an event's handler, so later hooks do.
  let events = Promise.resolve();

  async function rootOf(session) {
    if (!parents.has(session)) {
      const { data } = await client.session.get({ path: { id: session } });
      parents.set(session, data?.parentID);
    }
    return parents.get(session) ? rootOf(parents.get(session)) : session;
  }

  async function send(event, session, fields) {
    const root = await rootOf(session);
    const reply = await runHook(directory, {
      hook_event_name: event,
      session_id: root,
      agent_id: root === session ? undefined : session,
      ...fields,
    });
    if (reply.systemMessage) {
      const body = { message: reply.systemMessage, variant: "warning", duration: TOAST_MS };
      await client.tui.showToast({ body }).catch(() => {}); // There may be no screen.
    }
    return reply.hookSpecificOutput ?? {};
  }

  // Only a call that has yet to run is stopped by a hook that fails.
  async function report(event, session, fields) {
    const text = await send(event, session, fields).then(
      (reply) => reply.additionalContext,
      (error) => error.message,
    );
    if (text) untold.set(session, new Set(untold.get(session)).add(text));
  }

  function takeUntold(session) {
    const texts = [...(untold.get(session) ?? [])];
    untold.delete(session);
    return texts.join("\n\n");
  }

  async function finish(event, session, callID, tool_response) {
    const call = { ...running.get(callID), tool_response };
    if (running.delete(callID)) await report(event, session, call);
  }

  async function end(session) {
    if (started.delete(session)) await report("SessionEnd", session);
  }

  async function follow(type, { sessionID, info, part }) {
    if (type === "session.idle") {
      const isSubagent = (await rootOf(sessionID)) !== sessionID;
      await report(isSubagent ? "SubagentStop" : "Stop", sessionID);
    } else if (type === "session.compacted" && started.has(sessionID)) {
      await report("SessionStart", sessionID, { source: "compact" });
    } else if (type === "session.deleted") {
      await end(info.id);
    } else if (part?.state?.status === "error") {
      // A tool that fails, or that its person declines, has no hook after it.
      await finish("PostToolUseFailure", part.sessionID, part.callID);
    }
  }

  return {
    async event({ event: { type, properties } }) {
      if (type === "session.created") {
        created.add(properties.info.id);
        parents.set(properties.info.id, properties.info.parentID);
      }
      events = events.then(() => follow(type, properties)).catch(() => {});
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      await events;
      if (!started.has(sessionID) && (await rootOf(sessionID)) === sessionID) {
        started.add(sessionID);
        const source = created.has(sessionID) ? "startup" : "resume";
        await report("SessionStart", sessionID, { source });
      }
      const typed = parts.find((part) => part.text && !part.synthetic);
      await report("UserPromptSubmit", sessionID, { prompt: typed?.text });
      if (parts.length && untold.has(sessionID)) {
        parts.push({
          id: `${parts.at(-1).id}t`, // Parts are kept in the order of their ids.
          sessionID,
          messageID: message.id,
          type: "text",
          text: takeUntold(sessionID),
          synthetic: true,
        });
      }
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (UNGUARDED.test(tool)) return;
      await events;
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const reply = await send("PreToolUse", sessionID, call);
      if (reply.permissionDecision === "deny") {
        throw new Error(reply.permissionDecisionReason);
      }
      running.set(callID, call);
    },

    async "tool.execute.after"({ tool, sessionID, callID }, result) {
      const printed = { output: result?.output, exit: result?.metadata?.exit };
      const response = tool === "bash" ? printed : undefined;
      await finish("PostToolUse", sessionID, callID, response);
      if (!result || !untold.has(sessionID)) return;
      const text = takeUntold(sessionID);
      // An MCP tool's result is a list of parts.
      if (result.content) result.content.push({ type: "text", text });
      else result.output += `\n\n${text}`;
    },

    async "shell.env"({ sessionID, callID }, { env }) {
      if (!running.has(callID)) return;
      const ids = new Set([await rootOf(sessionID), sessionID]);
      env[@VARIABLE@] = [...ids].join("/");
    },

    async dispose() {
      await events;
      await Promise.all([...started].map(end));
    },
  };
};
