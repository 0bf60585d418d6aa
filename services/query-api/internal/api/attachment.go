package api

import (
	"mime"
	"strings"
	"unicode"
)

// Attachment names a download after an id, with _ for what file systems refuse.
func Attachment(id, suffix string) string {
	const maxStemBytes = 200 // a file name holds 255
	name := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|%;`, r) {
			return '_'
		}
		return r
	}, strings.ToValidUTF8(id[:min(len(id), maxStemBytes)], "")) + suffix
	if name[0] == '.' || name[0] == ' ' {
		name = "_" + name[1:]
	}
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '_'
		}
		return r
	}, name)
	header := `attachment; filename="` + ascii + `"`
	if ascii != name {
		header += strings.TrimPrefix(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment")
	}
	return header
}
