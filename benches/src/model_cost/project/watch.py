"""Runs the cart's tests whenever cart.py changes. It copies what it prints to printed.log."""
import subprocess
import sys
import time
from pathlib import Path

tested = None
while True:
    source = Path("cart.py").read_text()
    if source != tested:
        tested = source
        command = [sys.executable, "-B", "-m", "unittest", "-v", "test_cart"]
        run = subprocess.run(command, check=False, capture_output=True, text=True)
        with open("printed.log", "a") as copy:
            copy.write(run.stderr)
        print(f"{run.stderr}waiting for changes", flush=True)
    time.sleep(0.05)
