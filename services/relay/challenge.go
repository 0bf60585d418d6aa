package relay

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const challengeLife = time.Minute

// An agent may have many at once, or anyone could cancel its challenge by asking for another.
func challengeKey(agent, challenge string) string {
	return "aep:relay:challenge:" + agent + ":" + challenge
}

// authenticate returns nil if the request has spent a challenge that agent
// signed. If it brings none, the error is the 401 that carries a new one.
func (s *Service) authenticate(c *gin.Context, agent string) error {
	challenge, signature := httpapi.Query(c, "challenge"), httpapi.Query(c, "sig")
	if challenge == "" || signature == "" {
		return s.issueChallenge(c, agent)
	}
	invalid := httpapi.NewError(http.StatusForbidden, "challenge_invalid")
	if !agentpair.Verify(agent, []byte(challenge), signature) {
		return invalid
	}
	// If several requests delete it, on whatever pods, Redis tells only one that it was there.
	var deleted *redis.IntCmd
	if err := s.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		deleted = pipe.Del(ctx, challengeKey(agent, challenge))
	}); err != nil {
		return err
	}
	if deleted.Val() == 0 {
		return invalid
	}
	return nil
}

func (s *Service) issueChallenge(c *gin.Context, agent string) error {
	if err := s.limit(c, "challenge"); err != nil {
		return err
	}
	nonce := make([]byte, 32)
	rand.Read(nonce)
	challenge, expires := agentpair.Encode(nonce), time.Now().Add(challengeLife)
	// Nobody could sign for text that is no agent id, so there is nothing to keep.
	if agentpair.IsAgent(agent) {
		if err := s.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
			pipe.Set(ctx, challengeKey(agent, challenge), "1", challengeLife)
		}); err != nil {
			return err
		}
	}
	return &httpapi.Error{Status: http.StatusUnauthorized, Body: gin.H{"challenge": challenge, "expires_at": expires.UnixMilli()}}
}
