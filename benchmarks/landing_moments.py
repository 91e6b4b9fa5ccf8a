"""Kill the landing queue before each lasting change that it makes, run it again, and compare the outcome.

python -m benchmarks.landing_moments [CASE]
"""

import sys
import tempfile
from pathlib import Path

from tests import moments
from tests.pit import pit_in


def main(*cases):
    wrong = 0
    for case in cases or moments.CASES:
        with tempfile.TemporaryDirectory() as name, pit_in(folder := Path(name, "pit")) as pit:
            moments.prepare(pit, case)
            found = []
            for moment, difference in moments.differences(pit, folder, list):
                found.append(difference)
                if difference:
                    print(f"{case}, moment {moment}: {difference}", flush=True)
        print(f"{case}: {found.count({})} of {len(found)} deaths left the outcome equal.", flush=True)
        wrong += sum(map(bool, found))
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
