package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// install gives a framework an environment of its own with its pinned packages, unless it has one.
func install(ctx context.Context, name string) (app, error) {
	root, err := os.Getwd()
	if err != nil {
		return app{}, err
	}
	// Tracebacks name files by their real paths.
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return app{}, err
	}
	a := app{source: filepath.Join(root, appsDir, name), environment: filepath.Join(root, environmentsDir, name)}
	a.paths = []rename{{root, "/src"}, {filepath.Join(root, appsDir), "/app"}}
	if _, err := os.Stat(filepath.Join(a.source, "package.json")); err == nil {
		return installNode(ctx, a)
	}
	return installPython(ctx, a)
}

func installPython(ctx context.Context, a app) (app, error) {
	python := filepath.Join(a.environment, "bin", "python")
	err := a.whenChanged("requirements.txt", func() error {
		if _, err := command(ctx, a.source, cmp.Or(os.Getenv("PYTHON"), "python3"), "-m", "venv", "--clear", a.environment); err != nil {
			return err
		}
		_, err := command(ctx, a.source, python, "-m", "pip", "install", "--no-deps", "-r", "requirements.txt")
		return err
	})
	if err != nil {
		return app{}, err
	}
	prefix, err := command(ctx, a.source, python, "-c", "import sys; print(sys.base_prefix)")
	a.command = []string{python, filepath.Join(a.source, "app.py")}
	a.paths = append(a.paths, rename{a.environment, "/venv"}, rename{prefix + "/lib", "/usr/lib"})
	return a, err
}

// installNode copies the sources beside the packages, since that is where Node.js looks for them.
func installNode(ctx context.Context, a app) (app, error) {
	copied := filepath.Join(a.environment, "app")
	if err := os.RemoveAll(copied); err != nil {
		return app{}, err
	}
	if err := os.CopyFS(copied, os.DirFS(filepath.Dir(a.source))); err != nil {
		return app{}, err
	}
	err := a.whenChanged("package-lock.json", func() error {
		if _, err := command(ctx, a.source, "cp", "package.json", "package-lock.json", a.environment); err != nil {
			return err
		}
		_, err := command(ctx, a.environment, "npm", "ci", "--no-audit", "--no-fund")
		return err
	})
	if err != nil {
		return app{}, err
	}
	node, err := command(ctx, a.source, "node", "--print", "process.execPath")
	if err != nil {
		return app{}, err
	}
	main := filepath.Join(copied, filepath.Base(a.source), "app.ts")
	a.command = []string{node, main}
	a.paths = append(a.paths, rename{copied, "/app"}, rename{a.environment, "/app"}, rename{node, "/usr/bin/node"})
	_, err = command(ctx, a.environment, "npx", "--no", "--", "tsc", "--noEmit", "--strict", "--skipLibCheck",
		"--module", "nodenext", "--types", "node", "--allowImportingTsExtensions", main)
	return a, err
}

// whenChanged installs if the lock file differs from the one that was last installed.
func (a app) whenChanged(lockFile string, install func() error) error {
	lock, err := os.ReadFile(filepath.Join(a.source, lockFile))
	if err != nil {
		return err
	}
	marker := filepath.Join(a.environment, "installed")
	if installed, err := os.ReadFile(marker); err == nil && bytes.Equal(installed, lock) {
		return nil
	}
	fmt.Println("Installing packages into", a.environment)
	if err := install(); err != nil {
		return err
	}
	return os.WriteFile(marker, lock, 0o644)
}

func command(ctx context.Context, dir, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
