"""Drives pct with the official client. Usage: official_client.py MODE (URL | PCT). Prints what it saw, as JSON."""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters, types


async def drive(mode: Any, target: str) -> dict[str, Any]:
    forms: list[str] = []

    async def fill_in(context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        forms.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": "touch approved" in params.message})

    stdio = StdioServerParameters(command=target, args=["mcp", "--mode", "ask"], env=dict(os.environ))
    server = target if target.startswith("http://") else stdio
    async with Client(server, mode=mode, elicitation_callback=fill_in, read_timeout_seconds=60) as client:
        results = [
            await client.call_tool("execute_command", {"command": command})
            for command in ["echo listed", "touch approved", "touch approved", "touch declined"]
        ]
        prompts = (await client.list_prompts()).prompts
        return {
            "revision": client.protocol_version,
            "tools": len((await client.list_tools()).tools),
            "prompts": len([await client.get_prompt(prompt.name) for prompt in prompts]),
            "output": (results[0].structured_content or {})["output"],
            "errors": [result.is_error for result in results],
            "forms": len(forms),
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(drive(*sys.argv[1:]))))
