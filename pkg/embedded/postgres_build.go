package embedded

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

const postgresOldestMajor = 15

// postgresBuild is a set of Postgres programs that runs on this machine.
type postgresBuild struct {
	bin    string
	major  int
	pinned bool
}

// postgresInstalls is where packages put their programs, mostly off the PATH.
var postgresInstalls = []string{
	"/usr/lib/postgresql/*/bin",                               // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                        // Red Hat
	"/usr/libexec/postgresql*",                                // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                       // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                          // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/[0-9]*/bin", // Postgres.app
}

// findPostgres returns the pinned build, if allowed and to be had, or else the
// newest installed one. A cluster opens only with the major version that made
// it; major is "" for a new cluster.
func findPostgres(ctx context.Context, major string, allowPinned bool, log *slog.Logger) (postgresBuild, error) {
	repository, err := config.LoadPostgresMirror(os.Getenv)
	if err != nil {
		return postgresBuild{}, err
	}
	var pinnedErr error
	if allowPinned && (major == "" || major == pinnedMajor) {
		build, err := pinnedPostgres(ctx, repository, log)
		if err == nil || ctx.Err() != nil {
			return build, err
		}
		pinnedErr = fmt.Errorf("the pinned build is not available: %w", err)
	}

	builds := slices.DeleteFunc(installedPostgres(ctx), func(build postgresBuild) bool {
		return build.major < postgresOldestMajor || (major != "" && strconv.Itoa(build.major) != major)
	})
	if len(builds) == 0 {
		need := fmt.Errorf("install Postgres %d or later, or set DATABASE_URL", postgresOldestMajor)
		if major != "" {
			need = fmt.Errorf("the data directory was made by Postgres %s, which is not installed; install it or choose another directory", major)
		}
		return postgresBuild{}, errors.Join(pinnedErr, need)
	}
	build := slices.MaxFunc(builds, func(a, b postgresBuild) int { return cmp.Compare(a.major, b.major) })
	if pinnedErr != nil {
		log.Warn("using an installed Postgres", "path", build.bin, "reason", pinnedErr)
	}
	return build, nil
}

func installedPostgres(ctx context.Context) []postgresBuild {
	var bins []string
	for _, pattern := range postgresInstalls {
		matches, _ := filepath.Glob(pattern)
		bins = append(bins, matches...)
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		bins = append(bins, filepath.Dir(initdb))
	}
	var builds []postgresBuild
	for _, bin := range bins {
		if build, err := probePostgres(ctx, bin); err == nil {
			builds = append(builds, build)
		}
	}
	return builds
}

var postgresVersionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func probePostgres(ctx context.Context, bin string) (postgresBuild, error) {
	program := filepath.Join(bin, "postgres")
	output, err := exec.CommandContext(ctx, program, "--version").CombinedOutput()
	if err != nil {
		return postgresBuild{}, fmt.Errorf("run %s: %w: %s", program, err, bytes.TrimSpace(output))
	}
	version := postgresVersionLine.FindSubmatch(output)
	if version == nil {
		return postgresBuild{}, fmt.Errorf("%s names no version", program)
	}
	major, err := strconv.Atoi(string(version[1]))
	return postgresBuild{bin: bin, major: major}, err
}
