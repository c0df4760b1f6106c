find_package(PythonInterp ${PY_VERSION} REQUIRED)
find_package(PythonLibs ${PY_VERSION} REQUIRED)
# On every compile line, although one file needs it.
include_directories(${PYTHON_INCLUDE_DIR})
