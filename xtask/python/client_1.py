"""The official Python SDK 1.x, which begins a session with `initialize`."""

import anyio
import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from bridge import HEADERS, TARGET, confirm, relay


async def main() -> None:
    transport = (
        streamable_http_client(TARGET["url"], http_client=httpx.AsyncClient(headers=HEADERS, timeout=120))
        if "url" in TARGET
        else stdio_client(StdioServerParameters(**TARGET))
    )
    async with transport as streams, ClientSession(streams[0], streams[1], elicitation_callback=confirm) as session:
        greeting = await session.initialize()
        await relay(str(greeting.protocolVersion), (await session.list_tools()).tools, session.call_tool)


anyio.run(main)
