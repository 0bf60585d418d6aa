package agentpair

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// ErrUnexpectedChallenge means that the relay gave no challenge that is safe to sign.
const ErrUnexpectedChallenge WireError = "unexpected_challenge_status"

// maxPullBytes is generous, since not every relay pages its replies.
const maxPullBytes = 128 << 20

// Page is the reply to one pull.
type Page struct {
	Rows   []Row
	Cursor int64
	// Filtered counts the rows that were hidden, as their senders are off the allowlist.
	Filtered int
	Gaps     []Gap
}

// Row is an envelope as it was posted, and not yet checked.
type Row struct {
	ID      int64
	Request []byte
}

// Gap is the relay's advice that a thread lacks a message.
type Gap struct {
	Thread   string  `json:"thread"`
	LastGood float64 `json:"last_good_seq"`
	Expected float64 `json:"expected_seq"`
}

// Pull returns verified envelopes after a cursor, and the next cursor. There may
// be more until the cursor stops moving. An envelope that fails ParseEnvelope is
// left out; PullPage gives those too.
func (c Client) Pull(ctx context.Context, since int64) (envelopes []Envelope, cursor int64, err error) {
	page, err := c.PullPage(ctx, since, false)
	if err != nil {
		return nil, since, err
	}
	for _, row := range page.Rows {
		if e, err := ParseEnvelope(row.Request, c.ID); err == nil {
			envelopes = append(envelopes, e)
		}
	}
	return envelopes, page.Cursor, nil
}

// PullPage returns the rows after a cursor. With unbonded, it includes those
// whose senders are no longer on the allowlist.
func (c Client) PullPage(ctx context.Context, since int64, unbonded bool) (Page, error) {
	query := url.Values{"since": {strconv.FormatInt(since, 10)}}
	if unbonded {
		query.Set("bonded_only", "0")
	}
	var reply struct {
		Envelopes []jsontext.Value `json:"envelopes"`
		RowIDs    []int64          `json:"rowids"`
		Cursor    int64            `json:"cursor"`
		Filtered  int              `json:"filtered_count"`
		Gaps      jsontext.Value   `json:"gaps"`
	}
	if err := c.prove(ctx, http.MethodGet, "/inbox/"+c.ID, query, &reply); err != nil {
		return Page{}, err
	}
	if reply.Envelopes == nil || len(reply.RowIDs) != len(reply.Envelopes) {
		return Page{}, fmt.Errorf("%w: it lacks envelopes, or a row number for each", ErrUnreadableReply)
	}
	page := Page{Cursor: reply.Cursor, Filtered: reply.Filtered}
	if json.Unmarshal(reply.Gaps, &page.Gaps) != nil {
		page.Gaps = nil // they are only advice, made from what senders wrote
	}
	for i, request := range reply.Envelopes {
		if request.Kind() == '"' {
			request, _ = jsontext.AppendUnquote(nil, request) // if it is damaged, its signature will not match
		}
		page.Rows = append(page.Rows, Row{ID: reply.RowIDs[i], Request: request})
	}
	return page, nil
}

// Purged says what a purge removed.
type Purged struct {
	Deleted int `json:"deleted"`
	// Peer is set if the sender's own inbox lost envelopes too.
	Peer bool `json:"peer_purged"`
}

// Purge removes a sender's envelopes from the agent's inbox.
func (c Client) Purge(ctx context.Context, sender string) (purged Purged, err error) {
	err = c.prove(ctx, http.MethodDelete, "/inbox/"+c.ID+"/purge", url.Values{"sender": {sender}}, &purged)
	return purged, err
}

var noncePattern = regexp.MustCompile(`^[\w-]{10,128}$`)

// prove asks for a challenge, and repeats the request with it signed.
func (c Client) prove(ctx context.Context, method, path string, query url.Values, out any) error {
	reply, err := c.do(ctx, request{method: method, path: path + "?" + query.Encode(), want: http.StatusUnauthorized})
	switch {
	case Temporary(err):
		return err
	case err != nil:
		return ErrUnexpectedChallenge.Because("%w", err)
	}
	// No signature in AgentPair says what it is for. A relay that could choose any
	// text would get an envelope, an allowlist or a ratified hash signed for it.
	challenge := jsonobject.Read(reply).Text("challenge")
	if !noncePattern.MatchString(challenge) || IsHash(challenge) {
		return ErrUnexpectedChallenge.Because("the relay's challenge is not a nonce")
	}
	query.Set("challenge", challenge)
	query.Set("sig", c.Sign([]byte(challenge)))
	reply, err = c.do(ctx, request{method: method, path: path + "?" + query.Encode(), want: http.StatusOK, limit: maxPullBytes})
	if err == nil && json.Unmarshal(reply, out, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return ErrUnreadableReply
	}
	return err
}
