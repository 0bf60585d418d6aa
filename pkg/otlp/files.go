package otlp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// fileHeadBytes is how much of a text is looked at to tell whether it is a file.
const fileHeadBytes = 256

const mediaType = `(?:image|audio|video|application|text)/[\w.+-]{1,80}`

// In JSON a slash may be escaped, and base64 may have line breaks.
var (
	isMediaType   = regexp.MustCompile(`^` + mediaType + `$`)
	dataURL       = regexp.MustCompile(`^data:(` + mediaType + `)?[^,]*;base64,`)
	isBase64      = regexp.MustCompile(`^[\w+/-]+\\?$`)
	base64Escapes = strings.NewReplacer(`\/`, "/", `\n`, "", `\r`, "", "\n", "", "\r", "")
)

// inlineFile is a file that was sent as text.
type inlineFile struct {
	mediaType string
	// prefixBytes come before its base64.
	prefixBytes int
}

// fileAt reports whether a text is a data URL or base64, by its first fileHeadBytes.
// declared is a media type that was sent beside the text, or "".
func fileAt(head []byte, declared string) (inlineFile, bool) {
	if bytes.IndexByte(head, ' ') >= 0 { // which spares most text the rest
		return inlineFile{}, false
	}
	text := base64Escapes.Replace(string(head))
	if url := dataURL.FindStringSubmatch(text); url != nil {
		return inlineFile{cmp.Or(url[1], "file"), len(url[0])}, true
	}
	if !isBase64.MatchString(text) {
		return inlineFile{}, false
	}
	// Letters of one case are more likely text, such as hex digits or a sequence of genes.
	mixed := text != strings.ToLower(text) && text != strings.ToUpper(text) && strings.ContainsAny(text, "0123456789")
	known := cmp.Or(declared, sniff(text))
	return inlineFile{mediaType: cmp.Or(known, "file")}, known != "" || mixed
}

// sniff returns the media type that base64 starts like, or "".
func sniff(text string) string {
	text = strings.NewReplacer("-", "+", "_", "/").Replace(text)
	start, _ := base64.RawStdEncoding.AppendDecode(nil, []byte(text)) // the end is cut anywhere
	found := http.DetectContentType(start)
	if found == "application/octet-stream" || strings.HasPrefix(found, "text/") {
		return ""
	}
	return found
}

func (f inlineFile) placeholder(size int) string {
	return fmt.Sprintf("[%s, %d bytes]%s", f.mediaType, size, cutMark)
}

// placeholderOfBytes is "" if their start does not look like a file.
func placeholderOfBytes(start []byte, size int) string {
	head := base64.RawStdEncoding.AppendEncode(nil, start)
	if f, isFile := fileAt(head[:min(len(head), fileHeadBytes)], ""); isFile {
		return f.placeholder(size)
	}
	return ""
}
