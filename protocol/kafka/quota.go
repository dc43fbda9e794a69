package kafka

import (
	"time"

	"weir/core/quota"
)

// Kafka's entity types. Weir has no quotas for addresses.
const (
	userEntity    = "user"
	clientEntity  = "client-id"
	addressEntity = "ip"
)

// sideOf returns nil for a type that entities do not have.
func sideOf(entity *quota.Entity, kind string) *quota.Side {
	switch kind {
	case userEntity:
		return &entity.User
	case clientEntity:
		return &entity.Client
	}
	return nil
}

func sideNamed(name *string) quota.Side {
	if name == nil {
		return quota.Side{Scope: quota.Default}
	}
	return quota.Side{Scope: quota.Named, Name: *name}
}

// sitOutThrottle reads nothing for as long as the last reply said, so that a quota also holds a client that ignores it.
func (c *conn) sitOutThrottle() {
	if c.throttle == 0 {
		return
	}
	select {
	case <-time.After(c.throttle):
	case <-c.ctx.Done():
	}
	c.throttle = 0
}
