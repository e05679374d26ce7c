// Puts OpenCode's sessions on the standup board. `standup init` replaces this file, and
// `standup uninstall` removes it.
import { spawn } from "node:child_process";

// prettier-ignore
const COMMAND = "{command}";
// A hook ends itself within a second. This is the most that OpenCode waits, however many are queued.
const PATIENCE_MS = 1500;
// `opencode run` and auto-approval answer a request at once, with no person asked.
const ANSWERED_WITHIN_MS = 300;
// A message that starts no turn within this long was only added to the conversation.
const STARTS_WITHIN_MS = 5000;

/**
 * @typedef {object} Session A conversation of OpenCode's: a person's, or a subagent's.
 * @property {string} id
 * @property {string} rootId The person's session that it belongs to, which may be itself.
 * @property {string} folder
 * @property {boolean} inTurn
 * @property {boolean} hasBeenBusy OpenCode itself has said that this turn runs.
 * @property {object | null} error What the model's last call failed with.
 * @property {Set<string>} requests The permissions and questions that wait for an answer.
 * @property {Map<string, object>} calls What was reported of each running tool, by its call's id.
 *
 * @typedef {{context?: string, deny?: string}} Answer
 * @typedef {{id: string, messageID: string, type: string, text?: string, synthetic?: boolean}} Part
 * @typedef {{tool: string, sessionID: string, callID: string}} Call
 * @typedef {{data?: {parentID?: string, directory: string}}} SessionReply
 * @typedef {{session: {get(options: {path: {id: string}}): Promise<SessionReply>}}} Client
 */

/**
 * Runs the hook. It never rejects: whatever goes wrong is an empty answer.
 * @param {object} payload
 * @returns {Promise<Answer>}
 */
async function runHook(payload) {
  try {
    const hook = spawn("/bin/sh", ["-c", COMMAND], { cwd: "/", stdio: ["pipe", "pipe", "ignore"] });
    hook.on("error", () => {});
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
    const chunks = [];
    for await (const chunk of hook.stdout) chunks.push(chunk);
    return JSON.parse(Buffer.concat(chunks).toString() || "{}");
  } catch {
    return {};
  }
}

/**
 * Gives the answer, or an empty one if it is late.
 * @param {Promise<Answer>} answer
 * @returns {Promise<Answer>}
 */
function inTime(answer) {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve({}), PATIENCE_MS);
    answer.then(resolve).finally(() => clearTimeout(timer));
  });
}

/** Turns what happens in one OpenCode into hooks, which run one at a time and in order. */
class Reporter {
  /** @param {Client} client */
  constructor(client) {
    this.client = client;
    /** @type {Map<string, Session>} */
    this.sessions = new Map();
    /** @type {Promise<Answer>} */
    this.lastHook = Promise.resolve({});
  }

  /** @param {Session} session @param {string} hook @param {object} [fields] */
  tell(session, hook, fields = {}) {
    const payload = {
      hook_event_name: hook,
      session_id: session.rootId,
      agent_id: session.id === session.rootId ? "" : session.id,
      cwd: session.folder,
      // Without it, the relay would take two like events for one that came twice.
      time: performance.now(),
      ...fields,
    };
    this.lastHook = this.lastHook.then(() => inTime(runHook(payload)));
    return inTime(this.lastHook);
  }

  /** @param {string} id @returns {Promise<Session | undefined>} */
  async lookUp(id) {
    if (this.sessions.has(id)) return this.sessions.get(id);
    const { data } = await this.client.session.get({ path: { id } });
    if (!data) return undefined;
    const parent = data.parentID ? await this.lookUp(data.parentID) : undefined;
    const session = {
      id,
      rootId: parent?.rootId ?? id,
      folder: data.directory,
      inTurn: false,
      hasBeenBusy: false,
      error: null,
      requests: new Set(),
      calls: new Map(),
    };
    this.sessions.set(id, session);
    return session;
  }

  /**
   * Reports a message, and adds any notice to it as a part that only the model sees.
   * @param {{sessionID: string, agent?: string}} input @param {{parts: Part[]}} output
   */
  async hearPrompt({ sessionID, agent }, { parts }) {
    const isNew = !this.sessions.has(sessionID);
    const session = await this.lookUp(sessionID);
    if (!session) return;
    this.beginTurn(session);
    if (session.id !== session.rootId) {
      this.tell(session, "SubagentStart", { agent_type: agent });
      return;
    }
    this.endAbandonedSessions();
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typed.map((part) => part.text).join("\n");
    const answers = await Promise.all([
      isNew ? this.tell(session, "SessionStart") : undefined,
      this.tell(session, typed.length ? "Prompt" : "Wake", { prompt }),
    ]);
    const text = answers.flatMap((answer) => answer?.context ?? []).join("\n");
    const last = parts.at(-1);
    if (text && last) {
      const place = { id: `${last.id}s`, sessionID, messageID: last.messageID };
      parts.push({ ...place, type: "text", text, synthetic: true });
    }
  }

  /** @param {Session} session */
  beginTurn(session) {
    session.inTurn = true;
    session.error = null;
    const endIfNeverBegun = () => session.hasBeenBusy || this.endTurn(session);
    setTimeout(endIfNeverBegun, STARTS_WITHIN_MS).unref();
  }

  /** @param {Session} session */
  endTurn(session) {
    session.hasBeenBusy = false;
    if (!session.inTurn) return;
    session.inTurn = false;
    session.requests.clear();
    session.calls.clear();
    if (session.id !== session.rootId) this.tell(session, "SubagentStop");
    else if (session.error) this.tell(session, "Failure", { error: session.error });
    else this.tell(session, "Stop");
  }

