package admin

import (
	"context"
	"net/http"
	"time"

	"weir/core/broker"
	"weir/core/stats"
)

type adviceRequest struct {
	ConsumerRate float64 `json:"consumer_rate"`
	DelaySeconds uint32  `json:"delay_seconds"`
}

func (s *server) adviseTopic(session *broker.Session, r *http.Request, body adviceRequest) (any, error) {
	return s.broker.AdviseTopic(session, r.PathValue("topic"), body.ConsumerRate, time.Duration(body.DelaySeconds)*time.Second)
}

// AdviseTopic says how many partitions a topic needs. A consumerRate of 0 means the measured one.
func (c Client) AdviseTopic(ctx context.Context, topic string, consumerRate float64, delay time.Duration) (stats.Advice, error) {
	return askTopic[stats.Advice](ctx, c, http.MethodPost, topic, "/advise", adviceRequest{consumerRate, uint32(delay.Seconds())})
}
