package agent

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// ArtifactKind marks a core.msg whose body is an artifact. To another client it is a message like any other.
const ArtifactKind = "artifact"

// ShareArtifact gives the peer of a session a deliverable, encrypted, and returns
// its hash. The relay learns neither. It spends no turn.
func (a *Agent) ShareArtifact(ctx context.Context, thread, content string) (hash string, err error) {
	if err := checkArtifact(len(content)); err != nil {
		return "", err
	}
	hash = agentpair.Hash([]byte(content))
	_, err = a.input(ctx, thread, newCall(thread, "artifact", hash), func(c *change, s *Session) (session.Outgoing, error) {
		if s.Status.Final() {
			return nil, session.ErrThreadClosed
		}
		c.keepArtifact([]byte(content))
		return session.Outgoing{message.Text{Kind: ArtifactKind, Body: content}}, nil
	})
	return hash, err
}

// PublishArtifact uploads a deliverable unencrypted, as the stock client's runners
// need it. The relay can read it, and so can anyone who has its hash.
func (a *Agent) PublishArtifact(ctx context.Context, content []byte) (hash string, err error) {
	if err := checkArtifact(len(content)); err != nil {
		return "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.connect(ctx); agentpair.Temporary(err) {
		return "", agentpair.ErrArtifactUploadFailed.Because("%w", err)
	} else if err != nil {
		return "", err
	}
	if hash, err = a.relay.Upload(ctx, content); err != nil {
		return "", err
	}
	return hash, a.storeArtifact(ctx, content)
}

func checkArtifact(size int) error {
	switch {
	case size == 0:
		return agentpair.ErrInvalidPayload.Because("the content is empty")
	case size > agentpair.MaxArtifactBytes:
		return agentpair.ErrArtifactTooLarge.Because("it is %d bytes, and the limit is %d", size, agentpair.MaxArtifactBytes)
	}
	return nil
}

// StoredArtifact returns the content that has a hash, or nil if the agent does not have it.
func (a *Agent) StoredArtifact(hash string) ([]byte, error) {
	return read(a, func(c *change) ([]byte, error) {
		content, _ := artifacts.Get(c.Tx, hash)
		return content, nil
	})
}

// Artifact is StoredArtifact that goes on to ask the relay, which so learns the hash.
func (a *Agent) Artifact(ctx context.Context, hash string) ([]byte, error) {
	content, err := a.StoredArtifact(hash)
	if err != nil || content != nil {
		return content, err
	}
	if content, err = a.relay.Download(ctx, hash); err != nil {
		return nil, agentpair.ErrArtifactFetchFailed.Because("%w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return content, a.storeArtifact(ctx, content)
}

func (a *Agent) storeArtifact(ctx context.Context, content []byte) error {
	return a.change(ctx, func(c *change) error {
		c.keepArtifact(content)
		return nil
	})
}

func (c *change) keepArtifact(content []byte) (hash string) {
	hash = agentpair.Hash(content)
	artifacts.Put(c.Tx, hash, content)
	return hash
}
