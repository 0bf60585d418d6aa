package redact

// Alias says that a field of an event has what other events have under other paths.
type Alias struct {
	// Path is the field's names, from the top of the event.
	Path []string
	// Like are the other paths, as names joined by dots.
	Like []string
}
