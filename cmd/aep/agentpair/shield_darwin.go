package agentpair

import "golang.org/x/sys/unix"

// shieldProcess keeps debuggers from attaching to this process.
func shieldProcess() error { return unix.PtraceDenyAttach() }
