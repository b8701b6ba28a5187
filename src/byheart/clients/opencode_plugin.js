// Written by `byheart setup`, which overwrites it. It hands OpenCode's events to `byheart hook`.
import { execFile } from "node:child_process"

const COMMAND = []

export const Byheart = async ({ directory }) => {
  const parents = new Map()
  const reader = (id) => (parents.has(id) ? { session_id: parents.get(id), agent_id: id } : { session_id: id })

  const hook = (hook_event_name, session, fields) =>
    new Promise((resolve) => {
      const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: 5000 }, (_, output) => {
        try {
          resolve(JSON.parse(output).hookSpecificOutput.additionalContext)
        } catch {
          resolve("")
        }
      })
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ hook_event_name, ...reader(session), cwd: directory, ...fields }))
    }).catch(() => "")

  // The system prompt is built anew for each request, so the briefing is kept here.
  const briefings = new Map()
  const briefing = (session) => {
    if (!briefings.has(session)) briefings.set(session, hook("SessionStart", session, { source: "clear" }))
    return briefings.get(session)
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await briefing(sessionID))
      if (text) output.system.push(text)
    },
    "chat.message": async ({ sessionID }, output) => {
      await briefing(sessionID)
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = prompt && (await hook("UserPromptSubmit", sessionID, { prompt }))
      if (text) output.parts.push({ ...typed[0], id: `${typed[0].id}m`, text, synthetic: true })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      const wanted = /^(bash|read|edit|write|apply_patch)$|_(recall|remember|show)$/.test(tool)
      if (!wanted && !COMMAND.includes("--outcomes")) return
      const fields = { tool_name: tool, tool_input: args, tool_response: output }
      const text = await hook("PostToolUse", sessionID, fields)
      if (text && typeof output?.output === "string") output.output += `\n\n${text}`
    },
    event: async ({ event }) => {
      const { info } = event.properties ?? {}
      if (event.type === "session.created" && info.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID)
    },
  }
}
