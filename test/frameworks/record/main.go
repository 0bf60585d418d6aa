// Command record runs the apps against a scripted model, and saves what they send with the truth.
//
// Its arguments name frameworks (strands) or recordings (strands/retry). With none it records all.
// Run it from the root of the repository, as make recordings does.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
)

const (
	appsDir         = "test/frameworks/apps"
	recordingsDir   = "test/frameworks/recordings"
	environmentsDir = ".cache/frameworks"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := recordAll(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// recordAll goes on after a recording fails, so that one run shows all that a new version broke.
func recordAll(ctx context.Context, names []string) error {
	var failures []error
	matched := false
	for _, f := range allFrameworks {
		scenarios := slices.DeleteFunc(f.scenarios(), func(s scenario) bool {
			return len(names) > 0 && !slices.Contains(names, f.name) && !slices.Contains(names, f.name+"/"+s.name)
		})
		if len(scenarios) == 0 {
			continue
		}
		matched = true
		app, err := install(ctx, f.name)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", f.name, err))
			continue
		}
		for _, s := range scenarios {
			fmt.Printf("%s/%s\n", f.name, s.name)
			if err := record(ctx, app, f, s); err != nil {
				failures = append(failures, fmt.Errorf("%s/%s: %w", f.name, s.name, err))
			}
		}
	}
	if !matched {
		return fmt.Errorf("no framework or recording has any of the names %q", names)
	}
	return errors.Join(failures...)
}
