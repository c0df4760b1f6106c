"""Holds phi_ops_map.py, once the op_map_codegen target has written it."""
