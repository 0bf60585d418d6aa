package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// environment reads variables and collects what is wrong with them. Problems
// never quote a value, since it may be a secret.
type environment struct {
	getenv   func(string) string
	problems []error
}

func read[T any](e *environment, name string, fallback T, parse func(string) (T, error)) T {
	text := strings.TrimSpace(e.getenv(name))
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		e.refuse(name, err.Error())
		return fallback
	}
	return value
}

func (e *environment) refuse(name, problem string) {
	e.problems = append(e.problems, fmt.Errorf("%s %s", name, problem))
}

func (e *environment) text(name, fallback string) string {
	return read(e, name, fallback, func(text string) (string, error) { return text, nil })
}

func (e *environment) integer(name string, fallback, least, most int) int {
	return read(e, name, fallback, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		switch {
		case err == nil && least <= n && n <= most:
			return n, nil
		case most == math.MaxInt:
			return 0, fmt.Errorf("must be a whole number, %d or more", least)
		default:
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
	})
}

func (e *environment) duration(name string, fallback, least time.Duration) time.Duration {
	return read(e, name, fallback, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least {
			return 0, fmt.Errorf("must be a duration with a unit, such as 90s, 5m or 24h, of at least %s", least)
		}
		return d, nil
	})
}

func (e *environment) boolean(name string, fallback bool) bool {
	return read(e, name, fallback, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "1", "true", "yes", "on":
			return true, nil
		case "0", "false", "no", "off":
			return false, nil
		}
		return false, errors.New("must be true or false")
	})
}

func (e *environment) choice(name, fallback string, choices ...string) string {
	return read(e, name, fallback, func(text string) (string, error) {
		text = strings.ToLower(text)
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return text, nil
	})
}

func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func readRoots(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if found := roots.AppendCertsFromPEM(pem); !found {
		return nil, errors.New("holds no PEM certificate")
	}
	return roots, nil
}

// webURL is nil unless text is an http or https URL with a host.
func webURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
		return nil
	}
	return u
}
