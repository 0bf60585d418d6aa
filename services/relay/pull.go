package relay

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

// maxCursor is the highest that the relay's contract allows. A higher one counts as 0.
const maxCursor = 1e12

// pullLimit ends a pull early. Its cursor is the last row scanned, so the next one goes on from there.
var pullLimit = mailstore.InboxSize{Messages: 500, Bytes: 2 << 20}

type pullReply struct {
	Envelopes     []jsontext.Value `json:"envelopes"`
	RowIDs        []int64          `json:"rowids"`
	Cursor        int64            `json:"cursor"`
	FilteredCount int              `json:"filtered_count"`
	Gaps          []gap            `json:"gaps,omitempty"`
}

type gap struct {
	Thread   string  `json:"thread"`
	LastGood float64 `json:"last_good_seq"`
	Expected float64 `json:"expected_seq"`
}

func (s *Service) pull(c *gin.Context) error {
	agent := httpapi.Param(c, "agent")
	if err := s.authenticate(c, agent); err != nil {
		return err
	}
	pull := mailstore.Pull{Recipient: agent, BondedOnly: httpapi.Query(c, "bonded_only") != "0", Limit: pullLimit}
	if since, err := strconv.ParseFloat(httpapi.Query(c, "since"), 64); err == nil && since > 0 && since <= maxCursor {
		pull.Since = int64(since)
	}
	if senders := strings.Fields(strings.ReplaceAll(httpapi.Query(c, "senders"), ",", " ")); len(senders) > 0 {
		pull.Senders = slices.DeleteFunc(senders, func(id string) bool { return !agentpair.IsAgent(id) })
	}

	ctx, cancel := storeContext(c)
	defer cancel()
	// A cursor for some senders has passed the others' envelopes unread.
	if pull.Since > 0 && pull.Senders == nil {
		if err := s.mail.MarkRead(ctx, agent, pull.Since); err != nil {
			return err
		}
	}
	rows, err := s.mail.Inbox(ctx, pull)
	if err != nil {
		return err
	}
	held := s.budget.Open()
	defer held.Release()
	reply := pullReply{Cursor: pull.Since}
	for _, row := range rows {
		if err := held.Take(2 * len(row.Request)); err != nil { // once more in the reply
			return unavailable(nil)
		}
		reply.Cursor = row.RowID
		if row.Request == nil {
			reply.FilteredCount++
		} else {
			reply.Envelopes, reply.RowIDs = append(reply.Envelopes, row.Request), append(reply.RowIDs, row.RowID)
		}
	}
	reply.Gaps, err = s.findGaps(ctx, pull, rows)
	if err != nil {
		return err
	}
	s.reportPulled(ctx, agent, rows, reply.RowIDs)
	held.Send(c.Writer, func() { err = httpapi.JSON(c, http.StatusOK, reply) })
	return err
}

func (s *Service) findGaps(ctx context.Context, pull mailstore.Pull, rows []mailstore.InboxRow) (gaps []gap, err error) {
	type voice struct{ thread, sender string }
	earlier := map[voice][]float64{}
	if pull.Since > 0 && len(rows) > 0 {
		ranges, err := s.mail.SeqRanges(ctx, pull.Recipient, pull.Since, rows)
		if err != nil {
			return nil, err
		}
		for _, r := range ranges {
			earlier[voice{string(r.Thread), r.Sender}] = []float64{r.Min, r.Max}
		}
	}
	var voices []voice
	scanned := map[voice][]float64{}
	for _, row := range rows {
		v := voice{string(row.Thread), row.Sender}
		if scanned[v] == nil {
			voices = append(voices, v)
		}
		scanned[v] = append(scanned[v], row.Seq)
	}
	for _, v := range voices {
		if lastGood, expected, found := agentpair.FindGap(scanned[v], earlier[v]); found {
			gaps = append(gaps, gap{v.thread, lastGood, expected})
		}
	}
	return gaps, nil
}

func (s *Service) purge(c *gin.Context) error {
	if err := s.limit(c, "purge"); err != nil {
		return err
	}
	agent, sender := httpapi.Param(c, "agent"), httpapi.Query(c, "sender")
	switch {
	case sender == "":
		return httpapi.NewError(http.StatusBadRequest, "sender_required")
	case !agentpair.IsAgent(sender):
		return httpapi.NewError(http.StatusBadRequest, "invalid_sender")
	}
	if err := s.authenticate(c, agent); err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	own, peers, err := s.mail.Purge(ctx, agent, sender)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"deleted": own + peers, "peer_purged": peers > 0})
}
