// libpaddle.so. Python holds GPU memory as a capsule.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <vector>

#include "paddle/phi/api/lib/standin.h"

namespace {

float* Data(PyObject* capsule) { return static_cast<float*>(PyCapsule_GetPointer(capsule, nullptr)); }

PyObject* Own(float* data) {
  return PyCapsule_New(data, nullptr, [](PyObject* capsule) { (void)hipFree(Data(capsule)); });
}

PyObject* device_count(PyObject*) {
  int count = 0;
  return PyLong_FromLong(hipGetDeviceCount(&count) == hipSuccess ? count : 0);
}

PyObject* set_device(PyObject* args) {
  int device;
  if (!PyArg_ParseTuple(args, "i", &device)) return nullptr;
  STANDIN_ENFORCE(hipSetDevice(device));
  Py_RETURN_NONE;
}

PyObject* device_of(PyObject* args) {
  PyObject* x;
  if (!PyArg_ParseTuple(args, "O", &x)) return nullptr;
  return PyLong_FromLong(standin::DeviceOf(Data(x)));
}

PyObject* upload(PyObject* args) {
  const char* bytes;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "y#", &bytes, &size)) return nullptr;
  float* data = standin::Allocate(size / sizeof(float));
  STANDIN_ENFORCE(hipMemcpy(data, bytes, size, hipMemcpyHostToDevice));
  return Own(data);
}

PyObject* download(PyObject* args) {
  PyObject* x;
  int count;
  if (!PyArg_ParseTuple(args, "Oi", &x, &count)) return nullptr;
  std::vector<char> bytes(count * sizeof(float));
  STANDIN_ENFORCE(hipMemcpy(bytes.data(), Data(x), bytes.size(), hipMemcpyDeviceToHost));
  return PyBytes_FromStringAndSize(bytes.data(), bytes.size());
}

PyObject* add(PyObject* args) {
  PyObject *x, *y;
  int count;
  if (!PyArg_ParseTuple(args, "OOi", &x, &y, &count)) return nullptr;
  float* out = standin::Allocate(count);
  standin::Add(Data(x), Data(y), out, count);
  return Own(out);
}

template <PyObject* (*function)(PyObject*)>
PyObject* Guarded(PyObject*, PyObject* args) {
  try {
    return function(args);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_OSError, error.what());
    return nullptr;
  }
}

PyMethodDef functions[] = {
#include "paddle/fluid/eager_op_function.h"
    {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "libpaddle", nullptr, -1, functions};

}  // namespace

PyMODINIT_FUNC PyInit_libpaddle() { return PyModule_Create(&definition); }
