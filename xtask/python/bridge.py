"""What both Python clients do for `cargo xtask interop`; xtask/src/interop/bridge.rs describes the exchange."""

import json
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from anyio import to_thread
from mcp.types import CallToolResult, ElicitResult, Tool
from pydantic import BaseModel

CallTool = Callable[[str, dict[str, Any]], Awaitable[CallToolResult]]

TARGET: dict[str, Any] = json.loads(sys.argv[1])
HEADERS: dict[str, str] = {"authorization": f"Bearer {TARGET.get('token')}"}


async def confirm(context: object, params: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"confirm": True})


def on_the_wire(message: BaseModel) -> dict[str, Any]:
    return message.model_dump(mode="json", by_alias=True)


async def relay(revision: str, tools: Sequence[Tool], call_tool: CallTool) -> None:
    print(json.dumps({"revision": revision, "tools": [on_the_wire(tool) for tool in tools]}), flush=True)
    while line := await to_thread.run_sync(sys.stdin.readline):
        call = json.loads(line)
        print(json.dumps(on_the_wire(await call_tool(call["name"], call["arguments"]))), flush=True)
