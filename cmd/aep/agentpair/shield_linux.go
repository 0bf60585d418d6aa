package agentpair

import "golang.org/x/sys/unix"

// shieldProcess rules out a core dump, and keeps other processes of the user
// from attaching to this one or reading its memory. It does not stop root.
func shieldProcess() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
