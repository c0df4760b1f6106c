package standin_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"model-paddle/magefiles/internal/dev/testenv"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/store"
	"model-paddle/magefiles/internal/wheel"
)

func (w *tree) wheel() string {
	return filepath.Join(w.Build(), "python/dist/paddlepaddle_dcu-3.3.1-cp312-cp312-linux_x86_64.whl")
}

// checkWheel looks for the traits of Paddle's wheel and build that a tidy tool would trip on.
func checkWheel(t *testing.T, w *tree, target string) {
	libraries := map[string]wheel.Library{}
	for _, library := range must(wheel.Audit(t.Context(), w.wheel(), wheel.Expect{}))(t).Libraries {
		libraries[filepath.Base(library.Path)] = library
	}
	for name, want := range map[string]string{"libphi_gpu.so": target, "libwarpctc.so": target, "libflashattn.so": "gfx928"} {
		if got := libraries[name]; !slices.Equal(got.Targets, []string{want}) || !slices.Equal(got.WaveSizes, []int{64}) {
			t.Errorf("%s has code for %v with waves of %v, want only %s", name, got.Targets, got.WaveSizes, want)
		}
	}
	if got := libraries["libphi.so"].RPaths; !slices.Contains(got, filepath.Join(w.Build(), "paddle/phi")) {
		t.Errorf("libphi.so has the RPATH %v, which leaks no build folder", got)
	}
	if !strings.Contains(testenv.Read(t, w.Build(), "paddle/phi/libphi_gpu.so"), w.Source()) {
		t.Error("libphi_gpu.so holds no source path")
	}
	status := must(w.run(t, "git", "-C", w.Source(), "status", "--porcelain", "--ignore-submodules=none"))(t)
	if !strings.Contains(status, " M third_party/warpctc") ||
		!strings.Contains(status, "?? paddle/phi/config.h") {
		t.Errorf("the build should dirty the tree and its submodules, and left:\n%s", status)
	}
	if plan := must(w.ninja(t, "-t", "commands", "paddle_copy"))(t); !strings.Contains(plan, "bdist_wheel") ||
		store.Exists(filepath.Join(w.Build(), "python/.timestamp_wheel")) {
		t.Error("packaging can be up to date, which Paddle's never is")
	}
}

// fakeGPU replaces the HIP calls of the one-kernel check. It runs any launch as the addition that its arguments describe.
const fakeGPU = `
#include <hip/hip_runtime_api.h>
#include <cstring>
hipError_t hipGetDeviceCount(int* count) { *count = 1; return hipSuccess; }
hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipGetLastError() { return hipSuccess; }
hipError_t hipFree(void*) { return hipSuccess; }
hipError_t hipMalloc(void** data, size_t size) { *data = new char[size](); return hipSuccess; }
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind) { memcpy(to, from, size); return hipSuccess; }
hipError_t hipPointerGetAttributes(hipPointerAttribute_t* of, const void*) { of->type = hipMemoryTypeDevice; return hipSuccess; }
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t, hipStream_t) { return hipSuccess; }
hipError_t __hipPopCallConfiguration(dim3*, dim3*, size_t*, hipStream_t*) { return hipSuccess; }
hipError_t hipLaunchKernel(const void*, dim3, dim3, void** args, size_t, hipStream_t) {
  for (int i = 0; i < *(int*)args[3]; ++i) (*(float**)args[2])[i] = (*(float**)args[0])[i] + (*(float**)args[1])[i];
  return hipSuccess;
}
`

func checkPackage(t *testing.T, w *tree) {
	dir := t.TempDir()
	archive := must(zip.OpenReader(w.wheel()))(t)
	defer archive.Close()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	for _, group := range realRecipe(t).Groups {
		for _, name := range group.Paths() {
			if strings.HasPrefix(name, "paddle/phi/") && strings.HasSuffix(name, ".h") && store.Exists(filepath.Join(w.Source(), name)) &&
				testenv.Read(t, dir, "paddle/include", name) != testenv.Read(t, w.Source(), name) {
				t.Errorf("the wheel's %s is not the patched one", name)
			}
		}
	}

	interpreter := func(code string, env ...string) string {
		args := append(env, "PYTHONPATH="+dir, python.Venv(w.Venv()).Python(), "-c", "import paddle\n"+code)
		return strings.TrimSpace(must(w.run(t, "env", args...))(t))
	}
	if got := interpreter("print(paddle.__version__, paddle.device.cuda.device_count())", "HIP_VISIBLE_DEVICES=-1"); got != "3.3.1 0" {
		t.Errorf("with no GPU, the version and device count are %q", got)
	}
	testenv.Files(t, dir, map[string]string{"gpu.cc": fakeGPU})
	gpu := filepath.Join(dir, "gpu.so")
	must(w.run(t, w.install.CXX, "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", "-I"+filepath.Join(w.install.Root, "include"),
		filepath.Join(dir, "gpu.cc"), "-o", gpu))(t)
	const add = `paddle.device.set_device("gpu:0")
z = paddle.add(paddle.to_tensor([1, 2, 3], dtype="float32"), paddle.to_tensor([0.5, 20, -7]))
print(paddle.device.cuda.device_count(), z.place.is_gpu_place(), z.tolist())`
	if got := interpreter(add, "LD_PRELOAD="+gpu); got != "1 True [1.5, 22.0, -4.0]" {
		t.Errorf("through a fake HIP runtime, add gave %q", got)
	}
}
