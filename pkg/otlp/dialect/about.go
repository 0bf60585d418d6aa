package dialect

import (
	"slices"
	"strings"
)

// About is what a span says of the run that it is part of.
type About struct {
	Conversation, User, Environment, Release string
	// Tags is a list, or a text with commas between them.
	Tags Value
}

// About is asked after Meaning.
func (s *Span) About() About {
	a := About{s.text(session), s.text(user), s.text(environment), s.text(release), s.Get(tags)}
	// Pydantic AI makes up an id for a run that was given none.
	if id := s.text(conversation); id != "" && (a.Conversation == "" || !isUUIDv7(id)) {
		a.Conversation = id
	}
	return a
}

func isUUIDv7(id string) bool { return len(id) == 36 && id[13:15] == "-7" }

// metadataRanks puts each of metadataKeys below every attribute.
var metadataRanks = func() map[string]attribute {
	ranks := map[string]attribute{}
	for place, key := range metadataKeys {
		ranks[key.name] = attribute{fact: key.fact, factRank: uint16(len(metadataKeys) - place)}
	}
	return ranks
}()

// readMetadata notes the members of the attribute that holds metadata as JSON.
func (s *Span) readMetadata() {
	for name, v := range s.Get(metadata).Structured().Members {
		if a, known := metadataRanks[name]; known && a.factRank > s.ranks[a.fact] && !JSON(v).saysNothing() {
			s.values[a.fact], s.ranks[a.fact] = JSON(v), a.factRank
		}
	}
	s.forget(metadata)
}

// EachTag yields the tags that the user gave.
func (a *About) EachTag(yield func(string) bool) {
	var all []string
	list := a.Tags.Structured()
	for item := range list.Items {
		all = append(all, told(JSON(item)))
	}
	if list == "" {
		all = strings.Split(told(a.Tags), ",")
	}
	for _, tag := range all {
		tag = strings.TrimSpace(tag)
		isOwn := slices.ContainsFunc(ownTags, func(start string) bool { return strings.HasPrefix(tag, start) })
		if tag != "" && !isOwn && !yield(tag) {
			return
		}
	}
}
