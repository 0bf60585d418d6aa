package approval

import (
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"math/big"
	"os"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
)

// MaxMisses is how many wrong codes remove a request.
const MaxMisses = 5

// Ticket is what an agent stores of a request. The code is not in it.
type Ticket struct {
	Request  Request `json:"request"`
	Verifier []byte  `json:"verifier"`
	Misses   int     `json:"misses"`
}

// CodeError is a code that is not the request's. It is an ErrInvalidCode.
type CodeError struct {
	// Malformed is text that is not six digits. It costs no attempt.
	Malformed bool
	Remaining int
}

func (e *CodeError) Error() string {
	if e.Malformed {
		return string(ErrInvalidCode) + ": a code is six digits"
	}
	return fmt.Sprintf("%s: %d of %d attempts remain", ErrInvalidCode, e.Remaining, MaxMisses)
}

func (e *CodeError) Unwrap() error { return ErrInvalidCode }

// Gate is the agent's half: it issues requests, and checks answers.
type Gate struct {
	person   Person
	verifier seal.Key
	// sealsCodes is set if the key has a passphrase.
	sealsCodes bool
}

// NewGate returns the gate for a data directory.
func NewGate(dataDir string, secrets keyfile.Secrets, protected bool) Gate {
	return Gate{person: NewPerson(dataDir, secrets.Person), verifier: secrets.Verifier, sealsCodes: protected}
}

// Issue gives a request an id and a code, and writes its file.
func (g Gate) Issue(r Request) (Ticket, error) {
	r.ID = uuid.NewString()
	number, _ := rand.Int(rand.Reader, big.NewInt(1_000_000)) // the system's source never fails
	code := fmt.Sprintf("%06d", number)
	content := file{Code: code, Request: r}
	if g.sealsCodes {
		content = file{SealedCode: g.person.codeKey.Seal([]byte(code), []byte(r.digest())), Request: r}
	}
	if err := content.write(g.Path(r.ID)); err != nil {
		return Ticket{}, ErrChannelUnavailable.Because("%w", err)
	}
	return Ticket{Request: r, Verifier: g.verifier.MAC([]byte(code))}, nil
}

// Path returns the name of a request's file.
func (g Gate) Path(id string) string { return g.person.path(id) }

// Discard removes a request's file. One that stays is harmless, and Sweep tries again.
func (g Gate) Discard(id string) { _ = os.Remove(g.Path(id)) }

// Sweep removes the files that a crash has left behind.
func (g Gate) Sweep(waiting func(id string) bool) {
	entries, _ := os.ReadDir(g.person.dir) // if it cannot be read, Issue will say why
	for _, entry := range entries {
		if uuid.Validate(entry.Name()) == nil && !waiting(entry.Name()) {
			g.Discard(entry.Name())
		}
	}
}

var sixDigits = regexp.MustCompile(`^[0-9]{6}$`)

// Check returns nil if the answer is the person's. A wrong code adds to the
// ticket's Misses. While codes are suspended, only a proof is looked at.
func (g Gate) Check(t *Ticket, a Answer, suspended bool) error {
	code := strings.Join(strings.Fields(a.Code), "")
	switch {
	case len(a.Proof) > 0 && hmac.Equal(a.Proof, g.person.Answer(t.Request, a.Decision, a.Profiles).Proof):
		return nil
	case len(a.Proof) > 0:
		return errNotShown
	case code == "":
		return ErrSelfApproval.Because("only the person can answer")
	case !sixDigits.MatchString(code):
		return &CodeError{Malformed: true}
	case suspended:
		return ErrCodesSuspended.Because("too many were wrong; the person must answer a request at their own terminal")
	case hmac.Equal(t.Verifier, g.verifier.MAC([]byte(code))):
		return nil
	}
	t.Misses++
	return &CodeError{Remaining: MaxMisses - t.Misses}
}
