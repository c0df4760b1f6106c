package launcher

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// The headers that can be precompiled, each list with the largest first. A file gets the first of baseHeaders that
// is safe for it, and on top of the registry the first of kernelHeaders.
const (
	// Nearly every kernel file reads this one. It brings in the device contexts and ROCm's libraries.
	registryHeader = "paddle/phi/core/kernel_registry.h"
	// This one brings in Eigen, and for HIP files also Thrust and rocPRIM.
	elementwiseHeader = "paddle/phi/kernels/funcs/elementwise_base.h"
	eigenHeader       = "paddle/phi/kernels/funcs/eigen/common.h"
)

// baseHeaders go on from the registry to what the framework's files read.
func baseHeaders() []string {
	return []string{
		registryHeader, "paddle/fluid/pir/dialect/operator/ir/pd_op.h", "paddle/phi/core/dense_tensor.h",
		"paddle/pir/include/core/builder.h", "paddle/common/enforce.h",
	}
}

func kernelHeaders() []string { return []string{elementwiseHeader, eigenHeader} }

// pass is one of the times that clang parses a file. HIP has one for the host and one for each GPU target.
type pass struct {
	flags []string // the job's, narrowed to this pass
	emit  []string // the options that then give a precompiled header
	scope string   // the -Xarch option that limits the next option to this pass; "" for C++
}

func passes(j job) []pass {
	if !j.HIP {
		return []pass{{flags: slices.Concat(j.Flags, []string{"-x", "c++-header"}), emit: []string{"-c"}}}
	}
	var common, targets []string
	for _, flag := range j.Flags {
		if target, ok := strings.CutPrefix(flag, targetOption); !ok {
			common = append(common, flag)
		} else if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	// The driver has no HIP header mode. With these options it runs one front end and keeps its output.
	emit := []string{"-S", "-emit-llvm", "-Xclang", "-emit-pch"}
	var all []pass
	if j.Half != deviceHalf {
		all = append(all, pass{slices.Concat(j.Flags, []string{"--cuda-host-only"}), emit, "-Xarch_host"})
	}
	if j.Half == hostHalf {
		return all
	}
	for _, target := range targets {
		scope := "-Xarch_device"
		if len(targets) > 1 {
			scope = "-Xarch_" + target
		}
		flags := slices.Concat(common, []string{"--cuda-device-only", targetOption + target})
		all = append(all, pass{flags, emit, scope})
	}
	return all
}

// use is the options that give a pass a precompiled header, and so those below it too.
func (ps pass) use(file string) []string {
	if ps.scope == "" {
		return []string{"-include-pch", file}
	}
	return []string{ps.scope, "-Wp,-include-pch," + file}
}

// precompiledFor returns the options that give a job its precompiled headers, and the files that those stand for.
// The choice must follow from the job alone: one that followed the order of the jobs would vary the wheel's bytes.
func (cfg *launchConfig) precompiledFor(ctx context.Context, j job, s *slot) (flags, headers []string) {
	reader, all := newIncludeReader(j), passes(j)
	if strings.HasSuffix(j.Source, ".c") || reader == nil {
		return nil, nil
	}
	base := cfg.firstSafe(ctx, j, reader, make([]layer, len(all)), baseHeaders())
	if base == nil {
		return nil, nil
	}
	cfg.startPrecompiling(ctx, j, base)
	var top []layer
	if base[0].header == registryHeader {
		top = cfg.firstSafe(ctx, j, reader, base, kernelHeaders())
	}
	for _, layers := range [][]layer{top, base} {
		if layers == nil || !cfg.finishPrecompiling(ctx, j, layers, s) {
			continue
		}
		for i, ps := range all {
			flags = append(flags, ps.use(cfg.pchFile(layers[i]))...)
			headers = slices.AppendSeq(headers, maps.Keys(layers[i].Files))
		}
		// A precompiled header makes its files' paths absolute, and assert would show that in its message.
		return append(flags, "-ffile-prefix-map="+j.Dir+"/../=../"), headers
	}
	return nil, nil
}

// firstSafe gives each pass a layer on top of its own, for the first of the headers that the source includes and that
// is safe for every pass. It returns nil if there is none.
func (cfg *launchConfig) firstSafe(
	ctx context.Context, j job, r *includeReader, below []layer, headers []string,
) []layer {
	for _, header := range headers {
		if !r.includes(header, below[0]) {
			continue
		}
		var layers []layer
		for i, ps := range passes(j) {
			next, ok := cfg.layerOn(ctx, j, ps, below[i], header)
			if !ok {
				break
			}
			if o, isReached := r.outline(next); !isReached || !cfg.changesNothing(ctx, j, ps, o, next) {
				break
			}
			layers = append(layers, next)
		}
		if len(layers) == len(below) {
			return layers
		}
	}
	return nil
}
