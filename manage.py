#!/usr/bin/env python
import os
import sys

from studyplatform.cli import main

if __name__ == "__main__":
    # The server starts other commands, which must find this checkout even if it is not installed.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))
    main()
