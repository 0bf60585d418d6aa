package summaries

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

// Term is the form in which a row has a tag.
func Term(tag digest.Tag) int64 {
	text := append(append(make([]byte, 0, 128), tag.Name...), 0)
	sum := sha256.Sum256(append(append(append(text, tag.Value...), 0), tag.Detail...))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// The tags that a row has by its extent. That of the tenant spares a search by terms the rows of others.
const (
	tagTenant = "tenant"
	tagSource = "source"
	tagRole   = "role"
)

// maxTerms bounds those that a long run gathers.
const maxTerms = 2000

// SetTags lets the row be listed by its extent and by some tags. With more, it keeps the tags that it had.
func (s *Summary) SetTags(tags []digest.Tag, more bool) {
	const ofExtent = 3
	if !more {
		s.Terms = make([]int64, ofExtent, ofExtent+len(tags))
	}
	tenant := Term(digest.Tag{Name: tagTenant, Value: s.Tenant})
	s.Terms[0], s.Terms[1], s.Terms[2] = tenant, Term(digest.Tag{Name: tagSource, Value: s.Source}), tenant
	if s.Role != "" {
		s.Terms[2] = Term(digest.Tag{Name: tagRole, Value: string(s.Role)})
	}
	for _, tag := range tags {
		if term := Term(tag); len(s.Terms) < maxTerms && (!more || !slices.Contains(s.Terms, term)) {
			s.Terms = append(s.Terms, term)
		}
	}
}

// IndexTerms moves the newest entries of the index of terms into its tree. Until then, every search reads them all.
func IndexTerms(ctx context.Context, db *store.Store) error {
	return db.Write(ctx, func(tx store.Tx) error {
		_, err := tx.Exec(ctx, `SELECT gin_clean_pending_list('summaries_terms')`)
		return err
	})
}
