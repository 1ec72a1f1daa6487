"""The speed-up from a second Dask worker, on a local cluster. Run as `python -m bench.cluster [REPLIES...]`.

REPLIES are as for `bench.report`: they are made distinct and written to eight files.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from distributed import LocalCluster

from bench.measure import command, measure, warm_up
from bench.report import write_distinct


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sources", nargs="*", type=Path, metavar="REPLIES")
    arguments.add_argument("--replies", type=int, default=400_000)
    options = arguments.parse_args()
    warm_up([sys.executable, "-c", "import distributed, labelparse.cli, labelparse.report"])
    print("| Command | One worker | Two workers | Speed-up | Same output as without Dask |")
    print("| --- | ---: | ---: | ---: | --- |")
    with tempfile.TemporaryDirectory() as folder:
        write_distinct(options.sources, [Path(folder, f"part-{part}.jsonl") for part in range(8)], options.replies)
        for job in ("bench", folder, "--format", "csv", "--workers", 1), ("parse", folder):
            expected = measure(command(*job)).output
            runs = []
            for workers in 1, 2:
                settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
                with LocalCluster(n_workers=workers, **settings) as cluster:
                    runs.append(measure(command(*job, "--scheduler", cluster.scheduler_address)))
            one, two = (run.seconds for run in runs)
            same = "yes" if all(run.output == expected for run in runs) else "NO"
            print(f"| {job[0]} | {one:.1f} s | {two:.1f} s | {one / two:.2f}× | {same} |", flush=True)


if __name__ == "__main__":
    main()
