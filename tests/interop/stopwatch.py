"""stopwatch.py FILE COMMAND...: run the command and write what it cost to the file.

A program of its own, because Linux counts a parent's memory in its child's peak.
"""

import os
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
    wall = time.perf_counter() - started
    with open(sys.argv[1], "w") as record:  # noqa: PTH123 (pathlib would add to the peak)
        print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=record)
    sys.exit(os.waitstatus_to_exitcode(status))
