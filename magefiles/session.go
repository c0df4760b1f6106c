// Builds PaddlePaddle wheels for AMD GPUs, checks their numbers, and publishes them.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"model-paddle/magefiles/internal/config"
	"model-paddle/magefiles/internal/store"
	"model-paddle/magefiles/internal/ui"
)

// A target that has already said everything returns one of these to choose its exit status.
var (
	errFailed   = errors.New("failed")
	errWarnings = errors.New("done with warnings")
)

// session is what every target starts from.
type session struct {
	config.Settings
	ui   *ui.Printer
	json bool
}

// target runs a target's body and owns the exit status. When machine is true, stdout is left
// to the target's document and messages go to stderr.
func target(machine bool, body func(context.Context, session) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go stopWithParent(ctx, stop)
	s := session{ui: ui.New(os.Stdout), json: machine}
	problems := ui.New(os.Stderr)
	if machine {
		s.ui = problems
	}
	err := s.load(problems)
	if err == nil {
		err = body(ctx, s)
	}
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		problems.Info("Interrupted. Run the same command again to resume.")
		os.Exit(130)
	case errors.Is(err, errWarnings):
		os.Exit(2)
	case errors.Is(err, errFailed):
		os.Exit(1)
	case err != nil:
		problems.Error("%v", err)
		os.Exit(1)
	}
}

func (s *session) load(problems *ui.Printer) error {
	if runtime.GOOS != "linux" {
		return errors.New("model-paddle needs Linux, or WSL2 on Windows: run it there")
	}
	var err error
	s.Settings, err = config.Load(".", os.Getenv)
	for _, warning := range s.Warnings {
		problems.Warn("%s", warning)
	}
	return err
}

// stopWithParent ends the work when Mage dies, since neither it nor `go tool` passes SIGTERM on.
func stopWithParent(ctx context.Context, stop func()) {
	parent := os.Getppid()
	for ctx.Err() == nil && os.Getppid() == parent {
		time.Sleep(200 * time.Millisecond)
	}
	stop()
}

// emit prints the target's JSON document, if -json asked for it.
func (s session) emit(document any) error {
	if !s.json {
		return nil
	}
	data, err := store.Marshal(document)
	if err == nil {
		_, err = os.Stdout.Write(data)
	}
	return err
}

// given is a flag's value, or the zero value when the flag is absent.
func given[T any](flag *T) (value T) {
	if flag != nil {
		value = *flag
	}
	return value
}
