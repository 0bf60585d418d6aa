package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// people is the part of a snapshot that says who is signed in, and who is a member of what.
type people struct {
	signIns map[[sha256.Size]byte]*settings.SignIn
	byEmail map[string][]settings.Member
}

func (r *Keyring) loadPeople(ctx context.Context) (people, error) {
	signIns, err := r.store.SignIns(ctx)
	if err != nil {
		return people{}, err
	}
	members, err := r.store.Members(ctx)
	if err != nil {
		return people{}, err
	}
	p := people{signIns: map[[sha256.Size]byte]*settings.SignIn{}, byEmail: map[string][]settings.Member{}}
	for i := range signIns {
		p.signIns[[sha256.Size]byte(signIns[i].Hash)] = &signIns[i]
	}
	for _, member := range members {
		p.byEmail[member.Email] = append(p.byEmail[member.Email], member)
	}
	return p, nil
}

// FoldEmail gives the form in which addresses are kept and compared. It lowers only
// ASCII letters, since Unicode would turn another address's Kelvin sign into a k.
func FoldEmail(email string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, email)
}

// Memberships lists those of an address that FoldEmail gave.
func (r *Keyring) Memberships(email string) []settings.Member { return r.current.Load().byEmail[email] }

// SignIn starts a session that works at once on every pod, and returns its cookie. refreshToken may be empty.
func (r *Keyring) SignIn(ctx context.Context, account settings.Account, refreshToken string, ttl time.Duration) (cookie string, err error) {
	cookie = rand.Text()
	hash := sha256.Sum256([]byte(cookie))
	in := settings.SignIn{ID: uuid.New(), Hash: hash[:], Account: account, ExpiresAt: time.Now().Add(ttl)}
	var sealed []byte
	if refreshToken != "" {
		sealed = r.box.Seal(refreshToken, in.ID.String())
	}
	return cookie, r.store.AddSignIn(ctx, in, sealed)
}

// SignOut ends a session: on this pod before it returns, and on the others at their next poll.
func (r *Keyring) SignOut(ctx context.Context, id uuid.UUID) error {
	if err := r.store.EndSignIn(ctx, id); err != nil {
		return err
	}
	return r.Refresh()
}

// LookupSignIn returns the session of a cookie, or nil. An error means that Postgres could not be asked.
func (r *Keyring) LookupSignIn(cookie string) (*settings.SignIn, error) {
	hash := sha256.Sum256([]byte(cookie))
	if r.current.Load().signIns[hash] == nil {
		// It may have begun on another pod a moment ago.
		if err := r.Refresh(); err != nil {
			return nil, err
		}
	}
	in, _ := r.WatchSignIn(hash[:])
	return in, nil
}

// WatchSignIn returns a session as it is now, or nil if it has ended. The channel closes when that, or a membership, may have changed.
func (r *Keyring) WatchSignIn(hash []byte) (in *settings.SignIn, changed <-chan struct{}) {
	current := r.current.Load()
	in = current.signIns[[sha256.Size]byte(hash)]
	if in == nil || time.Now().After(in.ExpiresAt) {
		return nil, current.replaced
	}
	return in, current.replaced
}
