"""Writes a header that tensor_utils.cc includes."""

import sys
from pathlib import Path

header = Path(sys.argv[1])
header.parent.mkdir(parents=True, exist_ok=True)
header.write_text("#pragma once\n\nconstexpr int kNoDevice = -1;\n")
