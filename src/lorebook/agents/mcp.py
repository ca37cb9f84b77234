"""The MCP server, over stdio. The low-level server is used so that schemas can come from the field spec."""

from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lorebook import __version__
from lorebook.agents import tools
from lorebook.book import Lorebook
from lorebook.delivery import teaching

INSTRUCTIONS = (
    "The team's reviewed knowledge of this repository. Call `recall` before a task and when a command fails. "
    "After a correction or a hard-won fix, `propose` the lesson. "
    "In another worktree, pass its path as `cwd`."
)


def build(book: Lorebook) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name, tool) for name, tool in tools.TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = tools.call(book, params.name, params.arguments or {}, _client_name(context))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def list_prompts(context: ServerRequestContext[Any], params: object) -> types.ListPromptsResult:
        prompts = [
            types.Prompt(name=name, description=each.description) for name, each in teaching.skills().items()
        ]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(
        context: ServerRequestContext[Any], params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if not (skill := teaching.skills().get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name!r}.")
        message = types.PromptMessage(role="user", content=types.TextContent(text=skill.body))
        return types.GetPromptResult(description=skill.description, messages=[message])

    return Server(
        "lorebook",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def _describe(name: str, tool: tools.Tool) -> types.Tool:
    # Codex asks the user before every call to a tool that does not say it is harmless.
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(name=name, description=tool.description, input_schema=tool.schema, annotations=hints)


def _client_name(context: ServerRequestContext[Any]) -> str:
    params = context.session.client_params
    return params.client_info.name[:60] if params else "agent"


def serve(book: Lorebook) -> None:
    async def run() -> None:
        server = build(book)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
