package pairing

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/spake2"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Bond is the trust between an agent and one peer.
type Bond struct {
	Peer  string   `json:"peer"`
	Scope []string `json:"scope"`
	Mode  Mode     `json:"mode"`
	// Profiles are those that both sides offered, sorted.
	Profiles []string `json:"profiles"`
}

// Status is how a pairing has ended.
type Status string

// The ends of a pairing.
const (
	Bonded     Status = "bonded"
	Rejected   Status = "rejected"
	PakeFailed Status = "pake_failed"
	NotFound   Status = "not_found"
	Expired    Status = "expired"
	RolledBack Status = "rolled_back"
)

// Why a pairing was RolledBack, besides message.ErrProfileNotSupported.
const (
	BondAborted         = "bond_aborted"
	BondTagMismatch     = "bond_tag_mismatch"
	AllowlistPushFailed = "allowlist_push_failed"
)

// Outcome is the result of a pairing.
type Outcome struct {
	Status Status `json:"status"`
	// Reason is the joiner's own text if it has Rejected.
	Reason string `json:"reason,omitzero"`
	Bond   *Bond  `json:"bond,omitzero"`
}

// step numbers the messages as the contract does. A side awaits every second one.
type step int

const (
	initiatorPake step = iota + 1
	joinerPake
	confirm
	joinerOK
	initiatorOK
	// objection is the bond_fail that the initiator watches for at the end.
	objection
)

const (
	// replyWait is how long a side waits for the peer's program, and tries to post.
	replyWait = 30 * time.Second
	// objectionWait runs from when the last message is posted.
	objectionWait = time.Second
	// firstWait is short, since message 1 was posted before the manifest.
	firstWait = 1500 * time.Millisecond
)

// note is any message in the slot.
type note struct {
	Phase       string   `json:"phase"`
	Role        string   `json:"role,omitzero"`
	Payload     string   `json:"payload,omitzero"`
	Profiles    []string `json:"profiles,omitzero"`
	AgentID     string   `json:"agentId,omitzero"`
	Fingerprint string   `json:"fingerprint,omitzero"`
	Tag         string   `json:"tag,omitzero"`
	Reason      *string  `json:"reason,omitzero"`
}

// Handshake is one side of a pairing. It can be stored as JSON at any step, and
// run on from there. Until it is Done it holds secrets.
type Handshake struct {
	Manifest Manifest `json:"manifest"`
	Self     string   `json:"self"`
	Profiles []string `json:"profiles"`
	Entropy  [64]byte `json:"entropy"`
	// Declined is the reason of a joiner that will not pair.
	Declined *string `json:"declined,omitzero"`

	Peer         string   `json:"peer,omitzero"`
	PeerProfiles []string `json:"peer_profiles"`
	Key          []byte   `json:"key,omitzero"`

	Awaits   step      `json:"awaits"`
	Deadline time.Time `json:"deadline"`
	// Reply is this side's latest message. It may only replace Heard in the slot,
	// so that a side that starts again never overwrites the peer's next one.
	Heard  []byte `json:"heard"`
	Reply  []byte `json:"reply"`
	Posted bool   `json:"posted"`
	// Proved is set once the peer's bond_ok is checked, and Trusted once the bond is in force.
	Proved  bool `json:"proved"`
	Trusted bool `json:"trusted"`

	// Outcome may be known before a last Reply is posted.
	Outcome *Outcome `json:"outcome,omitzero"`
}

// Initiate makes a code, and the handshake that waits for its joiner. Announce it next.
func Initiate(proposal Proposal, profiles []string, now time.Time) (*Handshake, error) {
	if !proposal.valid() {
		return nil, agentpair.ErrInvalidPayload.Because("mode must be %s or %s", Contact, Ephemeral)
	}
	expires := now.Add(CodeLife)
	m := Manifest{Code: newCode(), SessionID: uuid.NewString(), Proposal: proposal, CreatedAt: now.UnixMilli(), ExpiresAt: expires.UnixMilli()}
	h, err := begin(m, proposal.Initiator, profiles, joinerPake, expires)
	if err == nil {
		h.sayFirst()
	}
	return h, err
}

// Join returns the handshake of a joiner whose person has approved the manifest's proposal.
func Join(m Manifest, self string, profiles []string, now time.Time) (*Handshake, error) {
	return begin(m, self, profiles, initiatorPake, now.Add(firstWait))
}

// Decline returns the handshake of a joiner that only tells the initiator no.
func Decline(m Manifest, self, reason string, now time.Time) *Handshake {
	return &Handshake{Manifest: m, Self: self, Awaits: initiatorPake, Deadline: now.Add(firstWait), Declined: &reason}
}

func begin(m Manifest, self string, profiles []string, awaits step, deadline time.Time) (*Handshake, error) {
	profiles, err := CheckProfiles(profiles)
	h := &Handshake{Manifest: m, Self: self, Profiles: profiles, Awaits: awaits, Deadline: deadline}
	rand.Read(h.Entropy[:])
	return h, err
}

// Initiates reports whether this side made the code.
func (h *Handshake) Initiates() bool { return h.Self == h.Manifest.Proposal.Initiator }

// Done reports whether nothing is left to do.
func (h *Handshake) Done() bool { return h.Outcome != nil && (len(h.Reply) == 0 || h.Posted) }

func (h *Handshake) spake() spake2.Party {
	prefix := "agentpair:" + h.Manifest.SessionID
	p := spake2.Party{Side: spake2.B, Password: h.Manifest.Code, IDA: prefix + ":initiator", IDB: prefix + ":joiner", Entropy: h.Entropy}
	if h.Initiates() {
		p.Side = spake2.A
	}
	return p
}

