// Written by `lorebook init`. It passes OpenCode's events to `lorebook hook opencode`, which holds the logic.
import { spawn } from "node:child_process"

export const Lorebook = async ({ client, directory }) => {
  const ask = (event, input, output) =>
    new Promise((resolve) => {
      const child = spawn("lorebook", ["hook", "opencode", event], {
        cwd: directory,
        stdio: ["pipe", "pipe", "ignore"],
      })
      // With spawn's own `timeout`, a program that is missing would keep the host waiting to exit.
      setTimeout(() => child.kill(), 30000).unref()
      let reply = ""
      child.stdout.setEncoding("utf8").on("data", (data) => (reply += data))
      // Without Lorebook, the agent goes on as if there were no plugin.
      child.on("error", () => resolve("{}")).on("close", () => resolve(reply))
      child.stdin.on("error", () => {}).end(JSON.stringify({ input, output }))
    })
      .then(JSON.parse)
      .catch(() => ({}))

  const starts = new Map()
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!starts.has(sessionID)) starts.set(sessionID, ask("start", { sessionID }))
      const { context } = await starts.get(sessionID)
      if (context) output.system.push(context)
    },
    "chat.message": async (input, output) => {
      const { context } = await ask("chat.message", input, output)
      const part = output.parts.findLast((each) => each.type === "text")
      if (context && part) part.text += `\n\n${context}`
    },
    "tool.execute.before": async (input, output) => {
      const { deny } = await ask("tool.execute.before", input, output)
      if (deny) throw new Error(deny)
    },
    "tool.execute.after": async (input, output) => {
      if (typeof output?.output !== "string") return
      const { context } = await ask("tool.execute.after", input, output)
      if (context) output.output += `\n\n${context}`
    },
    event: async ({ event }) => {
      if (event.type !== "session.idle" && event.type !== "session.compacted") return
      const { continue: text } = await ask(event.type, event)
      const path = { id: event.properties.sessionID }
      if (text) client.session.prompt({ path, body: { parts: [{ type: "text", text }] } }).catch(() => {})
    },
  }
}
