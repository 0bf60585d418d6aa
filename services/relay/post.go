package relay

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

type post struct {
	mailstore.Post
	err error
}

func (s *Service) postEnvelope(c *gin.Context) error {
	const tooLarge = "envelope_too_large"
	if c.Request.ContentLength > 2*agentpair.MaxEnvelopeBytes {
		return httpapi.NewError(http.StatusRequestEntityTooLarge, tooLarge)
	}
	if err := s.limit(c, "post"); err != nil {
		return err
	}
	request, release, err := s.readBody(c, agentpair.MaxEnvelopeBytes, tooLarge)
	if err != nil {
		return err
	}
	defer release()
	envelope, err := agentpair.ParseEnvelope(request, httpapi.Param(c, "agent"))
	if err != nil {
		return err
	}

	p := &post{Post: mailstore.Post{Envelope: envelope, Request: request, Result: mailstore.NoInbox}}
	// Text that is no agent id has no inbox, and might fail the whole round in Postgres.
	if agentpair.IsAgent(envelope.To) {
		s.posts.Do(p)
	}
	switch {
	case p.err != nil:
		return p.err
	case p.Result == mailstore.NotAllowed:
		s.reportBlocked(&p.Post)
		fallthrough
	case p.Result == mailstore.NoInbox: // not reported, since every client's preflight check writes to a key that it has just made
		return httpapi.NewError(http.StatusForbidden, "recipient_not_allowed")
	case p.Result == mailstore.IDCollision:
		return httpapi.NewError(http.StatusConflict, "envelope_id_collision")
	case p.Result == mailstore.InboxFull:
		refusal := httpapi.NewError(http.StatusTooManyRequests, "inbox_full")
		refusal.RetryAfter = time.Minute
		return refusal
	}
	s.reportPosted(&p.Post)
	return stored(c, nil)
}

// storePosts lets the posts that have gathered share one commit.
func (s *Service) storePosts(posts []*post) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	batch := make([]*mailstore.Post, len(posts))
	for i, p := range posts {
		batch[i] = &p.Post
	}
	err := s.mail.PostEnvelopes(ctx, batch, mailstore.InboxSize{Messages: int64(s.Config.InboxMessages), Bytes: int64(s.Config.InboxBytes)})
	for _, p := range posts {
		p.err = err
	}
}
