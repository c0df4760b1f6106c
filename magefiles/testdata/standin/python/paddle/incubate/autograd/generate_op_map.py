"""Writes phi_ops_map.py into the source tree, as Paddle's generator does."""

from pathlib import Path

Path(__file__).with_name("phi_ops_map.py").write_text('op_map = {"elementwise_add": {"phi_name": "add"}}\n')
