//go:build install

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestInstalledByGoInstall(t *testing.T) {
	clone, bin := freshClone(t), t.TempDir()
	build(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/aep")
	require.NoError(t, os.RemoveAll(clone))
	firstSteps(t, filepath.Join(bin, "aep"))
}

func TestInstalledFromAnArchive(t *testing.T) {
	clone, unpacked := freshClone(t), t.TempDir()
	name := "aep-1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	build(t, clone, "make", "dist", "VERSION=1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	build(t, unpacked, "tar", "-xzf", filepath.Join(clone, "dist", name+".tar.gz"))
	require.NoError(t, os.RemoveAll(clone))
	assert.Equal(t, "aep version 1.2.3\n", firstSteps(t, filepath.Join(unpacked, name, "aep")).ok("--version"))
}

func freshClone(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "clone")
	build(t, ".", "git", "clone", "--quiet", "../..", clone)
	return clone
}

func build(t *testing.T, dir, program string, args ...string) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, output)
}

// firstSteps does what a newcomer would, in an empty directory.
func firstSteps(t *testing.T, binary string) shell {
	port, err := rig.FreePort()
	require.NoError(t, err)
	s := shell{t: t, binary: binary, dir: t.TempDir(), env: rig.BaseEnv()}
	dev := s.background(s.with("PORT=" + port).command("dev"))
	defer func() { assert.NoError(t, dev.interrupt()) }()

	key := regexp.MustCompile(`aep_\w{48}`).FindString(dev.await(dev.stdout, "Read it back"))
	s = s.with("AEP_SERVER=http://localhost:"+port, "AEP_API_KEY="+key)
	trace := regexp.MustCompile(`Research +aep workflow (\w+)`).FindStringSubmatch(s.ok("demo", "--speed", "0"))[1]
	assert.Contains(t, s.ok("workflow", trace), "agent://fact-checker")
	return s
}