  /** A terminal shows one session, and `/new` gives no sign. A server may have many in use. */
  endAbandonedSessions() {
    if (!process.argv[1]?.includes("/tui/")) return;
    const sessions = [...this.sessions.values()];
    const atWork = new Set(sessions.filter((each) => each.inTurn).map((each) => each.rootId));
    for (const session of sessions) {
      if (!atWork.has(session.rootId)) this.end(session);
    }
  }

  /** @param {Session} session */
  end(session) {
    this.sessions.delete(session.id);
    session.inTurn = false;
    if (session.id === session.rootId) this.tell(session, "SessionEnd");
  }

  /** Says goodbye for every session. */
  async close() {
    for (const session of [...this.sessions.values()]) this.end(session);
    await inTime(this.lastHook);
  }

  /**
   * Reports a tool's start, and gives the reason if a work item's rule forbids the call.
   * @param {Call} call @param {{args: any}} output
   */
  async hearToolStart({ tool, sessionID, callID }, { args }) {
    const session = this.sessions.get(sessionID);
    if (!session) return undefined;
    const { filePath, patchText, command, description } = args ?? {};
    const input = { filePath, patchText, command, description };
    const call = { tool_name: tool, tool_use_id: callID, tool_input: input };
    session.calls.set(callID, call);
    return (await this.tell(session, "ToolStart", call)).deny;
  }

  /**
   * Reports a tool's end, and adds any notice to its result. An MCP tool's has no text to add to.
   * @param {Call} call @param {{output?: unknown}} [result]
   */
  async hearToolEnd({ sessionID, callID }, result) {
    const hook = typeof result?.output === "string" ? "ToolResult" : "ToolEnd";
    const answer = await this.endCall(this.sessions.get(sessionID), callID, hook);
    if (result && answer?.context) result.output += `\n\n${answer.context}`;
  }

  /** @param {Session | undefined} session @param {string} callId @param {string} hook */
  endCall(session, callId, hook, failed = false) {
    const call = session?.calls.get(callId);
    if (!session || !call) return undefined;
    session.calls.delete(callId);
    return this.tell(session, hook, { ...call, failed });
  }

  /** @param {{event: {type: string, properties: any}}} input */
  hearEvent({ event: { type, properties } }) {
    const session = this.sessions.get(properties?.sessionID);
    if (!session) return;
    const { part, error, info } = properties;
    switch (type) {
      case "session.status":
        this.hearStatus(session, properties.status);
        break;
      case "session.error":
        // Esc is no failure. After some others OpenCode goes on, so they wait for the turn's end.
        if (error?.name !== "MessageAbortedError") session.error = error ?? {};
        break;
      case "message.part.updated":
        if (part.type === "step-finish") session.error = null;
        if (part.state?.status === "error") this.endCall(session, part.callID, "ToolEnd", true);
        break;
      case "permission.asked":
      case "question.asked":
        this.hearRequest(session, properties.id, properties.permission);
        break;
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        session.requests.delete(properties.requestID);
        if (!session.requests.size) this.tell(session, "Answer");
        break;
      case "session.updated":
        if (info.time.archived) this.end(session);
        break;
      case "session.deleted":
        this.end(session);
    }
  }

  /** @param {Session} session @param {{type: string, action?: {reason: string}}} status */
  hearStatus(session, { type, action }) {
    const isRoot = session.id === session.rootId;
    if (type === "idle") {
      this.endTurn(session);
      return;
    }
    session.hasBeenBusy = true;
    if (!session.inTurn) {
      this.beginTurn(session);
      this.tell(session, isRoot ? "Wake" : "SubagentStart");
    }
    // At a plan's limit it does not give up, but waits for the reset.
    if (isRoot && action?.reason.endsWith("_limit")) {
      session.error = { name: "UsageLimit" };
      this.tell(session, "Failure", { error: session.error });
    }
  }

  /** @param {Session} session @param {string} id @param {string} [permission] */
  hearRequest(session, id, permission) {
    session.requests.add(id);
    const tellIfOpen = () => session.requests.has(id) && this.tell(session, "Ask", { permission });
    setTimeout(tellIfOpen, ANSWERED_WITHIN_MS).unref();
  }
}

/**
 * Wraps a handler, so that no fault of its own reaches OpenCode.
 * @template {unknown[]} A @template R
 * @param {(...given: A) => R} handler
 */
function harmless(handler) {
  return async (/** @type {A} */ ...given) => {
    try {
      return await handler(...given);
    } catch {
      return undefined;
    }
  };
}

/** @param {{client: Client}} input */
export const Standup = async ({ client }) => {
  // OpenCode loads the user's copy and the repo's, with one client. The first speaks for both.
  const taken = Symbol.for("standup");
  if (taken in client) return {};
  Object.defineProperty(client, taken, { value: true });

  const reporter = new Reporter(client);
  const hearToolStart = harmless(reporter.hearToolStart.bind(reporter));
  return {
    event: harmless(reporter.hearEvent.bind(reporter)),
    "chat.message": harmless(reporter.hearPrompt.bind(reporter)),
    /** @param {Call} call @param {{args: any}} output */
    "tool.execute.before": async (call, output) => {
      const refusal = await hearToolStart(call, output);
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": harmless(reporter.hearToolEnd.bind(reporter)),
    /** @param {{sessionID?: string}} input @param {{env: Record<string, string>}} output */
    "shell.env": async ({ sessionID = "" }, { env }) => {
      const session = reporter.sessions.get(sessionID);
      if (session) env.OPENCODE_SESSION_ID = session.rootId;
    },
    dispose: harmless(reporter.close.bind(reporter)),
  };
};
