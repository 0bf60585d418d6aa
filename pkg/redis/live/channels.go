package live

import (
	"cmp"
	"context"
	"strconv"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

// channel is where a tenant's messages go. record.AllTenants has one of its own, with a copy of
// each message, because some managed services have no PSUBSCRIBE.
func channel(conn *redis.Conn, tenant string) string {
	return "aep:live:" + strconv.Itoa(conn.Database()) + ":" + audienceName(tenant)
}

// audienceName gives record.AllTenants the one name that no tenant can have.
func audienceName(tenant string) string {
	if tenant == record.AllTenants {
		return ""
	}
	return tenant
}

// PublishEvents announces batches that have been committed.
func PublishEvents(conn *redis.Conn, batches []Addressed) error {
	return conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for _, batch := range batches {
			if !batch.ToTenant && !batch.ToAllTenants {
				continue
			}
			message := encodeEvents(batch.Appended)
			if batch.ToTenant {
				pipe.Publish(ctx, channel(conn, batch.Tenant), message)
			}
			if batch.ToAllTenants {
				pipe.Publish(ctx, channel(conn, record.AllTenants), encodeCopy(batch.Tenant, message))
			}
		}
	})
}

// PublishRejections announces rejections that have been logged.
func PublishRejections(conn *redis.Conn, tenant string, rejections []Rejection) error {
	message := encodeRejections(rejections)
	return conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		pipe.Publish(ctx, channel(conn, tenant), message)
		pipe.Publish(ctx, channel(conn, record.AllTenants), encodeCopy(tenant, message))
	})
}

// CheckRedis is a health check that also tries a channel, since an ACL user has none unless given them.
func CheckRedis(ctx context.Context, conn *redis.Conn) error {
	err := conn.Check(ctx)
	if err == nil {
		err = conn.Publish(ctx, channel(conn, record.AllTenants), "").Err() // which subscribers ignore
	}
	conn.NoteRefusal(err)
	return cmp.Or(conn.RecentRefusal(), err)
}
