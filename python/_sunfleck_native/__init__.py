"""The extension modules under `komorebi` and `sunfleck`, and the Python that both share.

Private: it may change in any release. It imports neither package.
"""

import os
import sys


def keep_exit_status() -> None:
    """For a command that is not meant to run kernels, and so cannot fail SUNFLECK_CHECK."""
    if os.environ.get("SUNFLECK_CHECK"):
        from _sunfleck_native import _blackhole

        _blackhole.keep_exit_status()


# A checked program's status also answers for its children, so the watch begins before the first.
if os.environ.get("SUNFLECK_CHECK"):
    from _sunfleck_native import exit_status

    exit_status.watch()

if "ipykernel" in sys.modules:
    from _sunfleck_native import notebook

    notebook.watch()
