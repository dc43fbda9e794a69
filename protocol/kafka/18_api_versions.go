package kafka

import (
	"context"
	"regexp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

const maxAPIVersionsVersion = 4

// softwareLabel is what a client's name and its version must look like.
var softwareLabel = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`)

// negotiate answers ApiVersions. A version that is not served gets a version 0 reply that names those that are.
func (c *conn) negotiate(r request) error {
	if r.version >= 0 && r.version <= maxAPIVersionsVersion {
		return decoded((*conn).apiVersions)(c, r)
	}
	c.server.buffers.giveBack(r.buffer)
	resp := kmsg.NewPtrApiVersionsResponse()
	resp.ErrorCode = kerr.UnsupportedVersion.Code
	resp.ApiKeys = []kmsg.ApiVersionsResponseApiKey{c.server.apis[kmsg.ApiVersions].advertised()}
	r.version = 0
	return c.reply(r.header, resp)
}

func (c *conn) apiVersions(_ context.Context, req *kmsg.ApiVersionsRequest) *kmsg.ApiVersionsResponse {
	c.isJava = req.ClientSoftwareName == "apache-kafka-java"
	switch req.ClientSoftwareName {
	case "apache-kafka-java", "kgo", "kafka-python": // these test for exactly -1
		c.noOffset = broker.NoOffset
	}
	resp := kmsg.NewPtrApiVersionsResponse()
	if req.Version >= 3 && (!softwareLabel.MatchString(req.ClientSoftwareName) || !softwareLabel.MatchString(req.ClientSoftwareVersion)) {
		resp.ErrorCode = kerr.InvalidRequest.Code
		return resp
	}
	resp.FinalizedFeaturesEpoch, resp.FinalizedFeatures = 0, features
	for _, feature := range features {
		resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{
			Name: feature.Name, MinVersion: feature.MinVersionLevel, MaxVersion: feature.MaxVersionLevel,
		})
	}
	for _, row := range c.server.apis {
		if row.serve != nil {
			resp.ApiKeys = append(resp.ApiKeys, row.advertised())
		}
	}
	return resp
}

func (a api) advertised() kmsg.ApiVersionsResponseApiKey {
	return kmsg.ApiVersionsResponseApiKey{ApiKey: a.key.Int16(), MinVersion: a.minVersion, MaxVersion: a.maxVersion}
}
