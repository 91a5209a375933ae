"""Time each feature through the command and the API, against a baseline in the same run.

Inputs are generated from seeds and kept in build/bench; delete that folder to make them again.
"""

import argparse
import sys

from timings import CASES, extras
from timings.table import show


def main(words):
    if words and words[0] in extras.EXTRAS:
        return extras.run(*words)
    listed = [
        f"  {name} {extra.usage}\n      {extra.about}" for name, extra in extras.EXTRAS.items()
    ]
    parser = argparse.ArgumentParser(
        usage="%(prog)s [FEATURE...] [--runs N]\n       %(prog)s EXTRA [ARGUMENT...]",
        description=__doc__,
        epilog="\n".join(
            ["features:", *(f"  {case.name}" for case in CASES), "\nextras:", *listed]
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "features",
        metavar="FEATURE",
        nargs="*",
        help="a name, or whole words of one (default: all)",
    )
    add("--runs", metavar="N", type=int, help="of each row (default: 1, or up to 5 of a quick one)")
    add("--small", action="store_true", help="leave out the large inputs")
    options = parser.parse_args(words)
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be 1 or more")
    chosen = {}
    for word in options.features:
        found = [case for case in CASES if case.name == word]
        found = found or [case for case in CASES if f"-{word}-" in f"-{case.name}-"]
        if not found:
            parser.error(f"there is no feature {word}; --help lists them, and an extra goes first")
        chosen |= {case.name: case for case in found}
    cases = list(chosen.values()) or CASES
    if options.small:
        cases = [case._replace(sizes=case.sizes[:1]) for case in cases]
    return show(cases, options.runs)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
