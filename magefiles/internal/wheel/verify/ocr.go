package verify

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/host/python"
	"model-paddle/magefiles/internal/sys/store"
)

const (
	paddleOCRVersion = "3.5.0"
	paddleXVersion   = "3.5.1"

	ocrCheck = "OCR on "
)

// OCRPackages are the pip requirements of the OCR check.
func OCRPackages() []string {
	return []string{"paddleocr==" + paddleOCRVersion, "paddlex[ocr]==" + paddleXVersion}
}

// reading is what one device made of the page. See probe/ocr.py.
type reading struct {
	Drawn []string `json:"drawn"`
	Read  []string `json:"read"`
}

// findModel makes a folder's path absolute. A wrong one is refused now, not after the installs.
func findModel(flag string, dir *string) (err error) {
	if *dir == "" {
		return nil
	}
	if *dir, err = filepath.Abs(config.ExpandHome(*dir)); err == nil && !store.Exists(filepath.Join(*dir, "inference.yml")) {
		return fmt.Errorf("%s: %s has no inference.yml. Give the folder of an exported model, such as PP-OCRv5_mobile_%s", flag, *dir, flag[1:4])
	}
	return err
}

// readPage has PaddleOCR read a page on the GPU, and on the CPU as a control.
func (s *session) readPage(ctx context.Context) {
	ask := request{Stage: "models", DetModel: s.DetModel, RecModel: s.RecModel, Downloads: filepath.Join(s.dir, "models")}
	if !s.installOCR(ctx) || !s.probe(ctx, ask, &ask) {
		return
	}
	ask.Stage = "ocr"
	var control *reading
	for _, ask.Device = range slices.Compact([]string{cpu, s.result.Device}) {
		s.UI.Step("Reading a page with PaddleOCR on %s", ask.Device)
		var got reading
		if s.probe(ctx, ask, &got) {
			s.add(got.judge(ask.Device, control))
			control = &got
		}
	}
}

func (s *session) installOCR(ctx context.Context) bool {
	const name = "pip install paddleocr"
	s.UI.Step("Installing %s: about 1.6 GB, unless they are there", strings.Join(OCRPackages(), " and "))
	if s.Wheel == "" {
		// The user's own packages stay as they are: a throwaway venv sees them, and takes whatever is added.
		venv := python.Venv(filepath.Join(s.scratch, "venv"))
		err := venv.Create(ctx, s.python)
		var made python.Interpreter
		if err == nil {
			made, err = python.Inspect(ctx, venv.Python())
		}
		if err == nil {
			err = store.Write(filepath.Join(made.Packages, "probed.pth"), siteFile(s.installed.Path), 0o644)
		}
		if err != nil {
			return s.add(failed(name, ImportFailed, err.Error(), "Run `go tool mage detect` for what this Python lacks."))
		}
		s.python = venv.Python()
	}
	return s.pip(ctx, name, OCRPackages()...)
}

// siteFile is a .pth file that adds these folders, with their own .pth files. Python reads Go's quoting.
func siteFile(folders []string) (text []byte) {
	for _, folder := range folders {
		text = fmt.Appendf(text, "import site; site.addsitedir(%+q)\n", folder)
	}
	return text
}

// judge compares a reading with the page. A misread counts against the GPU unless the CPU read the very same.
func (r reading) judge(device string, control *reading) Check {
	check := passed(ocrCheck+device, fmt.Sprintf("read all %d lines", len(r.Drawn)))
	if sameText(r.Read, r.Drawn) {
		return check
	}
	check.Detail = fmt.Sprintf("misread: drew %q, and read %q", r.Drawn, r.Read)
	switch {
	case device == cpu || control != nil && sameText(r.Read, control.Read):
		check.Status, check.Cause = StatusWarning, "the models, since this is what the CPU reads"
		check.Fix = "Run `go tool mage verify -ocr` with trained models that read English."
	case control != nil && sameText(control.Read, r.Drawn):
		check.Status, check.Cause = StatusWrong, "the GPU's numbers, since the CPU reads the page right with the same models"
	default:
		check.Status, check.Cause = StatusWrong, "the GPU's numbers or the models: the CPU read neither this nor the page"
	}
	return check
}

// sameText compares line by line. Working models differ over spaces.
func sameText(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool {
		return strings.Join(strings.Fields(x), "") == strings.Join(strings.Fields(y), "")
	})
}
