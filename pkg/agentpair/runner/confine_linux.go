package runner

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// runConfined runs a Node.js program under Landlock. It can write no file, and
// can read only its directory, its own code and the system's. From Linux 6.7 it has no TCP either.
//
// The calls are made directly because Landlock's Go library confines the whole
// process. Here only one thread is confined, and the child inherits that.
func runConfined(cmd *exec.Cmd) error {
	readable := append(codeOf(cmd.Path), cmd.Dir, "/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf")
	if node, err := exec.LookPath("node"); err == nil {
		readable = append(readable, codeOf(node)...)
	}
	// os/exec would open this for itself, once that is no longer allowed.
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	cmd.Stdin, cmd.Stderr = null, null

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the thread ends with this goroutine
		if err := confineThread(readable); err != nil {
			started <- fmt.Errorf("the kernel cannot confine it with Landlock: %w", err)
			return
		}
		started <- cmd.Start()
	}()
	if err := <-started; err != nil {
		return err
	}
	return cmd.Wait()
}

// codeOf returns what a program needs to start: the node_modules that it is in,
// or else itself and the libraries beside its bin.
func codeOf(program string) []string {
	program, _ = filepath.EvalSymlinks(program)
	if root, _, found := strings.Cut(program, "/node_modules/"); found {
		return []string{root + "/node_modules"}
	}
	return []string{program, filepath.Join(program, "../../lib")}
}

func confineThread(readable []string) error {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return errno
	}
	// A kernel refuses a right that it does not know. The first version has all up to MAKE_SYM.
	denied := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1}
	if abi >= 3 {
		denied.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= 4 {
		denied.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&denied)), unsafe.Sizeof(denied), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for _, path := range readable {
		if err := allowReading(ruleset, path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allowReading(ruleset uintptr, path string) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE, Parent_fd: int32(file.Fd())}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		rule.Allowed_access |= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
