"""The official Python SDK 2.x, which speaks the stateless revision where the server does."""

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from bridge import HEADERS, TARGET, confirm, relay


async def main() -> None:
    server = (
        streamable_http_client(TARGET["url"], http_client=httpx2.AsyncClient(headers=HEADERS, timeout=120))
        if "url" in TARGET
        else StdioServerParameters(**TARGET)
    )
    async with Client(server, elicitation_callback=confirm) as client:
        await relay(client.protocol_version, (await client.list_tools()).tools, client.call_tool)


anyio.run(main)