func (h *Handshake) fingerprint() string {
	own, peer := party{h.Self, h.Profiles}, party{h.Peer, h.PeerProfiles}
	if h.Initiates() {
		return fingerprint(h.Key, own, peer)
	}
	return fingerprint(h.Key, peer, own)
}

func (h *Handshake) bond() Bond {
	shared := slices.DeleteFunc(slices.Sorted(slices.Values(h.Profiles)), func(id string) bool { return !slices.Contains(h.PeerProfiles, id) })
	return Bond{Peer: h.Peer, Scope: h.Manifest.Proposal.Scope, Mode: h.Manifest.Proposal.Mode, Profiles: shared}
}

// hear takes the peer's next message.
func (h *Handshake) hear(slot []byte, now time.Time) {
	var n note
	if json.Unmarshal(slot, &n) != nil {
		n = note{}
	}
	h.Heard, h.Reply, h.Deadline = slot, nil, now.Add(replyWait)
	switch {
	case n.Phase == "bond_fail", h.Awaits == objection && !h.Posted:
		h.abort()
	case h.Awaits == initiatorPake:
		h.hearInitiatorPake(n)
	case h.Awaits == joinerPake && n.Phase == "reject":
		h.end(Rejected, *cmp.Or(n.Reason, new("")))
	case h.Awaits == joinerPake:
		h.hearJoinerPake(n)
	case h.Awaits == confirm:
		h.hearConfirm(n)
	case h.Awaits == objection:
		h.succeed()
	default:
		h.hearBondOK(n)
	}
	h.Awaits += 2
}

func (h *Handshake) hearInitiatorPake(n note) {
	switch {
	case h.Declined != nil && n.Phase == "pake" && n.Role == "initiator":
		h.say(note{Phase: "reject", Reason: h.Declined})
		h.end(Rejected, *h.Declined)
	case !h.agreeKey(n, "initiator", h.Manifest.Proposal.Initiator):
		h.abort()
	default:
		h.say(note{
			Phase: "pake", Role: "joiner", Payload: agentpair.Encode(h.spake().Message()), Profiles: h.Profiles, AgentID: h.Self, Fingerprint: h.fingerprint(),
		})
	}
}

func (h *Handshake) hearJoinerPake(n note) {
	if !h.agreeKey(n, "joiner", n.AgentID) || !sameProof(n.Fingerprint, h.fingerprint()) {
		h.object(PakeFailed, "")
		return
	}
	h.say(note{Phase: "confirm", AgentID: h.Self, Fingerprint: h.fingerprint()})
	h.requireCore()
}

func (h *Handshake) agreeKey(n note, role, peer string) bool {
	payload, decoded := agentpair.Decode(n.Payload)
	profiles, err := CheckProfiles(n.Profiles)
	if n.Phase != "pake" || n.Role != role || !decoded || err != nil || !agentpair.IsAgent(peer) || peer == h.Self {
		return false
	}
	h.Peer, h.PeerProfiles = peer, profiles
	h.Key, err = h.spake().Finish(payload)
	return err == nil
}

func (h *Handshake) hearConfirm(n note) {
	if n.Phase != "confirm" || n.AgentID != h.Peer || !sameProof(n.Fingerprint, h.fingerprint()) {
		h.object(PakeFailed, "")
		return
	}
	h.requireCore()
	if h.Outcome == nil {
		h.sayBondOK()
	}
}

func (h *Handshake) requireCore() {
	if !slices.Contains(h.bond().Profiles, message.Core) {
		h.end(RolledBack, string(message.ErrProfileNotSupported))
	}
}

func (h *Handshake) hearBondOK(n note) {
	h.Proved = n.Phase == "bond_ok" && n.AgentID == h.Peer && sameProof(n.Tag, tag(h.Key, h.Peer))
	switch {
	case !h.Proved && h.Initiates():
		h.object(RolledBack, BondTagMismatch)
	case !h.Proved:
		h.end(RolledBack, BondTagMismatch)
	case h.Initiates():
		h.sayBondOK()
	}
}

func (h *Handshake) sayFirst() {
	h.say(note{Phase: "pake", Role: "initiator", Payload: agentpair.Encode(h.spake().Message()), Profiles: h.Profiles})
}

func (h *Handshake) sayBondOK() {
	h.say(note{Phase: "bond_ok", AgentID: h.Self, Tag: tag(h.Key, h.Self)})
}

func (h *Handshake) say(n note) {
	h.Reply, _ = json.Marshal(n, jsontext.AllowInvalidUTF8(true)) // only strings
	h.Posted = false
}

// abort ends the handshake as silence or a bond_fail does.
func (h *Handshake) abort() {
	h.Reply = nil
	switch {
	case h.Declined != nil:
		h.end(Rejected, *h.Declined)
	case h.Awaits < confirm:
		h.end(PakeFailed, "")
	case h.Awaits == confirm:
		h.object(PakeFailed, "")
	default:
		h.end(RolledBack, BondAborted)
	}
}

// object ends the handshake, and tells the peer.
func (h *Handshake) object(status Status, reason string) {
	h.say(note{Phase: "bond_fail"})
	h.end(status, reason)
}

func (h *Handshake) succeed() {
	h.end(Bonded, "")
	h.Outcome.Bond = new(h.bond())
}

func (h *Handshake) end(status Status, reason string) {
	h.Outcome, h.Key, h.Entropy = &Outcome{Status: status, Reason: reason}, nil, [64]byte{}
}
