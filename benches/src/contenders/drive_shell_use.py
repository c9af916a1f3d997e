"""Runs each command on standard input through shell-use, and prints the seconds that it took.

The output goes to the file that the first argument names, after the clock has stopped.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from shell_use import ShellUse


async def main(output: Path) -> None:
    async with ShellUse.ephemeral() as terminal:
        await terminal.open(shell="bash", cols=120, rows=40)
        for line in sys.stdin:
            began = time.perf_counter()
            await terminal.submit(json.loads(line))
            await terminal.wait_command(timeout=600_000)
            text = await terminal.get_output()
            seconds = time.perf_counter() - began
            output.write_text(text or "", encoding="utf-8")
            print(seconds, flush=True)


asyncio.run(main(Path(sys.argv[1])))
