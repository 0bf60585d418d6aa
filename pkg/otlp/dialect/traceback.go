package dialect

import "strings"

// HasTraceback reports whether the text of an error holds a stack, which ReadError leaves out.
func HasTraceback(text string) bool { return withoutTraceback(text) != strings.TrimSpace(text) }
