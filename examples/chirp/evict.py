"""Evicts a run again and again, as a busy cluster would, and then lets it finish.

python3 evict.py 20 evicted.run temper run run.toml
"""

import argparse
import random
import signal
import subprocess
import sys
import time
from pathlib import Path


def last_saved(run: Path) -> int:
    try:
        return (run / "checkpoint.h5").stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def evict(command: list[str], run: Path, how: signal.Signals) -> int:
    """Starts the command, signals it at a random moment after its next checkpoint, and returns its exit code."""
    before = last_saved(run)
    with subprocess.Popen(command) as process:
        while process.poll() is None and last_saved(run) in (0, before):
            time.sleep(0.01)
        time.sleep(random.uniform(0, 0.05))
        process.send_signal(how)
        return process.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("times", type=int, help="the number of evictions")
    parser.add_argument("run", type=Path, help="the run's directory")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the temper command, without -o")
    args = parser.parse_args()
    command = [*args.command, "--quiet", "-o", str(args.run)]
    for i in range(args.times):
        how, expected = (signal.SIGKILL, -signal.SIGKILL) if i % 2 else (signal.SIGTERM, 85)
        code = evict(command, args.run, how)
        if code != expected:
            sys.exit(f"the run ended with code {code} before eviction {i + 1}")
        print(f"eviction {i + 1}: {how.name}", file=sys.stderr)
    sys.exit(subprocess.call(command))
