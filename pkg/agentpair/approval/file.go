package approval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// file is what approvals/<pending_id> holds: one of the two codes, and the whole request.
type file struct {
	Code       string `json:"approval_code,omitzero"`
	SealedCode []byte `json:"sealed_code,omitzero"`
	Request
}

func (f file) write(path string) error {
	text, err := json.Marshal(f, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Chmod(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(escapeUnprintable(string(text) + "\n"))
	return errors.Join(err, out.Sync(), out.Close())
}

// escapeUnprintable escapes what JSON leaves raw and a terminal would act on, since people will cat the file.
func escapeUnprintable(text string) (escaped []byte) {
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			escaped = append(escaped, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func readFile(path string) (f file, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	return f, err
}
