package embedded

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/xi2/xz"
)

// The builds are those of github.com/zonkyio/embedded-postgres-binaries. A new
// major version needs a way to open the clusters that this one made.
const (
	pinnedMajor = "18"

	// pinnedMaxBytes bounds what a wrong mirror can send before the checksum refuses it.
	pinnedMaxBytes = 256 << 20
	pinnedTimeout  = 5 * time.Minute
)

var pinnedJars = map[string]struct{ platform, version, sha256 string }{
	"linux/amd64":  {"linux-amd64", "18.7.0", "10a1954a80519c634b59a9c452c3a4c5ea24c409fa0a65ba28b76f36157edecc"},
	"linux/arm64":  {"linux-arm64v8", "18.7.0", "762b7e43792918748e1e19c027f3ea2b294e8574c58a110faeef0e239affac0f"},
	"darwin/amd64": {"darwin-amd64", "18.6.0", "690941008aac9ee360820fde9bb7870a4f3dcac5e9e2f9e45e42333a436ad0f9"},
	"darwin/arm64": {"darwin-arm64v8", "18.4.0", "ab698c4486a795d2aa8a158b3a41e1201a77e7ff72a6255094cd5900080853c2"},
}

// pinnedCache returns where downloaded builds are kept.
var pinnedCache = func() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/cache", nil // The server will run as an account that cannot enter root's home.
	}
	return os.UserCacheDir()
}

// pinnedPostgres returns the pinned build, fetching it the first time from a Maven repository.
func pinnedPostgres(ctx context.Context, repository *url.URL, log *slog.Logger) (postgresBuild, error) {
	jar, ok := pinnedJars[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return postgresBuild{}, fmt.Errorf("there is none for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	cache, err := pinnedCache()
	if err != nil {
		return postgresBuild{}, err
	}
	home := filepath.Join(cache, "aep-pipeline", "postgres-"+jar.version+"-"+jar.platform)
	if _, err := os.Stat(home); err != nil {
		artifact := "embedded-postgres-binaries-" + jar.platform
		source := repository.JoinPath("io/zonky/test/postgres", artifact, jar.version, artifact+"-"+jar.version+".jar")
		if err := install(ctx, source, jar.sha256, home, log); err != nil {
			return postgresBuild{}, err
		}
	}
	build, err := probePostgres(ctx, filepath.Join(home, "bin"))
	if err != nil && runtime.GOOS == "linux" {
		// Without glibc's loader the error is only "no such file", about a file that is there.
		err = fmt.Errorf("it needs glibc, so it cannot run on Alpine or another system with musl (on Alpine, run `apk add postgresql`): %w", err)
	}
	build.pinned = true
	return build, err
}

// install makes home appear whole. Processes that need it at the same time take
// turns, so it is fetched once.
func install(ctx context.Context, source *url.URL, checksum, home string, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, pinnedTimeout)
	defer cancel()
	if err := mkdirPublic(filepath.Dir(home)); err != nil {
		return err
	}
	lock, err := tryLock(filepath.Dir(home))
	for errors.Is(err, errLocked) {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for another process's download: %w", ctx.Err())
		case <-time.After(50 * time.Millisecond):
			lock, err = tryLock(filepath.Dir(home))
		}
	}
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if _, err := os.Stat(home); err == nil {
		return nil
	}

	log.Info("downloading Postgres, once", "from", source.Redacted(), "to", home)
	jar, err := download(ctx, source, checksum)
	if err != nil {
		return fmt.Errorf("get %s (AEP_POSTGRES_MIRROR can name another Maven repository): %w", source.Redacted(), err)
	}
	draft := home + ".draft"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := unpack(jar, draft); err != nil {
		return fmt.Errorf("unpack %s: %w", source.Redacted(), err)
	}
	return renameDurably(draft, home)
}

func download(ctx context.Context, source *url.URL, checksum string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, pinnedMaxBytes))
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(body); hex.EncodeToString(sum[:]) != checksum {
		return nil, fmt.Errorf("it has SHA-256 %x, not the pinned %s", sum, checksum)
	}
	return body, nil
}

// unpack extracts the one .txz in a jar whose checksum has been verified.
func unpack(jar []byte, into string) error {
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return err
	}
	names, _ := fs.Glob(archive, "*.txz")
	if len(names) != 1 {
		return fmt.Errorf("it holds %d archives, not one", len(names))
	}
	packed, err := archive.Open(names[0])
	if err != nil {
		return err
	}
	plain, err := xz.NewReader(packed, 0)
	if err != nil {
		return err
	}
	for files := tar.NewReader(plain); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := extract(header, files, into); err != nil {
			return err
		}
	}
}

func extract(header *tar.Header, content io.Reader, into string) error {
	if !filepath.IsLocal(header.Name) {
		return fmt.Errorf("%q lies outside the archive", header.Name)
	}
	path := filepath.Join(into, header.Name)
	if err := mkdirPublic(filepath.Dir(path)); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, path)
	case tar.TypeReg:
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Chmod(header.FileInfo().Mode().Perm()&0o755), file.Close())
	}
	return nil
}

// mkdirPublic makes directories that any account can enter, whatever the umask.
func mkdirPublic(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := mkdirPublic(filepath.Dir(path)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, 0o755))
}
