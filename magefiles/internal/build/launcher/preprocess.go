package launcher

import (
	"context"
	"os"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/sys/store"
)

// preprocessText gives the preprocessor's output for a text, and the name that the text has in it.
func (cfg *launchConfig) preprocessText(
	ctx context.Context, j job, ps pass, text string, options ...string,
) (source, output string, err error) {
	source, outputFile := j.Scratch+".outline"+j.headerExtension(), j.Scratch+".preprocessed"
	defer os.Remove(source)
	defer os.Remove(outputFile)
	if err := os.WriteFile(source, []byte(text), 0o644); err != nil {
		return "", "", err
	}
	argv := slices.Concat([]string{j.Compiler}, ps.flags, cfg.PrefixMaps, options)
	// Without -w, a macro that resumeAfter defines a second time would be an error under -Werror.
	if err := child(j.Dir, append(argv, "-w", "-E", source, "-o", outputFile)...).Run(ctx); err != nil {
		return "", "", err
	}
	data, err := os.ReadFile(outputFile)
	return source, string(data), err
}

// meaningOf preprocesses lines that follow a layer.
func (cfg *launchConfig) meaningOf(
	ctx context.Context, j job, ps pass, below layer, lines []string, options ...string,
) (meaning, error) {
	resume, err := cfg.resumeAfter(ctx, j, ps, below)
	if err != nil {
		return meaning{}, err
	}
	text := startMark + strings.Join(lines, "\n") + "\n"
	source, output, err := cfg.preprocessText(ctx, j, ps, text, slices.Concat(resume, options, []string{"-dD"})...)
	if err != nil {
		return meaning{}, err
	}
	return readMeaning(j.Dir, source, output)
}

// macrosSuffix ends the name of the scratch file that holds a layer's macros.
const macrosSuffix = ".layer-macros"

// resumeAfter gives the options that start the preprocessor as a layer would leave it: with the layer's macros, and
// with nothing more to find in its `#pragma once` files. With -E, clang takes no precompiled header, and reading the
// layer's own text again would double each run's time.
func (cfg *launchConfig) resumeAfter(ctx context.Context, j job, ps pass, l layer) ([]string, error) {
	if l.header == "" {
		return nil, nil
	}
	macroFile := cfg.scratch(l.version() + macrosSuffix)
	if !store.Exists(macroFile) {
		_, defined, err := cfg.preprocessText(ctx, j, ps, l.text(), "-dM")
		if err != nil {
			return nil, err
		}
		// That list does not show which of the command line's macros the layer has removed.
		var text []byte
		for _, macro := range l.Changed {
			text = append(text, "#undef "+macro+"\n"...)
		}
		if err := store.Write(macroFile, append(text, defined...), 0o644); err != nil {
			return nil, err
		}
	}
	options := []string{"-imacros", macroFile}
	for name, once := range l.Files {
		if once {
			options = append(options, "-Xclang", "-remap-file", "-Xclang", name+";"+os.DevNull)
		}
	}
	return options, nil
}
