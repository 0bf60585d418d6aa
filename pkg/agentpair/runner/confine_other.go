//go:build !linux

package runner

import "os/exec"

// runConfined has no kernel to help it here. The linter gets an empty
// environment, and a document that names nothing outside itself.
func runConfined(cmd *exec.Cmd) error { return cmd.Run() }
