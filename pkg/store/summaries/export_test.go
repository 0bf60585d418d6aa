package summaries

// AsIfLarge makes a few thousand runs take the ways that millions do.
func (s *Store) AsIfLarge() *Store {
	return &Store{s.db, 100}
}
