"""`labelparse prune`: write an audited prompt's examples, less those that no model needs."""

from pathlib import Path
from typing import Annotated

import typer

from labelparse._util.escaping import printable
from labelparse.cli.collect import DataFolder, OutFolder, StudyFile, run_with_progress


def prune(
    study: StudyFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file of the examples that stay.", metavar="FILE")],
    out: OutFolder = None,
    data: DataFolder = None,
) -> None:
    """Run a study's example audit, test the pruned prompt as a whole, and write the examples that stay."""
    from labelparse.study import prune as pruning
    from labelparse.study.collect import Collector

    found = pruning.prune(Collector(study, out, data), output, run_with_progress)
    groups = {
        "Kept": found.kept,
        "Pruned": found.dropped,
        "Kept only because some parser needs them": found.for_parsers,
        "Put back, since the prompt was not shown to do without all of them at once": found.put_back,
    }
    for title, names in groups.items():
        if names:
            print(printable(f"{title}: {', '.join(names)}."))
    print(f"Wrote {output}" + ("." if found.kept else ", which is empty: the prompt needs no example."))
