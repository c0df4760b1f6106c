package launcher

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"model-paddle/magefiles/internal/sys/store"
)

// A HIP object is host code with the GPU code in one section. The launcher compiles these two halves apart and joins
// them, which gives the bytes of a plain compile and saves time in three ways:
//
//   - The host half is the same for every GPU target, so ccache has it when a second target is built.
//   - A file with no kernel and no device variable has no such section, so its device half is never compiled.
//   - The halves of a long file run side by side, and so do any when the machine has nothing else to do.

// half is the part of a HIP file that a job compiles.
type half string

const (
	whole      half = ""
	hostHalf   half = "host"
	deviceHalf half = "device"
)

const targetOption = "--offload-arch="

// half gives the job that compiles one half, to a file of its own.
func (j job) half(part half) job {
	j.Half, j.Object, j.Scratch = part, j.Object+"."+string(part), j.Scratch+"."+string(part)
	if part == deviceHalf {
		j.Flags = slices.Concat(j.Flags, []string{"--cuda-device-only"})
		return j
	}
	// The real targets would be part of ccache's key, and with none hipcc looks for this machine's GPUs. So one fixed
	// target stands in for them. The empty file stands in for the GPU code, and leaves an empty section.
	isTarget := func(flag string) bool { return strings.HasPrefix(flag, targetOption) }
	j.Flags = append(slices.DeleteFunc(slices.Clone(j.Flags), isTarget), targetOption+"gfx906", "--cuda-host-only",
		"-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.DevNull)
	return j
}

// compileInHalves makes a HIP job's object and depfile, and says how. After an error, which it does not print,
// the file is still to be compiled.
func (cfg *launchConfig) compileInHalves(ctx context.Context, j job) (string, error) {
	host, device := j.half(hostHalf), j.half(deviceHalf)
	defer host.removeOutputs()
	defer device.removeOutputs()
	question := store.Fingerprint(j.Dir, j.Compiler, j.Flags, filepath.Ext(j.Source), os.Getenv(hipccFlags))
	if !cfg.askOnce(question, func() (bool, error) { return canCompileSeparately(ctx, j, host, device), ctx.Err() }) {
		return "", errors.New("the halves would not be what a plain compile makes")
	}
	compileDevice, stop := cfg.startEarly(ctx, host, device)
	how, err := cfg.throughCcache(ctx, host)
	stop()
	if err != nil {
		return "", err
	}
	object, headers, err := host.readOutputs()
	if err != nil {
		return "", err
	}
	layout, err := readLayout(object)
	if err != nil {
		return "", err
	}
	if layout.fatbin != 0 {
		hostWasCached := how == fromCache
		if how, err = compileDevice(); err != nil {
			return "", err
		}
		code, deviceHeaders, err := device.readOutputs()
		if err != nil {
			return "", err
		}
		object, headers = layout.withGPUCode(code), store.SortedSet(headers, deviceHeaders)
		if hostWasCached {
			how += " " + hostFromCache
		}
	}
	return how, errors.Join(os.WriteFile(resolve(j.Dir, j.Object), object, 0o644),
		os.WriteFile(j.depfile(), formatDepfile("object", headers), 0o644))
}

// startEarly starts the device half beside the host half, although its result may not be needed. It takes a slot that
// lies idle. If the host half proves long, it takes the next free one, so that no core idles behind this file at the
// end. stop ends the watch, and waits for a compile that has started. After that, compile gives its result, or runs it.
func (cfg *launchConfig) startEarly(
	ctx context.Context, host, device job,
) (compile func() (string, error), stop func()) {
	var s slot
	compile = sync.OnceValues(func() (string, error) { return cfg.compileHere(ctx, device, &s) })
	watch, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pause := idleAfter; sleep(watch, pause); pause = slotPoll {
			freeFor := idleAfter
			if host.isLong() {
				freeFor = time.Nanosecond
			}
			if s.lock = cfg.lockOneOf("slot", freeFor); s.lock != nil {
				_, _ = compile()
				return
			}
		}
	})
	return compile, func() {
		cancel()
		watcher.Wait()
	}
}

// isLong reports whether a running compile read its last header a while ago. Time spent waiting does not count.
func (j job) isLong() bool {
	info, err := os.Stat(j.headerList())
	return err == nil && time.Since(info.ModTime()) > 4*time.Second
}

// canCompileSeparately reports whether clang's driver would run the same steps for the two halves as for the whole
// file. So no list of safe options or of known clangs is needed. With -fgpu-rdc or --offload-new-driver, for example,
// it would not.
func canCompileSeparately(ctx context.Context, j, host, device job) bool {
	plain := driverSteps(ctx, j)
	embeds := regexp.MustCompile(` "-fcuda-include-gpubinary" "([^"]+)"`)
	match := embeds.FindStringSubmatch(plain)
	if match == nil {
		return false
	}
	// The halves differ in where the GPU code goes: to the output, and not to a file that the host pass reads.
	plain = strings.ReplaceAll(embeds.ReplaceAllString(plain, ""), match[1], listedOutput)
	return plain == driverSteps(ctx, device)+embeds.ReplaceAllString(driverSteps(ctx, host), "")
}

// listedOutput is the name of a job's output in its driverSteps.
const listedOutput = "object"

// driverSteps gives the commands that a job comes to, one on each line, less the random part of temporary names.
func driverSteps(ctx context.Context, j job) string {
	var listing bytes.Buffer
	cmd := child(j.Dir, j.argv("-###", "-o", listedOutput, "-c")...)
	cmd.Stderr = &listing
	if cmd.Run(ctx) != nil {
		return ""
	}
	steps := regexp.MustCompile(`(?m)^ ".*\n`).FindAllString(listing.String(), -1)
	return regexp.MustCompile(`-[0-9a-f]{6}(\.\w+")`).ReplaceAllString(strings.Join(steps, ""), "$1")
}

// readOutputs gives a finished job's object, and the files that it was made from.
func (j job) readOutputs() (object []byte, files []string, err error) {
	object, objectErr := os.ReadFile(resolve(j.Dir, j.Object))
	depfile, depfileErr := os.ReadFile(j.depfile())
	return object, parseDepfile(string(depfile)), errors.Join(objectErr, depfileErr)
}

func (j job) removeOutputs() {
	os.Remove(resolve(j.Dir, j.Object))
	os.Remove(j.depfile())
}
