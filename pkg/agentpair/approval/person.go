package approval

import (
	"path/filepath"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
)

// Person is the other half of a Gate, for the program that shows requests to someone.
type Person struct {
	dir               string
	codeKey, proofKey seal.Key
}

// NewPerson returns the approver for a data directory.
func NewPerson(dataDir string, key keyfile.PersonKey) Person {
	return Person{dir: filepath.Join(dataDir, "approvals"), codeKey: seal.Derive(key[:], "code"), proofKey: seal.Derive(key[:], "proof")}
}

func (p Person) path(id string) string { return filepath.Join(p.dir, filepath.Base(id)) }

// Answer returns a decision with its proof. The proof covers every field of the
// request as it was shown, so whatever carries it to the agent can change
// neither the question nor the answer, and learns nothing that it can use again.
func (p Person) Answer(shown Request, decision Decision, profiles []string) Answer {
	a := Answer{ID: shown.ID, Decision: decision, Profiles: profiles}
	a.Proof = p.proofKey.MAC([]byte(shown.digest() + digest(a)))
	return a
}

// Code returns a request's code. Whoever has it can give either answer.
func (p Person) Code(shown Request) (string, error) {
	content, err := readFile(p.path(shown.ID))
	if err != nil || content.Code != "" {
		return content.Code, err
	}
	code, err := p.codeKey.Open(content.SealedCode, []byte(shown.digest()))
	if err != nil {
		return "", errNotShown
	}
	return string(code), nil
}

var errNotShown = ErrInvalidProof.Because("the passphrase is wrong, or the request is not the one that was shown")
